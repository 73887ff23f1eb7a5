package geminicli

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"gemini-bridge/internal/prompt"
	"gemini-bridge/internal/toolbox"
)

var picture = prompt.Part{MIMEType: "image/png", Data: []byte("picture")}

func TestPicturesComeAgainJustBeforeTheCLIDropsThem(t *testing.T) {
	for size, want := range map[int][]int{1: nil, dropsFromBytes: {4, 7}, dropsFromBytes / 5: {5, 8}} {
		var p pictures
		equal(t, p.begin(nil, prompt.Message{picture, picture}), nil)
		var rounds []int
		for round := 1; round <= 9; round++ {
			for _, text := range []string{strings.Repeat("x", size), ""} { // Each round has two calls.
				if media := p.refresh(toolbox.Result{Text: text}, round).Media; media != nil {
					equal(t, media, []prompt.Part{picture})
					rounds = append(rounds, round)
				}
			}
		}
		equal(t, rounds, want)
	}
}

func TestFollowUpCountsTheRoundsOfEarlierTurns(t *testing.T) {
	for _, c := range []struct {
		outputs []string // one for each round
		due     bool
	}{{[]string{"", ""}, false}, {[]string{"", "", ""}, true}, {[]string{"", "", "", picturesAgain, ""}, false}, {[]string{"", picturesAgain, "", ""}, true}} {
		records := recordOf("user", prompt.Part{Text: strings.Repeat("x", dropsFromBytes)}, picture)
		for i, output := range c.outputs {
			records = fmt.Appendf(records, `{"id":"%d","type":"user","content":[{"functionResponse":{"response":{"output":%q}}}]}`+"\n", i, output)
		}
		if again := new(pictures).begin(records, nil); (again != nil) != c.due || c.due && !reflect.DeepEqual(again[1:], prompt.Message{picture}) {
			t.Errorf("%q: got %v", c.outputs, again)
		}
	}
}
