package git

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// Unmodified returns the tracked files of the repository at top that still hold
// what the index says, by their slash-separated names. A file may differ from its
// blob in line breaks only: the result leaves out files that pass through a filter,
// and files that git was told not to look at. Without git it is empty.
func (c *Client) Unmodified(ctx context.Context, top string) (map[string]BlobID, error) {
	// Git compares a file before it looks at the pathspec, and would run its filter for that.
	filters, err := c.ask(ctx, top, "config", "--name-only", "--get-regexp", `^filter\..*\.(clean|process|required)$`)
	if err != nil {
		return nil, err
	}
	var args []string
	for setting := range strings.Lines(filters) {
		args = append(args, "-c", strings.TrimSpace(setting)+"=")
	}
	listing, err := c.ask(ctx, top, append(args, "ls-files", "-z", "-v", "--stage", "--cached", "--modified", "--", ":(attr:!filter !ident !working-tree-encoding)")...)
	blobs := map[string]BlobID{}
	for entry := range strings.SplitSeq(listing, "\x00") {
		about, name, _ := strings.Cut(entry, "\t")
		// The fields are a tag, the mode, the blob and the stage. A modified file is
		// listed a second time, with another tag.
		if fields := strings.Fields(about); len(fields) == 4 && fields[0] == "H" && fields[3] == "0" {
			blobs[name] = BlobID(fields[2])
		} else {
			delete(blobs, name)
		}
	}
	return blobs, err
}

// Blobs returns the content of those blobs that the repository at top still has.
func (c *Client) Blobs(ctx context.Context, top string, ids []BlobID) (map[BlobID][]byte, error) {
	var request strings.Builder
	for _, id := range ids {
		request.WriteString(string(id) + "\n")
	}
	out, err := c.Run(ctx, top, request.String(), "cat-file", "--batch")
	blobs := map[BlobID][]byte{}
	for len(out) > 0 {
		var header []byte
		header, out, _ = bytes.Cut(out, []byte("\n"))
		fields := strings.Fields(string(header))
		if len(fields) != 3 {
			continue // The blob is missing.
		}
		size, err := strconv.Atoi(fields[2])
		if err != nil || size < 0 || size >= len(out) {
			break
		}
		// A replace ref makes git answer with another blob's content.
		if id := BlobID(fields[0]); id.namesExactly(out[:size]) {
			blobs[id] = out[:size:size]
		}
		out = out[size+1:]
	}
	return blobs, err
}

var usesSHA256 = regexp.MustCompile(`(?im)^\s*objectformat\s*=\s*sha256`)

// BlobIDIn returns the name that git, run in the folder top, gives to content.
// The folder need not be a repository, and git need not be installed.
func BlobIDIn(top string, content []byte) BlobID {
	_, common := Dirs(top)
	config, _ := os.ReadFile(filepath.Join(common, "config"))
	return blobID(content, usesSHA256.Match(config))
}
