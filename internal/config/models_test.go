package config

import (
	"testing"
)

func TestModelsTables(t *testing.T) {
	type model struct {
		Aliases []string `toml:"aliases"`
		Input   float64  `toml:"input"`
	}
	scratchHome(t)
	const others = "max-out = 5\r\n[tools.x]\r\ncommand = ['x']\r\n"
	got, err := Models[model](mustLoad(t, "\uFEFF"+others+"[models.'a-1.5']\r\naliases = ['a'] # short\r\ninput = 2\r\n[models.b]\r\n"))
	equal(t, err, nil)
	equal(t, got, map[string]model{"a-1.5": {[]string{"a"}, 2}, "b": {}})

	for table, phrase := range map[string]string{
		"[models.a]\nimput = 1":     `:5: a model has no key "imput"`,
		"[models.a-1.5]\ninput = 1": "a name with a dot needs quotes",
		"[models.a]\ninput = '$1'":  ":5: this value has the wrong type",
		"[models.a]\naliases = 'a'": ":5: this value has the wrong type",
	} {
		_, err := Models[model](mustLoad(t, others+table))
		wantError(t, err, phrase)
	}
}
