package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"gemini-bridge/internal/changeset"
	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/hostcmd"
	"gemini-bridge/internal/prompt"
	"gemini-bridge/internal/toolbox"
	"gemini-bridge/internal/workspace"
)

// Run is a checked request, ready to be done once.
type Run struct {
	service      *Service
	req          Request
	config       *geminiconfig.Config
	conversation conversation
	dir          workspace.Path
	scope        *toolbox.Scope
	attachments  *prompt.Attachments
	verify       hostcmd.Prepared // nil if there is no such command

	// Do sets these.
	proposes     bool
	progress     *engine.Progress
	tools        *toolbox.Toolbox
	verification atomic.Pointer[Verification]
}

// Observer hears from a run in progress. Its methods must return quickly, and
// may be called from any goroutine.
type Observer interface {
	toolbox.Observer
	// ID returns the id of the job that the run is. Its changes are stored under that.
	ID() string
	// Started hands over a way to read the answer so far.
	Started(soFar func() Answer)
	// Sent reports files whose content was given to the model.
	Sent(paths []string)
}

// Dir returns the project folder that the run works in, or "" if it has none.
func (r *Run) Dir() string {
	if r.dir.IsEmptyDir() {
		return ""
	}
	return r.dir.String()
}

// Do does the run. When ctx ends, it stops. With an error, the answer still holds
// the session id, the text so far and the edits that were made.
func (r *Run) Do(ctx context.Context, observer Observer) (Answer, error) {
	s := r.service
	unstarted := Answer{SessionID: r.req.SessionID, Engine: r.conversation.Engine, Skipped: r.attachments.Skipped}
	unlock, err := s.conversations.Lock(ctx, r.conversation.id, func() { observer.Doing("Waiting for this conversation's previous turn") })
	if err != nil {
		return unstarted, err
	}
	defer s.conversations.expire(r.config.Retention())
	defer unlock()
	past, err := r.resume()
	if err != nil {
		return unstarted, err
	}
	changes, err := r.beginChanges(ctx, observer.ID())
	if err != nil {
		return unstarted, err
	}
	defer changes.Close()
	if err := s.conversations.save(r.conversation, prompt.Memory{}); err != nil {
		return unstarted, err
	}
	s.played.Store(r.conversation.id, true)
	defer r.equip(ctx, changes, observer)()

	observer.Started(r.soFar)
	learned, err := r.converse(ctx)
	if fault.Is(err, fault.Model) || errors.Is(err, engine.ErrWithdrawn) {
		r.conversation.Model, r.conversation.Effort = past.Model, past.Effort // A typo must not stick to the conversation.
	}
	r.settleProposals(observer.ID())
	err = cmp.Or(err, s.conversations.save(r.conversation, learned))

	answer := r.soFar()
	s.countTokens(answer.Models)
	if r.req.Access != workspace.Read {
		r.reportChanges(&answer)
	}
	return answer, err
}

// resume brings the conversation up to date, now that no other turn can change it.
// It returns the conversation as it was before this request.
func (r *Run) resume() (past conversation, err error) {
	s, past := r.service, r.conversation
	if r.req.SessionID != "" {
		if past, err = s.conversations.load(past.id); err != nil {
			return past, err
		}
	}
	if stored := r.history(); past.isFirstRelease {
		if lines, _ := stored.Read(); len(lines) == 0 {
			if err := s.opts.CLI.Adopt(r.config, past.Dir, past.id, stored); err != nil {
				return past, err
			}
		}
	}
	now := past
	now.Dir, now.InEmptyDir, now.IncludeDirs = r.dir.String(), r.dir.IsEmptyDir(), nil
	now.Model, now.Effort = cmp.Or(r.req.Model, past.Model), cmp.Or(r.req.Effort, past.Effort)
	for _, dir := range r.scope.Dirs {
		if dir.String() != now.Dir {
			now.IncludeDirs = append(now.IncludeDirs, dir.String())
		}
	}
	r.conversation = now
	return past, nil
}

func (r *Run) history() history { return history{r.service.conversations, r.conversation.id} }

