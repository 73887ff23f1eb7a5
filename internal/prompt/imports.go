package prompt

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"gemini-bridge/internal/workspace"
)

// importMark is how an instruction file names another, as in "@./style.md".
var importMark = regexp.MustCompile(`(?:^|\s)@([./~\pL]\S*)`)

// importsOf returns the paths that a text imports, when it is in the folder dir.
// A word such as @alice or @types/node is no import unless such a file exists.
func importsOf(text, dir, home string) (paths []string) {
	for _, match := range importMark.FindAllStringSubmatch(withoutCode(text), -1) {
		name := strings.TrimRight(match[1], ".,;:!?)")
		path := workspace.ExpandHome(name, home)
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		meantAsFile := strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../") || strings.HasSuffix(name, ".md")
		if info, err := os.Stat(path); meantAsFile || err == nil && !info.IsDir() {
			paths = append(paths, path)
		}
	}
	return paths
}

// withoutCode drops what stands between two equal runs of backticks, where nothing is imported.
func withoutCode(text string) string {
	var kept strings.Builder
	for {
		start := strings.IndexByte(text, '`')
		if start < 0 {
			break
		}
		inside := strings.TrimLeft(text[start:], "`")
		_, after, closed := strings.Cut(inside, text[start:len(text)-len(inside)])
		if !closed {
			break
		}
		kept.WriteString(text[:start+1])
		text = after
	}
	return kept.String() + text
}
