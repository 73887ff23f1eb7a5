package account

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// DefaultModel serves a call when neither it nor the user names one.
const DefaultModel = "flash"

// defaultWindow is the context window of every current model, in tokens.
const defaultWindow = 1 << 20

// Model is a row of the table, and a [models.NAME] table of the settings file.
// Prices are dollars for a million tokens. Thinking is billed as output.
type Model struct {
	Aliases []string `toml:"aliases"`
	Input   float64  `toml:"input"`
	Cached  float64  `toml:"cached"`
	Output  float64  `toml:"output"`
	Window  int      `toml:"window"` // in tokens

	// long is the price of a request of over longFrom tokens, where that is higher.
	long *Model
}

const longFrom = 200_000

// builtIn has the prices of January 2027.
var builtIn = map[string]Model{
	"gemini-4-argon":         {Aliases: []string{"pro"}, Input: 4, Cached: 0.20, Output: 20},
	"gemini-3.8-flash":       {Aliases: []string{"flash", "auto"}, Input: 1.50, Cached: 0.15, Output: 7.50},
	"gemini-3.5-flash-lite":  {Aliases: []string{"flash-lite"}, Input: 0.30, Cached: 0.03, Output: 2.50},
	"gemini-3.1-pro-preview": {Input: 2, Cached: 0.20, Output: 12, long: &Model{Input: 4, Cached: 0.40, Output: 18}},
}

// Models is the built-in table, with the user's own rows laid over it. A row of
// the user's replaces only the fields that it sets. The zero value is the built-in table.
type Models map[string]Model

// Resolve returns the full name for an alias, and any other name as it is.
func (own Models) Resolve(name string) string {
	if name = strings.TrimPrefix(name, "models/"); strings.HasPrefix(name, "auto-") {
		name = "auto" // Gemini CLI saves names such as auto-gemini-3 for its router.
	}
	for _, table := range []map[string]Model{own, builtIn} {
		for _, full := range slices.Sorted(maps.Keys(table)) {
			if slices.ContainsFunc(table[full].Aliases, func(alias string) bool { return strings.EqualFold(alias, name) }) {
				return full
			}
		}
	}
	return name
}

// Names returns the full names in the table.
func (own Models) Names() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(builtIn)), maps.Keys(own))
	slices.Sort(names)
	return slices.Compact(names)
}

// Window returns how many tokens a request to the model may hold.
func (own Models) Window(name string) int { return cmp.Or(own[name].Window, defaultWindow) }

// Price returns the estimated cost of one request, and whether the model's price is known.
func (own Models) Price(name string, request Usage) (usd float64, known bool) {
	listed := builtIn[name]
	if listed.long != nil && request.Input > longFrom {
		listed = *listed.long
	}
	input, output := cmp.Or(own[name].Input, listed.Input), cmp.Or(own[name].Output, listed.Output)
	cached := cmp.Or(own[name].Cached, listed.Cached, input)
	perMillion := float64(request.Input-request.Cached)*input + float64(request.Cached)*cached + float64(request.Output+request.Thinking)*output
	return perMillion / 1e6, input > 0 && output > 0
}
