package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/spf13/pflag"

	"gemini-bridge/internal/workspace"
)

// The keys of the file that are not flags.
const (
	toolsKey  = "tools"
	modelsKey = "models"
)

func (c *Config) applyFile(flags *pflag.FlagSet) (err error) {
	named := c.File != ""
	if c.File, err = absolute(c.File); !named {
		c.File, err = DefaultFile()
	}
	if err != nil {
		return fmt.Errorf("%w: set it, or --config", err)
	}
	c.text, err = workspace.ReadText(c.File)
	if errors.Is(err, fs.ErrNotExist) && !named {
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot read the settings: %w", err)
	}

	var document map[string]any
	if err := toml.Unmarshal([]byte(c.text), &document); err != nil {
		return c.locate(err)
	}
	seen := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(document)) {
		name, place := strings.ReplaceAll(strings.ToLower(key), "_", "-"), c.place(key)
		flag := flags.Lookup(name)
		switch {
		case seen[name] != "":
			err = fmt.Errorf("%s and %s are one setting: keep one of them", seen[name], key)
		case name == toolsKey, name == modelsKey:
		case flag == nil || name == "config":
			err = fmt.Errorf("unknown setting %q: the keys are the flags of `gemini-bridge --help`", key)
		case c.Origin(name) == "":
			c.origins[name], err = place, applyKey(flags, flag, key, document[key])
		}
		if seen[name] = key; err != nil {
			return fmt.Errorf("%s: %w", place, err)
		}
	}
	return nil
}

func applyKey(flags *pflag.FlagSet, flag *pflag.Flag, key string, value any) error {
	items, isList := value.([]any)
	if _, takesList := flag.Value.(pflag.SliceValue); isList && !takesList {
		return fmt.Errorf("%s takes one value, not a list", key)
	} else if !isList {
		items = []any{value}
	}
	var values []string
	for _, item := range items {
		switch item.(type) {
		case string, bool, int64:
		default:
			return fmt.Errorf("%s takes text, a whole number or a boolean", key)
		}
		text := strings.TrimSpace(fmt.Sprint(item))
		// One file serves every launch folder, so a relative path would mean whatever project is open.
		if IsPath(flag) && text != "" && !filepath.IsAbs(expandHome(text)) {
			return fmt.Errorf("%s cannot be the relative path %q: give the whole path, or start it with ~", key, text)
		}
		values = append(values, text)
	}
	return set(flags, flag, values)
}

// Tools decodes the file's [tools.NAME] tables, and refuses a key that T lacks.
func Tools[T any](c *Config) (map[string]T, error) {
	var document struct {
		Tools map[string]T `toml:"tools"`
	}
	err := c.decodeTables(&document, toolsKey, "a tool has no key %q. Check its spelling; a general setting goes above the first [table]")
	return document.Tools, err
}

// Models decodes the file's [models.NAME] tables, and refuses a key that T lacks.
func Models[T any](c *Config) (map[string]T, error) {
	var document struct {
		Models map[string]T `toml:"models"`
	}
	err := c.decodeTables(&document, modelsKey, `a model has no key %q. Check its spelling; a name with a dot needs quotes, as in [models."gemini-3.8-flash"]`)
	return document.Models, err
}

// decodeTables fills a struct that has one field, for the tables under key.
// unknownKey words a key of theirs that has no field.
func (c *Config) decodeTables(document any, key, unknownKey string) error {
	err := toml.NewDecoder(strings.NewReader(c.text)).DisallowUnknownFields().Decode(document)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		for _, field := range unknown.Errors {
			if path := field.Key(); strings.EqualFold(path[0], key) {
				line, _ := field.Position()
				return fmt.Errorf("%s:%d: "+unknownKey, c.File, line, path[len(path)-1])
			}
		}
	} else if wrong, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := wrong.Position()
		return fmt.Errorf("%s:%d: this value has the wrong type. Text goes in quotes, a list in [brackets] and a parameter in {braces}; a number, true and false stand bare", c.File, line)
	} else if err != nil {
		return c.locate(err)
	}
	return nil
}

// ToolPlace returns the file and line of a key below [tools], or else of the
// nearest table above it.
func (c *Config) ToolPlace(keys ...string) string {
	return c.place(append([]string{toolsKey}, keys...)...)
}

func (c *Config) locate(err error) error {
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return fmt.Errorf("%s:%d: %w", c.File, line, err)
	}
	return fmt.Errorf("%s: %w", c.File, err)
}

// place returns the file and the first line whose key agrees furthest with keys.
func (c *Config) place(keys ...string) string {
	var parser unstable.Parser
	parser.Reset([]byte(c.text))
	var table []string
	line, furthest := 1, 0
	for furthest < len(keys) && parser.NextExpression() {
		expression := parser.Expression()
		var path []string
		var at unstable.Range
		for parts := expression.Key(); parts.Next(); {
			path, at = append(path, string(parts.Node().Data)), parts.Node().Raw
		}
		if expression.Kind == unstable.KeyValue {
			path = slices.Concat(table, path)
		} else {
			table = path
		}
		agreed := 0
		for agreed < min(len(path), len(keys)) && strings.EqualFold(path[agreed], keys[agreed]) {
			agreed++
		}
		if agreed > furthest {
			line, furthest = parser.Shape(at).Start.Line, agreed
		}
	}
	return fmt.Sprintf("%s:%d", c.File, line)
}
