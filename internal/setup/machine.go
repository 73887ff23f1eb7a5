package setup

import (
	"cmp"
	"path/filepath"

	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/proc"
)

// Machine is where clients keep their files.
type Machine struct {
	OS      string // as [runtime.GOOS]
	Home    string
	Project string // the folder that project scope refers to
	Env     proc.Env
}

// isAtHome reports whether a project's file would be the user's own.
func (m Machine) isAtHome() bool { return isSameFile(m.Project, m.Home) }

func (m Machine) configDir() string {
	switch m.OS {
	case "darwin":
		return filepath.Join(m.Home, "Library", "Application Support")
	case "windows":
		return cmp.Or(m.Env["APPDATA"], filepath.Join(m.Home, "AppData", "Roaming"))
	}
	return cmp.Or(m.Env["XDG_CONFIG_HOME"], filepath.Join(m.Home, ".config"))
}

// KeyAdvice says how to give a desktop app the key, if that is only in the
// shell's environment. Otherwise it returns "".
func (m Machine) KeyAdvice() string {
	for _, name := range []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"} {
		if m.Env[name] == "" {
			continue
		}
		if saved, _ := geminiconfig.Variables(m.Home, nil); saved[name] != "" {
			return ""
		}
		return name + " is set only in this shell, where a desktop app may not see it. Add the line " + name + "=<your key> to ~/.gemini/.env"
	}
	return ""
}
