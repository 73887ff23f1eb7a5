package workspace

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/git"
)

// ErrSecret is in the chain of every refusal to touch a secret file.
var ErrSecret = errors.New("secret file")

// maxCompared bounds a file with a secret name that is compared with what is
// committed. A larger one is secret.
const maxCompared = 16 << 20

// Secrets tells secret files from others. A file is secret if it has a secret
// name, unless its bytes are exactly what is committed: what a project commits is
// source. It remembers what git says, so keep it for one operation only.
// It is safe for concurrent use.
type Secrets struct {
	// IsOwn, if set, reports whether the reader itself wrote this content to the
	// file, so that the content is no secret from that reader.
	IsOwn func(p Path, content []byte) bool

	w         *Workspace
	mu        sync.Mutex
	committed map[string]map[string]git.BlobID // by folder and name
}

// Secrets returns a fresh view of which files are secret.
func (w *Workspace) Secrets() *Secrets { return &Secrets{w: w} }

// Check returns a refusal that wraps [ErrSecret] if p is secret. A file that does
// not exist holds no secret, whatever its name.
func (s *Secrets) Check(p Path) error {
	if err := p.checkPrivate(); err != nil || !p.hasSecretName() {
		return err
	}
	if info, err := p.Stat(); errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil
	}
	_, err := s.ReadFile(p, maxCompared)
	if err != nil && !errors.Is(err, ErrSecret) {
		return p.secretError()
	}
	return err
}

// CheckContent is [Secrets.Check] for content that has just been read from p.
func (s *Secrets) CheckContent(p Path, content []byte) error {
	if err := p.checkPrivate(); err != nil || !p.hasSecretName() {
		return err
	}
	if s.IsOwn != nil && s.IsOwn(p, content) || s.committedBlob(p.abs).Names(content) {
		return nil
	}
	return p.secretError()
}

func (p Path) hasSecretName() bool {
	return HasSecretName(p.abs) || p.alias != "" && HasSecretName(p.alias)
}

func (p Path) checkPrivate() error {
	if slices.ContainsFunc(p.w.opts.Private, func(private string) bool { return Contains(private, p.abs) }) {
		return fault.New(fault.Denied, "%s is a %w: it holds the bridge's own settings, records or program", p, ErrSecret)
	}
	return nil
}

func (p Path) secretError() error {
	return fault.New(fault.Denied, "%s is a %w: it is named like a key or a store of credentials, and it is not exactly what git has committed. "+
		"If it holds no secret, commit it or use another name", p, ErrSecret)
}

// committedBlob is "" if git fails, which errs towards secrecy.
func (s *Secrets) committedBlob(abs string) git.BlobID {
	dir := filepath.Dir(abs)
	if _, found := git.Top(dir); !found {
		return ""
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.committed == nil {
		s.committed = map[string]map[string]git.BlobID{}
	}
	if s.committed[dir] == nil {
		s.committed[dir], _ = s.w.Git.Committed(context.Background(), dir)
	}
	return s.committed[dir][filepath.Base(abs)]
}
