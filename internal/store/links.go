package store

import (
	"errors"
	"os"
	"path/filepath"
)

// FollowLinks is [filepath.EvalSymlinks] for a path whose end may not exist.
func FollowLinks(path string) (string, error) {
	const maxLinks = 40
	missing := ""
	for links := 0; links < maxLinks; {
		resolved, err := filepath.EvalSymlinks(path)
		if err == nil {
			return filepath.Join(resolved, missing), nil
		}
		parent := filepath.Dir(path)
		if !errors.Is(err, os.ErrNotExist) || parent == path {
			return "", err
		}
		target, err := os.Readlink(path)
		if err != nil {
			path, missing = parent, filepath.Join(filepath.Base(path), missing)
			continue
		}
		if !filepath.IsAbs(target) {
			if parent, err = filepath.EvalSymlinks(parent); err != nil {
				return "", err
			}
			target = filepath.Join(parent, target)
		}
		path = target
		links++
	}
	return "", errors.New("too many links")
}
