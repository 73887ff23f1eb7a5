package cli

import (
	"fmt"
	"os"
	"runtime"

	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/setup"
)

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

// inspect loads the settings as a server would, and returns the fault that it
// would meet. The roots leave out the launch folder, since a client's is not ours.
func (s *settings) inspect() (setup.Reach, error) {
	b, err := s.open()
	if err != nil {
		return setup.Reach{}, err
	}
	defer b.close()
	if _, err := os.Stat(s.Gemini); s.Gemini != "" && err != nil {
		return setup.Reach{}, fmt.Errorf("there is no Gemini CLI at %s. Correct --gemini", s.Gemini)
	}
	return b.reach(s.Roots), nil
}

func (b *bridge) reach(roots []string) setup.Reach {
	return setup.Reach{Roots: roots, Access: b.MaxAccess, Commands: b.Host.Entries()}
}
