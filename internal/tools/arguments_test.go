package tools

import (
	"encoding/json"
	"strings"
	"testing"

	"gemini-bridge/internal/fault"
)

type everyType struct {
	Text   string            `json:"text"`
	Choice string            `json:"choice,omitempty"`
	Count  int               `json:"count,omitempty"`
	Ratio  float64           `json:"ratio,omitempty"`
	Flag   *bool             `json:"flag,omitempty"`
	List   []string          `json:"list,omitempty"`
	Table  map[string]string `json:"table,omitempty"`
}

var coercions = map[string]string{
	`{"text":"a","choice":null,"count":null,"flag":null,"list":null,"table":null,"unknown":null}`: `{"text":"a"}`,
	`{"text":"","choice":"","count":"","list":"null"}`:                                            `{"text":""}`,
	`{"text":"null"}`: `{"text":"null"}`,
	`{"text":7,"choice":"EDIT","count":" 3 ","ratio":"1.5","flag":"True"}`: `{"choice":"edit","count":3,"flag":true,"ratio":1.5,"text":"7"}`,
	`{"text":"a","count":3.0,"list":"[\"x\", 2]","table":"{\"k\":1}"}`:     `{"count":3,"list":["x","2"],"table":{"k":"1"},"text":"a"}`,
	`{"text":"[1]","list":"[id].go"}`:                                      `{"list":["[id].go"],"text":"[1]"}`,
	`"{\"text\":\"a\"}"`:                                                   `{"text":"a"}`,

	`null`:                         "text is required",
	`[]`:                           "must be a JSON object",
	`{"text":["a"]}`:               "text must be text",
	`{"text":"a","count":1.5}`:     "count must be a whole number",
	`{"text":"a","ratio":"NaN"}`:   "ratio must be a number",
	`{"text":"a","flag":"yes"}`:    "flag must be true or false",
	`{"text":"a","choice":"yolo"}`: `choice must be one of ["edit" "full"]`,
	`{"text":"a","list":[null]}`:   "list has an item that must be text",
	`{"text":"a","txt":"b"}`:       `no argument "txt"`,
}

func everyTypeTool() tool {
	return tool{schema: schemaOf[everyType]()}.choose("choice", "edit", "full")
}

func TestCoerce(t *testing.T) {
	for given, want := range coercions {
		got, err := coerce(everyTypeTool().schema, []byte(given))
		if string(got) != want && (!fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want)) {
			t.Errorf("coerce(%s) = %s, %v; want %s", given, got, err, want)
		}
	}
}

func TestCoerceSurvivesEndlessNestingInAString(t *testing.T) {
	nested := strings.Repeat("[", 16<<20)
	_, err := coerce(everyTypeTool().schema, []byte(`{"text":"a","table":"{\"k\":`+nested+`"}`))
	if !fault.Is(err, fault.Invalid) {
		t.Errorf("got %.200v", err)
	}
}

// What coerce accepts fits the schema and the Go type, and is already in its final form.
func FuzzCoerce(f *testing.F) {
	for given := range coercions {
		f.Add(given)
	}
	schema := everyTypeTool().schema
	resolved, err := schema.Resolve(nil)
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, given string) {
		once, err := coerce(schema, []byte(given))
		if err != nil {
			return
		}
		var loose any
		if json.Unmarshal(once, new(everyType)) != nil || json.Unmarshal(once, &loose) != nil || resolved.Validate(loose) != nil {
			t.Fatalf("coerce(%s) = %s, which does not fit", given, once)
		}
		if twice, err := coerce(schema, once); err != nil || string(twice) != string(once) {
			t.Fatalf("coerce(%s) = %s, and then %s, %v", given, once, twice, err)
		}
	})
}
