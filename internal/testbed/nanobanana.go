package testbed

import (
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
)

//go:embed nanobanana.cjs
var nanoBananaServer string

const nanoBananaManifest = `{
  "name": "nanobanana", "version": "1.0.10",
  "mcpServers": {"nanobanana": {"command": "node", "args": ["${extensionPath}/server.cjs"]}},
  "settings": [{"name": "API key", "description": "for images", "envVar": "NANOBANANA_API_KEY"}]
}`

// InstallNanoBanana puts a stand-in for the NanoBanana extension where Gemini
// CLI finds it, with key as its own setting. It returns the extension's folder.
func (b *Bed) InstallNanoBanana(key string) (string, error) {
	dir := filepath.Join(b.Home, ".gemini", "extensions", "nanobanana")
	return dir, errors.Join(
		WriteFile(filepath.Join(dir, "gemini-extension.json"), nanoBananaManifest),
		WriteFile(filepath.Join(dir, "server.cjs"), nanoBananaServer),
		WriteFile(filepath.Join(dir, ".env"), fmt.Sprintf("NANOBANANA_API_KEY=%s\n", key)),
	)
}
