package geminiconfig

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
)

// settings is the part of the CLI's settings.json that bears on the bridge.
type settings struct {
	Security struct {
		Auth struct {
			SelectedType SignIn `json:"selectedType"`
		} `json:"auth"`
		FolderTrust struct {
			Enabled *bool `json:"enabled"`
		} `json:"folderTrust"`
		ToolSandboxing bool `json:"toolSandboxing"`
	} `json:"security"`
	General struct {
		SessionRetention struct {
			Enabled *bool  `json:"enabled"`
			MaxAge  string `json:"maxAge"`
		} `json:"sessionRetention"`
	} `json:"general"`
	Model json.RawMessage `json:"model"` // an object, or in old files a name
	Tools struct {
		Sandbox json.RawMessage `json:"sandbox"`
		Core    []string        `json:"core"`
		Exclude union           `json:"exclude"`
	} `json:"tools"`
	Context struct {
		FileName      json.RawMessage `json:"fileName"` // a name, or a list of them
		FileFiltering struct {
			IgnoreFiles union `json:"customIgnoreFilePaths"`
		} `json:"fileFiltering"`
	} `json:"context"`
	Hooks       map[string]json.RawMessage `json:"hooks"` // by event
	HooksConfig struct {
		Enabled *bool `json:"enabled"`
	} `json:"hooksConfig"`
	PolicyPaths      union `json:"policyPaths"`
	AdminPolicyPaths union `json:"adminPolicyPaths"`
}

// union is a list to which each settings file adds.
type union []string

func (u *union) UnmarshalJSON(content []byte) error {
	var more []string
	err := json.Unmarshal(content, &more)
	*u = slices.Concat(*u, more)
	return err
}

// SignIn is a sign-in method, as the CLI names it.
type SignIn string

// The methods that the bridge can use without the CLI, and the one for Code Assist.
const (
	WithKey    SignIn = "gemini-api-key"
	WithVertex SignIn = "vertex-ai"
	WithGoogle SignIn = "oauth-personal"
)

// SavedSignIn returns the method that the user chose under the CLI's /auth, or "".
func (c *Config) SavedSignIn() SignIn { return c.settings.Security.Auth.SelectedType }

// SignIn returns the method that `gemini -p` would use. A saved one wins over any variable.
func (c *Config) SignIn() SignIn {
	switch saved := c.SavedSignIn(); {
	case saved != "" && saved != "gateway": // A gateway is a key with an address.
		return saved
	case c.Env["GOOGLE_GENAI_USE_GCA"] == "true":
		return WithGoogle
	case c.Env["GOOGLE_GENAI_USE_VERTEXAI"] == "true":
		return WithVertex
	}
	return WithKey
}

// Model returns the model that the user has chosen for Gemini CLI, or "".
func (c *Config) Model() string {
	var chosen struct {
		Name string `json:"name"`
	}
	if json.Unmarshal(c.settings.Model, &chosen) != nil {
		_ = json.Unmarshal(c.settings.Model, &chosen.Name) // Absent is the usual case.
	}
	return cmp.Or(c.Env["GEMINI_MODEL"], chosen.Name)
}

// Retention returns how long the user wants conversations kept.
func (c *Config) Retention() time.Duration {
	const day = 24 * time.Hour
	retention := c.settings.General.SessionRetention
	count, unit := 30, 'd'
	_, _ = fmt.Sscanf(retention.MaxAge, "%d%c", &count, &unit) // Unset leaves the CLI's default.
	age := time.Duration(count) * map[rune]time.Duration{'h': time.Hour, 'd': day, 'w': 7 * day, 'm': 30 * day}[unit]
	// The CLI takes a period that it cannot read, or one under a day, for none.
	if age < day || retention.Enabled != nil && !*retention.Enabled {
		return math.MaxInt64
	}
	return age
}

// InstructionNames returns the names of the files that hold standing instructions.
// As in the CLI, the user's own names come in addition to GEMINI.md.
func (c *Config) InstructionNames() []string {
	var names []string
	if json.Unmarshal(c.settings.Context.FileName, &names) != nil {
		names = []string{""}
		_ = json.Unmarshal(c.settings.Context.FileName, &names[0]) // Absent is the usual case.
	}
	return append(slices.DeleteFunc(names, func(name string) bool { return strings.TrimSpace(name) == "" || name == "GEMINI.md" }), "GEMINI.md")
}

// IgnoreFiles returns the files that the user has named as holding ignore rules.
func (c *Config) IgnoreFiles() []string { return c.settings.Context.FileFiltering.IgnoreFiles }

// WantsSandbox reports whether the user has set the whole CLI to run in its sandbox.
func (c *Config) WantsSandbox() bool {
	var table struct {
		Enabled *bool `json:"enabled"`
	}
	setting := c.settings.Tools.Sandbox
	if c.Env["GEMINI_SANDBOX"] == "" && json.Unmarshal(setting, &table) == nil {
		return table.Enabled != nil && *table.Enabled
	}
	choice := strings.ToLower(cmp.Or(c.Env["GEMINI_SANDBOX"], strings.Trim(string(setting), `"`)))
	return !slices.Contains([]string{"", "0", "false"}, choice)
}

// SandboxesTools reports whether the user has set the CLI to confine the commands that it runs.
func (c *Config) SandboxesTools() bool { return c.settings.Security.ToolSandboxing }

// HookEvents returns the events, such as BeforeTool, for which the user has a hook.
func (c *Config) HookEvents() (events []string) {
	if enabled := c.settings.HooksConfig.Enabled; enabled != nil && !*enabled {
		return nil
	}
	for _, event := range slices.Sorted(maps.Keys(c.settings.Hooks)) {
		var hooks []struct{}
		if json.Unmarshal(c.settings.Hooks[event], &hooks) == nil && len(hooks) > 0 {
			events = append(events, event)
		}
	}
	return events
}

// HasToolHooks reports whether the user has a hook for before or after the CLI's tools.
func (c *Config) HasToolHooks() bool {
	return slices.ContainsFunc(c.HookEvents(), func(event string) bool { return event == "BeforeTool" || event == "AfterTool" })
}
