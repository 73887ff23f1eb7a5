package geminiconfig

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// Tool is one of the CLI's own tools, by the name that the user's rules know.
type Tool string

// The tools that have a counterpart in the bridge's toolbox.
const (
	ReadFile      Tool = "read_file"
	ListDirectory Tool = "list_directory"
	Glob          Tool = "glob"
	GrepSearch    Tool = "grep_search"
	WebSearch     Tool = "google_web_search"
	WriteFile     Tool = "write_file"
	Replace       Tool = "replace"
	RunShell      Tool = "run_shell_command"
	WebFetch      Tool = "web_fetch"
)

// otherNames are the older names and class names that the CLI accepts for its tools.
var otherNames = map[string]Tool{
	"ReadFileTool": ReadFile, "LSTool": ListDirectory, "GlobTool": Glob, "GrepTool": GrepSearch, "RipGrepTool": GrepSearch, "search_file_content": GrepSearch,
	"WebSearchTool": WebSearch, "WriteFileTool": WriteFile, "EditTool": Replace, "ShellTool": RunShell, "WebFetchTool": WebFetch,
}

func toolNamed(name string) Tool { return cmp.Or(otherNames[name], Tool(name)) }

// ErrForbidden is the refusal of a call that the user's rules deny.
var ErrForbidden = errors.New("the user's Gemini policy forbids it")

// Policy is what the user's deny rules, tools.exclude and tools.core forbid. A
// rule that would ask the user counts as allowing, since the caller has chosen the
// access level. The zero value forbids nothing.
type Policy struct {
	// Each list is in falling order of precedence, and any of them can forbid a call.
	lists [][]rule
}

// Policy reads the user's rules.
func (c *Config) Policy() (Policy, error) {
	extensions, _ := filepath.Glob(c.File("extensions", "*", "policies"))
	tiers := [][]string{extensions, append([]string{c.File("policies")}, c.settings.PolicyPaths...), append([]string{systemPolicies()}, c.settings.AdminPolicyPaths...)}
	var written []rule
	for tier, paths := range tiers {
		for _, path := range c.policyFilesAt(paths...) {
			rules, err := readRules(path, tier)
			if err != nil {
				return Policy{}, fault.New(fault.Invalid, "cannot read the Gemini policy %s, so its rules would not hold: %w. Correct or remove that file", path, err)
			}
			written = append(written, rules...)
		}
	}
	slices.SortStableFunc(written, func(a, b rule) int { return cmp.Compare(b.rank, a.rank) })

	policy := Policy{lists: [][]rule{written, listedRules(c.settings.Tools.Exclude, true)}}
	if core := c.settings.Tools.Core; core != nil {
		policy.lists = append(policy.lists, append(listedRules(core, false), rule{tool: anyTool, denies: true}))
	}
	return policy, nil
}

// policyFilesAt lists the TOML files that paths name, or hold if they are folders.
func (c *Config) policyFilesAt(paths ...string) (files []string) {
	for _, path := range paths {
		path = workspace.ExpandHome(path, c.Home)
		entries, _ := os.ReadDir(path)
		candidates := []string{path}
		for _, entry := range entries {
			candidates = append(candidates, filepath.Join(path, entry.Name()))
		}
		files = append(files, slices.DeleteFunc(candidates, func(candidate string) bool {
			if filepath.Ext(candidate) != ".toml" {
				return true
			}
			info, err := os.Stat(candidate)
			return err != nil || info.IsDir()
		})...)
	}
	return files
}

// writtenRule is one [[rule]] of a policy file. Fields of type any hold a string or a list of them.
type writtenRule struct {
	ToolName      any      `toml:"toolName"`
	Decision      string   `toml:"decision"`
	Priority      int      `toml:"priority"`
	ArgsPattern   string   `toml:"argsPattern"`
	CommandPrefix any      `toml:"commandPrefix"`
	CommandRegex  string   `toml:"commandRegex"`
	Modes         []string `toml:"modes"`
	Interactive   *bool    `toml:"interactive"`
	Subagent      string   `toml:"subagent"`
	MCPName       string   `toml:"mcpName"`
	Annotations   any      `toml:"toolAnnotations"`
}

func readRules(path string, tier int) (rules []rule, err error) {
	var file struct {
		Rules []writtenRule `toml:"rule"`
	}
	text, err := workspace.ReadText(path)
	if err == nil {
		err = toml.Unmarshal([]byte(text), &file)
	}
	for _, w := range file.Rules {
		// These are for other modes, agents or servers than the one that the bridge runs.
		if len(w.Modes) > 0 && !slices.Contains(w.Modes, "default") || w.Interactive != nil && !*w.Interactive || w.Subagent != "" || w.MCPName != "" || w.Annotations != nil {
			continue
		}
		const tierSize = 1000 // Priorities run from 0 to 999.
		r := rule{denies: w.Decision == "deny", rank: tier*tierSize + w.Priority, prefixes: asList(w.CommandPrefix)}
		if w.CommandRegex != "" {
			w.ArgsPattern = `\x00"command":"(?:` + w.CommandRegex + ")"
		}
		if w.ArgsPattern != "" {
			// A pattern that only JavaScript can read counts against the call: it denies all, or allows none.
			var unreadable error
			if r.pattern, unreadable = regexp.Compile(w.ArgsPattern); unreadable != nil && !r.denies {
				continue
			}
		}
		for _, name := range asList(w.ToolName) {
			r.tool = toolNamed(name)
			rules = append(rules, r)
		}
	}
	return rules, err
}

func asList(value any) (list []string) {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	for _, item := range items {
		if text, ok := item.(string); ok {
			list = append(list, text)
		}
	}
	return list
}

// listedRules reads entries such as "read_file" and "run_shell_command(git)".
func listedRules(entries []string, denies bool) (rules []rule) {
	for _, entry := range entries {
		name, prefix, narrowed := strings.Cut(strings.TrimSuffix(entry, ")"), "(")
		r := rule{tool: toolNamed(name), denies: denies}
		if narrowed && r.tool == RunShell {
			r.prefixes = []string{prefix}
		}
		rules = append(rules, r)
	}
	return rules
}
