package git

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"gemini-bridge/internal/store"
)

// Index is the sorted names of the files that git tracks, slash-separated, from
// the top of the repository.
type Index []string

// Index returns the index of the repository at top. Without git it is empty.
func (c *Client) Index(ctx context.Context, top string) (Index, error) {
	if index, found := recall(c, &c.indexes, top); found {
		return index, nil
	}
	own, _ := Dirs(top)
	files := []string{filepath.Join(own, "index")}
	stamp := store.Stamp(files...)
	listing, err := c.ask(ctx, top, "ls-files", "-z")
	if err != nil {
		return nil, err
	}
	index := Index(strings.FieldsFunc(listing, func(r rune) bool { return r == 0 }))
	remember(c, &c.indexes, top, stamped[Index]{index, files, stamp})
	return index, nil
}

// Holds reports whether git tracks the file of that name, or a file in the folder of that name.
func (index Index) Holds(name string) bool {
	if _, found := slices.BinarySearch(index, name); found {
		return true
	}
	i, _ := slices.BinarySearch(index, name+"/")
	return i < len(index) && strings.HasPrefix(index[i], name+"/")
}
