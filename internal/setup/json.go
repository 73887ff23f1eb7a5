package setup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// jsonFormat is JSON, with comments and trailing commas as editors allow them.
type jsonFormat struct {
	table string // the top-level key that holds the servers
}

// jsonDocument is a file's exact syntax tree.
type jsonDocument struct {
	root hujson.Value
	// objects leads to the entry, as far as that exists: the top level, the servers, the entry.
	objects []*hujson.Object
	entry   *hujson.Value
}

func (f jsonFormat) parse(text string) (d *jsonDocument, err error) {
	if strings.TrimSpace(text) == "" {
		text = "{}" + cmp.Or(text, "\n")
	}
	if err := checkDepth(text); err != nil {
		return nil, err
	}
	d = &jsonDocument{}
	// The added line end closes a comment on the last line.
	if d.root, err = hujson.Parse([]byte(text + "\n")); err != nil {
		line := 1
		_, _ = fmt.Sscanf(err.Error(), "hujson: line %d", &line)
		lastLine := 1 + strings.Count(strings.TrimSpace(text), "\n")
		return nil, &lineError{min(line, lastLine), "this is not valid JSON. Look for a missing comma, quote or bracket, or a single backslash"}
	}
	value, label := &d.root, "the file"
	for _, key := range []string{f.table, Name, ""} {
		object, isObject := value.Value.(*hujson.Object)
		if !isObject {
			return nil, errorAt(text, value.StartOffset, label+" must be an object. Put { } there")
		}
		d.objects = append(d.objects, object)
		if key == "" {
			d.entry = value
		} else if value, label = member(object, key), key; value == nil || value.Value.Kind() == 'n' {
			break
		}
	}
	return d, nil
}

// checkDepth keeps the parser, which has no limit of its own, within its stack.
// The limit is so high that brackets in strings can count too.
func checkDepth(text string) error {
	const maxDepth = 100_000
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '[', '{':
			if depth++; depth > maxDepth {
				return errorAt(text, i, fmt.Sprintf("brackets nest more than %d deep. Restore the file from a backup", maxDepth))
			}
		case ']', '}':
			depth = max(0, depth-1)
		}
	}
	return nil
}

func (d *jsonDocument) String() string { return strings.TrimSuffix(d.root.String(), "\n") }

func (f jsonFormat) read(text string) (*Entry, error) {
	d, err := f.parse(text)
	if err != nil || d.entry == nil {
		return nil, err
	}
	standard := d.entry.Clone()
	standard.Standardize()
	var keys map[string]json.RawMessage // Unlike a struct, it minds letter case, as clients do.
	entry := &Entry{}
	err = json.Unmarshal(standard.Pack(), &keys)
	for key, into := range map[string]any{"type": &entry.Type, "command": &entry.Command, "args": &entry.Args} {
		if raw, found := keys[key]; found && err == nil {
			err = json.Unmarshal(raw, into)
		}
	}
	if err != nil {
		return nil, errorAt(text, d.entry.StartOffset, wrongTypes)
	}
	return entry, nil
}

func (f jsonFormat) set(text string, fields []field) (string, error) {
	d, err := f.parse(text)
	if err != nil {
		return "", err
	}
	step := d.indentStep()
	newline := func(depth int) string { return lineEnd(text) + strings.Repeat(step, depth) }
	path := []string{f.table, Name}
	for depth := len(d.objects) - 1; depth < len(path); depth++ {
		child := &hujson.Object{}
		put(d.objects[depth], path[depth], child, newline(depth), step)
		d.objects = append(d.objects, child)
	}
	for _, field := range fields {
		value, err := hujson.Parse([]byte(literal(field.value, newline(len(path)+1), step)))
		if err != nil {
			return "", err
		}
		put(d.objects[len(path)], field.key, value.Value, newline(len(path)), step)
	}
	return d.String(), nil
}

func (f jsonFormat) remove(text string) (string, error) {
	d, err := f.parse(text)
	if err != nil || d.entry == nil {
		return text, err
	}
	servers := d.objects[1]
	for i, m := range slices.Backward(servers.Members) {
		if nameOf(m) == Name {
			removeMember(servers, i)
		}
	}
	return d.String(), nil
}

// indentStep returns the indentation of the first key, or two spaces.
func (d *jsonDocument) indentStep() string {
	if members := d.objects[0].Members; len(members) > 0 {
		before := members[0].Name.BeforeExtra
		if i := bytes.LastIndexByte(before, '\n'); i >= 0 && len(bytes.Trim(before[i+1:], " \t")) == 0 {
			return string(before[i+1:])
		}
	}
	return "  "
}

func nameOf(m hujson.ObjectMember) string {
	name, _ := m.Name.Value.(hujson.Literal)
	return name.String()
}

// member returns the last value called name, which is the one that JavaScript keeps, or nil.
func member(object *hujson.Object, name string) *hujson.Value {
	for i, m := range slices.Backward(object.Members) {
		if nameOf(m) == name {
			return &object.Members[i].Value
		}
	}
	return nil
}

// put replaces a member's value, or adds the member on a line of its own at the
// end. newline leads to the indentation of the object itself.
func put(object *hujson.Object, name string, value hujson.ValueTrimmed, newline, step string) {
	if old := member(object, name); old != nil {
		old.Value = value
		return
	}
	comments, closing := splitGap(string(object.AfterExtra))
	added := hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: hujson.Extra(comments + newline + step), Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value},
	}
	if hasTrailingComma(object) {
		added.Value.AfterExtra = hujson.Extra{}
	}
	object.Members, object.AfterExtra = append(object.Members, added), hujson.Extra(cmp.Or(closing, newline))
}

// removeMember keeps the comments around the member.
func removeMember(object *hujson.Object, i int) {
	around := string(object.Members[i].Name.BeforeExtra) + string(object.Members[i].Value.AfterExtra)
	trailingComma := hasTrailingComma(object)
	object.Members = slices.Delete(object.Members, i, i+1)

	next := &object.AfterExtra
	if i < len(object.Members) {
		next = &object.Members[i].Name.BeforeExtra
	}
	if bytes.HasPrefix(bytes.TrimPrefix(*next, []byte("\r")), []byte("\n")) {
		around, _ = splitGap(around) // The member's line goes with it.
	}
	*next = hujson.Extra(around + string(*next))

	switch last := len(object.Members) - 1; {
	case last < 0 && next.IsStandard():
		*next = nil
	case last >= 0 && i > last && trailingComma:
		object.Members[last].Value.AfterExtra = append(hujson.Extra{}, object.Members[last].Value.AfterExtra...)
	case last >= 0 && i > last:
		*next, object.Members[last].Value.AfterExtra = slices.Concat(object.Members[last].Value.AfterExtra, *next), nil
	}
}

func hasTrailingComma(object *hujson.Object) bool {
	return len(object.Members) > 0 && object.Members[len(object.Members)-1].Value.AfterExtra != nil
}

// splitGap cuts the gap between two tokens at the first line end after its
// comments. With no such line end, blank is "".
func splitGap(text string) (comments, blank string) {
	end := len(strings.TrimRight(text, " \t\r\n"))
	i := strings.IndexAny(text[end:], "\r\n")
	if i < 0 {
		return text, ""
	}
	return text[:end+i], text[end+i:]
}
