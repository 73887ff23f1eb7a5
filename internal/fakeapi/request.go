package fakeapi

import (
	"bytes"
	"encoding/json"
	"slices"
)

// Request is a call to generateContent or streamGenerateContent.
type Request struct {
	Path   string          `json:"-"`
	Model  string          `json:"-"`
	Method string          `json:"-"`
	Key    string          `json:"-"`
	Body   []byte          `json:"-"`
	Gone   <-chan struct{} `json:"-"` // closed when the caller hangs up or the reply is over

	Contents         []Content       `json:"contents"`
	Tools            json.RawMessage `json:"tools"`
	GenerationConfig json.RawMessage `json:"generationConfig"`
}

// Content is one message of a conversation.
type Content struct {
	Role  string `json:"role"`
	Parts []Part `json:"parts"`
}

// Part is one piece of a message. One field is set.
type Part struct {
	Text             string            `json:"text,omitempty"`
	Thought          bool              `json:"thought,omitempty"`
	InlineData       *Blob             `json:"inlineData,omitempty"`
	FunctionCall     *FunctionCall     `json:"functionCall,omitempty"`
	FunctionResponse *FunctionResponse `json:"functionResponse,omitempty"`
}

// Blob is an image or a document.
type Blob struct {
	MIMEType string `json:"mimeType"`
	Data     []byte `json:"data"`
}

// FunctionCall is the model's call to a tool.
type FunctionCall struct {
	Name string `json:"name"`
	Args Args   `json:"args"`
}

// Args are a tool call's arguments.
type Args = map[string]any

// FunctionResponse is what a tool call gave the model.
type FunctionResponse struct {
	Name     string `json:"name"`
	Response struct {
		Output string `json:"output"`
		Error  string `json:"error"`
	} `json:"response"`
}

// Prompt returns the last text that the user sent.
func (r *Request) Prompt() string {
	for _, content := range slices.Backward(r.Contents) {
		for _, part := range slices.Backward(content.Parts) {
			if content.Role != "model" && part.Text != "" {
				return part.Text
			}
		}
	}
	return ""
}

// Step returns how many rounds of tool results have followed the prompt.
func (r *Request) Step() (rounds int) {
	for _, content := range slices.Backward(r.Contents) {
		if content.Role == "model" {
			continue
		}
		if len(content.Parts) == 0 || content.Parts[len(content.Parts)-1].Text != "" {
			break
		}
		rounds++
	}
	return rounds
}

// ToolResults returns the output or error of every tool call in the conversation.
func (r *Request) ToolResults() (results []string) {
	for _, content := range r.Contents {
		for _, part := range content.Parts {
			if part.FunctionResponse != nil {
				results = append(results, part.FunctionResponse.Response.Output+part.FunctionResponse.Response.Error)
			}
		}
	}
	return results
}

// IsSearch reports whether this is the request behind the CLI's web search tool.
func (r *Request) IsSearch() bool { return bytes.Contains(r.Tools, []byte(`"googleSearch"`)) }
