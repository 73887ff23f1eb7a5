package testbed

import (
	"errors"
	"path/filepath"
)

// ClaudeCode returns the program that the Makefile installs. With npm's install
// scripts off, it is only in its platform's package.
func ClaudeCode() (string, error) {
	checkout, err := Checkout()
	if err != nil {
		return "", err
	}
	programs, _ := filepath.Glob(filepath.Join(checkout, ".tools/claude/node_modules/@anthropic-ai/claude-code-*/claude"))
	if len(programs) == 0 {
		return "", errors.New("claude is not installed: run `make .tools/claude`")
	}
	return programs[0], nil
}
