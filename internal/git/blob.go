package git

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
)

// BlobID is the name that git gives to a file's content.
type BlobID string

// Committed returns, by name, the content that the last commit has for each file
// directly in the folder dir. Without git or a commit, it is empty.
func (c *Client) Committed(ctx context.Context, dir string) (map[string]BlobID, error) {
	listing, err := c.ask(ctx, dir, "ls-tree", "-z", "HEAD")
	blobs := map[string]BlobID{}
	for entry := range strings.SplitSeq(listing, "\x00") {
		if about, name, found := strings.Cut(entry, "\t"); found {
			blobs[name] = BlobID(about[strings.LastIndexByte(about, ' ')+1:])
		}
	}
	return blobs, err
}

// Names reports whether id stands for content, as it is or with the line breaks
// that a checkout on Windows gives it.
func (id BlobID) Names(content []byte) bool {
	return id.namesExactly(content) || id.namesExactly(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")))
}

func (id BlobID) namesExactly(content []byte) bool {
	return blobID(content, len(id) == hex.EncodedLen(sha256.Size)) == id
}

func blobID(content []byte, isSHA256 bool) BlobID {
	digest := sha1.New()
	if isSHA256 {
		digest = sha256.New()
	}
	digest.Write(fmt.Appendf(nil, "blob %d\x00", len(content)))
	digest.Write(content)
	return BlobID(hex.EncodeToString(digest.Sum(nil)))
}
