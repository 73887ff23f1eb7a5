package wrappertools

import (
	"slices"
	"strings"
	"testing"
)

func TestMemoryComesFirstAndIsNamed(t *testing.T) {
	args := memoryPromptArguments{MemoryPaths: []string{"@RULES.md"}}
	args.Prompt, args.Attachments = "Review this.", []string{"@main.go", "go.mod"}
	p := args.prompt()
	if want := []string{"RULES.md", "main.go", "go.mod"}; !slices.Equal(p.Attachments, want) {
		t.Errorf("got the attachments %q, want %q", p.Attachments, want)
	}
	if !strings.HasSuffix(p.Text, "follow: RULES.md\n\nReview this.") {
		t.Errorf("got the prompt %q", p.Text)
	}

	args.Prompt = " "
	if got := args.prompt().Text; got != " " {
		t.Errorf("an empty prompt became %q", got)
	}
}
