package mcpserver

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/fault"
)

type score struct {
	Points int `json:"points"`
}

var scoreKind = Kind[score]{Key: "score", Render: func(report Report, detail score, page Page) (*mcp.CallToolResult, error) {
	report.Response = fmt.Sprintf("%s: %d points", report.Response, detail.Points)
	report, err := report.Page(page)
	return report.Result(), err
}}

func TestEveryServerRendersAStoredKind(t *testing.T) {
	dir := t.TempDir()
	set := jobTools(WaitUntilDone, func(context.Context, *Job) (Outcome, error) {
		return scoreKind.Outcome(saying("good").Answer, score{7}), nil
	})
	other := func(kinds ...Renderer) client {
		return connect(t, NewServer(testOptions(t, dir), set, Toolset{Name: "off", Kinds: kinds}))
	}

	made := other(scoreKind).call("start", nil)
	equal(t, made.Response, "good: 7 points")
	equal(t, other(scoreKind).await(made.JobID, 0).text, made.text)
	equal(t, other(scoreKind).await(made.JobID, len("good: ")).Response, "7 points")

	// An older version, which does not know the kind, still shows the answer.
	equal(t, other().await(made.JobID, 0).Response, "good")
	// A detail that does not fit the kind's type counts as a damaged record.
	equal(t, other(Kind[string]{Key: scoreKind.Key}).await(made.JobID, 0).Error.Kind, fault.Unavailable)
}

func TestStoredFormOfAnOutcome(t *testing.T) {
	for want, outcome := range map[string]Outcome{
		`{}`:                                    {},
		`{"response":"a"}`:                      saying("a"),
		`{"score":{"points":7}}`:                scoreKind.Outcome(saying("").Answer, score{7}),
		`{"response":"a","score":{"points":7}}`: scoreKind.Outcome(saying("a").Answer, score{7}),
	} {
		stored, err := json.Marshal(outcome)
		must(t, err)
		equal(t, string(stored), want)

		var read Outcome
		must(t, json.Unmarshal(stored, &read))
		again, err := json.Marshal(read)
		must(t, err)
		equal(t, string(again), want)
	}
}

func TestKindsNeedKeysOfTheirOwn(t *testing.T) {
	for _, key := range []string{scoreKind.Key, "response"} {
		t.Run(key, func(t *testing.T) {
			defer func() { equal(t, recover() != nil, true) }()
			NewServer(Options{}, Toolset{Kinds: []Renderer{scoreKind, Kind[int]{Key: key}}})
		})
	}
}
