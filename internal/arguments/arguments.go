// Package arguments describes a tool's arguments as a JSON Schema, and reads
// what a caller sends against that schema.
//
// Models and their clients are loose with types. They send null for an argument
// that they mean to leave out, and numbers, lists and objects as text. This
// package accepts such values where the meaning is clear. It refuses the rest
// with an error of kind [fault.Invalid] that says which value is wrong.
package arguments

import (
	"bytes"
	"encoding/json"

	"github.com/google/jsonschema-go/jsonschema"

	"gemini-bridge/internal/fault"
)

// Decode coerces raw to the schema, as [Coerce] does, and returns it as an A.
func Decode[A any](schema *jsonschema.Schema, raw json.RawMessage) (A, error) {
	var args A
	coerced, err := Coerce(schema, raw)
	if err != nil {
		return args, err
	}
	if err := json.Unmarshal(coerced, &args); err != nil {
		return args, fault.New(fault.Invalid, "the arguments do not fit the tool's schema: %w", err)
	}
	return args, nil
}

// Coerce returns the arguments in raw with the types that the schema gives them.
// The schema must describe an object. An empty or null raw means no arguments.
//
// These rules hold at every level of nesting:
//   - A field that is null is left out. So is one that is "" or "null", unless
//     that could be meant as text.
//   - A number, a boolean, a list or an object may be given as JSON text.
//   - A number or a boolean may be given for text, and a single value for a list of one.
//   - A choice from an enum may differ in letter case.
//   - An unknown field is an error, and so is a missing one that is required.
//   - The content of a free-form object is kept byte for byte.
//
// Coerce checks no other keyword of the schema, such as minimum or pattern.
// It refuses lists and objects that nest more than 64 levels deep.
func Coerce(schema *jsonschema.Schema, raw json.RawMessage) (json.RawMessage, error) {
	if raw = bytes.TrimSpace(raw); len(raw) == 0 || string(unquote(raw)) == "null" {
		raw = json.RawMessage("{}")
	}
	return coerceObject(schema, raw, location{})
}
