package setup

import (
	"errors"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// tomlFormat is TOML, with a table for each server.
type tomlFormat struct {
	table string // the top-level key that holds the servers
}

// statement is a table's header, or a key with its value.
type statement struct {
	path       []string // from the top level
	isHeader   bool
	start, end int // offsets; a header's are those of its key
}

// lines returns the offsets of the whole lines that s stands on.
func (s statement) lines(text string) (start, end int) {
	start, end = strings.LastIndexByte(text[:s.start], '\n')+1, len(text)
	if i := strings.IndexByte(text[s.end:], '\n'); i >= 0 {
		end = s.end + i + 1
	}
	return start, end
}

// parse returns the statements that make up the entry. Where the servers are
// one inline table, it fails: no line of that belongs to the entry alone.
func (f tomlFormat) parse(text string) (own []statement, err error) {
	var document map[string]any
	if err := toml.Unmarshal([]byte(text), &document); err != nil {
		line := 1
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = syntax.Position()
		}
		return nil, &lineError{line, "this is not valid TOML. Look for a missing quote or bracket, or a key given twice"}
	}
	var parser unstable.Parser
	var table []string
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		node := parser.Expression()
		s := statement{isHeader: node.Kind != unstable.KeyValue, start: int(node.Raw.Offset), end: int(node.Raw.Offset + node.Raw.Length)}
		for keys := node.Key(); keys.Next(); {
			if s.path = append(s.path, string(keys.Node().Data)); s.isHeader {
				s.start, s.end = int(keys.Node().Raw.Offset), int(keys.Node().Raw.Offset)
			}
		}
		if s.isHeader {
			table = s.path
		} else {
			s.path = slices.Concat(table, s.path)
		}
		switch {
		case s.path[0] != f.table:
		case len(s.path) == 1 && node.Kind != unstable.Table:
			return nil, errorAt(text, s.start, f.table+" is not written as tables. Give each server a ["+f.table+".NAME] table")
		case len(s.path) > 1 && s.path[1] == Name:
			own = append(own, s)
		}
	}
	return own, nil
}

func (f tomlFormat) read(text string) (*Entry, error) {
	own, err := f.parse(text)
	if len(own) == 0 {
		return nil, err
	}
	var document map[string]any
	err = toml.Unmarshal([]byte(text), &document)
	servers, _ := document[f.table].(map[string]any)
	// By way of its own text, so that the types of other servers do not matter.
	entry := &Entry{}
	alone, marshalErr := toml.Marshal(servers[Name])
	if errors.Join(err, marshalErr, toml.Unmarshal(alone, entry)) != nil {
		return nil, errorAt(text, own[0].start, wrongTypes)
	}
	return entry, nil
}

func (f tomlFormat) set(text string, fields []field) (string, error) {
	newline, header := lineEnd(text), "["+f.table+"."+Name+"]"
	own, err := f.parse(text)
	if err != nil {
		return "", err
	}
	if len(own) == 0 && text != "" {
		text = endLine(text, newline) + newline
	}
	if len(own) == 0 {
		text += header + newline
	}
	for _, field := range fields {
		if own, err = f.parse(text); err != nil {
			return "", err
		}
		first := slices.IndexFunc(own, func(s statement) bool { return s.isHeader && len(s.path) == 2 })
		if first < 0 {
			return "", errorAt(text, own[0].start, "the "+Name+" entry has no table of its own. Put its keys under "+header+", or run uninstall first")
		}
		text = setKey(text, own[first:], field, newline)
	}
	_, err = f.parse(text)
	return text, err
}

// setKey replaces a key of the table whose header is table[0], or adds it after the last.
func setKey(text string, table []statement, field field, newline string) string {
	assignment := field.key + " = " + literal(field.value, newline, "  ")
	last := table[0]
	for _, s := range table[1:] {
		if s.isHeader {
			break
		}
		if last = s; len(s.path) == 3 && s.path[2] == field.key {
			return text[:s.start] + assignment + text[s.end:]
		}
	}
	_, end := last.lines(text)
	return endLine(text[:end], newline) + assignment + newline + text[end:]
}

func (f tomlFormat) remove(text string) (string, error) {
	own, err := f.parse(text)
	for _, s := range slices.Backward(own) {
		start, end := s.lines(text)
		before := text[:start]
		if blank := lineEnd(text); s.isHeader && strings.HasSuffix(before, "\n"+blank) {
			before = strings.TrimSuffix(before, blank) // the line that sets the table apart
		}
		text = before + text[end:]
	}
	return text, err
}

func endLine(text, newline string) string {
	if strings.HasSuffix(text, "\n") {
		return text
	}
	return text + newline
}
