package geminicli

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"gemini-bridge/internal/engine/geminicli/acp"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/hostcmd"
	"gemini-bridge/internal/redact"
	"gemini-bridge/internal/toolbox"
	"gemini-bridge/internal/workspace"
)

var errUnknownTool = fault.New(fault.Denied, "Gemini CLI ran a tool that is not the bridge's without asking, so the run was stopped. "+
	"A system-wide Gemini setting or policy may have turned that tool on: ask whoever manages this machine")

// ownCalls follows the calls to the CLI's own tools: its web search and, at full
// access, all of them. It is safe for concurrent use.
type ownCalls struct {
	mu        sync.Mutex
	decided   map[string]bool // by id
	searching bool
	changing  int         // how many calls that may change files have begun, and not ended
	refusals  []time.Time // see [turn.Logged]
	searchErr error
	// looked is closed when the last look at the project's files is over. Each look
	// waits for the one before.
	looked chan struct{}
}

// Permits implements [acp.Listener].
func (t *turn) Permits(call acp.ToolCall) bool {
	refusal := t.refusalOf(call)
	if refusal == nil && mayChangeFiles(call) && t.Tools.Commands != nil {
		t.ownCalls.wait()
		refusal = t.Tools.Commands.Watcher.Before(t.ctx)
	}
	if t.ctx.Err() != nil {
		return false
	}
	t.decide(call, refusal)
	return refusal == nil
}

func (t *turn) refusalOf(call acp.ToolCall) error {
	scope := t.Tools.Scope
	switch tool := geminiconfig.Tool(call.Tool()); {
	case strings.HasPrefix(call.Tool(), toolPrefix) && scope.Access != workspace.Full:
		return nil
	case tool == geminiconfig.WebSearch:
		query := strings.TrimSuffix(strings.TrimPrefix(call.Title, `Searching the web for: "`), `"`)
		return scope.Policy.Check(tool, geminiconfig.Arguments{"query": query})
	case scope.Access != workspace.Full:
		return errors.New("it is not one of the bridge's tools")
	case addsMask(call):
		return toolbox.ErrMask
	case tool == geminiconfig.RunShell && t.launch.config.SandboxesTools() && call.OnceOnly:
		// A question about more permissions for a command looks like any other, but for this.
		return errors.New("only the user can widen Gemini's sandbox")
	case tool == geminiconfig.RunShell:
		// CLI 0.72 skips the user's rules, and asks instead, once the model has edited a build file or read from the web.
		return scope.Policy.Check(tool, geminiconfig.Arguments{"command": call.Title})
	}
	return nil
}

// addsMask finds a call that would write a mask from an attachment. The CLI's own
// tools cannot put the real value back.
func addsMask(call acp.ToolCall) bool {
	if call.Tool() == string(geminiconfig.RunShell) {
		return redact.HasMask(call.Title)
	}
	before, after := call.Edit()
	return slices.ContainsFunc(redact.Masks(after), func(mask string) bool { return !strings.Contains(before, mask) })
}

// mayChangeFiles goes by the kind that the CLI gives a tool.
func mayChangeFiles(call acp.ToolCall) bool {
	return !slices.Contains([]string{"read", "search", "think", "fetch"}, call.ToolKind) && !strings.HasPrefix(call.Tool(), toolPrefix)
}

// decide records a call once, and reports whether that was now. The toolbox records those that reach it.
func (t *turn) decide(call acp.ToolCall, refusal error) bool {
	c := &t.ownCalls
	decision := toolbox.Decision{Tool: call.Tool(), Path: call.Path(), Refusal: refusal}
	c.mu.Lock()
	known := c.decided[call.ID]
	if c.decided == nil {
		c.decided = map[string]bool{}
	}
	c.decided[call.ID], c.searching = true, refusal == nil && decision.Tool == string(geminiconfig.WebSearch)
	if !known && refusal == nil && mayChangeFiles(call) {
		c.changing++
	}
	c.mu.Unlock()
	if known || strings.HasPrefix(decision.Tool, toolPrefix) && refusal == nil {
		return false
	}
	switch decision.Tool {
	case string(geminiconfig.WebSearch):
		decision.Tool = toolbox.WebSearch
	case string(geminiconfig.RunShell):
		decision.Program = hostcmd.ProgramOf(call.Title)
	}
	t.Progress.Doing(fault.Shorten(decision.Tool + ": " + call.Title))
	t.Tools.Record(decision, call.Title)
	return true
}

