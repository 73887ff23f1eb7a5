package gemini

import (
	"cmp"
	"context"
	"errors"

	"gemini-bridge/internal/fault"
)

// Run is a checked request, ready to be done once.
type Run struct {
	service   *Service
	scope     scope
	launch    *launch
	message   *message
	sessionID string
	model     string
	// formerModel is what the conversation falls back to if model does not exist.
	formerModel string
}

// Observer hears from a run in progress. Its methods must return quickly, and
// may be called from any goroutine.
type Observer interface {
	// Doing says what Gemini is busy with.
	Doing(activity string)
	// Started hands over a way to read the answer so far, once it has a session id.
	Started(soFar func() Answer)
	// Decided reports the gate's answer to one of the model's tool calls.
	Decided(tool, path string, allowed bool)
}

// Dir returns the folder that the run works in.
func (r *Run) Dir() string { return r.scope.dir.String() }

// Do plays the turn. When ctx ends, the turn stops. With an error, the answer
// still holds the session id, the text so far and the edits that were made.
func (r *Run) Do(ctx context.Context, observer Observer) (Answer, error) {
	answer := Answer{SessionID: r.sessionID, Skipped: r.message.skipped}
	if r.sessionID != "" {
		unlock, err := r.service.conversations.lock(ctx, r.sessionID, observer.Doing)
		if err != nil {
			return answer, err
		}
		defer unlock()
	}
	w, session, err := r.openSession(ctx, observer)
	if err != nil {
		return answer, r.launch.explain(err)
	}
	defer r.service.pool.release(w)

	answer.SessionID = session.id
	transcript := transcript{r.launch.user, r.Dir(), session.id}
	if r.sessionID == "" {
		unlock, _ := r.service.conversations.tryLock(session.id) // Nobody else knows the id yet.
		defer unlock()
		_, _ = transcript.secure() // Failing only leaves it as the CLI keeps it.
	}
	defer func() { _, _ = transcript.secure() }()
	t := &turn{base: answer, calls: newCalls(ctx, &gate{
		workspace: r.service.opts.Workspace, scope: r.scope, user: r.launch.user, rules: r.launch.rules,
		transcript: transcript, edits: newEdits(r.Dir()),
	}, observer)}
	observer.Started(t.soFar)
	observer.Doing("Waiting for Gemini")
	answer, err = t.play(w, r.message)

	r.service.countTokens(answer.Models)
	switch err = r.launch.explain(err); {
	case err == nil && r.message.briefs:
		session.Briefed = true
		r.service.conversations.save(session)
	case fault.Is(err, fault.Model):
		session.Model = r.formerModel // A typo must not stick to the conversation.
		r.service.conversations.save(session)
	case fault.Is(err, fault.Auth):
		r.service.pool.retire(w) // The user may mend a sign-in that only a new process would read.
	}
	return answer, err
}

// openSession returns a worker on which the conversation is ready for a prompt.
// Nothing has reached the model yet, so a lost worker is simply replaced.
func (r *Run) openSession(ctx context.Context, observer Observer) (*worker, conversation, error) {
	const attempts = 3
	for attempt := 1; ; attempt++ {
		w, err := r.service.pool.acquire(ctx, r.launch, observer.Doing)
		if err == nil {
			var session conversation
			if session, err = r.openSessionOn(ctx, w); err == nil {
				return w, session, nil
			}
			r.service.pool.release(w)
		}
		if lost, ok := errors.AsType[*lostError](err); !ok || !lost.worthRetrying || attempt == attempts {
			return nil, conversation{}, err
		}
	}
}

func (r *Run) openSessionOn(ctx context.Context, w *worker) (session conversation, err error) {
	if r.sessionID == "" {
		session.id, err = w.newSession(ctx)
	} else if session, err = r.service.conversations.load(r.sessionID); err == nil && session.Worker != w.id {
		err = r.takeOver(ctx, w, session)
	}
	if err != nil {
		return session, err
	}

	before := session
	session.Worker, session.Model = w.id, cmp.Or(r.model, session.Model)
	session.Dir, session.InEmptyDir, session.IncludeDirs = r.Dir(), r.scope.dir.IsEmptyDir(), nil
	for _, dir := range r.scope.include {
		session.IncludeDirs = append(session.IncludeDirs, dir.String())
	}
	offered, err := w.models(ctx)
	if err == nil {
		// This also proves that the worker is alive before it gets the prompt.
		err = w.setModel(ctx, session.id, cmp.Or(session.Model, offered.Current))
	}
	if err == nil {
		r.service.conversations.saveIfChanged(before, session)
	}
	return session, err
}

// takeOver loads a conversation whose last turn another process played, so that
// w lacks the history or holds an old one.
func (r *Run) takeOver(ctx context.Context, w *worker, session conversation) error {
	session.Worker = "" // keeps that process from shelving it meanwhile
	r.service.conversations.save(session)
	_, _ = transcript{r.launch.user, r.Dir(), session.id}.secure() // If there is none, the CLI says so.
	return w.loadSession(ctx, session.id)
}
