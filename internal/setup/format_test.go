package setup

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
)

var (
	jsonServers format = jsonFormat{"servers"}
	tomlServers format = tomlFormat{"servers"}
)

func TestEditsKeepTheLayout(t *testing.T) {
	for name, c := range map[string]struct {
		format        format
		before, after string
	}{
		"tabs, CRLF and a comment on the last member": {jsonServers,
			"{\r\n\t\"servers\": {\r\n\t\t\"a\": {} // mine\r\n\t}\r\n}",
			"{\r\n\t\"servers\": {\r\n\t\t\"a\": {}, // mine\r\n\t\t\"gemini-bridge\": {\r\n\t\t\t\"command\": \"x\"\r\n\t\t}\r\n\t}\r\n}"},
		"trailing comma": {jsonServers,
			"{\n    \"servers\": {\n        \"a\": {},\n    },\n} // end",
			"{\n    \"servers\": {\n        \"a\": {},\n        \"gemini-bridge\": {\n            \"command\": \"x\"\n        },\n    },\n} // end"},
		"no servers yet": {jsonServers,
			"{\n  \"z\": 1e3,\n  \"servers\": {},\n  \"a\": \"\\u00e9\"\n}\n",
			"{\n  \"z\": 1e3,\n  \"servers\": {\n    \"gemini-bridge\": {\n      \"command\": \"x\"\n    }\n  },\n  \"a\": \"\\u00e9\"\n}\n"},
		"a header inside a string": {tomlServers,
			"note = '''\r\n[servers.gemini-bridge]\r\n''' # why\r\n",
			"note = '''\r\n[servers.gemini-bridge]\r\n''' # why\r\n\r\n[servers.gemini-bridge]\r\ncommand = \"x\"\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			after, err := c.format.set(c.before, []field{{"command", "x"}})
			same(t, after, c.after, err)
			restored, err := c.format.remove(after)
			same(t, restored, c.before, err)
		})
	}
}

func TestTOMLEntryIsEditedInPlace(t *testing.T) {
	const rest = "\n[servers.gemini-bridge.env]\nargs = 'mine'\n\n# about b\n[servers.b]\nargs = 1\n"
	before := "[servers.\"gemini-bridge\"] # ours\n  args = [\n 'a', # first\n]  # kept\nenabled = true\n" + rest
	after, err := tomlServers.set(before, []field{{"command", "x"}, {"args", []string{"b"}}})
	same(t, after, "[servers.\"gemini-bridge\"] # ours\n  args = [\"b\"]  # kept\nenabled = true\ncommand = \"x\"\n"+rest, err)
	removed, err := tomlServers.remove(after)
	same(t, removed, "\n# about b\n[servers.b]\nargs = 1\n", err)
}

func TestFaultsNameTheLineAndQuoteNothing(t *testing.T) {
	for _, c := range []struct {
		format format
		text   string
		line   int
	}{
		{jsonServers, "{\n\"token\": SECRET\n}", 2},
		{jsonServers, "{\n\"a\": 1,\n\"path\": \"C:\\SECRET\"}", 3},
		{jsonServers, "{\n\"token\": \"SECRET\"\n", 2},
		{jsonServers, "\n[\"SECRET\"]", 2},
		{jsonServers, "{\n\"servers\": [\"SECRET\"]}", 2},
		{jsonServers, "{\"servers\": {\n\n\"gemini-bridge\": {\"args\": \"SECRET\"}}}", 3},
		{tomlServers, "a = 1\ntoken = SECRET\n", 2},
		{tomlServers, "SECRET = 1\n\nSECRET = 2\n", 3},
		{tomlServers, "\nservers = { a = { token = 'SECRET' } }\n", 2},
		{tomlServers, "\n[[servers]]\ntoken = 'SECRET'\n", 2},
		{tomlServers, "\n[servers.gemini-bridge]\nargs = 'SECRET'\n", 2},
	} {
		_, err := c.format.read(c.text)
		if fault, ok := errors.AsType[*lineError](err); !ok || fault.line != c.line || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("read(%q) = %v, want a fault on line %d", c.text, err, c.line)
		}
	}
}

func TestRandomFilesLoseNothing(t *testing.T) {
	random, comment := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile(`note \d+`)
	for range 500 {
		for format, text := range map[format]string{jsonServers: randomJSON(random), tomlServers: randomTOML(random)} {
			edits := checkEdits(t, format, text, `--root=C:\a "b" 你好`+"\x7f\n")
			if edits == nil {
				t.Fatalf("refused:\n%s", text)
			}
			for _, edited := range edits {
				same(t, comment.FindAllString(edited, -1), comment.FindAllString(text, -1), nil)
				if strings.Contains(text, "\r\n") && strings.Count(edited, "\n") != strings.Count(edited, "\r\n") {
					t.Fatalf("mixed line ends in %q", edited)
				}
			}
		}
	}
}

