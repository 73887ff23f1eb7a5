package workspace

import (
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"gemini-bridge/internal/fault"
)

// ErrSecret is in the chain of every refusal to touch a secret file.
var ErrSecret = errors.New("secret file")

// The one list of secret names, in lower case.
var (
	secretNames = []string{
		".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".htpasswd", ".git-credentials", ".vault-token", ".dev.vars",
		".claude.json", ".credentials.json", "credentials.json", "credentials.toml", "credentials.tfrc.json", "oauth_creds.json",
		"mcp-oauth-tokens.json", "application_default_credentials.json", "secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml",
	}
	secretExtensions = []string{".env", ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx", ".keychain-db", ".tfstate"}
	sshKeyPrefixes   = []string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}
	secretFolders    = []string{".ssh", ".gnupg", ".aws", ".azure", ".kube", ".password-store", ".config/gcloud", ".config/gh"}
	secretPaths      = []string{".docker/config.json", ".codex/auth.json", ".git/config"}

	backupEndings = []string{"~", ".backup", ".bak", ".old", ".orig", ".save", ".swp"}
	publicEndings = []string{".example", ".sample", ".template", ".dist", ".pub", "cacert.pem"}
)

// HasSecretName reports whether the file at this absolute path is secret
// unless git tracks it.
func HasSecretName(abs string) bool {
	slashed := normalize(abs)
	name := path.Base(slashed)
	for _, ending := range backupEndings {
		name = strings.TrimSuffix(name, ending)
	}
	ends := func(suffix string) bool { return strings.HasSuffix(name, suffix) }
	secret := strings.HasPrefix(name, ".env") ||
		slices.Contains(secretNames, name) ||
		slices.ContainsFunc(secretExtensions, ends) ||
		slices.ContainsFunc(sshKeyPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) ||
		strings.HasPrefix(name, "client_secret") && ends(".json")
	if !secret && strings.Contains(slashed, "/.") {
		secret = slices.ContainsFunc(secretFolders, func(dir string) bool { return strings.Contains(slashed, "/"+dir+"/") }) ||
			slices.ContainsFunc(secretPaths, func(tail string) bool { return strings.HasSuffix(slashed, "/"+tail) })
	}
	return secret && !slices.ContainsFunc(publicEndings, ends)
}

// normalize maps the spellings that some file system takes for one name to one
// string: letter case everywhere; on Windows, trailing dots and spaces, and a
// stream after a colon.
func normalize(abs string) string {
	slashed := strings.ToLower(strings.ToUpper(filepath.ToSlash(abs)))
	if filepath.Separator == '/' {
		return slashed
	}
	parts := strings.Split(slashed, "/")
	for i, part := range parts {
		part, _, _ = strings.Cut(part, ":")
		parts[i] = strings.TrimRight(part, ". ")
	}
	return strings.Join(parts, "/")
}

// Secrets tells secret files from others: a file is secret if it has a secret
// name and git does not track it, since what a project commits is source.
// It asks git once per repository, so keep it for one operation only.
// It is safe for concurrent use.
type Secrets struct {
	w *Workspace

	mu      sync.Mutex
	tracked map[string]map[string]bool // by repository, the tracked files with secret names
}

// Secrets returns a fresh view of which files are secret.
func (w *Workspace) Secrets() *Secrets { return &Secrets{w: w} }

// Check returns a refusal that wraps [ErrSecret] if p is secret.
func (s *Secrets) Check(p Path) error {
	if slices.ContainsFunc(s.w.opts.Private, func(private string) bool { return Contains(private, p.abs) }) {
		return fault.New(fault.Denied, "%s is a %w: it holds the bridge's own settings, records or program", p, ErrSecret)
	}
	for _, name := range []string{p.abs, p.alias} {
		if name != "" && HasSecretName(name) && !s.isTracked(name) {
			return fault.New(fault.Denied, "%s is a %w: it is named like a key or credential store and git does not track it. "+
				"If it holds no secret, commit it or use another name", name, ErrSecret)
		}
	}
	return nil
}

// At reports whether an absolute path leads to a secret, inside the roots or not.
func (s *Secrets) At(abs string) bool {
	if p, err := s.w.Resolve("", abs); err == nil {
		return s.Check(p) != nil
	}
	target, err := filepath.EvalSymlinks(abs)
	return err == nil && HasSecretName(target)
}

// Behind is [Secrets.At] for an entry of a walk.
func (s *Secrets) Behind(entry Entry) bool {
	if entry.Type().IsRegular() {
		return s.Check(entry.path) != nil
	}
	return s.At(entry.Abs())
}

func (s *Secrets) isTracked(abs string) bool {
	dir, err := followLinks(filepath.Dir(abs))
	repository, found := RepositoryOf(dir)
	if err != nil || !found {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tracked == nil {
		s.tracked = map[string]map[string]bool{}
	}
	if s.tracked[repository] == nil {
		s.tracked[repository] = s.w.trackedSecretNames(repository)
	}
	return s.tracked[repository][filepath.Join(dir, filepath.Base(abs))]
}

// trackedSecretNames is empty if git fails, which errs towards secrecy.
func (w *Workspace) trackedSecretNames(repository string) map[string]bool {
	tracked := map[string]bool{}
	out, _ := w.Git(repository, "", "ls-files", "-z")
	for name := range strings.SplitSeq(string(out.Stdout.Kept), "\x00") {
		if abs := filepath.Join(repository, name); HasSecretName(abs) {
			tracked[abs] = true
		}
	}
	return tracked
}
