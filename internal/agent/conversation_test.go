//go:build unix

package agent

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

func TestConversationKeepsItsEngineModelAndFolders(t *testing.T) {
	b := newBed(t)
	b.save(b.root+"/a/file", "")
	b.save(b.root+"/b/file", "")
	b.opts.Env["GEMINI_API_KEY"] = "typed"
	id := b.ok(Request{Dir: "a", IncludeDirs: []string{"../b", "."}, Model: "pro", Effort: "high"}).SessionID
	first := b.lastTurn()
	b.Service = New(b.opts)
	equal(t, b.ok(Request{SessionID: id, Access: workspace.Full}).Engine, engine.API)
	next := b.lastTurn()
	equal(t, fmt.Sprint(next.Model, next.Effort, len(next.Tools.Scope.Dirs), next.Tools.Scope.Dirs), fmt.Sprint(first.Model, first.Effort, 2, first.Tools.Scope.Dirs))
	for _, req := range []Request{{SessionID: id, Dir: "b"}, {SessionID: "../conversations/" + id}, {SessionID: id, Model: "a/../b"}, {Model: "a?key=b"}} {
		_, err := b.do(req)
		equal(t, fault.Is(err, fault.Invalid), true)
	}
}

func TestWhatAFailedTurnLeavesBehind(t *testing.T) {
	for _, c := range []struct {
		err    error
		model  string
		resent bool
	}{
		{fault.New(fault.Timeout, "slow"), "second", false},
		{fault.New(fault.Model, "mistyped"), "first", false},
		{engine.Withdrawn(fault.New(fault.TooLarge, "too much")), "first", true},
	} {
		b := newBed(t)
		b.save(b.root+"/a", "ATTACHED")
		id, succeed := b.ok(Request{Model: "first"}).SessionID, b.play
		b.play = func(turn engine.Turn) error { return errors.Join(turn.Progress.Write("so far"), c.err) }
		answer, err := b.do(Request{SessionID: id, Model: "second", Attachments: []string{"a"}})
		equal(t, []any{errors.Is(err, c.err), answer.SessionID, answer.Response}, []any{true, id, "so far"})
		b.play = succeed
		b.ok(Request{SessionID: id, Attachments: []string{"a"}})
		equal(t, []any{b.lastTurn().Model, strings.Contains(b.lastTurn().Message[0].Text, "ATTACHED")}, []any{c.model, c.resent})
	}
}

func TestTurnsTakeTurnsAndTornLinesAreDropped(t *testing.T) {
	b := newBed(t)
	b.play = func(turn engine.Turn) error {
		lines, err := turn.History.Read()
		return errors.Join(err, turn.History.Append(fmt.Appendln(nil, bytes.Count(lines, []byte("\n")))))
	}
	id := b.ok(Request{}).SessionID
	for _, ending := range []string{recordFile, historyFile} {
		whole, _ := b.conversations.Read(id + ending)
		b.save(b.conversations.File(id+ending), string(whole)+`{"version":2,"dir":"/to`)
	}
	var turns sync.WaitGroup
	for range 4 {
		turns.Go(func() { _, _ = b.do(Request{SessionID: id}) })
	}
	turns.Wait()
	lines, _ := b.conversations.Read(id + historyFile)
	equal(t, string(lines), "0\n1\n2\n3\n4\n")
}
