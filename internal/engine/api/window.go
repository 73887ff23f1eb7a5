package api

import (
	"maps"

	"google.golang.org/genai"
)

const (
	bytesPerToken  = 4
	tokensPerMedia = 1120 // an image; a PDF is corrected by Google's next count
	droppedOutput  = "[This output was dropped to make room in your context. Call the tool again if you still need it.]"
)

// estimate guesses the tokens in some parts.
func estimate(parts []*genai.Part) int {
	size, media := 0, 0
	texts := func(fields map[string]any) {
		for _, value := range fields {
			text, _ := value.(string)
			size += len(text)
		}
	}
	for _, part := range parts {
		switch size += len(part.Text); {
		case part.InlineData != nil:
			media++
		case part.FunctionCall != nil:
			texts(part.FunctionCall.Args)
		case part.FunctionResponse != nil:
			texts(part.FunctionResponse.Response)
			media += len(part.FunctionResponse.Parts)
		}
	}
	return size/bytesPerToken + media*tokensPerMedia
}

// dropOutput drops the oldest tool output until the conversation is down to about
// target tokens, and reports whether it dropped any. The last message is spared,
// since the model has not seen it yet. Dropping much at once keeps the request's
// beginning, which Google caches, the same for many requests.
func (h *history) dropOutput(target int) bool {
	upTo, tokens := 0, h.tokens
	for i := 0; i < len(h.contents)-1 && tokens > target; i++ {
		if saved := estimate(h.contents[i].Parts) - estimate(withoutOutput(h.contents[i].Parts)); saved > 0 {
			upTo, tokens = i+1, tokens-saved
		}
	}
	return upTo > 0 && h.record(entry{DropOutput: upTo}) == nil
}

// withoutOutput returns the parts with a remark in place of each long tool result.
// A short one, such as that of an edit, stays.
func withoutOutput(parts []*genai.Part) (kept []*genai.Part) {
	for _, part := range parts {
		if response := part.FunctionResponse; response != nil {
			if output, _ := response.Response[outputField].(string); len(output) > 2*len(droppedOutput) || len(response.Parts) > 0 {
				fields := maps.Clone(response.Response)
				fields[outputField] = droppedOutput
				part = &genai.Part{FunctionResponse: &genai.FunctionResponse{ID: response.ID, Name: response.Name, Response: fields}}
			}
		}
		kept = append(kept, part)
	}
	return kept
}
