package workspace

import (
	"os"

	"golang.org/x/sys/unix"
)

// pin keeps a file's blocks from being freed until release, which does not wait
// for that. Freeing them is most of the time that a rename over a file takes.
func pin(root *os.Root, name string) (release func()) {
	file, err := root.OpenFile(name, unix.O_PATH, 0)
	if err != nil {
		return func() {}
	}
	return func() { go file.Close() }
}
