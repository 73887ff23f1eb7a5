package toolbox

import (
	"cmp"
	"fmt"
	"strings"

	"gemini-bridge/internal/redact"
	"gemini-bridge/internal/workspace"
)

// The limits of a search's result.
const (
	maxMatches     = 200
	maxMatchBytes  = 50_000
	maxContext     = 50
	maxShownOfLine = 500
	maxSkipsNamed  = 5
)

// matches builds the result of a search.
type matches struct {
	*invocation
	pattern *workspace.Pattern

	out     strings.Builder
	count   int
	cut     bool
	skipped []string
}

// add writes a file's matches, and reports whether there is room for more.
func (m *matches) add(hit workspace.Hit) bool {
	if m.cut || m.Scope.hidesFromReading(hit.Path) {
		return !m.cut
	}
	name, before := m.Outbox.Name(hit.Path), m.out.Len()
	var masked []int
	for _, line := range hit.Lines {
		if m.cut = m.count == maxMatches && !line.IsContext || m.out.Len() > maxMatchBytes; m.cut {
			break
		}
		separator := "-"
		if !line.IsContext {
			separator, m.count = ":", m.count+1
		}
		fmt.Fprint(&m.out, name, separator, line.Number, separator, line.Text, "\n")
		if redact.HasMask(line.Text) {
			masked = append(masked, line.Number)
		}
	}
	if m.out.Len() > before {
		m.Outbox.Shown(hit.Path, masked)
	}
	return !m.cut
}

// excerpt cuts a long line down to the part around its first match.
func (m *matches) excerpt(line string) string {
	if len(line) <= maxShownOfLine {
		return line
	}
	start := max(0, m.pattern.Index(line)-maxShownOfLine/4)
	return "…" + strings.ToValidUTF8(line[start:min(len(line), start+maxShownOfLine)], "") + "…"
}

func (m *matches) skip(p workspace.Path, reason error) {
	m.skipped = append(m.skipped, m.Outbox.Name(p)+": "+workspace.Cause(reason).Error())
}

func (m *matches) String() string {
	text := cmp.Or(m.out.String(), "No line matches.\n")
	if m.cut {
		text += fmt.Sprintf("[These are the first %d matches. For the others, narrow the pattern, dir_path or include_pattern.]\n", m.count)
	}
	if len(m.skipped) > 0 {
		text += fmt.Sprintf("[%d files were not searched: %s]\n", len(m.skipped), strings.Join(m.skipped[:min(len(m.skipped), maxSkipsNamed)], "; "))
	}
	return text
}
