package gemini

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"gemini-bridge/internal/workspace"
)

// The CLI's grep knows nothing of secrets, so the gate works out what a search
// would reach. In 0.72 it runs ripgrep if that is installed, and otherwise
// `git grep`. When git fails, it falls back to a search that reads ignored files too.

// grepArguments are the arguments of grep_search that decide which files it reads.
type grepArguments struct {
	Pattern           string  `json:"pattern"`
	Dir               string  `json:"dir_path"`
	Include           string  `json:"include_pattern"`
	NoIgnore          bool    `json:"no_ignore"`
	MaxMatchesPerFile float64 `json:"max_matches_per_file"`
}

// retryableError is a refusal that the model can avoid by asking another way.
type retryableError struct {
	reason string
	advice string // for the model
}

func (e *retryableError) Error() string { return e.reason }

// plainGlob matches the include patterns that every engine reads the same way.
var plainGlob = regexp.MustCompile(`^(\*\*/|[\w-][\w.-]*/)*([\w.*-]|\{[\w.,-]*\})+$`)

func (g *gate) checkGrep(ctx context.Context, call toolCall) error {
	// The pattern goes to git as a bare argument, where -O would run a program.
	if strings.HasPrefix(call.Title, "'-") {
		return &retryableError{"the pattern would be taken for an option", "Search again with the leading - written as [-]"}
	}
	// The request has only a title, but the CLI has recorded the arguments by now.
	// If it has not, assume the widest search.
	args, known := g.transcript.grepArguments(call.ID)
	if !known {
		args.NoIgnore = true
	}
	dirs := g.scope.dirs()
	if args.Dir != "" && !g.scope.dir.IsEmptyDir() {
		dir, err := g.readable(args.Dir)
		if err != nil {
			return err
		}
		dirs = []workspace.Path{dir}
	} else if args.Dir != "" && args.Dir != "." {
		return errOutside
	}
	for _, dir := range dirs {
		if err := g.checkGrepIn(ctx, dir, args); err != nil {
			return err
		}
	}
	return nil
}

func (g *gate) checkGrepIn(ctx context.Context, dir workspace.Path, args grepArguments) error {
	if info, err := dir.Stat(); dir.IsEmptyDir() || err != nil || !info.IsDir() {
		return nil //nolint:nilerr // A single file has passed the check for secrets, and a missing one holds none.
	}
	exposed, ignored, err := g.findSecrets(ctx, dir, args)
	switch {
	case err != nil:
		return brief(err)
	case exposed != "":
		return &retryableError{
			fmt.Sprintf("it would read the secret file %s; have git ignore that file", exposed),
			fmt.Sprintf("This search would read the secret file %s. Search again with a dir_path or include_pattern that leaves it out", exposed),
		}
	case ignored != "" && g.readsIgnoredFiles(dir, args):
		return &retryableError{
			"it would read the ignored secret file " + ignored,
			fmt.Sprintf("This search would read the secret file %s. Search again with a POSIX extended pattern, without max_matches_per_file or no_ignore, "+
				"and with no include_pattern or one that leaves it out", ignored),
		}
	}
	return nil
}

// findSecrets returns a secret below dir that the search selects and git does not
// hide, or else one that it does. Either may be "".
func (g *gate) findSecrets(ctx context.Context, dir workspace.Path, args grepArguments) (exposed, ignored string, err error) {
	_, inRepository := workspace.RepositoryOf(dir.String())
	secrets := g.workspace.Secrets()
	err = dir.Walk(ctx, []string{workspace.GitIgnore}, func(entry workspace.Entry) error {
		excluded := entry.Name() == ".git" || entry.Name() == "node_modules" && (entry.Ignored || !inRepository)
		if excluded && !args.NoIgnore {
			return fs.SkipDir // No engine looks there unless told to.
		}
		if entry.IsDir() || !selects(args.Include, entry.Name()) || !isSecret(secrets, entry) {
			return nil
		}
		name := path.Join(dir.RelativeTo(g.scope.dir.String()), entry.Rel)
		// Only the last fallback follows a link.
		if inRepository && (entry.Ignored || entry.Type()&fs.ModeSymlink != 0) {
			ignored = name
			return nil
		}
		exposed = name
		return fs.SkipAll
	})
	return exposed, ignored, err
}

func isSecret(secrets *workspace.Secrets, entry workspace.Entry) bool {
	p, err := entry.Path()
	if err != nil {
		target, err := filepath.EvalSymlinks(entry.Abs())
		return err == nil && workspace.HasSecretName(target)
	}
	return errors.Is(secrets.Check(p), workspace.ErrSecret)
}

// selects reports whether an include pattern could select a file of this name.
func selects(include, name string) bool {
	if !plainGlob.MatchString(include) {
		return true
	}
	// To git, a * also spans folders, and a name without one may be a folder.
	last := path.Base(include)
	star := strings.LastIndex(last, "*")
	return star < 0 || doublestar.MatchUnvalidated(strings.ToLower(last[star:]), strings.ToLower(name))
}

func (g *gate) readsIgnoredFiles(dir workspace.Path, args grepArguments) bool {
	// ripgrep lets a glob or a named folder override ignore files, and the CLI
	// passes --max-count where git rejects it.
	if args.NoIgnore || args.Include != "" || args.MaxMatchesPerFile != 0 || dir.IsIgnored(workspace.GitIgnore) {
		return true
	}
	const noMatch = 1
	trial, err := g.workspace.Git(dir.String(), "grep", "--untracked", "-q", "-E", "-i", "-e", args.Pattern, "--", ":(literal)gemini-bridge-matches-nothing")
	return err != nil || trial.ExitCode != noMatch
}
