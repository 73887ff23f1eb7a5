package fakeapi

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// Request is a call to generateContent or streamGenerateContent.
type Request struct {
	Path   string      `json:"-"`
	Model  string      `json:"-"`
	Method string      `json:"-"`
	Key    string      `json:"-"`
	Header http.Header `json:"-"`
	Body   []byte      `json:"-"`
	// CodeAssist is whether it came through the API of a Google sign-in.
	CodeAssist bool `json:"-"`
	// Usage is what a whole reply to it reports.
	Usage Usage           `json:"-"`
	Gone  <-chan struct{} `json:"-"` // closed when the caller hangs up or the reply is over

	Contents         []Content       `json:"contents"`
	System           Content         `json:"systemInstruction"`
	Tools            json.RawMessage `json:"tools"`
	GenerationConfig json.RawMessage `json:"generationConfig"`
}

// Usage is the tokens of one request and its reply.
type Usage struct {
	Prompt   int `json:"promptTokenCount"`
	Cached   int `json:"cachedContentTokenCount"`
	Answer   int `json:"candidatesTokenCount"`
	Thoughts int `json:"thoughtsTokenCount"`
	Total    int `json:"totalTokenCount"`
}

// Content is one message of a conversation.
type Content struct {
	Role  string `json:"role"`
	Parts []Part `json:"parts"`
}

// Part is one piece of a message. It has one kind of data, and may have a signature.
type Part struct {
	Text             string            `json:"text,omitempty"`
	Thought          bool              `json:"thought,omitempty"`
	InlineData       *Blob             `json:"inlineData,omitempty"`
	FunctionCall     *FunctionCall     `json:"functionCall,omitempty"`
	FunctionResponse *FunctionResponse `json:"functionResponse,omitempty"`
	Signature        string            `json:"thoughtSignature,omitempty"`

	blank bool // it has an empty text, as opposed to none
}

// Blob is an image or a document.
type Blob struct {
	MIMEType string `json:"mimeType"`
	Data     []byte `json:"data"`
}

// FunctionCall is the model's call to a tool.
type FunctionCall struct {
	ID   string `json:"id,omitempty"`
	Name string `json:"name"`
	Args Args   `json:"args"`
}

// Args are a tool call's arguments.
type Args = map[string]any

// FunctionResponse is what a tool call gave the model.
type FunctionResponse struct {
	ID       string `json:"id"`
	Parts    []Part `json:"parts"`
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
		if slices.ContainsFunc(content.Parts, func(p Part) bool { return p.Text != "" }) {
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

// Blobs returns the images and documents in the conversation, those in tool results too.
func (r *Request) Blobs() (blobs []Blob) {
	for _, content := range r.Contents {
		for _, part := range content.Parts {
			parts := []Part{part}
			if part.FunctionResponse != nil {
				parts = part.FunctionResponse.Parts
			}
			for _, inner := range parts {
				if inner.InlineData != nil {
					blobs = append(blobs, *inner.InlineData)
				}
			}
		}
	}
	return blobs
}

// ToolNames returns the functions that the model is offered.
func (r *Request) ToolNames() (names []string) {
	var tools []struct {
		Functions []struct {
			Name string `json:"name"`
		} `json:"functionDeclarations"`
	}
	_ = json.Unmarshal(r.Tools, &tools) // A request need have no tools.
	for _, tool := range tools {
		for _, function := range tool.Functions {
			names = append(names, function.Name)
		}
	}
	return names
}

// PlainName returns a tool's name without what Gemini CLI puts before it.
func PlainName(offered string) string {
	return strings.TrimPrefix(strings.TrimPrefix(offered, "mcp_bridge_"), "google_")
}

// offeredName returns the name by which a model would call a tool here.
func (r *Request) offeredName(name string) string {
	for _, offered := range r.ToolNames() {
		if PlainName(offered) == name {
			return offered
		}
	}
	return name
}

// IsSearch reports whether the request is grounded in Google Search.
func (r *Request) IsSearch() bool { return bytes.Contains(r.Tools, []byte(`"googleSearch"`)) }
