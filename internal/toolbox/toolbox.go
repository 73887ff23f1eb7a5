// Package toolbox holds the model's tools. They do all its reading and writing, on
// both engines, so every rule is enforced once, where the file is touched.
package toolbox

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	"golang.org/x/sync/errgroup"

	"gemini-bridge/internal/changeset"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/prompt"
	"gemini-bridge/internal/web"
	"gemini-bridge/internal/workspace"
)

// maxParallel is how many calls of one reply run at once.
const maxParallel = 8

// Options are the reach of one run, and the services behind its tools.
type Options struct {
	Scope        *Scope
	Outbox       *prompt.Outbox
	Instructions *prompt.Instructions
	Changes      *changeset.Set
	Observer     Observer

	// These serve full access only.
	Commands *Commands
	Web      *web.Fetcher
}

// Observer hears of the model's calls. Its methods may be called from any goroutine.
type Observer interface {
	// Doing says what the model is busy with.
	Doing(activity string)
	// Decided reports that a call was allowed or, with a refusal, was not.
	Decided(Decision)
}

// Decision is the answer to one call. It holds no content, so it may be logged.
type Decision struct {
	Tool    string
	Path    string // absolute; "" for a call about no file
	Program string // of a command
	Refusal error  // its cause, in a few words
}

// Toolbox serves the tool calls of one run. It is safe for concurrent use.
type Toolbox struct {
	Options
	// SearchWeb serves web_search. An engine that has no such tool of its own sets it.
	SearchWeb func(ctx context.Context, query string) (string, error)

	mu      sync.Mutex
	counts  map[string]int // by tool, of the calls that were allowed
	denied  []string
	repeats repeats
}

// New returns the Toolbox of one run.
func New(opts Options) *Toolbox { return &Toolbox{Options: opts, counts: map[string]int{}} }

// Declaration is a tool as the model is told of it.
type Declaration struct {
	Name, Description string
	Schema            *jsonschema.Schema
	ReadOnly          bool
}

// Declarations returns the tools that this run may use.
func (t *Toolbox) Declarations() (offered []Declaration) {
	for _, tool := range allTools() {
		if t.checkOffered(tool) == nil {
			offered = append(offered, tool.Declaration)
		}
	}
	return offered
}

// Call is one of the model's tool calls.
type Call struct {
	Name      string
	Arguments json.RawMessage
}

// Result is what the model is told about a call.
type Result struct {
	Text   string
	Media  []prompt.Part
	Failed bool
	// Instructions are those of a folder that the call has led the model into.
	Instructions string
}

// BeginReply says that the calls which follow are of a new reply, so the model has had the results of those before.
func (t *Toolbox) BeginReply() { t.Outbox.Delivered() }

// CallAll serves the calls of one reply, and passes each result to done, in their
// order. Calls that only read run in parallel. One that changes something waits for
// those before it, and those after it wait in turn. Once ctx ends, no call starts.
func (t *Toolbox) CallAll(ctx context.Context, calls []Call, done func(i int, result Result)) {
	t.BeginReply()
	changes := func(call Call) bool {
		tool, found := toolNamed(call.Name)
		return found && !tool.ReadOnly
	}
	for start := 0; start < len(calls); {
		size := max(1, slices.IndexFunc(calls[start:], changes))
		if !slices.ContainsFunc(calls[start:], changes) {
			size = len(calls) - start
		}
		results := make([]Result, size)
		var group errgroup.Group
		group.SetLimit(maxParallel)
		for i := range results {
			group.Go(func() error {
				results[i] = t.Call(ctx, calls[start+i])
				return nil
			})
		}
		_ = group.Wait() // A call's failure is in its result.
		for i, result := range results {
			done(start+i, result)
		}
		start += size
	}
}

// Call serves one call. Access is checked here, whatever the model was offered.
func (t *Toolbox) Call(ctx context.Context, call Call) Result {
	if ctx.Err() != nil {
		return Result{Text: "This call was not run, because the turn was interrupted.", Failed: true}
	}
	c := &invocation{Toolbox: t, decision: Decision{Tool: call.Name}}
	var result Result
	err := fault.Guard("the tool "+call.Name, func() (err error) {
		result, err = c.run(ctx, call)
		return err
	})
	if err != nil {
		result = Result{Text: err.Error(), Failed: true}
	}
	if fault.Is(err, fault.Denied) {
		c.decision.Refusal = refusalCause(err)
	}
	t.Record(c.decision, c.subject)
	if err == nil && c.workedIn != nil {
		result.Instructions = t.Instructions.For(ctx, *c.workedIn)
	}
	t.noteRepeats(call, result)
	return result
}

// invocation is one call in progress.
type invocation struct {
	*Toolbox
	decision Decision
	subject  string          // what the call is about, for progress and for denied
	workedIn *workspace.Path // the folder whose instructions apply to it
}

func (c *invocation) run(ctx context.Context, call Call) (Result, error) {
	tool, found := toolNamed(call.Name)
	if !found {
		var names []string
		for _, offered := range c.Declarations() {
			names = append(names, offered.Name)
		}
		return Result{}, fault.New(fault.Denied, "%w %.80q. You have: %s", errNoSuchTool, call.Name, strings.Join(names, ", "))
	}
	return tool.run(ctx, c, call.Arguments)
}

// about names the call's subject, and reports it as progress.
func (c *invocation) about(subject string) {
	c.subject = subject
	c.Observer.Doing(describe(c.decision.Tool, subject))
}

// The causes of refusals that are not about a file.
var (
	errNoSuchTool  = errors.New("there is no tool")
	errAboveAccess = errors.New("this call's access level does not allow it")
)

// ErrMask is the cause of refusing a call for a mask in it.
var ErrMask = errors.New("it would lose or reveal a masked credential")

// checkOffered returns why the run may not use a tool at all.
func (t *Toolbox) checkOffered(tool tool) error {
	switch {
	case !t.Scope.Access.Includes(tool.needs):
		return fault.New(fault.Denied, "%w: you have %s access. Say in your answer what you would have done", errAboveAccess, t.Scope.Access)
	case tool.usesFiles && len(t.Scope.Dirs) == 0:
		return fault.New(fault.Denied, "%w: you have no folder. Answer from what you were sent", errAboveAccess)
	case tool.Name == WebSearch && t.SearchWeb == nil:
		return fault.New(fault.Denied, "%w %s", errNoSuchTool, WebSearch)
	case slices.ContainsFunc(tool.standsFor, func(own geminiconfig.Tool) bool { return !t.Scope.Policy.Offers(own) }):
		return errPolicy
	}
	return nil
}

var errPolicy = fault.New(fault.Denied, "%w. Do not try another way to the same end; say what you could not do", geminiconfig.ErrForbidden)

func refusalCause(err error) error {
	for _, cause := range []error{errAboveAccess, ErrMask, errOutside, geminiconfig.ErrForbidden} {
		if errors.Is(err, cause) {
			return cause
		}
	}
	if errors.Is(err, errNoSuchTool) {
		return errAboveAccess
	}
	if cause := workspace.Cause(err); cause.Error() != err.Error() {
		return cause
	}
	return errors.New("not allowed") // The whole message may quote the call.
}
