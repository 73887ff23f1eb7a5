package admin

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/store"
	"gemini-bridge/internal/workspace"
)

// serverList is a settings file, with its comments and spacing, for editing its MCP servers.
type serverList struct {
	path    string
	link    string // what path points to, if it is a link
	mode    fs.FileMode
	file    hujson.Value
	members []hujson.ObjectMember // part of file
}

// readServerList takes a missing file for an empty, private one.
func readServerList(path string) (*serverList, error) {
	list := &serverList{path: path, mode: 0o600}
	list.link, _ = os.Readlink(path)
	if info, err := os.Stat(path); err == nil {
		list.mode = info.Mode().Perm()
	}
	text, err := workspace.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return list, nil
	}
	if err == nil {
		list.file, err = hujson.Parse([]byte(strings.TrimSuffix(text, "\n") + "\n")) // A comment may end the file.
	}
	if err != nil {
		return nil, geminiconfig.Unreadable(path, err)
	}
	if servers := list.file.Find("/mcpServers"); servers != nil {
		if object, ok := servers.Value.(*hujson.Object); ok {
			list.members = object.Members
		}
	}
	return list, nil
}

// entry returns the last server of that name, which is the one that the CLI uses, or nil.
func (l *serverList) entry(name string) *hujson.Value {
	for i := range slices.Backward(l.members) {
		if l.name(i) == name {
			return &l.members[i].Value
		}
	}
	return nil
}

func (l *serverList) name(i int) string {
	literal, _ := l.members[i].Name.Value.(hujson.Literal)
	return literal.String()
}

// mend saves the file with each server as it was before, but for the named one, which becomes server.
func (l *serverList) mend(before *serverList, name string, server *Server) error {
	for i := range l.members {
		if old := before.entry(l.name(i)); old != nil {
			l.members[i].Value.Value = old.Value
		}
	}
	if server != nil {
		var text bytes.Buffer
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("    ", "  ") // as the CLI indents at this depth
		encodeErr := encoder.Encode(server)
		entry, err := hujson.Parse(text.Bytes())
		if err = errors.Join(encodeErr, err); err != nil {
			return err
		}
		l.entry(name).Value = entry.Value
	}
	if err := before.restore(l.file.Pack()); err != nil {
		return fault.New(fault.Unavailable, "cannot finish the change to %s: %w. Check the servers in that file, and try again", l.path, err)
	}
	return nil
}

// restore writes content with the mode and the link that the file had, both of which the CLI loses.
func (l *serverList) restore(content []byte) error {
	if err := os.Chmod(l.path, l.mode); err != nil {
		return err
	}
	// First in place, so that expanded keys are gone even if the rest fails.
	if err := store.WriteAtomic(l.path, content, l.mode); err != nil || l.link == "" {
		return err
	}
	relinked := l.path + ".gemini-bridge-link"
	if err := os.Symlink(l.link, relinked); err != nil {
		return err
	}
	defer os.RemoveAll(relinked)
	if err := store.WriteAtomic(relinked, content, l.mode); err != nil {
		return err
	}
	return os.Rename(relinked, l.path)
}