// followCall takes note of a call that starts or ends.
func (t *turn) followCall(u acp.Update) {
	isSearch, atFull := u.Tool() == string(geminiconfig.WebSearch), t.Tools.Scope.Access == workspace.Full
	switch {
	case u.Status == "pending", strings.HasPrefix(u.Tool(), toolPrefix) && !atFull:
	case u.Status == "in_progress" && !atFull && !isSearch:
		t.abort(errUnknownTool)
	case u.Status == "in_progress":
		if wasUnasked := t.decide(u.ToolCall, nil); wasUnasked && mayChangeFiles(u.ToolCall) {
			// The CLI does not wait for a look then. Word of the call takes far less than this to arrive.
			since := time.Now().Add(-time.Second)
			t.look(func(ctx context.Context) error { return t.Tools.Commands.Watcher.Started(ctx, since) })
		}
	case t.ctx.Err() == nil && strings.HasSuffix(u.Text(), "denied by policy."): // After a cancel, the CLI says this of every call.
		t.decide(u.ToolCall, geminiconfig.ErrForbidden)
	case isSearch:
		t.endSearch(u)
	case atFull && mayChangeFiles(u.ToolCall):
		t.recordChanges()
	}
}

// recordChanges looks for what a call has changed, if one is still counted as running.
func (t *turn) recordChanges() {
	c := &t.ownCalls
	c.mu.Lock()
	wasChanging := c.changing > 0
	c.changing = max(0, c.changing-1)
	c.mu.Unlock()
	if wasChanging {
		t.look(t.Tools.Commands.Watcher.After)
	}
}

// look looks at the project's files in the background, after the looks before it.
// If that fails, the run stops, since its changes could not be undone.
func (t *turn) look(f func(context.Context) error) {
	c := &t.ownCalls
	c.mu.Lock()
	defer c.mu.Unlock()
	before, done := c.looked, make(chan struct{})
	c.looked = done
	go func() {
		defer close(done)
		if before != nil {
			<-before
		}
		if err := f(context.WithoutCancel(t.ctx)); err != nil {
			t.abort(err)
		}
	}()
}

func (c *ownCalls) wait() {
	c.mu.Lock()
	looked := c.looked
	c.mu.Unlock()
	if looked != nil {
		<-looked
	}
}

func (t *turn) endSearch(u acp.Update) {
	c := &t.ownCalls
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.searching && u.Status == "failed" {
		_, cause, _ := strings.Cut(u.Text(), `": `) // It begins by quoting the query.
		c.searchErr = t.launch.classify(0, cause, "the search model")
	}
	c.searching = false
}

func (c *ownCalls) searchFailure() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.searchErr
}

// Logged implements [acp.Listener]. It stops a search that the CLI repeats without
// pause, which the preloaded script reports. Honest retries are seconds apart.
func (t *turn) Logged(line string) {
	const most, within = 4, 500 * time.Millisecond
	text, isRefusal := strings.CutPrefix(line, "gemini-bridge: refused ")
	status, _ := strconv.Atoi(text)
	c := &t.ownCalls
	c.mu.Lock()
	defer c.mu.Unlock()
	if !isRefusal || !c.searching {
		return
	}
	// The line does not say whose search it was, so each turn of the worker may have caused one.
	c.refusals = append(c.refusals, time.Now())
	if first := len(c.refusals) - most - t.worker.responses.turnCount() + 1; first >= 0 && time.Since(c.refusals[first]) < within {
		t.abort(t.launch.classify(status, "Google refused each request of a web search", "the search model"))
	}
}
