package arguments_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"

	"gemini-bridge/internal/arguments"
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

	Span   *span           `json:"span,omitempty"`
	Edits  []edit          `json:"edits,omitempty"`
	ByFile map[string]span `json:"by_file,omitempty"`

	Schema json.RawMessage `json:"schema,omitempty"`
	Data   map[string]any  `json:"data,omitempty"`
	Extra  any             `json:"extra,omitempty"`
}

type edit struct {
	Old   string `json:"old"`
	All   *bool  `json:"all,omitempty"`
	Spans []span `json:"spans,omitempty"`
}

type span struct {
	From int  `json:"from"`
	To   *int `json:"to,omitempty"`
}

func everyTypeSchema() *jsonschema.Schema {
	schema := arguments.SchemaOf[everyType]()
	schema.Properties["choice"].Enum = []any{"edit", "full"}
	return schema
}

// accepted maps arguments to their coerced form.
var accepted = map[string]string{
	`{"text":"a","choice":null,"count":null,"flag":null,"list":null,"span":null,"schema":null,"unknown":null}`: `{"text":"a"}`,

	`{"text":"","choice":"","count":"","list":"null","span":"","schema":""}`: `{"text":""}`,
	`{"text":7,"choice":"EDIT","count":" 3 ","ratio":"1.5","flag":"True"}`:   `{"choice":"edit","count":3,"flag":true,"ratio":1.5,"text":"7"}`,
	`{"text":"a","count":3.0,"list":"[\"x\", 2]","table":"{\"k\":1}"}`:       `{"count":3,"list":["x","2"],"table":{"k":"1"},"text":"a"}`,

	`{"text":"null"}`:                 `{"text":"null"}`,
	`{"text":"[1]","list":"[id].go"}`: `{"list":["[id].go"],"text":"[1]"}`,
	`{"text":"a","list":[]}`:          `{"list":[],"text":"a"}`,
	` "{\"text\":\"a\"}" `:            `{"text":"a"}`,

	`{"text":"a","span":"{\"from\":\"1\",\"to\":null}"}`:                    `{"span":{"from":1},"text":"a"}`,
	`{"text":"a","edits":{"old":1,"all":"FALSE","spans":["{\"from\":2}"]}}`: `{"edits":[{"all":false,"old":"1","spans":[{"from":2}]}],"text":"a"}`,
	`{"text":"a","by_file":{"a.go":{"from":"3"}}}`:                          `{"by_file":{"a.go":{"from":3}},"text":"a"}`,
}

// refused maps arguments to a part of their error.
var refused = map[string]string{
	``:                             "the argument text is required",
	`null`:                         "the argument text is required",
	`[]`:                           "must be a JSON object",
	`{"text":`:                     "must be a JSON object",
	`{"text":["a"]}`:               "text must be text",
	`{"text":"a","count":1.5}`:     "count must be a whole number",
	`{"text":"a","count":1e16}`:    "count must be a number",
	`{"text":"a","ratio":"NaN"}`:   "ratio must be a number",
	`{"text":"a","flag":"yes"}`:    "flag must be true or false",
	`{"text":"a","choice":"yolo"}`: `choice must be one of ["edit" "full"]`,
	`{"text":"a","list":[null]}`:   "list[0] must be text",
	`{"text":"a","txt":"b"}`:       `there is no argument "txt". This tool takes: by_file, choice,`,

	`{"text":"a","span":3}`:                                  "span must be an object",
	`{"text":"a","span":{"to":1}}`:                           "the argument span.from is required",
	`{"text":"a","edits":[null]}`:                            "edits[0] must be an object",
	`{"text":"a","edits":[{"old":"x"},{"new":"y"}]}`:         `there is no argument "edits[1].new". edits[1] takes: all, old, spans`,
	`{"text":"a","edits":{"old":"x","spans":[{"from":""}]}}`: "the argument edits[0].spans[0].from is required",
	`{"text":"a","by_file":{"a.go":{"from":"x"}}}`:           `by_file["a.go"].from must be a number`,
	`{"text":"a","schema":"{\"type\":"}`:                     "schema must be an object",
	`{"text":"a","extra":[1]}`:                               "extra must be an object",
}

