package fault

import "regexp"

var googleSecret = regexp.MustCompile(`AIza[\w-]+|ya29\.[\w.-]+`)

// Redact hides what looks like a Google key or token in another program's words.
func Redact(said string) string { return googleSecret.ReplaceAllString(said, "[key]") }
