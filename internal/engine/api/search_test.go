package api

import (
	"testing"

	"google.golang.org/genai"

	"gemini-bridge/internal/engine"
)

func page(title string) *genai.GroundingChunk {
	return &genai.GroundingChunk{Web: &genai.GroundingChunkWeb{Title: title, URI: title}}
}

func support(end int32, passage string, chunks ...int32) *genai.GroundingSupport {
	return &genai.GroundingSupport{Segment: &genai.Segment{EndIndex: end, Text: passage}, GroundingChunkIndices: chunks}
}

func TestCitationMarksFollowTheirPassages(t *testing.T) {
	const text = "你好。 Café 🌍. 你好。"
	for name, c := range map[string]struct {
		support *genai.GroundingSupport
		want    string
	}{
		"counted in bytes":      {support(int32(len("你好。 Café 🌍.")), "Café 🌍.", 0), "你好。 Café 🌍.[1] 你好。"},
		"a repeated passage":    {support(int32(len(text)), "你好。", 2, 0, 2), text + "[1][2]"},
		"counted in characters": {support(11, "Café 🌍.", 0), "你好。 Café 🌍.[1] 你好。"},
		"past the end":          {support(999, "Café", 0), "你好。 Café[1] 🌍. 你好。"},
		"only an offset":        {support(9, "", 0), "你好。[1] Café 🌍. 你好。"},
		"inside a character":    {support(4, "", 0), text},
		"not in the text":       {support(-1, "other", 0), text},
		"no such page":          {support(9, "你好。", 1, 7, -1), text},
		"no segment":            {&genai.GroundingSupport{}, text},
	} {
		grounding := &genai.GroundingMetadata{GroundingChunks: []*genai.GroundingChunk{page("a"), nil, page("b")}, GroundingSupports: []*genai.GroundingSupport{nil, c.support}}
		if got, _ := cite(text, grounding, new(engine.Progress).Cite); got != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestMarksCountAcrossChunksAndSearches(t *testing.T) {
	var progress engine.Progress
	progress.Cite(engine.Source{Title: "b", URL: "b"})
	var grounding *genai.GroundingMetadata
	for _, chunk := range []*genai.GroundingMetadata{
		{}, {GroundingChunks: []*genai.GroundingChunk{page("a")}}, nil,
		{GroundingChunks: []*genai.GroundingChunk{page("b")}, GroundingSupports: []*genai.GroundingSupport{support(9, "Two.", 1), support(4, "One.", 0)}},
	} {
		grounding = mergeGrounding(grounding, chunk)
	}
	text, list := cite("One. Two.", grounding, progress.Cite)
	equal(t, text+list, "One.[2] Two.[1]\n\nSources:\n[2] a\n[1] b")
}
