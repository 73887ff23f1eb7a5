package prompt

import (
	"crypto/sha256"
	"encoding/hex"
)

// Memory is what the model of one conversation has been given. Conversations store
// it, so a change to its JSON form needs a migration.
type Memory struct {
	Files     map[string]Known `json:"files,omitempty"` // by absolute path
	Situation string           `json:"situation,omitempty"`
}

// Known holds the digest of a file's content as the model last met it, in each way.
type Known struct {
	Seen     string `json:"seen,omitempty"`     // it has seen at least a part of this content
	Attached string `json:"attached,omitempty"` // all of this content is in one of its messages
	Wrote    string `json:"wrote,omitempty"`
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:16])
}
