package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"gemini-bridge/internal/proc"
)

// Git runs a git command that only reads, without the one program that a
// repository's own config could make such a command start.
func (w *Workspace) Git(dir string, args ...string) (proc.Output, error) {
	const timeLimit, outputLimit = 10 * time.Second, 256 << 20
	git, found := proc.Find("git", w.ProgramDirs())
	if !found || w.opts.Procs == nil {
		return proc.Output{}, errors.New("git is not installed")
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeLimit)
	defer cancel()
	command := proc.Command{Path: git, Args: []string{"-c", "core.fsmonitor=", "--no-pager"}, Dir: dir, Env: w.opts.Env.Minimal()}
	return w.opts.Procs.Run(ctx, command.With(args...), "", outputLimit)
}

// RepositoryOf returns the top folder of the git repository that holds dir.
func RepositoryOf(dir string) (top string, found bool) {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir, true
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", false
		}
		dir = parent
	}
}
