package gemini

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"gemini-bridge/internal/git"
	"gemini-bridge/internal/workspace"
)

// The CLI's grep knows nothing of secrets, so the gate works out what a search
// would reach. In 0.72 it runs ripgrep if that is installed, and otherwise
// `git grep`. When git fails, it falls back to a search that reads ignored files too.

// grepArguments are the arguments of grep_search that decide which files it reads.
type grepArguments struct {
	pattern, dir, include string
	noIgnore, limited     bool
}

// retryableError is a refusal that the model can avoid by asking another way.
type retryableError struct {
	reason string
	advice string // for the model
}

func (e *retryableError) Error() string { return e.reason }

func (g *gate) checkGrep(ctx context.Context, call toolCall) error {
	// The pattern goes to git as a bare argument, where -O would run a program.
	if strings.HasPrefix(call.Title, "'-") {
		return &retryableError{"the pattern would be taken for an option", "Search again with the leading - written as [-]"}
	}
	// The request has only a title, but the CLI has recorded the arguments by now.
	// If it has not, assume the widest search.
	args, known := g.transcript.grepArguments(call.ID)
	args.noIgnore = args.noIgnore || !known

	dirs := g.scope.dirs()
	switch {
	case args.dir == "" && len(g.user.settings.Context.IncludeDirectories) > 0:
		return &retryableError{"it would reach the folders in Gemini's context.includeDirectories", "Search again with a dir_path"}
	case g.scope.dir.IsEmptyDir() && (args.dir == "" || args.dir == "."):
		return nil
	case percentEscape.MatchString(args.dir):
		return errOutside
	case args.dir != "":
		dir, err := g.readable(args.dir)
		if err != nil {
			return err
		}
		dirs = []workspace.Path{dir}
	}
	for _, dir := range dirs {
		if err := g.checkGrepIn(ctx, dir, args); err != nil {
			return brief(err)
		}
	}
	return nil
}

func (g *gate) checkGrepIn(ctx context.Context, dir workspace.Path, args grepArguments) error {
	if info, err := dir.Stat(); err != nil || !info.IsDir() {
		return err // A single file has passed the check for secrets.
	}
	secrets, err := g.findSecrets(ctx, dir, args)
	if err != nil || len(secrets) == 0 {
		return err
	}
	name := func(secret workspace.Entry) string {
		return path.Join(dir.RelativeTo(g.scope.dir.String()), secret.Rel)
	}

	_, inRepository := git.Top(dir.String())
	ignored := map[string]bool{dir.String(): workspace.Ignores{}.Check(ctx, dir) != nil}
	for _, secret := range secrets {
		ignored[secret.Abs()] = workspace.Ignores{}.Check(ctx, secret.Itself()) != nil
	}
	for _, secret := range secrets {
		// Only the last fallback follows a link.
		if !inRepository || !ignored[secret.Abs()] && secret.Type()&fs.ModeSymlink == 0 {
			return &retryableError{
				fmt.Sprintf("it would read the secret file %s; add it to the .gitignore of a git repository", name(secret)),
				fmt.Sprintf("This search would read the secret file %s. Search again with a dir_path or include_pattern that leaves it out", name(secret)),
			}
		}
	}
	if ignored[dir.String()] || g.readsIgnoredFiles(dir, args) {
		return &retryableError{
			"it would read the ignored secret file " + name(secrets[0]),
			fmt.Sprintf("This search would read the secret file %s. Search again with a dir_path or include_pattern that leaves it out, "+
				"or with a POSIX extended pattern and none of include_pattern, max_matches_per_file and no_ignore", name(secrets[0])),
		}
	}
	return nil
}

// findSecrets returns the secrets below dir that the search's include pattern could select.
func (g *gate) findSecrets(ctx context.Context, dir workspace.Path, args grepArguments) (found []workspace.Entry, err error) {
	_, inRepository := git.Top(dir.String())
	secrets := g.workspace.Secrets()
	err = dir.Walk(ctx, &workspace.Ignores{}, func(entry workspace.Entry) error {
		excluded := entry.Name() == ".git" || entry.Name() == "node_modules" && (entry.Ignored || !inRepository)
		if excluded && !args.noIgnore {
			return fs.SkipDir // No engine looks there unless told to.
		}
		// ripgrep reads a pattern from the working folder, and the others from dir.
		if p, err := entry.Path(); err == nil && !entry.IsDir() && secrets.Check(p) != nil &&
			(selects(args.include, entry.Rel) || selects(args.include, path.Join(dir.RelativeTo(g.scope.dir.String()), entry.Rel))) {
			found = append(found, entry)
		}
		return nil
	})
	return found, err
}

// plainGlob matches the include patterns whose reach is known for every engine.
var plainGlob = regexp.MustCompile(`^(\*\*/|[\w-][\w.-]*/)*([\w.*-]|\{[\w.,-]*\})+$`)

// selects reports whether some engine could take an include pattern to select a file.
func selects(include, file string) bool {
	include, file = strings.ToLower(include), strings.ToLower(file)
	folders, last := path.Split(include)
	if !plainGlob.MatchString(include) || strings.Trim(last, ".") == "" || strings.Count(last, "{") > 2 {
		return true
	}
	if fixed, _, _ := strings.Cut(folders, "*"); !strings.HasPrefix(file, fixed) {
		return false
	}
	// To git, a * also spans folders, and a name without one may be a folder.
	if star := strings.LastIndex(last, "*"); star >= 0 {
		return doublestar.MatchUnvalidated(last[star:], path.Base(file))
	}
	return slices.ContainsFunc(strings.Split(file, "/"), func(name string) bool { return doublestar.MatchUnvalidated(last, name) })
}

func (g *gate) readsIgnoredFiles(dir workspace.Path, args grepArguments) bool {
	// ripgrep lets a glob override ignore files, and the CLI puts a limit per file where git rejects it.
	respected := g.user.settings.Context.FileFiltering.RespectGitIgnore
	if args.noIgnore || args.include != "" || args.limited || respected != nil && !*respected {
		return true
	}
	_, err := regexp.CompilePOSIX(args.pattern)
	return err != nil
}
