package arguments

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
)

// unquote returns the text inside a JSON string, without the space around it.
// It returns any other value unchanged.
func unquote(value json.RawMessage) []byte {
	var text string
	if value[0] != '"' || json.Unmarshal(value, &text) != nil {
		return value
	}
	return bytes.TrimSpace([]byte(text))
}

// depthOf returns how many levels of lists and objects a valid JSON value has.
func depthOf(value json.RawMessage) (deepest int) {
	depth, inString := 0, false
	for i := 0; i < len(value); i++ {
		switch c := value[i]; {
		case c == '\\':
			i++ // The escaped character may be a quote.
		case c == '"':
			inString = !inString
		case inString:
		case c == '[' || c == '{':
			depth++
			deepest = max(deepest, depth)
		case c == ']' || c == '}':
			depth--
		}
	}
	return deepest
}

// encodeArray joins valid JSON values into a list. Unlike [json.Marshal], it
// does not change their spacing or their escapes.
func encodeArray(items []json.RawMessage) json.RawMessage {
	encoded := json.RawMessage("[")
	for i, item := range items {
		if i > 0 {
			encoded = append(encoded, ',')
		}
		encoded = append(encoded, item...)
	}
	return append(encoded, ']')
}

// encodeObject is like [encodeArray] for an object. It sorts the fields by name.
func encodeObject(fields map[string]json.RawMessage) json.RawMessage {
	encoded := json.RawMessage("{")
	for i, name := range slices.Sorted(maps.Keys(fields)) {
		if i > 0 {
			encoded = append(encoded, ',')
		}
		quoted, _ := json.Marshal(name) // A string can always be encoded.
		encoded = append(append(encoded, quoted...), ':')
		encoded = append(encoded, fields[name]...)
	}
	return append(encoded, '}')
}
