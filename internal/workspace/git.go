package workspace

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gemini-bridge/internal/proc"
)

// Git runs a git command that only reads, without the one program that a
// repository's own config could make such a command start.
func (w *Workspace) Git(dir, stdin string, args ...string) (proc.Output, error) {
	const timeLimit, outputLimit = 10 * time.Second, 256 << 20
	git, found := proc.Find("git", w.ProgramDirs())
	if !found || w.opts.Procs == nil {
		return proc.Output{}, errors.New("git is not installed")
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeLimit)
	defer cancel()
	command := proc.Command{Path: git, Args: []string{"-c", "core.fsmonitor=", "--no-pager"}, Dir: dir, Env: w.opts.Env.Minimal()}
	return w.opts.Procs.Run(ctx, command.With(args...), stdin, outputLimit)
}

// IgnoredByGit returns those of the absolute paths that both git and ripgrep
// pass over in the repository at top. For a path in a nested repository, either
// repository's rules serve. If git fails, nothing is ignored.
func (w *Workspace) IgnoredByGit(top string, paths []string) map[string]bool {
	// A question to one repository settles the paths that it stands for.
	questions := map[string]map[string][]string{}
	for _, path := range paths {
		for name := path; Contains(top, name) && name != top; {
			repository, _ := RepositoryOf(filepath.Dir(name))
			if questions[repository] == nil {
				questions[repository] = map[string][]string{}
			}
			questions[repository][name] = append(questions[repository][name], path)
			name = repository
		}
	}
	ignored := map[string]bool{}
	for repository, names := range questions {
		out, _ := w.Git(repository, strings.Join(slices.Collect(maps.Keys(names)), "\x00"), "check-ignore", "-v", "-z", "--stdin")
		for fields := strings.Split(string(out.Stdout.Kept), "\x00"); len(fields) > 4; fields = fields[4:] {
			source, pattern, name := fields[0], fields[2], fields[3]
			// ripgrep misses most ways to name a further file of rules, but skips any name with a dot in front.
			wellKnown := !filepath.IsAbs(source) && filepath.Base(source) == GitIgnore || source == ".git/info/exclude"
			if !strings.HasPrefix(pattern, "!") && (wellKnown || strings.HasPrefix(filepath.Base(name), ".")) {
				for _, path := range names[name] {
					ignored[path] = true
				}
			}
		}
	}
	return ignored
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
