package agent

import (
	"context"
	"crypto/rand"

	"gemini-bridge/internal/store"
)

// maskKey returns the secret from which masks are derived. It is stored, so that a
// mask means the same to every server that continues a conversation. If it cannot be
// stored, a model whose masks have changed is told to read the file again.
func maskKey(stateDir string) []byte {
	const name = "mask-key"
	dir := &store.Dir{Path: stateDir}
	if unlock, err := dir.Lock(context.Background(), name, func() {}); err == nil {
		defer unlock()
	}
	key, _ := dir.Read(name)
	if len(key) == 0 {
		key = []byte(rand.Text())
		_ = dir.Write(name, key)
	}
	return key
}
