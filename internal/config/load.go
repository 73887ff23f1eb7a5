package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"gemini-bridge/internal/workspace"
)

// Load completes the settings that [Config.Declare] put in flags, once those
// are parsed: a variable fills what no flag set, and the file fills the rest.
func (c *Config) Load(flags *pflag.FlagSet) (err error) {
	c.origins = map[string]string{}
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			c.origins[flag.Name] = "--" + flag.Name
		} else {
			err = errors.Join(err, c.applyVariable(flags, flag))
		}
	})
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
	c.Shell = os.Getenv("MCP_BASH_ALLOW") == "1"
	c.normalize()
	return c.check()
}

// Variable returns the name of the environment variable for a flag.
func Variable(flag string) string {
	return "GEMINI_BRIDGE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// IsUnset reports whether a value is blank, or the placeholder that Claude Desktop
// passes for a bundle's option that was left empty.
func IsUnset(value string) bool {
	return strings.TrimSpace(value) == "" || strings.HasPrefix(value, "${user_config.")
}

func (c *Config) applyVariable(flags *pflag.FlagSet, flag *pflag.Flag) error {
	value := os.Getenv(Variable(flag.Name))
	if IsUnset(value) {
		return nil
	}
	values := []string{value}
	if repeats := flag.Value.Type() == "stringArray"; repeats && IsPath(flag) {
		values = filepath.SplitList(value)
	} else if repeats {
		values = strings.Split(value, ",")
	}
	c.origins[flag.Name] = Variable(flag.Name)
	if err := set(flags, flag, values); err != nil {
		return fmt.Errorf("%s: %w", Variable(flag.Name), err)
	}
	return nil
}

// set gives a flag its values. With none, a list is empty and not its default.
func set(flags *pflag.FlagSet, flag *pflag.Flag, values []string) error {
	if list, ok := flag.Value.(pflag.SliceValue); ok && len(values) == 0 {
		return list.Replace(nil)
	}
	for _, value := range values {
		if value = strings.TrimSpace(value); value != "" && flags.Set(flag.Name, value) != nil {
			return fmt.Errorf("%s cannot be %q: give %s", flag.Name, value, expected[flag.Value.Type()])
		}
	}
	return nil
}

// expected words the types of flag that can refuse a value.
var expected = map[string]string{
	"int": "a whole number", "bool": "true or false", "stringSlice": "names with commas between them",
	"duration": `a number with a unit, such as "45s" or "15m"`,
}

// absolute leaves "" alone.
func absolute(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	return filepath.Abs(expandHome(path))
}

// expandHome expands "~", which no shell has done for a client's config.
func expandHome(path string) string {
	home, _ := os.UserHomeDir()
	return workspace.ExpandHome(path, home)
}
