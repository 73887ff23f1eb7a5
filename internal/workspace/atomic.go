package workspace

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// WriteAtomic writes a file that the bridge or the user chose, with no check
// against the roots. A reader sees the old content or the new, never a mix.
// A link is followed and an existing file keeps its mode. A new file gets perm,
// and its new parents the matching folder mode.
func WriteAtomic(path string, content []byte, perm fs.FileMode) error {
	path, err := followLinks(path)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), folderMode(perm)); err != nil {
		return err
	}
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer root.Close()
	return replace(root, filepath.Base(path), content, perm)
}

func replace(root *os.Root, name string, content []byte, perm fs.FileMode) error {
	old, err := root.Lstat(name)
	switch {
	case err != nil:
		if err := root.MkdirAll(filepath.Dir(name), folderMode(perm)); err != nil {
			return err
		}
	case !old.Mode().IsRegular():
		return notAFile(filepath.Join(root.Name(), name))
	case old.Mode().Perm()&0o200 == 0:
		// A rename would get round the mode that its owner chose.
		return &fs.PathError{Op: "write", Path: filepath.Join(root.Name(), name), Err: fs.ErrPermission}
	default:
		perm = old.Mode().Perm()
		defer pin(root, name)()
	}

	temp := filepath.Join(filepath.Dir(name), ".gemini-bridge-"+rand.Text()[:12]+".tmp")
	file, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err == nil && old != nil {
		err = file.Chmod(perm) // The umask may have narrowed it.
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = root.Rename(temp, name)
	}
	if err != nil {
		_ = root.Remove(temp)
	}
	return err
}

// folderMode lets whoever may read a file enter its folder.
func folderMode(perm fs.FileMode) fs.FileMode { return perm | perm&0o444>>2 }
