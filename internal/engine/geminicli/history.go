package geminicli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path/filepath"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/store"
)

// historyVersion changes only together with a migration in [loadHistory].
const historyVersion = 1

// mark is a line of the bridge's own among the CLI's records in a history. One
// stands before each turn's records, and one after them.
type mark struct {
	Version int `json:"version"`
	// Transcript is where the CLI records the turn that follows. It is "" after a turn.
	Transcript string `json:"transcript,omitempty"`
}

var markStart = []byte(`{"version":`)

func (m mark) line() []byte {
	m.Version = historyVersion
	line, _ := json.Marshal(m) // It always encodes.
	return append(line, '\n')
}

// history is a conversation as the records that the CLI can load.
type history struct {
	store   engine.History
	records []byte
	size    int // of all that is stored, which grows with every turn
}

// loadHistory also takes in the last turn, if its server was killed before it could.
func loadHistory(stored engine.History) (*history, error) {
	lines, err := stored.Read()
	h := &history{store: stored, size: len(lines)}
	var last mark
	for line := range bytes.Lines(lines) {
		if !bytes.HasPrefix(line, markStart) {
			h.records = append(h.records, line...)
		} else if err == nil {
			last, err = store.Decode[mark](line, historyVersion)
		}
	}
	if err != nil {
		return nil, fault.New(fault.Unavailable, "cannot read the conversation's history: %w. Leave out session_id to start a new one", err)
	}
	if last.Transcript != "" {
		if err := h.endTurn(parseRecording(readTranscript(last.Transcript)).lines()); err != nil {
			return nil, err
		}
		removeTranscript(last.Transcript)
	}
	return h, nil
}

func (h *history) beginTurn(transcript string) error {
	return h.append(mark{Transcript: transcript}.line())
}

func (h *history) endTurn(records []byte) error {
	h.records = append(h.records, records...)
	return h.append(append(records[:len(records):len(records)], mark{}.line()...))
}

func (h *history) append(lines []byte) error {
	if err := h.store.Append(lines); err != nil {
		return fault.New(fault.Unavailable, "cannot store the conversation: %w. Free some space, and continue with session_id", err)
	}
	h.size += len(lines)
	return nil
}

// Adopt copies into history a conversation of the first release, whose transcript
// the CLI kept for the folder dir. That transcript is left as it is.
func (*Engine) Adopt(config *geminiconfig.Config, dir, sessionID string, history engine.History) error {
	chats := chatsDir(config, dir)
	var records []byte
	if chats != "" {
		// The shelf and the folder above it held one file under two names, or else its start and its end.
		name := filepath.Base(cmp.Or(findTranscript(filepath.Join(chats, shelfName), sessionID), findTranscript(chats, sessionID)))
		records = parseRecording(readTranscript(filepath.Join(chats, name))).lines()
	}
	if len(records) == 0 {
		return fault.New(fault.Invalid, "Gemini CLI no longer has this conversation's history. Leave out session_id to start a new one")
	}
	return history.Append(append(records, mark{}.line()...))
}
