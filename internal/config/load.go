package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/pflag"

	"gemini-bridge/internal/workspace"
)

// Load completes the settings that [Config.Declare] put in flags, once those
// are parsed: a variable fills what no flag set, and the file fills the rest.
func (c *Config) Load(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) { err = errors.Join(err, applyVariable(flags, flag)) })
	if err != nil {
		return err
	}
	if err := c.applyFile(flags); err != nil {
		return err
	}
	if c.StateDir == "" {
		if c.StateDir, err = defaultStateDir(); err != nil {
			return fmt.Errorf("%w: set it, or --state-dir", err)
		}
	}
	for _, path := range []*string{&c.StateDir, &c.Gemini, &c.TLSCert, &c.TLSKey} {
		if *path, err = absolute(*path); err != nil {
			return err
		}
	}
	c.normalize()
	return c.check()
}

// Variable returns the name of the environment variable for a flag.
func Variable(flag string) string {
	return "GEMINI_BRIDGE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

func applyVariable(flags *pflag.FlagSet, flag *pflag.Flag) error {
	value := os.Getenv(Variable(flag.Name))
	// Claude Desktop passes a bundle's unset option as its placeholder.
	if flag.Changed || value == "" || strings.HasPrefix(value, "${user_config.") {
		return nil
	}
	values := []string{value}
	if _, isPathList := flag.Annotations[pathList]; isPathList {
		values = filepath.SplitList(value)
	} else if flag.Value.Type() == "stringArray" {
		values = strings.Split(value, ",")
	}
	if err := set(flags, flag, values); err != nil {
		return fmt.Errorf("%s: %w", Variable(flag.Name), err)
	}
	return nil
}

func (c *Config) applyFile(flags *pflag.FlagSet) (err error) {
	named := c.File != ""
	if c.File, err = absolute(c.File); !named {
		c.File, err = defaultFile()
	}
	if err != nil {
		return fmt.Errorf("%w: set it, or --config", err)
	}
	text, err := workspace.ReadText(c.File)
	if errors.Is(err, fs.ErrNotExist) && !named {
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot read the settings: %w", err)
	}

	var document map[string]any
	if err := toml.Unmarshal([]byte(text), &document); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			return fmt.Errorf("%s:%d: %w", c.File, line, err)
		}
		return fmt.Errorf("%s: %w", c.File, err)
	}
	for _, key := range slices.Sorted(maps.Keys(document)) {
		if err := applyKey(flags, key, document[key]); err != nil {
			return fmt.Errorf("%s:%d: %w", c.File, lineOf(text, key), err)
		}
	}
	return nil
}

func applyKey(flags *pflag.FlagSet, key string, value any) error {
	flag := flags.Lookup(strings.ReplaceAll(strings.ToLower(key), "_", "-"))
	if flag == nil || flag.Name == "config" {
		return fmt.Errorf("unknown setting %q: the keys are the flags of `gemini-bridge --help`", key)
	}
	if flag.Changed {
		return nil
	}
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
			values = append(values, fmt.Sprint(item))
		default:
			return fmt.Errorf("%s takes text, a whole number or a boolean", key)
		}
	}
	return set(flags, flag, values)
}

func set(flags *pflag.FlagSet, flag *pflag.Flag, values []string) error {
	for _, value := range values {
		if value = strings.TrimSpace(value); value == "" {
			continue
		}
		if err := flags.Set(flag.Name, value); err != nil {
			return err
		}
	}
	return nil
}

// lineOf returns the number of the first line that starts with key, or with a
// table of that name.
func lineOf(text, key string) int {
	for i, line := range strings.Split(text, "\n") {
		rest, found := strings.CutPrefix(strings.TrimLeft(line, " \t[\"'"), key)
		if found && strings.IndexAny(rest, " \t=.]\"'") == 0 {
			return i + 1
		}
	}
	return 1
}

// absolute expands "~", which no shell has done for a client's config, and
// leaves "" alone.
func absolute(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	home, _ := os.UserHomeDir()
	return filepath.Abs(workspace.ExpandHome(path, home))
}
