//go:build unix

package agent

import (
	"testing"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fault"
)

func TestChoiceOfEngineNeverChangesWhoPays(t *testing.T) {
	const login, key = `{"security": {"auth": {"selectedType": "oauth-personal"}}}`, "GEMINI_API_KEY=typed"
	for _, c := range []struct {
		settings, variables string
		absent              bool
		want                engine.Name // "" is a refusal
	}{
		{`{}`, key, false, engine.API},
		{`{}`, "GOOGLE_API_KEY=typed", false, engine.CLI}, // The CLI would look in its own store first.
		{`{}`, "GOOGLE_API_KEY=typed", true, engine.API},
		{`{}`, "NANOBANANA_API_KEY=typed", false, engine.CLI},
		{`{}`, "GOOGLE_API_KEY=typed\nGOOGLE_GENAI_USE_VERTEXAI=true", false, engine.API},
		{`{}`, key + "\nGOOGLE_GENAI_USE_GCA=true", false, engine.CLI},
		{`{"hooks": {"BeforeModel": []}}`, key, false, engine.API},
		{login, key, true, ""},
	} {
		b := newBed(t)
		b.save(b.opts.Home+"/.gemini/settings.json", c.settings)
		b.save(b.opts.Home+"/.gemini/.env", c.variables)
		b.absent = c.absent
		if answer, err := b.do(Request{}); answer.Engine != c.want || fault.Is(err, fault.NotInstalled) != (c.want == "") {
			t.Errorf("%+v: got %q, %v", c, answer.Engine, err)
		}
	}
}
