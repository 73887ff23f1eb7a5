package gemini

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var errPolicy = errors.New("your Gemini policy forbids it")

// commandBreak splits a command line into commands. It pays no heed to quotes,
// which can only make it find more of them.
var commandBreak = regexp.MustCompile("\\d?>&\\d|[;&|()`\n]|\\b(?:ba|da|z)?sh\\s+-\\w*c\\s+['\"]?")

// checkShellRules applies the user's own rules, given in rising order of
// precedence. CLI 0.72 skips them, and asks instead, once the model has edited
// a build file or read from the web, or when it wants more permissions.
func checkShellRules(rules []rule, commandLine string) error {
	for _, command := range commandBreak.Split(commandLine, -1) {
		if command = strings.Trim(command, " \t\r$'\""); command == "" {
			continue
		}
		for _, r := range slices.Backward(rules) {
			if !r.covers(command) {
				continue
			} else if r["decision"] == "deny" {
				return errPolicy
			}
			break
		}
	}
	return nil
}

// covers reports whether the rule decides on a shell command of the main agent.
func (r rule) covers(command string) bool {
	tools, modes, prefixes := r.list("toolName"), r.list("modes"), r.list("commandPrefix")
	switch {
	case !slices.Contains(tools, shellTool) && !slices.Contains(tools, "*"), len(modes) > 0 && !slices.Contains(modes, "default"),
		r["interactive"] == false, r["subagent"] != nil, r["mcpName"] != nil, r["toolAnnotations"] != nil:
		return false
	case len(prefixes) > 0:
		return slices.ContainsFunc(prefixes, func(prefix string) bool {
			return strings.HasPrefix(strings.Join(strings.Fields(command), " ")+" ", strings.TrimSpace(prefix)+" ")
		})
	}
	pattern := strings.Join(r.list("argsPattern"), "")
	if regex := r.list("commandRegex"); len(regex) > 0 {
		pattern = `\x00"command":"(?:` + regex[0] + ")"
	}
	matches, err := regexp.MatchString(pattern, "{\x00\"command\":"+strconv.Quote(command)+"\x00}")
	return matches || err != nil && r["decision"] == "deny"
}

// list returns a field that holds a string or a list of them.
func (r rule) list(field string) (values []string) {
	switch value := r[field].(type) {
	case string:
		return []string{value}
	case []string:
		return value
	case []any:
		for _, item := range value {
			if text, ok := item.(string); ok {
				values = append(values, text)
			}
		}
	}
	return values
}
