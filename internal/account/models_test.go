package account

import (
	"math"
	"testing"
)

func TestUsersRowsAreLaidOverTheTable(t *testing.T) {
	const tiered = "gemini-3.1-pro-preview"
	flash := Models{}.Resolve("flash")
	own := Models{"mine": {Aliases: []string{"pro"}, Input: 1, Output: 10, Window: 99}, flash: {Output: 100}}
	equal(t, []string{own.Resolve("PRO"), own.Resolve("models/flash"), own.Resolve("models/other")}, []string{"mine", flash, "other"})
	equal(t, []int{own.Window("mine"), own.Window(flash), len(own.Names())}, []int{99, defaultWindow, len(builtIn) + 1})
	for _, c := range []struct {
		model      string
		usage      Usage
		perMillion float64 // 0 is an unknown price
	}{
		{"mine", Usage{Input: 10, Cached: 4, Output: 2, Thinking: 3}, 10 + 5*10},
		{flash, Usage{Input: 10, Cached: 4, Output: 1}, 6*builtIn[flash].Input + 4*builtIn[flash].Cached + 100},
		{tiered, Usage{Input: longFrom}, longFrom * builtIn[tiered].Input},
		{tiered, Usage{Input: longFrom + 1}, (longFrom + 1) * builtIn[tiered].long.Input},
		{"other", Usage{Input: 10}, 0},
	} {
		if usd, known := own.Price(c.model, c.usage); math.Abs(usd*1e6-c.perMillion) > 1e-6 || known != (c.perMillion > 0) {
			t.Errorf("%+v: got %v, %t", c, usd, known)
		}
	}
}
