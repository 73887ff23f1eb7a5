package mcpserver

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"gemini-bridge/internal/job"
)

func TestPagesFitAndJoinToTheWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	text := func() string {
		alphabet := []rune("aé你🌍\n\"<\x01\uFFFD")[:1+random.IntN(9)]
		characters := make([]rune, []int{0, 1, pageCharacters - 1, pageCharacters, pageCharacters + 1, 90_000}[random.IntN(6)])
		for i := range characters {
			characters[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(characters)
	}
	for range 25 {
		list := slices.Repeat([]string{"some/long/path/to/a/file.go: ignored"}, random.IntN(2)*2000)
		whole := Report{Status: job.Done}
		whole.Response, whole.Diff = text(), text()
		whole.Denied, whole.Skipped, whole.Changed = list, list, list
		var response, diff strings.Builder
		for offset, more := 0, true; more; {
			page, err := whole.Page(Page{Offset: offset})
			if err != nil {
				t.Fatal(err)
			}
			encoded, _ := json.Marshal(page)
			if len(encoded) > maxResultBytes || utf8.RuneCountInString(page.Response+page.Diff) > pageCharacters {
				t.Fatalf("the page at %d takes %d bytes", offset, len(encoded))
			}
			response.WriteString(page.Response)
			diff.WriteString(page.Diff)
			offset, more = page.NextOffset, page.NextOffset > offset
		}
		if response.String() != whole.Response || diff.String() != whole.Diff {
			t.Fatalf("pages of %d and %d bytes join to %d and %d", len(whole.Response), len(whole.Diff), response.Len(), diff.Len())
		}
	}
}
