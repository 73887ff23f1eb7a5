package fakeapi

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// Reply is what the stand-in answers.
type Reply struct {
	Parts        []Part // a stream sends each as a chunk of its own
	FinishReason string // "" is STOP
	BlockReason  string // the prompt was blocked, so there is no candidate
	Sources      []Source

	// Hold keeps a stream open after its parts, and any other reply back, until
	// it is closed or the caller hangs up.
	Hold <-chan struct{}
	// Drop breaks the connection after the parts.
	Drop bool
	// Cut ends a stream after the parts, cleanly but with no finish reason.
	Cut bool

	Error *Error
}

// Source is a page that grounds a search result.
type Source struct {
	Title string `json:"title"`
	URI   string `json:"uri"`
}

// Error is a failure in Google's form.
type Error struct {
	Code    int               `json:"code"`
	Status  string            `json:"status"`
	Message string            `json:"message"`
	Details []json.RawMessage `json:"details,omitempty"`
}

// TokensPerReply is the prompt and answer tokens that every reply claims.
const TokensPerReply = 15

// Echo answers with the prompt.
func Echo(r *Request) Reply { return Say("echo: " + r.Prompt()) }

// Say answers with text, a chunk for each piece.
func Say(pieces ...string) (reply Reply) {
	for _, piece := range pieces {
		reply.Parts = append(reply.Parts, Part{Text: piece})
	}
	return reply
}

// Call answers with a tool call.
func Call(tool string, args Args) Reply { return Reply{}.AndCall(tool, args) }

// AndCall adds a tool call to the reply.
func (r Reply) AndCall(tool string, args Args) Reply {
	r.Parts = append(r.Parts[:len(r.Parts):len(r.Parts)], Part{FunctionCall: &FunctionCall{tool, args}})
	return r
}

// Until sets [Reply.Hold].
func (r Reply) Until(release <-chan struct{}) Reply {
	r.Hold = release
	return r
}

// Fail answers with an HTTP error.
func Fail(code int, status, message string) Reply {
	return Reply{Error: &Error{Code: code, Status: status, Message: message}}
}

// DailyQuota answers that the day's quota is used up.
func DailyQuota() Reply {
	reply := Fail(http.StatusTooManyRequests, "RESOURCE_EXHAUSTED", "You exceeded your current quota.")
	reply.Error.Details = []json.RawMessage{[]byte(`{"@type":"type.googleapis.com/google.rpc.QuotaFailure","violations":[{"quotaId":"GenerateRequestsPerDayPerProjectPerModel"}]}`)}
	return reply
}

type object = map[string]any

func (r Reply) write(w http.ResponseWriter, request *Request) {
	streams := request.Method == "streamGenerateContent" && r.Error == nil
	send := func(body object) {
		encoded, _ := json.Marshal(body)
		if streams {
			_, _ = fmt.Fprintf(w, "data: %s\n\n", encoded)
			_ = http.NewResponseController(w).Flush()
		} else {
			_, _ = w.Write(encoded)
		}
	}

	last := r.Parts
	if streams {
		w.Header().Set("Content-Type", "text/event-stream")
		early := len(r.Parts)
		if r.Hold == nil && !r.Drop && !r.Cut {
			early = max(0, early-1)
		}
		for _, part := range r.Parts[:early] {
			send(object{"candidates": []object{{"content": Content{"model", []Part{part}}}}})
		}
		last = r.Parts[early:]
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
		send(object{"error": r.Error})
	case r.BlockReason != "":
		send(object{"promptFeedback": object{"blockReason": r.BlockReason}})
	default:
		send(r.ending(last))
	}
}

func (r Reply) ending(parts []Part) object {
	candidate := object{"content": Content{"model", append([]Part{}, parts...)}, "finishReason": "STOP"}
	if r.FinishReason != "" {
		candidate["finishReason"] = r.FinishReason
	}
	var chunks []object
	for _, source := range r.Sources {
		chunks = append(chunks, object{"web": source})
	}
	if chunks != nil {
		candidate["groundingMetadata"] = object{"groundingChunks": chunks}
	}
	return object{
		"candidates":    []object{candidate},
		"usageMetadata": object{"promptTokenCount": 10, "candidatesTokenCount": TokensPerReply - 10, "totalTokenCount": TokensPerReply},
	}
}
