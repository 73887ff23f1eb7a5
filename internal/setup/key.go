package setup

import (
	"gemini-bridge/internal/gemini"
)

// KeyAdvice says how to give a desktop app the key, if that is only in the
// shell's environment. Otherwise it returns "".
func (m Machine) KeyAdvice() string {
	for _, name := range []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"} {
		if m.Env[name] == "" {
			continue
		}
		if saved, _ := gemini.UserEnv(m.Home, nil); saved[name] != "" {
			return ""
		}
		return name + " is set only in this shell, where a desktop app may not see it. Add the line " + name + "=<your key> to ~/.gemini/.env"
	}
	return ""
}
