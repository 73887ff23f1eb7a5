package arguments

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"gemini-bridge/internal/fault"
)

// coerceValue returns a valid JSON value with the type that its schema gives it.
// A schema that is nil or names no type allows any value.
func coerceValue(schema *jsonschema.Schema, value json.RawMessage, at location) (json.RawMessage, error) {
	if schema != nil {
		switch schema.Type {
		case "string":
			return coerceString(schema, value, at)
		case "boolean":
			return coerceBoolean(value, at)
		case "integer", "number":
			return coerceNumber(schema, value, at)
		case "array":
			return coerceArray(schema, value, at)
		case "object":
			return coerceObject(schema, value, at)
		}
	}
	return keep(value, at)
}

// keep returns a free-form value unchanged, unless it nests too deeply.
func keep(value json.RawMessage, at location) (json.RawMessage, error) {
	if err := at.checkDepth(depthOf(value)); err != nil {
		return nil, err
	}
	return value, nil
}

func coerceString(schema *jsonschema.Schema, value json.RawMessage, at location) (json.RawMessage, error) {
	switch value[0] {
	case '[', '{', 'n':
		return nil, at.mustBe("text", value)
	case '"':
	default:
		value = strconv.AppendQuote(nil, string(value))
	}
	if schema.Enum == nil {
		return value, nil
	}
	// An exact match comes first, because two choices may differ only in letter case.
	given := string(unquote(value))
	i := slices.Index(schema.Enum, any(given))
	if i < 0 {
		i = slices.IndexFunc(schema.Enum, func(choice any) bool { return strings.EqualFold(fmt.Sprint(choice), given) })
	}
	if i < 0 {
		return nil, at.mustBe(fmt.Sprintf("one of %q", schema.Enum), value)
	}
	return json.Marshal(schema.Enum[i])
}

func coerceBoolean(value json.RawMessage, at location) (json.RawMessage, error) {
	text := strings.ToLower(string(unquote(value)))
	if text != "true" && text != "false" {
		return nil, at.mustBe("true or false", value)
	}
	return json.RawMessage(text), nil
}

func coerceNumber(schema *jsonschema.Schema, value json.RawMessage, at location) (json.RawMessage, error) {
	const firstInexact = 1 << 53 // From here on, a float64 cannot hold every whole number.
	number, err := strconv.ParseFloat(string(unquote(value)), 64)
	if err != nil || math.IsNaN(number) || math.Abs(number) >= firstInexact {
		return nil, at.mustBe("a number", value)
	}
	if schema.Type == "integer" && number != math.Trunc(number) {
		return nil, at.mustBe("a whole number", value)
	}
	return strconv.AppendFloat(nil, number, 'f', -1, 64), nil
}

func coerceArray(schema *jsonschema.Schema, value json.RawMessage, at location) (json.RawMessage, error) {
	err := at.checkDepth(1)
	if err != nil {
		return nil, err
	}
	var items []json.RawMessage
	if json.Unmarshal(unquote(value), &items) != nil || items == nil {
		items = []json.RawMessage{value} // A single value stands for a list of one.
	}
	for i, item := range items {
		if items[i], err = coerceValue(schema.Items, item, at.item(i)); err != nil {
			return nil, err
		}
	}
	return encodeArray(items), nil
}

func coerceObject(schema *jsonschema.Schema, value json.RawMessage, at location) (json.RawMessage, error) {
	if err := at.checkDepth(1); err != nil {
		return nil, err
	}
	object := unquote(value)
	var fields map[string]json.RawMessage
	if json.Unmarshal(object, &fields) != nil || fields == nil {
		return nil, at.mustBe("an object", value)
	}
	switch {
	case schema.Properties != nil:
		return coerceStruct(schema, fields, at)
	case schema.AdditionalProperties != nil:
		return coerceMap(schema, fields, at)
	}
	return keep(object, at)
}

func coerceMap(schema *jsonschema.Schema, entries map[string]json.RawMessage, at location) (_ json.RawMessage, err error) {
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if entries[key], err = coerceValue(schema.AdditionalProperties, entries[key], at.entry(key)); err != nil {
			return nil, err
		}
	}
	return encodeObject(entries), nil
}

func coerceStruct(schema *jsonschema.Schema, fields map[string]json.RawMessage, at location) (_ json.RawMessage, err error) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		switch property := schema.Properties[name]; {
		case isLeftOut(fields[name], property, slices.Contains(schema.Required, name)):
			delete(fields, name)
		case property == nil:
			return nil, unknownField(schema, name, at)
		default:
			if fields[name], err = coerceValue(property, fields[name], at.field(name)); err != nil {
				return nil, err
			}
		}
	}
	for _, name := range schema.Required {
		if fields[name] == nil {
			return nil, fault.New(fault.Invalid, "the argument %s is required", at.field(name).path)
		}
	}
	return encodeObject(fields), nil
}

// isLeftOut reports whether the caller meant to give the field no value. Null
// always means that. So do "" and "null", except where they could be meant as text.
func isLeftOut(value json.RawMessage, property *jsonschema.Schema, required bool) bool {
	if property != nil && property.Type == "string" && (required || property.Enum == nil) {
		return string(value) == "null"
	}
	return slices.Contains([]string{`null`, `""`, `"null"`}, string(value))
}

func unknownField(schema *jsonschema.Schema, name string, at location) error {
	owner := at.path
	if at.depth == 0 {
		owner = "This tool"
	}
	known := strings.Join(slices.Sorted(maps.Keys(schema.Properties)), ", ")
	return fault.New(fault.Invalid, "there is no argument %q. %s takes: %s", at.field(name).path, owner, known)
}
