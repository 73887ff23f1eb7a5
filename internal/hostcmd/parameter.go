package hostcmd

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Type is the type of a [Parameter]. All but Path are JSON Schema's names.
type Type string

// The types of parameter.
const (
	String  Type = "string"
	Integer Type = "integer"
	Number  Type = "number"
	Boolean Type = "boolean"
	Path    Type = "path" // inside the roots, and not secret
)

// Parameter is a [tools.NAME.params.NAME] table.
type Parameter struct {
	Type        Type   `toml:"type"` // "" is String
	Description string `toml:"description"`
	Optional    bool   `toml:"optional"` // implied by Default and by Flag
	Default     any    `toml:"default"`

	Enum    []string `toml:"enum"`
	Pattern string   `toml:"pattern"` // must match the whole value
	Min     *float64 `toml:"min"`
	Max     *float64 `toml:"max"`
	Flag    string   `toml:"flag"` // what true stands for; false then leaves the argument out

	pattern *regexp.Regexp
}

// complete fills in what a declaration implies, or returns the key at fault.
func (p *Parameter) complete() (key string, err error) {
	p.Type = cmp.Or(Type(strings.ToLower(string(p.Type))), String)
	p.Optional = p.Optional || p.Default != nil || p.Flag != ""
	isNumeric := p.Type == Integer || p.Type == Number
	isFinite := func(bound *float64) bool { return bound == nil || math.Abs(*bound) <= math.MaxFloat64 }
	switch {
	case !slices.Contains([]Type{String, Integer, Number, Boolean, Path}, p.Type):
		return "type", errors.New("choose from string, integer, number, boolean, path")
	case p.Enum != nil && (p.Type != String || len(p.Enum) == 0 || slices.Contains(p.Enum, "")):
		return "enum", errors.New("this is for a string, and lists one or more choices that are not empty")
	case p.Pattern != "" && p.Type != String && p.Type != Path:
		return "pattern", errors.New("this is for a string or a path")
	case p.Min != nil && !isNumeric || !isFinite(p.Min):
		return "min", errors.New("this is a finite bound for an integer or a number")
	case p.Max != nil && !isNumeric || !isFinite(p.Max):
		return "max", errors.New("this is a finite bound for an integer or a number")
	case p.Min != nil && p.Max != nil && *p.Min > *p.Max:
		return "max", errors.New("it is less than min, so no value would do")
	case p.Flag != "" && p.Type != Boolean:
		return "flag", errors.New(`this is for type = "boolean"`)
	}
	if p.Pattern != "" {
		// Alone first, since "a)|(b" is valid only once it is wrapped.
		if _, err = regexp.Compile(p.Pattern); err == nil {
			p.pattern, err = regexp.Compile(`^(?:` + p.Pattern + `)$`)
		}
		if err != nil {
			return "pattern", err
		}
	}
	switch p.Default.(type) {
	case nil:
		return "", nil
	case string, bool, int64, float64:
		return "default", p.check(Text(p.Default))
	}
	return "default", errors.New("give text, a number or a boolean")
}

// Text spells a value from JSON or TOML as an argument.
func Text(value any) string {
	if number, ok := value.(float64); ok {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

// check applies every rule but those for paths. Its error goes after a name.
func (p Parameter) check(value string) error {
	switch p.Type {
	case Integer, Number:
		return p.checkNumber(value)
	case Boolean:
		if value != "true" && value != "false" {
			return fmt.Errorf("must be true or false, not %.40q", value)
		}
	}
	switch {
	case p.Enum != nil && !slices.Contains(p.Enum, value):
		return fmt.Errorf("must be one of %q, not %.40q", p.Enum, value)
	case p.pattern != nil && !p.pattern.MatchString(value):
		return fmt.Errorf("must match the pattern %s, and %.80q does not", p.Pattern, value)
	}
	return nil
}

func (p Parameter) checkNumber(value string) error {
	number, err := strconv.ParseFloat(value, 64)
	switch {
	case err != nil || math.IsNaN(number) || math.IsInf(number, 0):
		return fmt.Errorf("must be a number, not %.40q", value)
	case p.Type == Integer && number != math.Trunc(number):
		return fmt.Errorf("must be a whole number, not %s", value)
	case p.Min != nil && number < *p.Min:
		return fmt.Errorf("must be at least %s, not %s", Text(*p.Min), value)
	case p.Max != nil && number > *p.Max:
		return fmt.Errorf("must be at most %s, not %s", Text(*p.Max), value)
	}
	return nil
}

// isChoice reports whether the declaration spells out every value, which may
// then be an option.
func (p Parameter) isChoice() bool { return p.Enum != nil || p.Type == Boolean }
