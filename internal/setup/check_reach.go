package setup

import (
	"slices"
	"strings"

	"gemini-bridge/internal/hostcmd"
	"gemini-bridge/internal/workspace"
)

// Reach is what one set of settings lets a client do.
type Reach struct {
	Roots    []string
	Access   workspace.Access
	Commands []hostcmd.Entry
}

// Checks describes the folders, the access level and each command.
func (r Reach) Checks() []Check {
	folders := Check{Name: "Folders", Verdict: OK, Detail: strings.Join(r.Roots, ", ")}
	if len(r.Roots) == 0 {
		folders.Verdict, folders.Detail = Off, "none from here: a client shares its project folder, or those given with --root"
	}
	access := Check{Name: "Access", Verdict: OK, Detail: string(r.Access)}
	if r.Access == workspace.Full {
		access.Verdict, access.Detail = Warn, "full access lets Gemini run any command as you"
		access.Fix = "Unless you mean that, set --max-access edit"
	}
	return slices.Concat([]Check{folders, access}, r.commandChecks())
}

func (r Reach) commandChecks() (checks []Check) {
	const name = "Commands"
	var fine []string
	for _, entry := range r.Commands {
		switch {
		case entry.Risk != "":
			checks = append(checks, Check{name, Warn, `"` + entry.Text + `" amounts to a shell: ` + entry.Risk,
				`Unless you mean that, remove it, or allow only the uses that you need, as in --allow "git status"`})
		case entry.Program == "":
			checks = append(checks, Check{name, Warn, `"` + entry.Text + `" names no program that may run`,
				"Install it outside the shared folders, or add its folder with --extra-paths"})
		default:
			fine = append(fine, entry.Text)
		}
	}
	switch {
	case len(r.Commands) == 0:
		return []Check{{Name: name, Verdict: Off, Detail: "none allowed"}}
	case len(fine) > 0:
		checks = slices.Insert(checks, 0, Check{Name: name, Verdict: OK, Detail: strings.Join(fine, ", ")})
	}
	return checks
}
