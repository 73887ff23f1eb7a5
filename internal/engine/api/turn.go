package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"iter"
	"strings"

	"google.golang.org/genai"

	"gemini-bridge/internal/account"
	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/prompt"
	"gemini-bridge/internal/toolbox"
)

// turn is one [engine.Turn] in progress.
type turn struct {
	engine.Turn
	account account.Account
	stream  func(context.Context, string, []*genai.Content, *genai.GenerateContentConfig) iter.Seq2[*genai.GenerateContentResponse, error]
	model   string
	window  int
	history *history
}

func (t *turn) play(ctx context.Context) error {
	if err := t.history.begin(partsOf(t.Message)); err != nil {
		return engine.Withdrawn(err)
	}
	if t.Search {
		return t.answerFromTheWeb(ctx)
	}
	t.Tools.SearchWeb = t.searchForModel
	config := t.config(prompt.System, declare(t.Tools.Declarations()))
	for round := 0; ; round++ {
		r, err := t.ask(ctx, config)
		if err != nil {
			return t.fail(r, err, round == 0)
		}
		if err := t.history.addReply(r.parts, r.usage); err != nil || len(r.calls) == 0 {
			return err
		}
		t.Progress.EndReply()
		if err := t.serve(ctx, r.calls); err != nil {
			return err
		}
		if err := cmp.Or(context.Cause(ctx), t.Tools.CheckProgress(), t.Progress.CheckRequests(0)); err != nil {
			return err
		}
	}
}

// fail leaves the history fit for another turn, after a reply that went wrong.
func (t *turn) fail(r reply, err error, isFirst bool) error {
	if isFirst && r.text == "" && r.rejected {
		return errors.Join(engine.Withdrawn(err), t.history.withdraw())
	}
	return cmp.Or(t.history.closeTurn(r.text), err)
}

// ask gets the model's next reply, making room in the window if need be.
func (t *turn) ask(ctx context.Context, config *genai.GenerateContentConfig) (r reply, err error) {
	const nearlyFull = 0.9
	if float64(t.history.tokens) > nearlyFull*float64(t.window) {
		t.makeRoom()
	}
	if t.history.tokens > t.window {
		return reply{rejected: true}, fault.New(fault.TooLarge, "with the conversation so far, this is about %d tokens, and the context window of %s holds %d. %s",
			t.history.tokens, t.model, t.window, account.TextAdvice.TooLarge)
	}
	for {
		t.Progress.Doing("Waiting for Gemini")
		r, err = t.generate(ctx, t.history.contents, config, t.Progress)
		switch {
		case r.rejected && fault.Is(err, fault.TooLarge) && t.makeRoom(): // The estimate was too low.
		case r.rejected && fault.Mentions(err.Error(), "signature") && t.history.dropSignatures():
			// Another model or account signed them. Those of finished turns are not required.
		case r.rejected && t.history.dropMedia():
			t.Progress.Note(engine.MediaDropped)
		default:
			return r, err
		}
	}
}

// makeRoom drops old tool output, and reports whether there was any to drop.
func (t *turn) makeRoom() bool {
	const share = 0.7
	dropped := t.history.dropOutput(int(share * float64(min(t.window, t.history.tokens))))
	if dropped {
		t.Progress.Note("The conversation neared the end of the model's context window, so its oldest tool output was dropped. Gemini was told, and can read again.")
	}
	return dropped
}

// serve answers the calls of one reply. Each result is stored as it comes, so that
// a kill cannot make the model repeat an edit.
func (t *turn) serve(ctx context.Context, calls []*genai.FunctionCall) (err error) {
	requests := make([]toolbox.Call, len(calls))
	for i, call := range calls {
		requests[i].Name = call.Name
		if call.Args != nil {
			requests[i].Arguments, _ = json.Marshal(call.Args) // They came as JSON.
		}
	}
	t.Tools.CallAll(ctx, requests, func(i int, result toolbox.Result) {
		err = cmp.Or(err, t.history.addResult(responseTo(calls[i], result)))
	})
	return err
}

func (t *turn) config(system string, tool *genai.Tool) *genai.GenerateContentConfig {
	config := &genai.GenerateContentConfig{SystemInstruction: &genai.Content{Parts: []*genai.Part{{Text: system}}}}
	if tool != nil {
		config.Tools = []*genai.Tool{tool}
	}
	// Other families of models, such as Gemma, refuse a request for thoughts.
	if strings.Contains(t.model, "gemini") || t.Effort != "" {
		config.ThinkingConfig = &genai.ThinkingConfig{IncludeThoughts: true, ThinkingLevel: genai.ThinkingLevel(strings.ToUpper(string(t.Effort)))}
	}
	return config
}

func declare(declarations []toolbox.Declaration) *genai.Tool {
	if len(declarations) == 0 {
		return nil
	}
	tool := &genai.Tool{}
	for _, d := range declarations {
		tool.FunctionDeclarations = append(tool.FunctionDeclarations, &genai.FunctionDeclaration{Name: d.Name, Description: d.Description, ParametersJsonSchema: d.Schema})
	}
	return tool
}

func partsOf(message prompt.Message) (parts []*genai.Part) {
	for _, part := range message {
		if part.IsMedia() {
			parts = append(parts, genai.NewPartFromBytes(part.Data, part.MIMEType))
		} else {
			parts = append(parts, genai.NewPartFromText(part.Text))
		}
	}
	return parts
}

// The fields of a tool's response. Google's docs give the first two.
const (
	outputField       = "output"
	errorField        = "error"
	instructionsField = "instructions"
)

func responseTo(call *genai.FunctionCall, result toolbox.Result) *genai.Part {
	response := &genai.FunctionResponse{ID: call.ID, Name: call.Name, Response: map[string]any{outputField: result.Text}}
	if result.Failed {
		response.Response = map[string]any{errorField: result.Text}
	}
	if result.Instructions != "" {
		response.Response[instructionsField] = result.Instructions
	}
	for _, media := range result.Media {
		response.Parts = append(response.Parts, genai.NewFunctionResponsePartFromBytes(media.Data, media.MIMEType))
	}
	return &genai.Part{FunctionResponse: response}
}
