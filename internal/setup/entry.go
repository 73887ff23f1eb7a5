package setup

import (
	"slices"
	"strings"
)

// Name is the name of the bridge's entry in a client's config, and of its binary.
const Name = "gemini-bridge"

// Entry is the part of a client's entry that the bridge maintains. Any other
// key, such as env, is the user's: it is neither read nor changed.
type Entry struct {
	Type    string   `json:"type" toml:"-"`
	Command string   `json:"command" toml:"command"`
	Args    []string `json:"args" toml:"args"`

	Forwarded   []string `json:"-" toml:"env_vars"`
	ToolTimeout float64  `json:"-" toml:"tool_timeout_sec"` // seconds
}

// String returns the command line, for people to read.
func (e Entry) String() string {
	words := append([]string{e.Command}, e.Args...)
	for i, word := range words {
		if strings.Contains(word, " ") {
			words[i] = `"` + word + `"`
		}
	}
	return strings.Join(words, " ")
}

// field is one key of an entry. Its value is a string, a number or a list of strings.
type field struct {
	key   string
	value any
}

// changesFrom returns the fields to write so that old becomes e.
func (e Entry) changesFrom(old Entry) (fields []field) {
	add := func(differs bool, key string, value any) {
		if differs {
			fields = append(fields, field{key, value})
		}
	}
	add(e.Type != old.Type, "type", e.Type)
	add(e.Command != old.Command, "command", e.Command)
	add(!slices.Equal(e.Args, old.Args), "args", e.Args)
	add(!slices.Equal(e.Forwarded, old.Forwarded), "env_vars", e.Forwarded)
	add(e.ToolTimeout != old.ToolTimeout, "tool_timeout_sec", e.ToolTimeout)
	return fields
}

// runsBridge tells the bridge's entry from one of the same name that has a URL
// or starts another program.
func (e Entry) runsBridge() bool {
	program := e.Command[strings.LastIndexAny(e.Command, `/\`)+1:]
	return strings.HasPrefix(strings.ToLower(program), Name)
}

// Flag returns the values that the entry gives a flag, as --name=value or --name value.
func (e Entry) Flag(name string) (values []string) {
	for i, arg := range e.Args {
		if value, found := strings.CutPrefix(arg, "--"+name+"="); found {
			values = append(values, value)
		} else if arg == "--"+name && i+1 < len(e.Args) {
			values = append(values, e.Args[i+1])
		}
	}
	return values
}

// mergeFlags puts the flags given, each as --name=value, in the place of the
// old ones of the same name. The other old ones stay, so that installing again
// never drops a folder or lifts a limit that it does not mention.
func mergeFlags(old, given []string) (merged []string) {
	nameOf := func(arg string) string {
		name, _, _ := strings.Cut(arg, "=")
		return name
	}
	pending := slices.Clone(given)
	replaced := false // whether the flag that arg belongs to is
	for _, arg := range old {
		if strings.HasPrefix(arg, "--") {
			sameName := func(other string) bool { return nameOf(other) == nameOf(arg) }
			replaced = slices.ContainsFunc(given, sameName)
			for _, flag := range pending {
				if sameName(flag) {
					merged = append(merged, flag)
				}
			}
			pending = slices.DeleteFunc(pending, sameName)
		}
		if !replaced {
			merged = append(merged, arg)
		}
	}
	return append(merged, pending...)
}
