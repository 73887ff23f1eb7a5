package agent

import (
	"context"
	"os"
	"path/filepath"

	"gemini-bridge/internal/toolbox"
	"gemini-bridge/internal/workspace"
)

// Rehearse plays a short conversation in a scratch folder: a
// question that takes a tool call, and a follow-up. It returns the answers that came whole.
func (s *Service) Rehearse(ctx context.Context) (answers []Answer, err error) {
	dir, err := os.MkdirTemp("", "gemini-bridge-doctor-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, "word.txt"), []byte("ready\n"), 0o600); err != nil {
		return nil, err
	}
	opts := s.opts
	opts.Workspace = opts.Workspace.With(dir)
	rehearsal := New(opts)

	req := Request{Dir: dir, Access: workspace.Read}
	for _, req.Prompt = range []string{"Read word.txt, and reply with the one word in it.", "Now reply with that word in capitals."} {
		run, err := rehearsal.Prepare(ctx, req)
		if err != nil {
			return answers, err
		}
		answer, err := run.Do(ctx, unobserved{})
		if err != nil {
			return answers, err
		}
		answers, req.SessionID = append(answers, answer), answer.SessionID
	}
	return answers, nil
}

// unobserved is an [Observer] for a run that nobody watches, and that changes nothing.
type unobserved struct{}

func (unobserved) ID() string               { return "rehearsal" }
func (unobserved) Doing(string)             {}
func (unobserved) Started(func() Answer)    {}
func (unobserved) Decided(toolbox.Decision) {}
func (unobserved) Sent([]string)            {}
