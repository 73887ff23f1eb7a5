package changeset

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/workspace"
)

// files is a project's content by name. A link is "-> target", an executable
// starts with "#!", and the name of an empty folder ends in a slash.
type files map[string]string

// project is a temporary root, with a store beside it.
type project struct {
	testing.TB
	root, home string
	ws         *workspace.Workspace
	store      *Store
	jobs       int
}

func newProject(tb testing.TB, content files) *project {
	tb.Helper()
	top, err := filepath.EvalSymlinks(tb.TempDir())
	p := &project{TB: tb, root: filepath.Join(top, "project"), home: filepath.Join(top, "home")}
	p.ok(err)
	p.ok(os.Mkdir(p.root, 0o755))
	procs := proc.NewSupervisor()
	tb.Cleanup(procs.Close)
	p.ws, err = workspace.New(workspace.Options{Roots: []string{p.root}, Home: p.home, Procs: procs, Env: proc.Env{"PATH": os.Getenv("PATH"), "HOME": p.home, "GIT_CONFIG_NOSYSTEM": "1"}})
	p.ok(err)
	p.restart()
	p.save(content)
	return p
}

// restart stands for a new server on the same state.
func (p *project) restart() { p.store = NewStore(filepath.Join(p.home, "changes"), p.ws) }

func (p *project) ok(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func equal[T any](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		tb.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (p *project) abs(name string) string { return filepath.Join(p.root, name) }

func (p *project) paths(names ...string) (paths []workspace.Path) {
	for _, name := range names {
		path, err := p.ws.ResolveEntry("", name)
		p.ok(err)
		paths = append(paths, path)
	}
	return paths
}

func fileOf(content string) workspace.File {
	if target, isLink := strings.CutPrefix(content, "-> "); isLink {
		return workspace.File{Exists: true, Mode: fs.ModeSymlink, Data: []byte(target)}
	}
	f := workspace.File{Exists: true, Data: []byte(content)}
	if strings.HasPrefix(content, "#!") {
		f.Mode = 0o755
	}
	return f
}

// save writes as the user does.
func (p *project) save(content files) {
	p.Helper()
	for name, text := range content {
		if strings.HasSuffix(name, "/") {
			p.ok(os.MkdirAll(p.abs(name), 0o755))
		} else {
			p.ok(p.paths(name)[0].Store(fileOf(text)))
		}
	}
}

func (p *project) content() files {
	found := files{}
	p.ok(filepath.WalkDir(p.root, func(path string, e fs.DirEntry, err error) error {
		name := filepath.ToSlash(strings.TrimPrefix(path, p.root+string(os.PathSeparator)))
		switch {
		case err != nil || path == p.root:
			return err
		case e.Name() == ".git" && e.IsDir():
			return fs.SkipDir
		case e.IsDir() && isEmptyFolder(nameOf(p.paths(name)[0])):
			found[name+"/"] = ""
		case !e.IsDir():
			f, err := p.paths(name)[0].Load(1 << 30)
			if found[name] = string(f.Data); f.IsLink() {
				found[name] = "-> " + found[name]
			} else if (f.Mode&0o100 != 0) != strings.HasPrefix(found[name], "#!") {
				found[name] += fmt.Sprintf("(mode %o)", f.Mode)
			}
			return err
		}
		return nil
	}))
	return found
}

func (p *project) holds(want files) {
	p.Helper()
	equal(p, "the files", p.content(), want)
}

// run runs a shell command in the project, and returns what it printed.
func (p *project) run(command string) string {
	p.Helper()
	cmd := exec.Command("sh", "-ec", command)
	cmd.Dir, cmd.Env = p.root, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + p.home, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@example.com", "GIT_COMMITTER_NAME=t", "GIT_COMMITTER_EMAIL=t@example.com",
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.Fatalf("%s: %v\n%s", command, err, out)
	}
	return string(out)
}

func (p *project) gitApply(flags, patch string) {
	p.Helper()
	p.ok(os.WriteFile(filepath.Join(p.root, "..", "patch"), []byte(patch), 0o600))
	p.run("git apply " + flags + " ../patch || { cat ../patch; exit 1; }")
}

// task is a running job.
type task struct {
	*Set
	p  *project
	id string
}

func (p *project) begin(opts Options) task {
	p.Helper()
	p.jobs++
	opts.ID, opts.Dir = fmt.Sprint("job-", p.jobs), p.paths(".")[0]
	set, err := p.store.Begin(p.Context(), opts)
	p.ok(err)
	p.Cleanup(set.Close)
	return task{set, p, opts.ID}
}

func (t task) set(name string, f workspace.File, hold bool) error {
	return t.Update(context.Background(), t.p.paths(name), func([]workspace.File) ([]workspace.File, []bool, error) {
		return []workspace.File{f}, []bool{hold}, nil
	})
}

func (t task) write(name, content string) {
	t.p.Helper()
	t.p.ok(t.set(name, fileOf(content), false))
}

func (t task) replace(name, old, next string) {
	t.p.Helper()
	t.p.ok(t.Update(context.Background(), t.p.paths(name), func(now []workspace.File) ([]workspace.File, []bool, error) {
		return []workspace.File{{Exists: true, Data: []byte(strings.ReplaceAll(string(now[0].Data), old, next))}}, nil, nil
	}))
}

func (t task) tryDelete(names ...string) error {
	return t.Update(context.Background(), t.p.paths(names...), func(now []workspace.File) ([]workspace.File, []bool, error) {
		return make([]workspace.File, len(now)), nil, nil
	})
}

func (t task) delete(names ...string) {
	t.p.Helper()
	t.p.ok(t.tryDelete(names...))
}

func (t task) move(from, to string) {
	t.p.Helper()
	t.p.ok(t.Move(context.Background(), t.p.paths(from), t.p.paths(to), func(_, _ []workspace.File) ([]bool, error) { return nil, nil }))
}

func (t task) toggle(undo bool) Applied {
	t.p.Helper()
	t.Close()
	applied, err := t.p.store.Apply(context.Background(), t.id, undo, workspace.Guard{})
	t.p.ok(err)
	return applied
}

func (t task) pending() Pending {
	t.p.Helper()
	pending, err := t.p.store.Pending(context.Background(), t.id, workspace.Guard{})
	t.p.ok(err)
	return pending
}

// apply and undo fail the test on a conflict.
func (t task) apply() Applied { t.p.Helper(); return t.cleanly(t.toggle(false)) }
func (t task) undo() Applied  { t.p.Helper(); return t.cleanly(t.toggle(true)) }

func (t task) cleanly(applied Applied) Applied {
	t.p.Helper()
	equal(t.p, "the conflicts", applied.Conflicts, nil)
	return applied
}

// lines makes a line of each word.
func lines(words string) string { return strings.ReplaceAll(words, " ", "\n") + "\n" }
