package store

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"gemini-bridge/internal/fault"
)

// WriteAtomic writes a file that the bridge or the user chose. A reader sees the
// old content or the new, never a mix. A link is followed, and an existing file
// keeps its mode and owner. A new file gets perm, and its new parents get the
// matching folder mode.
func WriteAtomic(path string, content []byte, perm fs.FileMode) error {
	path, err := FollowLinks(path)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), folderMode(perm)); err != nil {
		return err
	}
	dir, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	return Replace(dir, filepath.Base(path), content, perm)
}

// Replace is [WriteAtomic] for a file in an open folder. It follows no link.
func Replace(dir *os.Root, name string, content []byte, perm fs.FileMode) error {
	old, err := dir.Lstat(name)
	switch {
	case err != nil:
	case !old.Mode().IsRegular():
		return NotAFile(filepath.Join(dir.Name(), name))
	case old.Mode().Perm()&0o200 == 0:
		// A rename would get round the mode that the file's owner chose.
		return &fs.PathError{Op: "write", Path: filepath.Join(dir.Name(), name), Err: fs.ErrPermission}
	default:
		perm = old.Mode().Perm()
	}

	temp := TempName()
	file, err := dir.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	if old != nil && copyOwner(file, old) != nil {
		// Only root may give a file away. Writing in place is not atomic, but it
		// is the one way left to keep another user's file theirs.
		return errors.Join(file.Close(), dir.Remove(temp), dir.WriteFile(name, content, perm))
	}
	_, err = file.Write(content)
	if err == nil && old != nil {
		err = file.Chmod(old.Mode()) // The umask may have narrowed it.
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = dir.Rename(temp, name)
	}
	if err != nil {
		_ = dir.Remove(temp)
	}
	return err
}

// TempPattern matches the names that [TempName] returns.
const TempPattern = ".gemini-bridge-*.tmp"

// TempName returns a new name for a file that is about to be renamed.
func TempName() string { return ".gemini-bridge-" + rand.Text()[:12] + ".tmp" }

// NotAFile is the error for a path that holds something other than a file.
func NotAFile(path string) error {
	return fault.New(fault.Invalid, "%s is a folder or a device, where a file is needed", path)
}

// folderMode lets whoever may read a file enter its folder.
func folderMode(perm fs.FileMode) fs.FileMode { return perm | perm&0o444>>2 }
