package setup

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"gemini-bridge/internal/fault"
)

const (
	maxFileSize   = 256 << 20
	byteOrderMark = "\uFEFF"
)

// File is a client's config file, as it was when it was read. It need not exist.
type File struct {
	Client Client
	Scope  Scope
	Path   string
	Entry  *Entry // nil if the bridge has none

	machine Machine
	content string
}

// Open reads the client's file for a scope.
func (c Client) Open(m Machine, scope Scope) (f *File, err error) {
	f = &File{Client: c, Scope: scope, machine: m}
	if f.Path, err = c.path(m, scope); err != nil {
		return nil, err
	}
	if f.content, err = readConfig(f.Path); err != nil {
		return nil, err
	}
	if f.Entry, err = c.format.read(f.text()); err != nil {
		return nil, f.explain(err)
	}
	return f, nil
}

func (f *File) text() string { return strings.TrimPrefix(f.content, byteOrderMark) }

func (f *File) explain(err error) error {
	return fault.New(fault.Invalid, "%s:%w. The file was left alone", f.Path, err)
}

// readConfig returns a file's exact content, or "" if there is no file. Clients
// read only UTF-8, so an entry in any other encoding would be of no use.
func readConfig(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err == nil && !info.Mode().IsRegular():
		return "", fault.New(fault.Invalid, "%s is a folder or a device, where a file is needed. Move it away", path)
	case err == nil && info.Size() > maxFileSize:
		return "", fault.New(fault.TooLarge, "%s is over the limit of %d MB. Add the entry in the client itself", path, maxFileSize>>20)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return "", fault.New(fault.Denied, "%w. Check who owns the file, and its mode", err)
	}
	if !utf8.Valid(content) {
		return "", fault.New(fault.Invalid, "%s is not UTF-8 text, and was left alone. Save it as UTF-8", path)
	}
	return string(content), nil
}