func FuzzEdits(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 10 {
		f.Add(randomJSON(random), "--allow=git status")
		f.Add(randomTOML(random), `--root=C:\Users`)
	}
	f.Add(`{"servers": null, "servers": {"gemini-bridge": null}}`, "")
	f.Add("[servers]\ngemini-bridge.command = 'x'\n", "")
	f.Fuzz(func(t *testing.T, text, arg string) {
		if utf8.ValidString(text) && utf8.ValidString(arg) {
			checkEdits(t, jsonServers, text, arg)
			checkEdits(t, tomlServers, text, arg)
		}
	})
}

// checkEdits holds a format to its contract. It returns each
// edited text, or nil if the text was refused.
func checkEdits(t *testing.T, f format, text, arg string) []string {
	t.Helper()
	if _, err := f.read(text); err != nil {
		return nil
	}
	removed, err := f.remove(text)
	left, readErr := f.read(removed)
	same(t, left, nil, errors.Join(err, readErr))

	want := Entry{Command: "/bin/" + Name, Args: []string{arg, arg + arg}}
	added, err := f.set(text, want.changesFrom(Entry{}))
	if err != nil {
		return nil
	}
	got, err := f.read(added)
	if err != nil || got == nil {
		t.Fatalf("no entry (%v) in:\n%s", err, added)
	}
	same(t, Entry{Command: got.Command, Args: got.Args}, want, nil)
	again, err := f.set(added, want.changesFrom(Entry{}))
	same(t, again, added, err)
	restored, err := f.remove(added)
	edits := []string{removed, added, restored}
	for _, edited := range edits {
		same(t, withoutEntry(t, f, edited), withoutEntry(t, f, text), err)
	}
	return edits
}

// withoutEntry decodes text as a client would, and drops the bridge's entry.
func withoutEntry(t *testing.T, f format, text string) (document map[string]any) {
	t.Helper()
	var err error
	if f == tomlServers {
		err = toml.Unmarshal([]byte(text), &document)
	} else if strings.TrimSpace(text) != "" {
		standard, parseErr := hujson.Standardize([]byte(text + "\n"))
		decoder := json.NewDecoder(strings.NewReader(string(standard)))
		decoder.UseNumber()
		err = errors.Join(parseErr, decoder.Decode(&document))
	}
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	servers, _ := document["servers"].(map[string]any)
	if delete(servers, Name); len(servers) == 0 {
		delete(document, "servers")
	}
	return document
}

func randomJSON(random *rand.Rand) string {
	newline := pick(random, "\n", "\r\n")
	gap := func() string {
		note := fmt.Sprintf("note %d", random.Uint32())
		return pick(random, "", "", " ", newline, newline+"\t", " // "+note+newline, "/* "+note+" */", newline+"  // "+note+" "+newline+"  ")
	}
	object := func(members ...string) string {
		random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
		members = members[:random.IntN(len(members)+1)]
		for i := range members {
			members[i] = gap() + members[i] + gap()
		}
		if len(members) > 0 && random.IntN(3) == 0 {
			members = append(members, "")
		}
		return "{" + strings.Join(members, ",") + gap() + "}"
	}
	own := `"gemini-bridge": ` + pick(random, `{}`, `{"command": "old", "env": {"K": "v"}}`, `{"args": ["a",], "Command": 1}`)
	servers := object(`"a": {"args": 1}`, `"b":`+object(`"url": "//x"`), own)
	return gap() + object(`"servers":`+gap()+servers, `"big": 12345678901234567890`, `"projects": {"servers": {"c": {}}}`) + gap()
}

func randomTOML(random *rand.Rand) string {
	note := func() string { return fmt.Sprintf("# note %d", random.Uint32()) }
	tables := []string{
		"[servers.a]\nargs = 1 " + note(),
		note() + "\n[ servers . 'b' ]\ntext = \"\"\"\n[servers.c]\n\"\"\"",
		"[[profiles]]\nservers = [\n  1, " + note() + "\n]",
		"[servers.gemini-bridge]" + pick(random, "", "\ncommand = 'old'", "\nargs = [\n'a',\n]\nenv.K = 'v'\n[servers.gemini-bridge.tools.x]\nok = true"),
	}
	random.Shuffle(len(tables), func(i, j int) { tables[i], tables[j] = tables[j], tables[i] })
	text := pick(random, "", "model = 'x'\n", note()+"\n") + strings.Join(tables[:random.IntN(len(tables)+1)], pick(random, "\n", "\n\n")) + pick(random, "", "\n")
	return strings.ReplaceAll(text, "\n", pick(random, "\n", "\r\n"))
}

func pick(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

func same[T any](t *testing.T, got, want T, err error) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateNaNs()); diff != "" || err != nil {
		t.Fatalf("error %v, -want +got:\n%s", err, diff)
	}
}
