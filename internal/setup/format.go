package setup

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

// format edits the bridge's entry in the text of a config file, and leaves
// every other byte as it is. Its errors are of type [*lineError].
type format interface {
	// read returns nil if there is no entry.
	read(text string) (*Entry, error)
	// set writes the fields into the entry, which it adds if need be.
	set(text string, fields []field) (string, error)
	remove(text string) (string, error)
}

// lineError is a fault in a config file. It never holds a parser's own message,
// which may quote a secret.
type lineError struct {
	line    int
	problem string
}

func (e *lineError) Error() string { return fmt.Sprintf("%d: %s", e.line, e.problem) }

func errorAt(text string, offset int, problem string) error {
	return &lineError{1 + strings.Count(text[:offset], "\n"), problem}
}

// lineEnd returns the line end that text uses first.
func lineEnd(text string) string {
	if first, _, _ := strings.Cut(text, "\n"); strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}

// literal spells a field's value. For those types, JSON's spelling is TOML's too.
// A list that is too long for a line gets one per item, each after newline and step.
func literal(value any, newline, step string) string {
	const longestLine = 60
	list, isList := value.([]string)
	if !isList {
		var out bytes.Buffer
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(value) // Strings and finite numbers cannot fail.
		return strings.ReplaceAll(strings.TrimSuffix(out.String(), "\n"), "\x7f", `\u007f`)
	}
	items := make([]string, len(list))
	for i, item := range list {
		items[i] = literal(item, "", "")
	}
	if oneLine := strings.Join(items, ", "); len(oneLine) <= longestLine {
		return "[" + oneLine + "]"
	}
	return "[" + newline + step + strings.Join(items, ","+newline+step) + newline + "]"
}

const wrongTypes = "the " + Name + " entry has a value of the wrong type, such as args that are not a list of strings. Correct or delete the entry"
