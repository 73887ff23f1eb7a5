package geminiconfig

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const anyTool Tool = "*"

// rule allows or denies the calls that it covers.
type rule struct {
	tool     Tool
	denies   bool
	rank     int
	pattern  *regexp.Regexp // for the call's arguments, as the CLI writes them
	prefixes []string       // of a command
}

// Arguments are the text arguments of a call, by the CLI's names for them.
type Arguments map[string]string

// Offers reports whether some call of the tool may be allowed.
func (p Policy) Offers(tool Tool) bool {
	return !p.denies(func(r rule) bool { return r.names(tool) && (!r.denies || r.pattern == nil && r.prefixes == nil) })
}

// Check returns [ErrForbidden] if the rules deny the call. A command line is judged
// as a whole, and each of its commands by itself.
func (p Policy) Check(tool Tool, args Arguments) error {
	calls := []Arguments{args}
	if tool == RunShell {
		for _, command := range commandsOf(args["command"]) {
			calls = append(calls, Arguments{"command": command})
		}
	}
	for _, call := range calls {
		if p.denies(func(r rule) bool { return r.names(tool) && r.covers(call) }) {
			return ErrForbidden
		}
	}
	return nil
}

var (
	commandBreak = regexp.MustCompile("\\d?>&\\d|[;&|()`\n]")
	innerShell   = regexp.MustCompile(`\b(?:ba|da|z)?sh\s+-\w*c\s+`)
	// beforeProgram is the shell's own words, and the variables set for one command.
	beforeProgram = regexp.MustCompile(`^(?:(?:if|then|elif|else|fi|while|until|do|done|time|exec|[{}!]|\w+=(?:"[^"]*"|'[^']*'|\S*))(?:\s+|$))*`)
)

// commandsOf splits a command line into commands. It pays no heed to quotes,
// which can only make it find more of them.
func commandsOf(line string) (commands []string) {
	for _, piece := range commandBreak.Split(line, -1) {
		for _, command := range append([]string{piece}, innerShell.Split(piece, -1)[1:]...) {
			command = beforeProgram.ReplaceAllString(strings.TrimLeft(command, " \t\r$'\""), "")
			if command = strings.Trim(command, " \t\r$'\""); command != "" {
				commands = append(commands, command)
			}
		}
	}
	return commands
}

// denies reports whether, in some list, the first rule that applies is a denial.
func (p Policy) denies(applies func(rule) bool) bool {
	return slices.ContainsFunc(p.lists, func(rules []rule) bool {
		i := slices.IndexFunc(rules, applies)
		return i >= 0 && rules[i].denies
	})
}

func (r rule) names(tool Tool) bool { return r.tool == tool || r.tool == anyTool }

func (r rule) covers(args Arguments) bool {
	if r.prefixes != nil {
		words := strings.Join(strings.Fields(args["command"]), " ") + " "
		return slices.ContainsFunc(r.prefixes, func(prefix string) bool { return strings.HasPrefix(words, strings.TrimSpace(prefix)+" ") })
	}
	return r.pattern == nil || r.pattern.MatchString(args.asTheCLIWrites())
}

// asTheCLIWrites returns JSON with sorted names, and a NUL on each side of each field.
func (a Arguments) asTheCLIWrites() string {
	var fields []string
	for _, name := range slices.Sorted(maps.Keys(a)) {
		var value strings.Builder
		encoder := json.NewEncoder(&value)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(a[name]) // A string always encodes.
		fields = append(fields, "\x00\""+name+`":`+strings.TrimSuffix(value.String(), "\n")+"\x00")
	}
	return "{" + strings.Join(fields, ",") + "}"
}
