package arguments_test

import (
	"encoding/json"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"gemini-bridge/internal/arguments"
)

// field is a struct whose one field has the type T.
type field[T any] struct {
	F T `json:"f"`
}

func schemaOfField[T any]() *jsonschema.Schema {
	return arguments.SchemaOf[field[T]]().Properties["f"]
}

func TestEveryValueHasOneType(t *testing.T) {
	type described struct {
		Lines []*int          `json:"lines" jsonschema:"Which lines."`
		Data  json.RawMessage `json:"data,omitempty" jsonschema:"Anything."`
	}
	const freeForm = `{"type":"object"}`
	for _, c := range []struct {
		schema *jsonschema.Schema
		want   string
	}{
		{arguments.SchemaOf[struct{}](), `{"type":"object","properties":{},"additionalProperties":false}`},
		{schemaOfField[*bool](), `{"type":"boolean"}`},
		{schemaOfField[[][]string](), `{"type":"array","items":{"type":"array","items":{"type":"string"}}}`},
		{schemaOfField[map[string][]int](), `{"type":"object","additionalProperties":{"type":"array","items":{"type":"integer"}}}`},
		{schemaOfField[any](), freeForm},
		{schemaOfField[map[string]any](), freeForm},
		{schemaOfField[json.RawMessage](), freeForm},
		{schemaOfField[*json.RawMessage](), freeForm},
		{schemaOfField[map[string]json.RawMessage](), freeForm},
		{schemaOfField[*described](), `{"type":"object","properties":{` +
			`"lines":{"type":"array","items":{"type":"integer"},"description":"Which lines."},` +
			`"data":{"type":"object","description":"Anything."}},"required":["lines"],"additionalProperties":false}`},
	} {
		if got, err := json.Marshal(c.schema); err != nil || string(got) != c.want {
			t.Errorf("got %s, %v; want %s", got, err, c.want)
		}
	}
}
