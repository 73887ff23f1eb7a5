package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"gemini-bridge/internal/testbed"
)

const largeFiles = 50_000

// instructions are every repository's AGENTS.md. Like most such files, they have
// words that make the credential filter look closer.
const instructions = `# Working on this project

This is a web service in Go. The handlers are in src/, and each folder is one package.

## Commands
- Build with make build, and run the tests with make test.
- Run make lint before every commit. CI runs the same checks.

## Style
- Wrap an error with what was being done. Never drop one without a comment.
- Keep functions short, and add a table-driven test for each change.
- A commit has a short imperative subject.

## Security
- The API key and the database password come from .env. Never log a token or a secret.
- Every handler checks auth before it reads the request's body.
`

// sourceFile names a repository's files: 100 to a folder src/A/B, and 1,000 to src/A.
func sourceFile(i int) string { return fmt.Sprintf("src/%d/%d/file%d.go", i/1000, i/100%10, i) }

// makeRepository commits an AGENTS.md and that many files of 2 KB, with whatever dir already holds.
func (r *rig) makeRepository(dir string, files int) error {
	err := errors.Join(
		testbed.WriteFile(filepath.Join(dir, "AGENTS.md"), instructions),
		testbed.WriteFile(filepath.Join(dir, "notes.txt"), "Commands add to this file.\n"),
		testbed.WriteFile(filepath.Join(dir, ".gitignore"), ".env\n*.log\nbuild/\nnode_modules/\n"),
		testbed.WriteFile(filepath.Join(dir, ".env"), "KEY=value\n"),
	)
	for i := 0; i < files && err == nil; i++ {
		err = testbed.WriteFile(filepath.Join(dir, sourceFile(i)), lines(2000, i))
	}
	// The low threshold puts the files in one pack, as in a clone. Without it, git would pack them in the background.
	for _, words := range []string{"init -q", "-c core.bigFileThreshold=1 add -A", "-c user.name=bench -c user.email=bench@example.com commit -q -m Start"} {
		if err == nil {
			_, err = r.output("git", append([]string{"-C", dir}, strings.Fields(words)...)...)
		}
	}
	return err
}

// useLargeRepository makes the repository of 50,000 files the project. It is slow to
// make, so the sections share it.
func (r *rig) useLargeRepository() error {
	dir := filepath.Join(r.scratch, "large")
	if _, err := os.Stat(dir); err != nil {
		if err := r.makeRepository(dir, largeFiles); err != nil {
			return err
		}
	}
	r.Project = dir
	return nil
}

// addEmptyRepository makes a second repository with no source files. It returns
// the folder, and the flags that share both with a bridge.
func (r *rig) addEmptyRepository() (dir string, flags []string, err error) {
	dir = filepath.Join(r.Dir, "empty")
	return dir, []string{"--root", r.Project, "--root", dir}, r.makeRepository(dir, 0)
}

const lastLine = "// the end\n"

// lines returns about size bytes of lines that all differ, as the CLI stops a
// model that repeats itself.
func lines(size, seed int) string {
	var text strings.Builder
	for i := 0; text.Len() < size; i++ {
		fmt.Fprintf(&text, "value%d := compute(%d, \"%x\")\n", i, seed, (i+seed)*104729)
	}
	return text.String() + lastLine
}
