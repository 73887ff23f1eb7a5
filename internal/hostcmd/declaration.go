package hostcmd

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// DirParameter is the argument that every declared tool has, for its folder.
const DirParameter = "cwd"

// Declaration is a [tools.NAME] table of the settings file.
type Declaration struct {
	Description string `toml:"description"`
	Program     string `toml:"program"`
	// Args holds words, and lists of words that are left out together.
	Args     []any                `toml:"args"`
	Params   map[string]Parameter `toml:"params"`
	TimeoutS int                  `toml:"timeout_s"`
	ReadOnly bool                 `toml:"read_only"`
	PassEnv  []string             `toml:"pass_env"` // variables of the bridge's that the program gets too
}

// DeclarationError is a fault in a [Declaration].
type DeclarationError struct {
	Keys []string // from the tool's name down to the key at fault
	Err  error
}

func (e *DeclarationError) Error() string {
	return fmt.Sprintf("tools.%s: %v", strings.Join(e.Keys, "."), e.Err)
}

func (e *DeclarationError) Unwrap() error { return e.Err }

// Declare checks a declaration. Its error is a [*DeclarationError].
func Declare(name string, d Declaration) (*Tool, error) {
	at := func(err error, keys ...string) (*Tool, error) {
		return nil, &DeclarationError{Keys: append([]string{name}, keys...), Err: err}
	}
	const day = 24 * 60 * 60
	switch {
	case !isName(name):
		return at(errName)
	case strings.TrimSpace(d.Description) == "":
		return at(errors.New("say what the tool does: the assistant chooses tools by it"), "description")
	case d.Program == "":
		return at(errors.New("name the program to run"), "program")
	case strings.Contains(d.Program, " ") && !strings.ContainsAny(d.Program, `/\`):
		return at(errors.New("give the program alone, and its arguments in args"), "program")
	case d.TimeoutS < 0 || d.TimeoutS > day:
		return at(fmt.Errorf("give 1 to %d seconds", day), "timeout_s")
	}
	if err := checkProgramName(d.Program); err != nil {
		return at(err, "program")
	}

	t := &Tool{Name: name, Declaration: d}
	t.Params = map[string]Parameter{}
	names := slices.Sorted(maps.Keys(d.Params))
	for _, param := range names {
		p := d.Params[param]
		if !isName(param) {
			return at(errName, "params", param)
		} else if param == DirParameter {
			return at(errors.New("every tool has this parameter already, for its folder: choose another name"), "params", param)
		} else if key, err := p.complete(); err != nil {
			return at(err, "params", param, key)
		}
		t.Params[param] = p
	}
	var err error
	if t.template, err = parseTemplate(d.Args, t.Params); err != nil {
		return at(err, "args")
	}
	for _, param := range names {
		if !t.template.uses(param) {
			return at(fmt.Errorf("args has no {%s}: add it there, or remove the parameter", param), "params", param)
		}
	}
	return t, nil
}

// namePattern is what every client accepts as the name of a tool or an argument.
const namePattern = `[A-Za-z][\w-]{0,63}`

var errName = errors.New("a name is a letter and then up to 63 letters, digits, _ or -")

func isName(name string) bool {
	matched, _ := regexp.MatchString("^"+namePattern+"$", name)
	return matched
}
