package fault

import (
	"log/slog"
	"runtime/debug"
)

// Guard calls work, and turns a panic into a failure, so that a bug in one piece
// of work does not end the server. what names the work, as in "a search".
func Guard(what string, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("recovered from a panic", "in", what, "cause", cause, "stack", string(debug.Stack()))
			err = New(Crashed, "gemini-bridge hit a bug in %s; its log has the details. Other calls are unaffected", what)
		}
	}()
	return work()
}
