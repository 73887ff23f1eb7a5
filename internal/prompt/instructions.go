package prompt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/git"
	"gemini-bridge/internal/store"
	"gemini-bridge/internal/workspace"
)

// maxInstructionBytes bounds the standing instructions of one run, imports included.
const maxInstructionBytes = 1 << 20

// fallbackName holds a folder's instructions where it has none under Gemini's own names.
const fallbackName = "AGENTS.md"

var errTooManyInstructions = fmt.Errorf("standing instructions may hold %d MB in all", maxInstructionBytes>>20)

// Instructions finds the standing instructions of the user and the project, and
// gives each file to the model once. It is safe for concurrent use.
type Instructions struct {
	Outbox    *Outbox
	Workspace *workspace.Workspace
	Config    *geminiconfig.Config
	// Dirs are the run's folders.
	Dirs []workspace.Path
	// CheckImport refuses a file in the roots that the model may not read.
	CheckImport func(context.Context, workspace.Path) error
	// The engine loads these itself, so they are not sent again.
	EngineHasUsers, EngineHasProjects bool

	mu       sync.Mutex
	visited  map[string]bool // folders and files
	size     int
	imported sync.Map // by path, whether or not the file exists
}

// IsImported reports whether any of the instructions found so far import the file at this path.
func (in *Instructions) IsImported(path string) bool {
	_, found := in.imported.Load(path)
	return found
}

// Initial returns the user's own instructions, and the project's from the top of
// the repository down to each of the run's folders.
func (in *Instructions) Initial(ctx context.Context) string {
	in.mu.Lock()
	defer in.mu.Unlock()
	var out strings.Builder
	if !in.EngineHasUsers {
		for _, name := range in.Config.InstructionNames() {
			in.addFile(ctx, &out, instructionFile{path: in.Config.File(name), isUsers: true})
		}
	}
	for _, dir := range in.Dirs {
		in.addFolders(ctx, &out, dir, dir)
	}
	return out.String()
}

// For returns the instructions that apply in the folder dir and that the model does not have yet.
func (in *Instructions) For(ctx context.Context, dir workspace.Path) string {
	in.mu.Lock()
	defer in.mu.Unlock()
	var out strings.Builder
	if i := slices.IndexFunc(in.Dirs, func(own workspace.Path) bool { return own.Contains(dir) }); i >= 0 {
		in.addFolders(ctx, &out, in.Dirs[i], dir)
	}
	return out.String()
}

// addFolders adds the instructions of each folder from the top of own's project down to dir.
func (in *Instructions) addFolders(ctx context.Context, out *strings.Builder, own, dir workspace.Path) {
	top := own.String()
	if repository, found := git.Top(top); found && !workspace.Contains(repository, in.Config.Home) {
		top = repository
	}
	var folders []string
	for folder := dir.String(); workspace.Contains(top, folder) && in.visit(folder); folder = filepath.Dir(folder) {
		folders = append(folders, folder)
	}
	for _, folder := range slices.Backward(folders) {
		names := slices.DeleteFunc(in.Config.InstructionNames(), func(name string) bool { return !exists(filepath.Join(folder, name)) })
		if len(names) == 0 {
			names = []string{fallbackName}
		} else if in.EngineHasProjects {
			continue
		}
		// In a root of many repositories, each keeps its imports to itself.
		bounds := top
		if inner, found := git.Top(folder); found && workspace.Contains(top, inner) {
			bounds = inner
		}
		for _, name := range names {
			in.addFile(ctx, out, instructionFile{path: filepath.Join(folder, name), bounds: bounds})
		}
	}
}

// visit reports whether this is the first time for a path.
func (in *Instructions) visit(path string) bool {
	if in.visited == nil {
		in.visited = map[string]bool{}
	}
	first := !in.visited[path]
	in.visited[path] = true
	return first
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// instructionFile is a file of instructions, or one that such a file imports.
type instructionFile struct {
	path     string
	isUsers  bool   // it is the user's own, so it may be anywhere
	bounds   string // otherwise, the folder that it must stay inside
	importer string // "" unless it is imported
}

func (in *Instructions) addFile(ctx context.Context, out *strings.Builder, file instructionFile) {
	if file.importer == "" && !exists(file.path) {
		return
	}
	name := file.path
	if rel, err := filepath.Rel(in.Outbox.dir, file.path); err == nil && !file.isUsers {
		name = filepath.ToSlash(rel)
	}
	source, content, err := in.read(ctx, file)
	if err == nil && !in.visit(source) {
		return
	}
	if err == nil && in.size+len(content) > maxInstructionBytes {
		err = errTooManyInstructions
	}
	text, textErr := workspace.Text(content)
	var parts []*Part
	if err = cmp.Or(err, textErr); err == nil {
		parts, err = in.Outbox.attach([]attachment{{name: name, source: source, isFile: true, instructs: true, content: content}})
	}
	if err != nil {
		in.Outbox.skip(name, err)
		return
	}
	in.size += len(content)
	if part := parts[0]; part != nil && strings.TrimSpace(part.Text) != "" {
		fmt.Fprintf(out, "--- Standing instructions: %s ---\n%s\n--- End of %s ---\n\n", name, strings.TrimSpace(part.Text), name)
	}
	for _, path := range importsOf(text, filepath.Dir(file.path), in.Config.Home) {
		if target, err := store.FollowLinks(path); err == nil {
			in.imported.Store(target, true)
		}
		in.addFile(ctx, out, instructionFile{path: path, isUsers: file.isUsers, bounds: file.bounds, importer: name})
	}
}

// read returns a file's path without links, and its content if the rules let the model have it.
func (in *Instructions) read(ctx context.Context, file instructionFile) (source string, content []byte, err error) {
	if source, err = filepath.EvalSymlinks(file.path); err != nil {
		return "", nil, fs.ErrNotExist
	}
	ws := in.Workspace
	switch {
	case file.isUsers && !ws.Shares(source):
		content, err = readUsersFile(source)
		return source, content, err
	case file.isUsers:
	case !workspace.Contains(file.bounds, source):
		return "", nil, errors.New("outside the project")
	default:
		ws = ws.With(file.bounds) // The top of the repository may be above the roots.
	}
	p, err := ws.Resolve("", file.path)
	if err != nil {
		return "", nil, err
	}
	if err := in.checkVisible(ctx, p, file.importer == "" && source == file.path); err != nil {
		return "", nil, err
	}
	if content, err = p.ReadFile(maxInstructionBytes); fault.Is(err, fault.TooLarge) {
		err = errTooManyInstructions
	}
	return source, content, err
}

// checkVisible refuses an ignored file. One that has the instructions' own name is
// sent even if git ignores it, as it often does a personal one.
func (in *Instructions) checkVisible(ctx context.Context, p workspace.Path, hasOwnName bool) error {
	if !hasOwnName {
		return in.CheckImport(ctx, p)
	}
	err := workspace.Ignores{Gemini: true, WithoutGit: true, Chosen: in.Dirs}.Check(ctx, p)
	if isCallersChoice := slices.ContainsFunc(in.Dirs, p.Parent().Contains); err == nil && !isCallersChoice {
		err = in.CheckImport(ctx, p.Parent())
	}
	return err
}

func readUsersFile(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case workspace.HasSecretName(path):
		return nil, workspace.ErrSecret
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file")
	case info.Size() > maxInstructionBytes:
		return nil, errTooManyInstructions
	}
	return os.ReadFile(path)
}
