package e2e

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gemini-bridge/internal/config"
)

func TestInstructionsNameOnlyListedTools(t *testing.T) {
	b := newBed(t)
	everything := strings.Join(config.Choices("toolsets"), ",")
	all := b.start("--toolsets", everything, "--max-access", "full", "--allow", "ls")
	known := all.toolNames()
	if length := len(all.Session.InitializeResult().Instructions); length > 4096 {
		t.Errorf("Claude Code would cut instructions of %d characters", length)
	}
	for _, toolsets := range append(config.Choices("toolsets"), everything) {
		for _, access := range []string{"read", "edit"} {
			br := b.start("--toolsets", toolsets, "--max-access", access)
			listed, instructions := br.toolNames(), br.Session.InitializeResult().Instructions
			for _, word := range regexp.MustCompile(`\w+`).FindAllString(instructions, -1) {
				if (slices.Contains(known, word) || strings.HasPrefix(word, "gemini_")) && !slices.Contains(listed, word) {
					t.Errorf("with %s at %s access, the instructions name %s, which is not listed", toolsets, access, word)
				}
			}
			must(t, br.Close())
		}
	}
}

func TestInstructionsAndDefaultToolsAreBrief(t *testing.T) {
	br := newBed(t).start()
	instructions := br.Session.InitializeResult().Instructions
	contains(t, instructions, br.toolNames()...)
	list, err := br.Session.ListTools(t.Context(), nil)
	must(t, err)
	encoded, err := json.Marshal(list.Tools)
	must(t, err)
	if size := len(instructions) + len(encoded); size > 12_000 {
		t.Errorf("the instructions and the tool list take %d bytes, over 12 KB", size)
	}
}
