package gemini

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// transcript is the CLI's own record of a session. It holds two things that ACP
// does not carry: a tool call's arguments, and the sources of a web search.
type transcript struct {
	user      *user
	dir       string
	sessionID string
}

type recordedCall struct {
	ID string `json:"id"`
	// Args is no struct, whose fields would match in any letter case, unlike the CLI's.
	Args   map[string]json.RawMessage `json:"args"`
	Result []struct {
		FunctionResponse struct {
			Response struct {
				Output string `json:"output"`
			} `json:"response"`
		} `json:"functionResponse"`
	} `json:"result"`
}

func (t transcript) grepArguments(callID string) (args grepArguments, known bool) {
	call, known := findCall(t.tail(), callID)
	isSet := func(name string) bool {
		return !slices.Contains([]string{"", "null", "false", "0"}, string(call.Args[name]))
	}
	return grepArguments{
		pattern: call.text("pattern"), dir: call.text("dir_path"), include: call.text("include_pattern"),
		noIgnore: isSet("no_ignore"), limited: isSet("max_matches_per_file"),
	}, known
}

// listedDir returns the argument of a list_directory call, or "".
func (t transcript) listedDir(callID string) string {
	call, _ := findCall(t.tail(), callID)
	return call.text("dir_path")
}

func (c recordedCall) text(argument string) (text string) {
	_ = json.Unmarshal(c.Args[argument], &text) // The CLI has refused any other type.
	return text
}

var sourceLine = regexp.MustCompile(`(?m)^\[\d+\] (.*?) \((https?://\S+)\)$`)

// sources returns the pages that the CLI listed below each search's result.
func (t transcript) sources(callIDs []string) (sources []Source) {
	tail := t.tail()
	for _, id := range callIDs {
		call, _ := findCall(tail, id)
		for _, result := range call.Result {
			output := result.FunctionResponse.Response.Output
			start := strings.LastIndex(output, "\n\nSources:\n[1] ")
			if start < 0 {
				continue
			}
			for _, line := range sourceLine.FindAllStringSubmatch(output[start:], -1) {
				if source := (Source{Title: line[1], URL: line[2]}); !slices.Contains(sources, source) {
					sources = append(sources, source)
				}
			}
		}
	}
	return sources
}

// findCall returns the latest record of a tool call.
func findCall(jsonLines []byte, id string) (recordedCall, bool) {
	for _, line := range slices.Backward(bytes.Split(jsonLines, []byte("\n"))) {
		var message struct {
			ToolCalls []recordedCall `json:"toolCalls"`
		}
		if !bytes.Contains(line, []byte(id)) || json.Unmarshal(line, &message) != nil {
			continue
		}
		for _, call := range message.ToolCalls {
			if call.ID == id {
				return call, true
			}
		}
	}
	return recordedCall{}, false
}

// tail returns the end of the transcript, or nil if there is none.
func (t transcript) tail() []byte {
	const size = 4 << 20
	file, err := os.Open(t.path())
	if err != nil {
		return nil
	}
	defer file.Close()
	_, _ = file.Seek(-size, io.SeekEnd) // In a shorter file this fails, and reading starts at the top.
	content, _ := io.ReadAll(file)
	return content
}

// path returns the name that the CLI knows the transcript by, even if only the
// shelf has it now. It is "" if there is no transcript.
func (t transcript) path() string {
	chats, ending := t.user.chats(t.dir), "-"+t.sessionID[:min(8, len(t.sessionID))]+".jsonl"
	for _, dir := range []string{chats, filepath.Join(chats, shelfName)} {
		entries, _ := os.ReadDir(dir)
		if i := slices.IndexFunc(entries, func(e os.DirEntry) bool { return strings.HasSuffix(e.Name(), ending) }); i >= 0 {
			return filepath.Join(chats, entries[i].Name())
		}
	}
	return ""
}

// chats returns the folder that holds the transcripts of a workspace.
func (u *user) chats(dir string) string {
	var registry struct {
		Projects map[string]string `json:"projects"`
	}
	_ = readJSON(&registry, u.file("projects.json"))
	if runtime.GOOS == "windows" {
		dir = strings.ToLower(dir)
	}
	return u.file("tmp", registry.Projects[dir], "chats")
}
