package redact

import (
	"path/filepath"
	"slices"
	"strings"
)

// A format says what an unquoted word after "password =" is likely to be.
type format uint8

const (
	mixedFormat    format = iota // prose, logs, scripts and command output, where it can be anything
	codeFormat                   // source code, where it is a variable
	settingsFormat               // a settings file, where it is the password
)

// These are the parts of a file's name, between dots, that tell its format.
const (
	codeNames wordList = " c cc cjs clj cpp cs cts cxx dart erl ex exs fs go gradle groovy h hcl hpp hs java js jsx kt kts lua m mjs mm mts" +
		" php pl pm proto py pyi r rb rs scala svelte swift tf ts tsx vb vue zig "
	settingsNames wordList = " cfg cnf conf credentials env envrc flaskenv gitconfig ini npmrc properties pypirc s3cfg service tfvars toml vars yaml yml "
)

// formatOf judges by the last part of the name that it knows, so that
// app.yml.bak and .env.local are settings, and .env.d.ts is code.
func formatOf(path string) format {
	for _, part := range slices.Backward(strings.Split(strings.ToLower(filepath.Base(path)), ".")) {
		switch {
		case codeNames.has(part):
			return codeFormat
		case settingsNames.has(part):
			return settingsFormat
		}
	}
	return mixedFormat
}
