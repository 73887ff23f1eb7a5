package cli

import (
	"fmt"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/setup"
)

func setupCommands(s *settings) []*cobra.Command {
	return []*cobra.Command{installCommand(s), uninstallCommand(s), bundleCommand(s)}
}

func thisMachine() (m setup.Machine, err error) {
	m = setup.Machine{OS: runtime.GOOS, Env: proc.Environ()}
	if m.Home, err = os.UserHomeDir(); err != nil {
		return m, fmt.Errorf("%w: set it to your home folder", err)
	}
	if m.Project, err = os.Getwd(); err != nil {
		return m, fmt.Errorf("%w: change to a folder that exists", err)
	}
	return m, nil
}
