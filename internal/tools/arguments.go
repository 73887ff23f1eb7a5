package tools

import (
	"bytes"
	stdjson "encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/segmentio/encoding/json"

	"gemini-bridge/internal/fault"
)

// schemaOf infers a schema with one type for each value: some hosts reject the
// ["null", "array"] that the library gives a slice.
func schemaOf[A any]() *jsonschema.Schema {
	schema, err := jsonschema.For[A](nil)
	if err != nil {
		panic(err) // A is one of our own types.
	}
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	for _, property := range schema.Properties {
		if len(property.Types) > 0 {
			property.Type, property.Types = property.Types[len(property.Types)-1], nil
		}
	}
	return schema
}

// coerce returns the arguments as the schema wants them. Clients send null for
// an argument that they mean to leave out, and other types as strings.
func coerce(schema *jsonschema.Schema, raw json.RawMessage) (json.RawMessage, error) {
	var arguments map[string]json.RawMessage
	if len(raw) > 0 && json.Unmarshal(unquoted(raw), &arguments) != nil {
		return nil, fault.New(fault.Invalid, "the arguments must be a JSON object")
	}
	coerced := map[string]json.RawMessage{}
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		value, property := arguments[name], schema.Properties[name]
		switch {
		case isAbsent(value, property, slices.Contains(schema.Required, name)):
			continue
		case property == nil:
			return nil, fault.New(fault.Invalid, "there is no argument %q. This tool takes: %s", name, strings.Join(slices.Sorted(maps.Keys(schema.Properties)), ", "))
		}
		var err error
		if coerced[name], err = coerceValue(property, value); err != nil {
			return nil, fault.New(fault.Invalid, "%s %w", name, err)
		}
	}
	for _, name := range schema.Required {
		if coerced[name] == nil {
			return nil, fault.New(fault.Invalid, "the argument %s is required", name)
		}
	}
	return json.Marshal(coerced)
}

// isAbsent takes "" for absent too, except where it could be meant as text.
func isAbsent(value json.RawMessage, property *jsonschema.Schema, required bool) bool {
	if property != nil && property.Type == "string" && (required || property.Enum == nil) {
		return string(value) == "null"
	}
	return slices.Contains([]string{`null`, `""`, `"null"`}, string(value))
}

func coerceValue(schema *jsonschema.Schema, value json.RawMessage) (json.RawMessage, error) {
	switch schema.Type {
	case "string":
		return coerceString(schema, value)
	case "boolean":
		if text := strings.ToLower(string(unquoted(value))); text == "true" || text == "false" {
			return []byte(text), nil
		}
		return nil, fmt.Errorf("must be true or false, not %.40s", value)
	case "integer", "number":
		number, err := strconv.ParseFloat(string(unquoted(value)), 64)
		if err != nil || !(math.Abs(number) < 1<<53) {
			return nil, fmt.Errorf("must be a number, not %.40s", value)
		}
		if schema.Type == "integer" && number != math.Trunc(number) {
			return nil, fmt.Errorf("must be a whole number, not %.40s", value)
		}
		return strconv.AppendFloat(nil, number, 'f', -1, 64), nil
	case "array":
		return coerceArray(schema, value)
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(unquoted(value), &fields) != nil {
		return nil, fmt.Errorf("must be an object, not %.40s", value)
	}
	for name, field := range fields {
		var err error
		if fields[name], err = coerceValue(schema.AdditionalProperties, field); err != nil {
			return nil, fmt.Errorf("has a field %q that %w", name, err)
		}
	}
	return json.Marshal(fields)
}

func coerceString(schema *jsonschema.Schema, value json.RawMessage) (json.RawMessage, error) {
	switch value[0] {
	case '[', '{', 'n':
		return nil, fmt.Errorf("must be text, not %.40s", value)
	case '"':
	default:
		value = strconv.AppendQuote(nil, string(value))
	}
	if schema.Enum == nil {
		return value, nil
	}
	// An exact match wins, for choices that differ only in letter case.
	given := string(unquoted(value))
	i := slices.Index(schema.Enum, any(given))
	if i < 0 {
		i = slices.IndexFunc(schema.Enum, func(choice any) bool { return strings.EqualFold(fmt.Sprint(choice), given) })
	}
	if i < 0 {
		return nil, fmt.Errorf("must be one of %q, not %.40s", schema.Enum, value)
	}
	return json.Marshal(schema.Enum[i])
}

// coerceArray takes a lone value for a list of one.
func coerceArray(schema *jsonschema.Schema, value json.RawMessage) (json.RawMessage, error) {
	var items []json.RawMessage
	if json.Unmarshal(unquoted(value), &items) != nil {
		items = []json.RawMessage{value}
	}
	for i, item := range items {
		var err error
		if items[i], err = coerceValue(schema.Items, item); err != nil {
			return nil, fmt.Errorf("has an item that %w", err)
		}
	}
	return json.Marshal(items)
}

// unquoted returns what a JSON string holds, and any other value as it is.
func unquoted(value json.RawMessage) []byte {
	var text string
	if value[0] != '"' || json.Unmarshal(value, &text) != nil {
		return value
	}
	// The fast parser has no limit of depth, and would run out of stack. The standard one has.
	inner := bytes.TrimSpace([]byte(text))
	if bytes.IndexAny(inner, "[{") == 0 && !stdjson.Valid(inner) {
		return value
	}
	return inner
}

func invalidArguments(err error) error {
	return fault.New(fault.Invalid, "the arguments do not fit the tool's schema: %w", err)
}
