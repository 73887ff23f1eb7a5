package e2e

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/testbed"
)

var update = flag.Bool("update", false, "rewrite docs/reference.md and the schema snapshots")

const updateCommand = "go test ./e2e -run TestReference -update"

const referenceIntro = `# Tool reference

<!-- Generated from the server's tool list. To refresh it: ` + updateCommand + ` -->

Each toolset's tools, as a client sees them at the default ` + "`--max-access edit`" + `. An argument that is not required may be
left out or ` + "`null`" + `. [tools.md](tools.md) explains results and limits, and [switching.md](switching.md) the toolsets besides ` + "`core`" + `.
`

// referenceSections are in the order of the page.
var referenceSections = []struct {
	name, intro string
	flags       []string
}{
	{"core", "On by default. `shell_exec` is listed only when something is allowed: here, `--allow \"git status\"`.", []string{"--allow", "git status"}},
	{"cli", "On with `--toolsets cli`.", []string{"--toolsets", "cli"}},
	{"wrappers", "On with `--toolsets wrappers`. Its `gemini_prompt` and `gemini_search` replace those of `core`.", []string{"--toolsets", "wrappers"}},
	{"admin", "On with `--toolsets admin`.", []string{"--toolsets", "admin"}},
	{"files", "On with `--toolsets files`.", []string{"--toolsets", "files"}},
	{"web", "On with `--toolsets web`, which also lets any tool's `attachments` be web addresses.", []string{"--toolsets", "web"}},
	{"shell", "On with `MCP_BASH_ALLOW=1`, beside any toolset.", []string{"--toolsets", "cli"}},
}

func TestReferenceAndSnapshotsAreCurrent(t *testing.T) {
	b := newBed(t)
	var page strings.Builder
	page.WriteString(referenceIntro)
	var toolsets []string
	for _, section := range referenceSections {
		if section.name == "shell" {
			b.Env["MCP_BASH_ALLOW"] = "1"
		} else {
			toolsets = append(toolsets, section.name)
		}
		listed := toolsAtEachAccess(b, section.flags)
		if section.name == "shell" {
			for _, tools := range listed {
				delete(tools, "cli")
			}
		}
		fmt.Fprintf(&page, "\n## %s\n\n%s\n", section.name, section.intro)
		for _, name := range slices.Sorted(maps.Keys(listed["full"])) {
			writeToolReference(t, &page, name, listed)
		}
		snapshot, err := json.MarshalIndent(listed.differences(), "", "  ")
		must(t, err)
		checkGenerated(t, "testdata/schemas/"+section.name+".json", string(snapshot)+"\n")
	}
	checkGenerated(t, "../docs/reference.md", page.String())

	// A new toolset must get a section.
	_, refusal, _ := b.run("", "--toolsets", "unknown")
	equal(t, regexp.MustCompile(`choose from (.*)`).FindStringSubmatch(refusal)[1:], []string{strings.Join(toolsets, ", ")})
}

// toolsByAccess holds tools by --max-access, then by name.
type toolsByAccess map[string]map[string]*mcp.Tool

func toolsAtEachAccess(b *bed, flags []string) toolsByAccess {
	listed := toolsByAccess{}
	for _, access := range []string{"read", "edit", "full"} {
		br := b.start(slices.Concat(flags, []string{"--max-access", access})...)
		listed[access] = map[string]*mcp.Tool{}
		for tool, err := range br.Session.Tools(b.t.Context(), nil) {
			must(b.t, err)
			listed[access][tool.Name] = tool
		}
		must(b.t, br.Close())
	}
	return listed
}

// differences keeps the default level whole, and of the others only what differs. An unlisted tool is nil.
func (listed toolsByAccess) differences() toolsByAccess {
	kept := toolsByAccess{"edit": listed["edit"], "read": {}, "full": {}}
	for name := range listed["full"] {
		for _, access := range []string{"read", "full"} {
			if !cmp.Equal(listed[access][name], listed["edit"][name]) {
				kept[access][name] = listed[access][name]
			}
		}
	}
	return kept
}

// referenceSchema is the part of JSON Schema that tools use.
type referenceSchema struct {
	Type, Description string
	Enum, Required    []string
	Properties        map[string]referenceSchema
	Items             *referenceSchema
}

func writeToolReference(t *testing.T, page *strings.Builder, name string, listed toolsByAccess) {
	t.Helper()
	tool, notes := listed["edit"][name], ""
	switch {
	case tool == nil:
		tool, notes = listed["full"][name], " Listed only at `--max-access full`."
	case listed["read"][name] == nil:
		notes = " Not listed at `--max-access read`."
	}
	fmt.Fprintf(page, "\n### `%s`\n\n%s\n\nHints: %s.%s\n", name, asMarkdownText(tool.Description), hintsOf(tool.Annotations), notes)

	var schema referenceSchema
	encoded, err := json.Marshal(tool.InputSchema)
	must(t, errors.Join(err, json.Unmarshal(encoded, &schema)))
	if len(schema.Properties) == 0 {
		return
	}
	page.WriteString("\n| Argument | Type | Meaning |\n|---|---|---|\n")
	optional := slices.DeleteFunc(slices.Sorted(maps.Keys(schema.Properties)), func(name string) bool { return slices.Contains(schema.Required, name) })
	for i, argument := range slices.Concat(schema.Required, optional) {
		property := schema.Properties[argument]
		if property.Description == "" {
			t.Errorf("%s does not describe its argument %s", name, argument)
		}
		kind := property.Type
		if property.Enum != nil {
			kind = "`" + strings.Join(property.Enum, "`, `") + "`"
		} else if property.Items != nil {
			kind = property.Items.Type + "[]"
		}
		if i < len(schema.Required) {
			kind += ", required"
		}
		fmt.Fprintf(page, "| `%s` | %s | %s |\n", argument, kind, asMarkdownText(property.Description))
	}
}

var asMarkdownText = strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`, "\n", " ").Replace

func hintsOf(a *mcp.ToolAnnotations) string {
	hints := []string{"changes things"}
	if a.ReadOnlyHint {
		hints[0] = "read-only"
	} else if *a.DestructiveHint {
		hints[0] = "destructive"
	}
	if a.IdempotentHint {
		hints = append(hints, "idempotent")
	}
	if *a.OpenWorldHint {
		hints = append(hints, "reaches beyond this machine")
	}
	return strings.Join(hints, ", ")
}

func checkGenerated(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		must(t, testbed.WriteFile(path, want))
	}
	saved, _ := os.ReadFile(path)
	if diff := cmp.Diff(string(saved), want); diff != "" {
		t.Errorf("%s is stale. If the change is meant, run: %s\n-saved +current:\n%.2000s", path, updateCommand, diff)
	}
}
