package fakeapi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"
)

// signaturePrefix starts every signature that the stand-in issues. It is base64, as they are.
const signaturePrefix = "c3RhbmQtaW4g"

// serial makes each call's id and each signature unique.
var serial atomic.Int64

func newSignature() string { return fmt.Sprintf("%s%012d", signaturePrefix, serial.Add(1)) }

// response is one chunk of a stream, or a whole reply.
type response struct {
	Candidates []candidate `json:"candidates,omitempty"`
	Feedback   *feedback   `json:"promptFeedback,omitempty"`
	Usage      *Usage      `json:"usageMetadata,omitempty"`
	Model      string      `json:"modelVersion,omitempty"`
	Error      *Error      `json:"error,omitempty"`
}

type feedback struct {
	BlockReason string `json:"blockReason"`
}

type candidate struct {
	Content      Content    `json:"content"`
	FinishReason string     `json:"finishReason,omitempty"`
	Grounding    *grounding `json:"groundingMetadata,omitempty"`
}

type grounding struct {
	Chunks   []map[string]Source `json:"groundingChunks"`
	Supports []support           `json:"groundingSupports,omitempty"`
}

type support struct {
	Segment struct {
		Start int    `json:"startIndex,omitempty"`
		End   int    `json:"endIndex"`
		Text  string `json:"text"`
	} `json:"segment"`
	Chunks []int `json:"groundingChunkIndices"`
}

func (r Reply) write(w http.ResponseWriter, request *Request) {
	streams := request.Method == "streamGenerateContent" && r.Error == nil
	send := func(body response) {
		encoded, _ := json.Marshal(body)
		if request.CodeAssist && body.Error == nil {
			encoded = fmt.Appendf(nil, `{"response":%s}`, encoded)
		}
		if streams {
			_, _ = fmt.Fprintf(w, "data: %s\r\n\r\n", encoded)
			_ = http.NewResponseController(w).Flush()
		} else {
			_, _ = w.Write(encoded)
		}
	}

	last := r.parts(request, streams)
	if streams {
		w.Header().Set("Content-Type", "text/event-stream")
		// A reply of text ends in a chunk that has only the signature.
		early := last
		if last = nil; len(early) > 0 && early[len(early)-1].Text != "" {
			last = []Part{{Signature: newSignature(), blank: true}}
		}
		for _, part := range early {
			send(response{Candidates: []candidate{{Content: Content{"model", []Part{part}}}}, Model: request.Model})
		}
	}
	if r.Hold != nil {
		select {
		case <-r.Hold:
		case <-request.Gone:
			return
		}
	}
	switch {
	case r.Cut:
	case r.Drop:
		panic(http.ErrAbortHandler)
	case r.Error != nil:
		w.WriteHeader(r.Error.Code)
		send(response{Error: r.Error})
	case r.BlockReason != "":
		send(response{Feedback: &feedback{r.BlockReason}})
	default:
		ending := candidate{Content{"model", append([]Part{}, last...)}, cmp.Or(r.FinishReason, "STOP"), r.grounding()}
		send(response{Candidates: []candidate{ending}, Usage: &request.Usage, Model: request.Model})
	}
}

// parts dresses the scripted parts as a real model's: a thought first, text in
// pieces, an id on each call and a signature on the first.
func (r Reply) parts(request *Request, streams bool) (parts []Part) {
	if len(r.Parts) > 0 && bytes.Contains(request.GenerationConfig, []byte(`"includeThoughts":true`)) {
		parts = append(parts, Part{Thought: true, Text: "**Weighing the request**\nI am working out what is wanted."})
	}
	signed := false
	for _, part := range r.Parts {
		switch {
		case part.FunctionCall != nil:
			part.FunctionCall = &FunctionCall{fmt.Sprint("call", serial.Add(1)), request.offeredName(part.FunctionCall.Name), part.FunctionCall.Args}
			if !signed {
				part.Signature, signed = newSignature(), true
			}
			parts = append(parts, part)
		case part.Text != "" && !part.Thought && streams:
			for _, piece := range pieces(part.Text) {
				parts = append(parts, Part{Text: piece})
			}
		default:
			parts = append(parts, part)
		}
	}
	return parts
}

// pieces cuts text into two or more chunks, of about the size that Google sends.
func pieces(text string) (all []string) {
	size := min(len(text)/2+1, 400)
	for len(text) > size {
		end := size
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end++
		}
		all, text = append(all, text[:end]), text[end:]
	}
	return slices.DeleteFunc(append(all, text), func(piece string) bool { return piece == "" })
}

func (r Reply) grounding() *grounding {
	if r.Sources == nil {
		return nil
	}
	var text strings.Builder
	for _, part := range r.Parts {
		text.WriteString(part.Text)
	}
	var g grounding
	for i, source := range r.Sources {
		g.Chunks = append(g.Chunks, map[string]Source{"web": source})
		if start := strings.Index(text.String(), source.Supports); source.Supports != "" && start >= 0 {
			s := support{Chunks: []int{i}}
			s.Segment.Start, s.Segment.End, s.Segment.Text = start, start+len(source.Supports), source.Supports
			g.Supports = append(g.Supports, s)
		}
	}
	return &g
}

// MarshalJSON writes the empty text that Google puts beside a lone signature.
func (p Part) MarshalJSON() ([]byte, error) {
	type plain Part
	if p.blank {
		return fmt.Appendf(nil, `{"text":"","thoughtSignature":%q}`, p.Signature), nil
	}
	return json.Marshal(plain(p))
}
