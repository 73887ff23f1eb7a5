package changeset

import (
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"gemini-bridge/internal/store"
	"gemini-bridge/internal/workspace"
)

func isFolder(n name) bool {
	info, err := os.Lstat(string(n))
	return err == nil && info.IsDir()
}

func isEmptyFolder(n name) bool {
	dir, err := os.Open(string(n))
	if err != nil {
		return false
	}
	defer dir.Close()
	_, err = dir.Readdirnames(1)
	return errors.Is(err, io.EOF)
}

// surveyFolders returns the folders that the steps will make, and the empty ones that they will fill.
func surveyFolders(steps []step) (missing, empty []name) {
	seen := map[name]bool{}
	for _, s := range steps {
		for dir := s.To.parent(); s.isWritten() && s.fills() && !seen[dir]; dir = dir.parent() {
			if seen[dir] = true; isFolder(dir) {
				if isEmptyFolder(dir) {
					empty = append(empty, dir)
				}
				break
			}
			missing = append(missing, dir)
		}
	}
	return missing, empty
}

// tidy removes the folders that are empty because of a batch, of which some steps
// are made. An undo removes only folders that the set made. Otherwise the folders
// above a file that has gone go too, except for the run's own and the user's empty ones.
func (j *journal) tidy(b *batch, made int) {
	candidates := toSet(b.NewFolders)
	if b.Purpose == forUndo && made > 0 {
		maps.Copy(candidates, j.newFolders)
	}
	for _, s := range b.Steps[:made] {
		if b.Purpose == forUndo || s.isHeld() || !s.vacates() {
			continue
		}
		for dir := s.From.parent(); !dir.contains(j.Dir) && dir != dir.parent() && (j.newFolders[dir] || !j.emptyFolders[dir]); dir = dir.parent() {
			candidates[dir] = true
		}
	}
	// In this order, a folder comes after all that it holds.
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(candidates))) {
		if !isEmptyFolder(dir) {
			continue
		}
		if p, ok := j.store.place(dir); ok {
			p.RemoveIfEmpty()
		}
	}
}

// cleanUpAfterKill removes the temporary file and the empty folders that a killed
// writer left. The caller must hold the lock of the paths.
func (j *journal) cleanUpAfterKill(paths places) {
	folders := map[name]bool{}
	for _, s := range j.interrupted.Steps {
		if _, found := paths[s.To]; found {
			folders[s.To.parent()] = true
		}
	}
	for dir := range folders {
		entries, _ := os.ReadDir(string(dir))
		for _, entry := range entries {
			if isTemp, _ := filepath.Match(store.TempPattern, entry.Name()); isTemp {
				if p, ok := j.store.place(name(filepath.Join(string(dir), entry.Name()))); ok {
					_ = p.Store(workspace.File{})
				}
			}
		}
	}
	j.tidy(j.interrupted, j.reached)
}