// equip gives the run its toolbox, and returns a way to release that.
func (r *Run) equip(ctx context.Context, changes *changeset.Set, observer Observer) (release func()) {
	s := r.service
	r.progress = &engine.Progress{Doing: observer.Doing, Prices: s.opts.Models}
	outbox := prompt.NewOutbox(s.filter, r.dir.String(), r.conversation.Memory, observer.Sent)
	outbox.OnWrote = func(learned prompt.Memory) { _ = s.conversations.save(r.conversation, learned) } // The run's end saves it again.
	r.attachments.Overlay(changes.Held())
	instructions := &prompt.Instructions{Outbox: outbox, Workspace: s.opts.Workspace, Config: r.config, Dirs: r.scope.Dirs, CheckImport: r.scope.CheckImport}
	instructions.EngineHasUsers, instructions.EngineHasProjects = s.engine(r.conversation.Engine).OwnInstructions(r.config, r.req.Access, r.scope.Dirs)
	r.scope.Guard.IsImported = instructions.IsImported
	opts := toolbox.Options{Scope: r.scope, Outbox: outbox, Instructions: instructions, Changes: changes, Observer: observer, Web: s.opts.Web}
	release = func() {}
	if r.req.Access == workspace.Full || r.verify != nil {
		opts.Commands = &toolbox.Commands{Host: s.opts.Host, Watcher: changes.Watch(context.WithoutCancel(ctx), r.scope.Dirs)}
		release = opts.Commands.Watcher.Close
	}
	r.tools = toolbox.New(opts)
	return release
}

// converse sends the request, and then any failures of the verify command. It
// returns what the model has learned from the messages that stay in its history.
func (r *Run) converse(ctx context.Context) (learned prompt.Memory, err error) {
	var instructions, situation string
	if !r.req.SearchOnly {
		instructions = r.tools.Instructions.Initial(ctx)
		situation = prompt.Situation{Dirs: r.scope.Dirs, Access: r.req.Access, Proposes: r.proposes, Dropped: r.tools.Changes.Dropped(), Verify: r.req.Verify, Today: time.Now()}.String()
	}
	message, err := prompt.Compose(r.tools.Outbox, instructions, r.attachments, situation, r.req.Prompt)
	if err != nil {
		return learned, err
	}
	if err = r.play(ctx, message); errors.Is(err, engine.ErrWithdrawn) {
		if biggest := r.attachments.Biggest(); biggest != "" && fault.Is(err, fault.TooLarge) {
			err = fmt.Errorf("%w. The biggest files are %s", err, biggest)
		}
		return learned, err
	}
	if err == nil && r.verify != nil {
		err = r.verifyWork(ctx)
	}
	return r.tools.Outbox.Learned(), err
}

func (r *Run) play(ctx context.Context, message prompt.Message) error {
	model := r.conversation.Model
	if !r.req.AsCLI || r.conversation.Engine != engine.CLI {
		model = cmp.Or(model, r.service.defaultModel(r.config))
	}
	err := r.service.engine(r.conversation.Engine).Play(ctx, engine.Turn{
		Conversation: r.conversation.id, History: r.history(), Message: message, Search: r.req.SearchOnly,
		Model: model, Effort: r.conversation.Effort, Config: r.config, Proxy: r.req.Proxy, Tools: r.tools, Progress: r.progress,
	})
	if errors.Is(err, engine.ErrEmpty) && r.tools.HasChanged() {
		r.progress.Note("Gemini made these edits and then said nothing, so check that the task is complete.")
		return nil
	}
	return err
}

// soFar returns the answer without its patches, which take too long to make every second.
func (r *Run) soFar() Answer {
	p := r.progress.Snapshot()
	a := Answer{
		Response: p.Text, SessionID: r.conversation.id, Engine: r.conversation.Engine, Models: p.Tokens, Usage: p.Usage, Sources: p.Sources,
		Skipped: slices.Concat(r.tools.Outbox.Skipped(), r.attachments.Skipped), Masked: r.tools.Outbox.Masked(),
		Changed: r.tools.Changes.Changed(), Verify: r.verification.Load(), Note: strings.Join(p.Notes, " "),
	}
	if a.Tools, a.Denied = r.tools.Tally(); r.req.AsCLI {
		counts := a.Tools
		a.Tools = map[string]int{}
		for name, count := range counts {
			a.Tools[toolbox.CLIName(name)] += count
		}
	}
	return a
}
