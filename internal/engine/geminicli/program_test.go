//go:build unix

package geminicli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLocate(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	equal(t, err, nil)
	t.Chdir(top)
	for prefix, version := range map[string]string{"new": "0.100.0", "old": "0.9.0", "windows": OldestVersion} {
		save(t, prefix+"/node_modules/@google/gemini-cli/package.json", `{"name":"@google/gemini-cli","version":"`+version+`","bin":{"gemini":"bundle/gemini.js"}}`)
		save(t, prefix+"/node_modules/@google/gemini-cli/bundle/gemini.js", "")
		equal(t, os.Symlink("node_modules/@google/gemini-cli/bundle/gemini.js", prefix+"/gemini"), nil)
	}
	for _, name := range []string{"new/node", "old/node", "system/node", "native/gemini", "windows/gemini.cmd", "lone/gemini.cmd"} {
		save(t, name, "")
	}
	for _, c := range []struct{ chosen, onPath, usual, runs, refusal string }{
		{onPath: "system new", runs: "system/node"},
		{onPath: "system", usual: "new", runs: "new/node"},
		{onPath: "native new", runs: "native/gemini"},
		{chosen: "windows/gemini.cmd", onPath: "system", runs: "system/node"},
		{onPath: "old new", refusal: "0.9.0 is too old"},
		{onPath: "windows", refusal: "needs Node.js"},
		{onPath: "system", refusal: "not installed"},
		{chosen: "lone/gemini.cmd", refusal: "needs a shell"},
		{chosen: "new", onPath: "new", refusal: "Correct --gemini"},
	} {
		p, err := locate(c.chosen, strings.Fields(c.onPath), strings.Fields(c.usual))
		if err == nil && p.command.Path != c.runs || err != nil && (c.refusal == "" || !strings.Contains(err.Error(), c.refusal)) {
			t.Errorf("%+v: got %+v, %v", c, p, err)
		}
	}
}
