package setup

import (
	"fmt"
	"slices"
	"strings"
)

// Verdict is how a check came out.
type Verdict string

// The verdicts. Only Fail means that prompts cannot work.
const (
	OK   Verdict = "ok"
	Off  Verdict = "off" // not set up, and need not be
	Warn Verdict = "warn"
	Fail Verdict = "fail"
)

// Check is one line of a [Report].
type Check struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"`
	Fix     string  `json:"fix,omitempty"`
}

// Report is what doctor found.
type Report struct {
	Version string  `json:"version"`
	OK      bool    `json:"ok"` // no check failed
	Checks  []Check `json:"checks"`
}

// NewReport sums up checks.
func NewReport(version string, checks []Check) Report {
	failed := slices.ContainsFunc(checks, func(c Check) bool { return c.Verdict == Fail })
	return Report{Version: version, OK: !failed, Checks: checks}
}

// String returns the report as a checklist.
func (r Report) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s %s\n\n", Name, r.Version)
	for _, c := range r.Checks {
		verdict := string(c.Verdict)
		if c.Verdict == Warn || c.Verdict == Fail {
			verdict = strings.ToUpper(verdict)
		}
		fmt.Fprintf(&out, "%-4s  %-14s  %s\n", verdict, c.Name, c.Detail)
		if c.Fix != "" {
			fmt.Fprintf(&out, "%22s-> %s\n", "", c.Fix)
		}
	}
	if r.OK {
		return out.String() + "\nReady.\n"
	}
	return out.String() + "\nPrompts cannot work until each FAIL is fixed.\n"
}
