package imagegen

import (
	"path/filepath"
	"slices"
	"strings"

	"gemini-bridge/internal/workspace"
)

// userFolders take new pictures whatever the roots are. With no root, a bare
// file name goes to the first.
var userFolders = []string{"Pictures", "Desktop", "Downloads"}

// place is a name that has been resolved.
type place struct {
	path workspace.Path
	// shared is true inside the roots. Elsewhere a file may be read or replaced
	// only if the ledger has it.
	shared bool
}

// resolve finds a name in the roots or the user's folders.
func (s *Service) resolve(name string) (place, error) {
	w := s.opts.Workspace
	if path, err := w.Resolve("", name); err == nil {
		return place{path: path, shared: true}, nil
	}
	var folders []string
	for _, parent := range []string{s.opts.Home, s.opts.OneDrive} {
		for _, folder := range userFolders {
			if parent != "" {
				folders = append(folders, filepath.Join(parent, folder))
			}
		}
	}
	base := "" // the first root, or else the first of the user's folders
	if first, _, _ := strings.Cut(filepath.ToSlash(name), "/"); len(w.Roots()) == 0 && slices.Contains(userFolders, first) {
		base = s.opts.Home
	}
	path, err := w.With(folders...).Resolve(base, name)
	return place{path: path}, err
}
