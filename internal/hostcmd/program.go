package hostcmd

import (
	"errors"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/workspace"
)

// command finds a program and builds its environment. Neither it nor the PATH
// that it gets leads into a root, where a caller can rewrite what would run.
func (s *Service) command(program string) (proc.Command, error) {
	path, err := s.find(program)
	if err == nil {
		err = checkNative(path, runtime.GOOS)
	}
	// Off PATH, a program's interpreter is usually beside it.
	env := s.opts.Env.Minimal().WithPath(append(s.opts.Workspace.ProgramDirs(), filepath.Dir(path))).With(unattended)
	return proc.Command{Path: path, Env: env}, err
}

func (s *Service) find(program string) (string, error) {
	var shared string
	search := func(name string, dirs []string) string {
		for _, dir := range dirs {
			if path, found := proc.Find(name, []string{dir}); found && !s.opts.Workspace.Shares(dir) && !s.opts.Workspace.Shares(path) {
				return path
			} else if found {
				shared = path
			}
		}
		return ""
	}
	var path string
	if named := workspace.ExpandHome(program, s.opts.Home); filepath.IsAbs(named) {
		path = search(filepath.Base(named), []string{filepath.Dir(named)})
	} else if path = search(program, s.opts.Env.Path()); path == "" {
		path = search(program, s.usualDirs())
	}
	switch {
	case path != "":
		return path, nil
	case shared != "":
		return "", fault.New(fault.Denied, "%s is in a shared folder, or links into one, where a caller could rewrite it. Install it elsewhere, or share less with --root", shared)
	}
	return "", fault.New(fault.NotInstalled, "the program %s was not found. Install it, or give its whole path in the settings", program)
}

// checkNative refuses what Windows would hand to cmd.exe, which reads & and %
// in any argument as its own syntax.
func checkNative(path, goos string) error {
	if extension := strings.ToLower(filepath.Ext(path)); goos == "windows" && extension != ".exe" && extension != ".com" {
		return fault.New(fault.Denied, "%s is a script that only a shell can run. Name the .exe behind it, with the script as a fixed argument", path)
	}
	return nil
}

// checkProgramName accepts a bare name or a whole path.
func checkProgramName(program string) error {
	isWhole := filepath.IsAbs(program) || workspace.ExpandHome(program, "home") != program
	switch {
	case program == "" || program[0] == '-':
		return errors.New("a program's name must come first")
	case !isWhole && filepath.Base(program) != program:
		return errors.New("a relative path would run a project's own file: give a bare name or a whole path")
	}
	return nil
}

// baseName is what a program is known as, on any system.
func baseName(program string) string {
	return strings.TrimSuffix(strings.ToLower(filepath.Base(program)), ".exe")
}

func explainStart(err error) error {
	if errors.Is(err, syscall.E2BIG) {
		return fault.New(fault.TooLarge, "%w. Pass long text in a file or on stdin", err)
	}
	return err
}
