package fakeapi

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Window is the number of tokens that a request may hold.
const Window = 1 << 20

// skipSignature is the signature that Google documents for a call which its model did not make.
const skipSignature = "skip_thought_signature_validator"

// check refuses what Google's API refuses with status 400.
func (r *Request) check() error {
	switch {
	case len(r.Contents) == 0:
		return errors.New("contents is not specified")
	case r.Contents[len(r.Contents)-1].Role == "model":
		return errors.New("requests ending with a model turn are not supported")
	case r.IsSearch() && len(r.ToolNames()) > 0:
		return errors.New("built-in tools and function calling cannot be combined in the same request")
	}
	var calls []Part
	for i, content := range r.Contents {
		// The CLI's requests for a route or a summary, which are not streamed, have two messages of the user's in a row.
		if want := [2]string{"user", "model"}[i%2]; r.Method != "generateContent" && content.Role != want && (content.Role != "" || want != "user") {
			return fmt.Errorf("contents[%d]: please ensure that multiturn requests alternate between user and model", i)
		}
		if len(content.Parts) == 0 || slices.ContainsFunc(content.Parts, Part.isEmpty) {
			return fmt.Errorf("contents[%d].parts: required oneof field 'data' must have one initialized field", i)
		}
		if err := checkAnswers(calls, content.Parts); err != nil {
			return fmt.Errorf("contents[%d]: %w", i, err)
		}
		calls = slices.DeleteFunc(slices.Clone(content.Parts), func(p Part) bool { return p.FunctionCall == nil })
		if len(calls) > 0 && calls[0].Signature == "" && i >= len(r.Contents)-2*r.Step() {
			return fmt.Errorf("contents[%d]: function call %s is missing a thought_signature", i, calls[0].FunctionCall.Name)
		}
		if slices.ContainsFunc(content.Parts, Part.hasForeignSignature) {
			return fmt.Errorf("contents[%d]: corrupted thought signature", i)
		}
	}
	return nil
}

// checkAnswers wants one response for each call of the message before, in their order.
func checkAnswers(calls, parts []Part) error {
	answers := slices.DeleteFunc(slices.Clone(parts), func(p Part) bool { return p.FunctionResponse == nil })
	if !slices.EqualFunc(calls, answers, func(call, answer Part) bool {
		return call.FunctionCall.Name == answer.FunctionResponse.Name && call.FunctionCall.ID == answer.FunctionResponse.ID
	}) {
		return errors.New("please ensure that the function response parts match the function call parts of the function call turn")
	}
	return nil
}

func (p Part) isEmpty() bool {
	return p.Text == "" && p.InlineData == nil && p.FunctionCall == nil && p.FunctionResponse == nil
}

func (p Part) hasForeignSignature() bool {
	return p.Signature != "" && p.Signature != skipSignature && !strings.HasPrefix(p.Signature, signaturePrefix)
}

// promptTokens counts as Google roughly does: four bytes of text make a token, and a picture has a fixed price.
func (r *Request) promptTokens() int {
	const perPicture = 1120
	size, pictures := len(r.Body), bytes.Count(r.Body, []byte(`"inlineData"`))
	for _, blob := range r.Blobs() {
		size -= len(blob.Data) * 4 / 3
	}
	// JSON spends two bytes on a line break, and Go's encoder six on some signs.
	size -= bytes.Count(r.Body, []byte(`\`)) + 4*bytes.Count(r.Body, []byte(`\u00`))
	return size/4 + pictures*perPicture
}
