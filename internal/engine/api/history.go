package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/genai"

	"gemini-bridge/internal/account"
	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/store"
	"gemini-bridge/internal/toolbox"
)

// historyVersion changes only together with a migration in [loadHistory].
const historyVersion = 1

// entry is one line of a stored history. The first line has only the version.
// Lines are only ever added, so a change to earlier messages is a line too.
type entry struct {
	Version int `json:"version,omitempty"`

	// Content is a message, or more parts of the last one if it has the same role.
	Content *genai.Content `json:"content,omitempty"`
	// Tokens is the size of the conversation with Content, as Google counted it.
	Tokens int `json:"tokens,omitempty"`

	Withdraw       bool `json:"withdraw,omitempty"`        // the last message
	DropMedia      bool `json:"drop_media,omitempty"`      // of the tool results in the last message
	DropOutput     int  `json:"drop_output,omitempty"`     // of the tool results in this many of the first messages
	DropSignatures int  `json:"drop_signatures,omitempty"` // in this many of the first messages
}

// history is a conversation as the model is sent it.
type history struct {
	store    engine.History
	isStored bool // it has its first line
	contents []*genai.Content
	tokens   int // Google's last count, and an estimate for what has changed since
	// turnStart is the index of the current turn's first message.
	turnStart int
}

func loadHistory(stored engine.History) (*history, error) {
	h := &history{store: stored}
	lines, err := stored.Read()
	for line := range bytes.Lines(lines) {
		var e entry
		if !h.isStored {
			e, err = store.Decode[entry](line, historyVersion)
		} else if err = json.Unmarshal(line, &e); err != nil {
			err = fmt.Errorf("it is damaged (%w)", err)
		}
		if err != nil {
			break
		}
		h.isStored = true
		h.apply(e)
	}
	if err != nil {
		return nil, fault.New(fault.Unavailable, "cannot read the conversation's history: %w. Leave out session_id to start a new one", err)
	}
	return h, nil
}

// record stores an entry, and then applies it.
func (h *history) record(e entry) error {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	if !h.isStored {
		_ = encoder.Encode(entry{Version: historyVersion}) // A number always encodes.
	}
	err := encoder.Encode(e)
	if err == nil {
		err = h.store.Append(lines.Bytes())
	}
	if err != nil {
		return fault.New(fault.Unavailable, "cannot store the conversation: %w. Free some space, and continue with session_id", err)
	}
	h.isStored = true
	h.apply(e)
	return nil
}

func (h *history) apply(e entry) {
	switch last := h.last(); {
	case e.Content != nil:
		if h.tokens += estimate(e.Content.Parts); e.Tokens > 0 {
			h.tokens = e.Tokens
		}
		if last != nil && last.Role == e.Content.Role {
			last.Parts = append(last.Parts, e.Content.Parts...)
		} else {
			h.contents = append(h.contents, e.Content)
		}
	case e.DropMedia && last != nil:
		for _, part := range last.Parts {
			if hasMedia(part) {
				part.FunctionResponse.Parts, part.FunctionResponse.Response = nil, map[string]any{errorField: "The API refused this file. Go on without it."}
			}
		}
	case e.Withdraw && last != nil:
		h.contents, h.tokens = h.contents[:len(h.contents)-1], h.tokens-estimate(last.Parts)
	}
	for _, content := range h.contents[:min(max(e.DropOutput, 0), len(h.contents))] {
		h.tokens -= estimate(content.Parts)
		content.Parts = withoutOutput(content.Parts)
		h.tokens += estimate(content.Parts)
	}
	for _, content := range h.contents[:min(max(e.DropSignatures, 0), len(h.contents))] {
		for _, part := range content.Parts {
			part.ThoughtSignature = nil
		}
	}
}

func (h *history) last() *genai.Content {
	if len(h.contents) == 0 {
		return nil
	}
	return h.contents[len(h.contents)-1]
}

// begin starts a turn with the user's message, having closed one that was left open.
func (h *history) begin(parts []*genai.Part) error {
	if err := h.closeTurn(""); err != nil {
		return err
	}
	h.turnStart = len(h.contents)
	return h.record(entry{Content: genai.NewContentFromParts(parts, genai.RoleUser)})
}

func (h *history) addReply(parts []*genai.Part, usage account.Usage) error {
	return h.record(entry{Content: genai.NewContentFromParts(parts, genai.RoleModel), Tokens: usage.Input + usage.Output})
}

func (h *history) addResult(response *genai.Part) error {
	return h.record(entry{Content: genai.NewContentFromParts([]*genai.Part{response}, genai.RoleUser)})
}

func (h *history) withdraw() error { return h.record(entry{Withdraw: true}) }

// closeTurn ends a turn that did not finish, with the text that the model had
// written. Google wants an answer to every call, and a reply to every message.
func (h *history) closeTurn(text string) error {
	for _, call := range h.unanswered() {
		lost := toolbox.Result{Failed: true, Text: "The turn was interrupted, and this call may or may not have run. Check before you repeat it."}
		if err := h.addResult(responseTo(call, lost)); err != nil {
			return err
		}
	}
	if last := h.last(); last == nil || last.Role == genai.RoleModel {
		return nil
	}
	return h.record(entry{Content: genai.NewContentFromText(strings.TrimSpace(text+"\n\n"+engine.Interrupted), genai.RoleModel)})
}

// unanswered returns the calls of the model's last message that have no result yet.
func (h *history) unanswered() (calls []*genai.FunctionCall) {
	contents, answered := h.contents, 0
	if last := h.last(); last != nil && last.Role == genai.RoleUser {
		contents, answered = contents[:len(contents)-1], len(last.Parts)
	}
	if len(contents) == 0 {
		return nil
	}
	for _, part := range contents[len(contents)-1].Parts {
		if part.FunctionCall != nil {
			calls = append(calls, part.FunctionCall)
		}
	}
	return calls[min(answered, len(calls)):]
}

func hasMedia(part *genai.Part) bool {
	return part.FunctionResponse != nil && len(part.FunctionResponse.Parts) > 0
}

// dropMedia removes the images and PDFs of the last tool results, and reports whether there were any.
func (h *history) dropMedia() bool {
	return slices.ContainsFunc(h.last().Parts, hasMedia) && h.record(entry{DropMedia: true}) == nil
}

// dropSignatures removes those of earlier turns, and reports whether there were any.
func (h *history) dropSignatures() bool {
	return slices.ContainsFunc(h.contents[:h.turnStart], func(content *genai.Content) bool {
		return slices.ContainsFunc(content.Parts, func(part *genai.Part) bool { return part.ThoughtSignature != nil })
	}) && h.record(entry{DropSignatures: h.turnStart}) == nil
}
