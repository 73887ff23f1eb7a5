package mcpserver

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"gemini-bridge/internal/agent"
)

// Outcome is a job's result, whole or in part. It is an answer, and may also have
// the detail of a [Kind]; see [Kind.Outcome].
//
// Job records store it as one JSON object, in which the answer's fields are
// followed by the detail under its kind's key. A change to that form needs a migration.
type Outcome struct {
	agent.Answer

	// details holds the fields that are not the answer's. A value has its kind's
	// own type if this process made it, and is a [json.RawMessage] if it was read.
	details map[string]any
}

// MarshalJSON returns the stored form.
func (o Outcome) MarshalJSON() ([]byte, error) {
	answer, err := json.Marshal(o.Answer)
	if err != nil || len(o.details) == 0 {
		return answer, err
	}
	details, err := json.Marshal(o.details)
	if err != nil || string(answer) == "{}" {
		return details, err
	}
	return slices.Concat(answer[:len(answer)-len("}")], []byte(","), details[len("{"):]), nil
}

// UnmarshalJSON reads the stored form. It leaves a detail as JSON, because only
// the detail's kind knows its type.
func (o *Outcome) UnmarshalJSON(stored []byte) error {
	*o = Outcome{}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(stored, &fields); err != nil {
		return err
	}
	o.details = map[string]any{}
	for key, value := range fields {
		if !isAnswerField(key) {
			o.details[key] = value
		}
	}
	return json.Unmarshal(stored, &o.Answer)
}

// isAnswerField reports whether key is the JSON name of one of the answer's fields.
func isAnswerField(key string) bool {
	return slices.ContainsFunc(reflect.VisibleFields(reflect.TypeFor[agent.Answer]()), func(field reflect.StructField) bool {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		return name == key
	})
}
