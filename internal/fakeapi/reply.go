package fakeapi

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// Reply is what the stand-in answers.
type Reply struct {
	Parts        []Part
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
	// Supports, if set, is the part of the reply's text that rests on this page.
	Supports string `json:"-"`
}

// Error is a failure in Google's form.
type Error struct {
	Code    int               `json:"code"`
	Status  string            `json:"status"`
	Message string            `json:"message"`
	Details []json.RawMessage `json:"details,omitempty"`
}

// Echo answers with the prompt.
func Echo(r *Request) Reply { return Say("echo: " + r.Prompt()) }

// Say answers with text.
func Say(pieces ...string) (reply Reply) {
	for _, piece := range pieces {
		reply.Parts = append(reply.Parts, Part{Text: piece})
	}
	return reply
}

// Call answers with a tool call. A tool of the bridge's is called by the name
// under which the request offers it.
func Call(tool string, args Args) Reply { return Reply{}.AndCall(tool, args) }

// AndCall adds a tool call to the reply.
func (r Reply) AndCall(tool string, args Args) Reply {
	r.Parts = append(r.Parts[:len(r.Parts):len(r.Parts)], Part{FunctionCall: &FunctionCall{Name: tool, Args: args}})
	return r
}

// Ending sets [Reply.FinishReason].
func (r Reply) Ending(reason string) Reply {
	r.FinishReason = reason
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
func DailyQuota() Reply { return overQuota("PerDay", "250", "7200s") }

// RateLimited answers that the minute's quota is used up, and asks for a delay such as "2s".
func RateLimited(delay string) Reply { return overQuota("PerMinute", "15", delay) }

// NoQuota answers as Google does to a free key that asks for a paid model.
func NoQuota() Reply { return overQuota("PerDay", "0", "40s") }

// overQuota has the form of Google's 429, whose useful part comes last.
func overQuota(period, limit, delay string) Reply {
	reply := Fail(http.StatusTooManyRequests, "RESOURCE_EXHAUSTED", "You exceeded your current quota, please check your plan and billing details. "+
		"For more information on this error, head to the page on rate limits. To monitor your current usage, head to the page on usage.\n"+
		"* Quota exceeded for metric: generate_content_requests, limit: "+limit+"\nPlease retry in "+delay+".")
	reply.Error.Details = []json.RawMessage{
		fmt.Appendf(nil, `{"@type":"type.googleapis.com/google.rpc.QuotaFailure","violations":[{"quotaId":"GenerateRequests%sPerProjectPerModel","quotaValue":%q}]}`, period, limit),
		fmt.Appendf(nil, `{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":%q}`, delay),
	}
	return reply
}