func TestCoerceAccepts(t *testing.T) {
	for given, want := range accepted {
		if got, err := arguments.Coerce(everyTypeSchema(), []byte(given)); err != nil || string(got) != want {
			t.Errorf("Coerce(%s) = %s, %v; want %s", given, got, err, want)
		}
	}
}

func TestCoerceRefuses(t *testing.T) {
	for given, want := range refused {
		_, err := arguments.Coerce(everyTypeSchema(), []byte(given))
		checkRefusal(t, err, want)
	}
}

func checkRefusal(t *testing.T, err error, want string) {
	t.Helper()
	if !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %.300v; want an invalid request with %q", err, want)
	}
}

func TestFreeFormValuesAreUntouched(t *testing.T) {
	const object = `{"z": null, "a": ["1", 12345678901234567890, "<&>"], "m": ""}`
	asText, _ := json.Marshal(object)
	var loose map[string]any
	if err := json.Unmarshal([]byte(object), &loose); err != nil {
		t.Fatal(err)
	}
	want := everyType{Text: "a", Schema: json.RawMessage(object), Data: loose, Extra: loose}
	for _, value := range []string{object, string(asText)} {
		given := `{"text":"a","schema":` + value + `,"data":` + value + `,"extra":` + value + `}`
		got, err := arguments.Decode[everyType](everyTypeSchema(), []byte(given))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("Decode(%s): %v\n%s", given, err, diff)
		}
	}
}

func TestDepthIsBounded(t *testing.T) {
	// The arguments and the object in schema are two of the levels.
	coerceLevels := func(levels int) error {
		lists := strings.Repeat("[", levels-2) + `"[{\"[{"` + strings.Repeat("]", levels-2)
		_, err := arguments.Coerce(everyTypeSchema(), []byte(`{"text":"a","schema":{"k":`+lists+`}}`))
		return err
	}
	if err := coerceLevels(64); err != nil {
		t.Error(err)
	}
	checkRefusal(t, coerceLevels(65), `more than 64 levels deep at "schema"`)

	endless := strings.Repeat("[", 1<<20)
	_, err := arguments.Coerce(everyTypeSchema(), []byte(`{"text":"a","table":"{\"k\":`+endless+`"}`))
	checkRefusal(t, err, "table must be an object")

	// A single value would be wrapped in one list after another without end.
	cyclic := everyTypeSchema()
	cyclic.Properties["list"].Items = cyclic.Properties["list"]
	_, err = arguments.Coerce(cyclic, []byte(`{"text":"a","list":1}`))
	checkRefusal(t, err, "more than 64 levels deep")
}

func TestDecodeRefusesWhatTheGoTypeCannotHold(t *testing.T) {
	type small struct {
		N uint8 `json:"n"`
	}
	_, err := arguments.Decode[small](arguments.SchemaOf[small](), []byte(`{"n":300}`))
	checkRefusal(t, err, "do not fit the tool's schema")
}

// FuzzCoerce checks that what Coerce accepts fits the schema and the Go type,
// and that coercing it again changes nothing.
func FuzzCoerce(f *testing.F) {
	for _, cases := range []map[string]string{accepted, refused} {
		for given := range cases {
			f.Add(given)
		}
	}
	schema := everyTypeSchema()
	resolved, err := schema.Resolve(nil)
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, given string) {
		once, err := arguments.Coerce(schema, []byte(given))
		if err != nil {
			checkRefusal(t, err, "")
			return
		}
		if twice, err := arguments.Coerce(schema, once); err != nil || string(twice) != string(once) {
			t.Fatalf("Coerce(%s) = %s, and then %s, %v", given, once, twice, err)
		}
		var loose any
		if err := json.Unmarshal(once, &loose); err != nil {
			return // A free-form value may hold a number that is too large for Go.
		}
		if json.Unmarshal(once, new(everyType)) != nil || resolved.Validate(loose) != nil {
			t.Fatalf("Coerce(%s) = %s, which does not fit", given, once)
		}
	})
}
