package cli

import (
	"encoding/json"
	"io"
	"strings"
	"unicode"
)

// show prints text that others wrote: a model, a page, or a project's config.
func show(out io.Writer, text string) error {
	if _, ok := asTerminal(out); ok {
		text = harmless(text)
	}
	_, err := io.WriteString(out, text)
	return err
}

// showJSON is [show] for what --json prints.
func showJSON[T any](out io.Writer, value T) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	return show(out, text.String())
}

// harmless drops the control characters through which text could drive a terminal.
func harmless(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}
