package arguments

import (
	"encoding/json"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"
)

// SchemaOf returns a new schema for the struct A. A field's json tag names it,
// and the field is required unless the tag has omitempty or omitzero. Its
// jsonschema tag describes it.
//
// Every value in the schema has exactly one type, because some clients reject a
// schema that has a list of types or none. A pointer has the type that it points
// to. A value of type any, map[string]any or [json.RawMessage] is a free-form
// object. Of these, only json.RawMessage keeps the order of keys and every digit
// of a number.
//
// SchemaOf panics if A contains itself, or a type that JSON cannot hold.
func SchemaOf[A any]() *jsonschema.Schema {
	schema, err := jsonschema.For[A](&jsonschema.ForOptions{
		// Without this, the library takes it for a list of bytes.
		TypeSchemas: map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[json.RawMessage](): {}},
	})
	if err != nil {
		panic(err)
	}
	simplify(schema)
	return schema
}

// simplify gives an inferred schema, and each schema inside it, one type.
// Afterwards the three kinds of object are easy to tell apart: a struct has
// Properties, a map has only AdditionalProperties, and a free-form object has neither.
func simplify(schema *jsonschema.Schema) {
	for _, name := range schema.Types {
		if name != "null" {
			schema.Type = name
		}
	}
	schema.Types = nil

	switch values := schema.AdditionalProperties; {
	case schema.Type == "":
		schema.Type = "object"
	case schema.Type == "array":
		simplify(schema.Items)
	case values == nil: // Text, a number or a boolean has nothing inside.
	case values.Not != nil: // A struct forbids additional properties.
		if schema.Properties == nil {
			schema.Properties = map[string]*jsonschema.Schema{}
		}
		for _, property := range schema.Properties {
			simplify(property)
		}
	case values.Type == "" && values.Types == nil: // A map of any value is free-form.
		schema.AdditionalProperties = nil
	default:
		simplify(values)
	}
}
