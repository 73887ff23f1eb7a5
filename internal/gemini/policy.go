package gemini

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// Priorities run from 0 to 999. Those up to 500 would lose to the user's
// settings when a system policy pushes ours down to the user's tier.
const (
	askPriority     = 510
	firstUserRank   = 520
	lastUserRank    = 940
	corePriority    = 515
	alwaysPriority  = 990
	everyInvocation = "."
)

// rule is one [[rule]] in the CLI's policy format. The user's rules pass through
// with whatever fields they have.
type rule map[string]any

type policyFile struct {
	Rules    []rule `toml:"rule,omitempty"`
	Checkers []rule `toml:"safety_checker,omitempty"`
}

// policy returns, by name, the files that make the CLI ask before every tool
// call. They replace and outrank the user's policies, so they carry those along.
// It also returns the user's rules, in rising order of precedence.
func (u *user) policy(sc scope) (encoded map[string][]byte, own []rule, err error) {
	ours := policyFile{Rules: []rule{
		// Without a pattern, CLI 0.72 runs the commands that it thinks are safe, cat among them, unasked.
		{"toolName": "*", "argsPattern": everyInvocation, "decision": "ask_user", "priority": askPriority},
		// Leaving plan mode can turn on yolo, and a sub-agent's calls never reach us.
		{"toolName": []string{"enter_plan_mode", "exit_plan_mode", "invoke_agent"}, "decision": "deny", "priority": alwaysPriority},
	}}
	// With this setting, a failed replace sends its whole file to the model. In an
	// included folder the CLI has read that file before the gate hears of it.
	if off := u.settings.Tools.DisableLLMCorrection; off != nil && !*off && len(sc.include) > 0 {
		ours.Rules = append(ours.Rules, rule{"toolName": "replace", "decision": "deny", "priority": alwaysPriority})
	}
	own = narrowedShell(u.settings.Tools.Core)
	ours.Rules = append(ours.Rules, own...)
	files, err := u.ownPolicies(sc.access)
	if err != nil {
		return nil, nil, err
	}
	for _, file := range files {
		own = append(own, file.Rules...)
	}
	slices.SortStableFunc(own, func(a, b rule) int { return cmp.Compare(a["priority"].(int), b["priority"].(int)) })
	// One file each, so that a fault in theirs cannot make the CLI drop ours.
	encoded = map[string][]byte{}
	for i, file := range append([]policyFile{ours}, files...) {
		if encoded[fmt.Sprintf("%03d.toml", i)], err = toml.Marshal(file); err != nil {
			return nil, nil, err
		}
	}
	return encoded, own, nil
}

// narrowedShell keeps a tools.core entry such as "run_shell_command(git)" in force.
func narrowedShell(core []string) []rule {
	var prefixes []string
	for _, entry := range core {
		tool, prefix, narrowed := strings.Cut(strings.TrimSuffix(entry, ")"), "(")
		if tool == shellTool || tool == "ShellTool" {
			if !narrowed {
				return nil
			}
			prefixes = append(prefixes, prefix)
		}
	}
	if prefixes == nil {
		return nil
	}
	return []rule{
		{"toolName": shellTool, "commandPrefix": prefixes, "decision": "ask_user", "priority": corePriority + 1},
		{"toolName": shellTool, "decision": "deny", "priority": corePriority},
	}
}

// ownPolicies returns the user's rules in their order of precedence, above ours.
// A denial stands; an exception to it, like any permission, becomes a question.
func (u *user) ownPolicies(access workspace.Access) ([]policyFile, error) {
	var extensions []string
	if access == workspace.Full {
		extensions, _ = filepath.Glob(u.file("extensions", "*", "policies"))
	}
	tiers := [][]string{extensions, append([]string{u.file("policies")}, u.settings.PolicyPaths...), u.settings.AdminPolicyPaths}

	type rankedRule struct {
		rule
		rank int64
	}
	var files []policyFile
	var rules []rankedRule
	for tier, paths := range tiers {
		for _, path := range u.policyFilesAt(paths) {
			var file policyFile
			text, err := workspace.ReadText(path)
			if err == nil {
				err = toml.Unmarshal([]byte(text), &file)
			}
			if err != nil {
				return nil, fault.New(fault.Invalid, "cannot read the Gemini policy %s, so its rules would not hold: %w. Correct or remove that file", path, err)
			}
			files = append(files, file)
			for _, r := range file.Rules {
				priority, _ := r["priority"].(int64)
				rules = append(rules, rankedRule{r, int64(tier)*1000 + priority})
			}
		}
	}

	slices.SortStableFunc(rules, func(a, b rankedRule) int { return cmp.Compare(a.rank, b.rank) })
	priority := firstUserRank
	for i, r := range rules {
		if i > 0 && r.rank != rules[i-1].rank {
			priority = min(priority+1, lastUserRank)
		}
		r.rule["priority"] = priority
		if r.rule["decision"] == "deny" {
			continue
		}
		r.rule["decision"] = "ask_user"
		if r.rule["argsPattern"] == nil && r.rule["commandPrefix"] == nil && r.rule["commandRegex"] == nil {
			r.rule["argsPattern"] = everyInvocation
		}
	}
	return files, nil
}

// policyFilesAt lists the TOML files that paths name, or hold if they are folders.
func (u *user) policyFilesAt(paths []string) (files []string) {
	for _, path := range paths {
		path = workspace.ExpandHome(path, u.home)
		entries, _ := os.ReadDir(path)
		candidates := []string{path}
		for _, entry := range entries {
			candidates = append(candidates, filepath.Join(path, entry.Name()))
		}
		for _, candidate := range candidates {
			if info, err := os.Stat(candidate); err == nil && !info.IsDir() && filepath.Ext(candidate) == ".toml" {
				files = append(files, candidate)
			}
		}
	}
	return files
}
