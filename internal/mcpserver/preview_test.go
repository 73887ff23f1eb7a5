package mcpserver

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"gemini-bridge/internal/agent"
	"gemini-bridge/internal/changeset"
	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/job"
)

func TestPatchesStayBehindAPreview(t *testing.T) {
	lines := func(size int) string { return strings.Repeat("+1234567é\n", size/11+1)[:size] }
	for name, c := range map[string]struct {
		response, proposed, diff string
		shown                    int // bytes of the patches on the page where the response ends
	}{
		"both fit exactly":      {"done", lines(3300), lines(4700), 8000},
		"one byte more":         {"", "", lines(8001), 7997},
		"the proposal is cut":   {"done", lines(90_002), "short\n", 7997},
		"the diff is cut":       {"done", lines(3300), lines(90_002), 7997},
		"one long line":         {"done", "", strings.Repeat("你", 9000), 7998},
		"after a long response": {strings.Repeat("x", pageCharacters+1), "", lines(90_002), 7997},
	} {
		t.Run(name, func(t *testing.T) {
			whole := Report{Status: job.Done, Answer: agent.Answer{Response: c.response, Proposed: c.proposed, Diff: c.diff}}
			var joined agent.Answer
			for offset, more := 0, true; more; {
				page, err := whole.Page(Page{Offset: offset})
				must(t, err)
				joined.Response, joined.Proposed, joined.Diff = joined.Response+page.Response, joined.Proposed+page.Proposed, joined.Diff+page.Diff
				endsResponse := joined.Response == c.response && (offset == 0 || page.Response != "")
				if endsResponse {
					equal(t, len(page.Proposed+page.Diff), c.shown)
				}
				offset, more = page.NextOffset, page.NextOffset > offset
				equal(t, strings.Contains(page.Note, "optional"), endsResponse && more)
			}
			equal(t, joined, whole.Answer)
		})
	}
}

func TestShortListsSayHowMuchIsMissingAndLeaveRoomForText(t *testing.T) {
	list := slices.Repeat([]string{"<a long name>"}, 5000)
	whole := Report{Status: job.Done, Answer: agent.Answer{
		Response: strings.Repeat("x", pageCharacters), Denied: list, Skipped: list, Masked: list, Changed: list, Conflicts: list,
		Stat: make([]changeset.Stat, len(list)), Sources: make([]engine.Source, len(list)),
	}}
	page, err := whole.Page(Page{})
	must(t, err)
	for _, short := range [][]string{page.Denied, page.Skipped, page.Masked, page.Changed, page.Conflicts} {
		equal(t, short[len(short)-1], fmt.Sprintf("… and %d more", len(list)-len(short)+1))
	}
	equal(t, page.Note, fmt.Sprintf("%d more sources are left out. %d more files are left out of stat.", len(list)-len(page.Sources), len(list)-len(page.Stat)))
	encoded, _ := json.Marshal(page)
	equal(t, []bool{len(encoded) <= maxResultBytes, len(page.Response) > maxResultBytes/4, len(page.Stat) > 0}, []bool{true, true, true})
	equal(t, slices.Compact(list), []string{"<a long name>"})
}
