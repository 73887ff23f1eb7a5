package transport

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"gemini-bridge/internal/workspace"
)

// StoredToken returns the bearer token in a private file, which it makes on first use.
func StoredToken(path string) (string, error) {
	if err := createToken(path); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("cannot store a token: %w. Make the folder writable, or set --state-dir", err)
	}
	text, err := workspace.ReadText(path)
	if err != nil {
		return "", fmt.Errorf("%w. Delete the file to get a new token", err)
	}
	// On Windows the mode says nothing: a file inherits the access list of the user's profile.
	if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
		return "", fmt.Errorf("other users may read the token in %s. Delete the file to get a new one", path)
	}
	words := strings.Fields(text)
	if len(words) != 1 {
		return "", fmt.Errorf("%s must hold one token and nothing else. Delete the file to get a new one", path)
	}
	return words[0], nil
}

// createToken never replaces a file, since clients hold copies of its token.
func createToken(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, rand.Text())
	return errors.Join(err, file.Close())
}
