package geminicli

import (
	"strings"
	"sync"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/engine/geminicli/acp"
)

// reply is one attempt of the model's, as ACP shows it.
type reply struct {
	text   string
	tokens int // of the request and the reply; 0 if its end never came
}

// replies follows the model's replies through a turn's updates. It is safe for concurrent use.
type replies struct {
	mu       sync.Mutex
	finished []reply
	text     strings.Builder // of the current attempt
	// ended is whether the last attempt has ended. Whether its text counts is known
	// only from what follows: a retry, or anything else.
	ended      bool
	toolRounds int
	refused    int // requests that Google refused, and the CLI repeated
	active     bool
}

// follow passes an update on to progress. It returns an error if the run must stop.
func (r *replies) follow(u acp.Update, progress *engine.Progress) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch u.Kind {
	case "agent_thought_chunk":
		switch text := u.Text(); {
		case u.Meta.Retry:
			if !r.ended {
				r.finish(0)
			}
			r.ended = false
			progress.DiscardReply()
		case strings.HasPrefix(text, "[Retry ") && !r.ended && r.text.Len() == 0:
			r.refused++
			fallthrough
		default:
			progress.Thinking(text)
		}
	case "agent_message_chunk":
		r.keepLast(progress)
		r.text.WriteString(u.Text())
		return progress.Write(u.Text())
	case "usage_update":
		if r.ended {
			r.keepLast(progress)
		}
		r.finish(u.Used)
	case "tool_call":
		if !r.ended && r.text.Len() > 0 {
			r.finish(0)
		}
		r.keepLast(progress)
	case "tool_call_update":
		return progress.CheckRequests(len(r.finished))
	}
	return nil
}

func (r *replies) finish(tokens int) {
	r.finished, r.ended = append(r.finished, reply{r.text.String(), tokens}), true
	r.text.Reset()
}

// keepLast takes an attempt that has ended for one that led to tool calls.
func (r *replies) keepLast(progress *engine.Progress) {
	if r.active = true; r.ended {
		r.ended, r.toolRounds = false, r.toolRounds+1
		progress.EndReply()
	}
}

// all returns every attempt, the last one even if its end never came, and how many requests were refused.
func (r *replies) all() (all []reply, refused int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.ended {
		r.finish(0)
	}
	return r.finished, r.refused
}

// rounds returns how many replies have led to tool calls.
func (r *replies) rounds() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.toolRounds
}

// began reports whether the model has written anything or called a tool.
func (r *replies) began() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.active
}
