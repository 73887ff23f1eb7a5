package arguments_test

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gemini-bridge/internal/arguments"
)

func TestEveryLooseSpellingDecodesToTheSameValue(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 2))}
	schema := everyTypeSchema()
	for range 1000 {
		want := g.arguments()
		var exact any
		if err := json.Unmarshal(encode(want), &exact); err != nil {
			t.Fatal(err)
		}
		given := encode(g.loosen(exact))
		got, err := arguments.Decode[everyType](schema, given)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Fatalf("Decode(%s): %v\n%s", given, err, diff)
		}
	}
}

func encode(value any) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}

// generator makes random arguments, and spells them as a careless client would.
type generator struct{ *rand.Rand }

func (g generator) flip() bool { return g.IntN(2) == 0 }

func (g generator) text() string {
	texts := []string{"", "null", "true", " 7 ", "[1]", `{"a":1}`, `"`, `\`, "<é你🌍>\n"}
	return texts[g.IntN(len(texts))]
}

func (g generator) span() span {
	s := span{From: g.IntN(2000) - 1000}
	if g.flip() {
		s.To = new(g.IntN(3))
	}
	return s
}

func (g generator) arguments() everyType {
	args := everyType{Text: g.text(), Count: g.IntN(3), Ratio: g.NormFloat64()}
	if g.flip() {
		args.Flag, args.Span = new(g.flip()), new(g.span())
	}
	if g.flip() {
		args.Data = map[string]any{"empty": nil, "text": g.text(), "list": []any{g.text(), g.Float64()}}
	}
	for range g.IntN(3) {
		e := edit{Old: g.text(), All: new(g.flip())}
		for range g.IntN(3) {
			e.Spans = append(e.Spans, g.span())
		}
		args.Edits, args.List = append(args.Edits, e), append(args.List, g.text())
	}
	return args
}

// loosen returns another spelling of a decoded JSON value, with the same meaning.
func (g generator) loosen(value any) any {
	switch v := value.(type) {
	case string:
		return v
	case []any:
		if only, isObject := v[0].(map[string]any); isObject && len(v) == 1 && g.flip() {
			return g.loosen(only)
		}
		for i := range v {
			v[i] = g.loosen(v[i])
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			if name != "data" {
				v[name] = g.loosen(v[name])
			} else { // What is inside a free-form value must stay as it is.
				v[name] = g.perhapsAsText(v[name])
			}
		}
		if g.flip() {
			v["unknown"] = nil
		}
	}
	return g.perhapsAsText(value)
}

func (g generator) perhapsAsText(value any) any {
	if g.flip() {
		return string(encode(value))
	}
	return value
}
