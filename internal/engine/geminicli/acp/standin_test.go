package acp

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"testing"
	"time"

	"gemini-bridge/internal/proc"
)

// standInVariable makes the test binary play the CLI.
const standInVariable = "ACP_STAND_IN"

func TestMain(m *testing.M) {
	switch os.Getenv(standInVariable) {
	case "":
		m.Run()
	case "broken":
		log.Fatal("last words")
	case "signed out":
		fmt.Println("Please visit the following URL to authorize the application:")
		time.Sleep(time.Minute)
	default:
		playCLI()
	}
}

// replayed is more updates than the ACP library would queue.
const replayed = 3000

// playCLI serves ACP. A prompt's text says what to do with it.
func playCLI() {
	var promptID json.RawMessage
	reply := func(id json.RawMessage, result string) {
		fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", id, result)
	}
	update := func(kind, text string) {
		fmt.Printf(`{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":%q,"content":{"text":%q}}}}`+"\n", kind, text)
	}
	for input, cancels := json.NewDecoder(os.Stdin), 0; ; {
		var m struct {
			ID     json.RawMessage
			Method string
			Params promptRequest
			Result struct{ Outcome struct{ OptionID string } }
		}
		if input.Decode(&m) != nil {
			return
		}
		switch m.Method {
		case "session/prompt":
			switch promptID = m.ID; m.Params.Prompt[0].Text {
			case "ask":
				fmt.Println("A line that is no message.\n" + `{"jsonrpc":"2.0","id":0,"method":"session/request_permission","params":{"sessionId":"s","toolCall":{"toolCallId":"read_file__1"}}}`)
			case "exit":
				os.Exit(3)
			case "freeze":
				time.Sleep(time.Minute)
			}
		case "": // This answers the question above.
			reply(promptID, fmt.Sprintf(`{"stopReason":%q}`, m.Result.Outcome.OptionID))
		case "session/cancel":
			if cancels++; cancels >= 2 && promptID != nil { // The CLI misses a cancel that overtakes its prompt.
				reply(promptID, `{"stopReason":"cancelled"}`)
			}
		case "session/load":
			reply(m.ID, "{}")
			for range replayed {
				update("agent_message_chunk", "old")
			}
			update("available_commands_update", "")
		default:
			reply(m.ID, `{"sessionId":"s"}`)
		}
	}
}

// newPool returns a Pool that has room for one worker.
func newPool(t *testing.T) *Pool {
	procs := proc.NewSupervisor()
	pool := NewPool(procs, 1, time.Hour)
	t.Cleanup(procs.Close)
	t.Cleanup(pool.Close)
	return pool
}

// launchOf returns a launch of the stand-in, whose key is also its way to behave.
func launchOf(t *testing.T, key string) *Launch {
	dir := t.TempDir()
	folder, err := os.Stat(dir)
	equal(t, err, nil)
	return &Launch{Key: key, Dir: dir, Folder: folder, SilenceLimit: time.Minute, CheckVersion: func(string) error { return nil }, Command: func(string) (proc.Command, error) {
		self, err := os.Executable()
		return proc.Command{Path: self, Env: proc.Env{standInVariable: key, "GORACE": "atexit_sleep_ms=0"}}, err
	}}
}

func acquire(t *testing.T, pool *Pool, l *Launch) *Worker {
	t.Helper()
	w, err := pool.Acquire(t.Context(), l, func(string) {})
	equal(t, err, nil)
	return w
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}
