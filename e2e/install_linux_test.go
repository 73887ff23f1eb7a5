package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"gemini-bridge/internal/proc"
)

// askedForFolders starts an install on a terminal, and waits for its question.
func (b *bed) askedForFolders() (cmd *exec.Cmd, keyboard io.Writer, screen *proc.Tail) {
	b.t.Helper()
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(b.t, err)
	b.t.Cleanup(func() { master.Close() })
	must(b.t, unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(master.Fd()), unix.TIOCGPTN)
	must(b.t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(b.t, err)
	defer terminal.Close()

	cmd, screen = b.Command(binary, "install", "claude-desktop"), &proc.Tail{}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = terminal, screen, screen
	must(b.t, cmd.Start())
	eventually(b.t, "the question", func() bool { return strings.Contains(screen.String(), "> ") })
	return cmd, master, screen
}

func TestInstallAsksForFoldersOnATerminal(t *testing.T) {
	b := newBed(t)
	b.write("~/My Work/a", "")
	b.write("old notes/a", "")
	cmd, keyboard, screen := b.askedForFolders()
	_, err := io.WriteString(keyboard, "typo\n~/My\\ Work \n'old notes'\n\n")
	must(t, err)
	must(t, cmd.Wait())
	contains(t, screen.String(), "typo is not a folder")
	lacks(t, screen.String(), "No folder is shared")
	equal(t, b.clientEntry(claudeDesktopFile).Args, []string{"--root=" + b.path("~/My Work"), "--root=" + b.path("old notes")})
}

func TestInstallInterruptedWritesNothing(t *testing.T) {
	b := newBed(t)
	cmd, _, screen := b.askedForFolders()
	must(t, cmd.Process.Signal(os.Interrupt))
	equal(t, cmd.Wait() != nil, true)
	contains(t, screen.String(), "nothing was written")
	equal(t, b.exists(claudeDesktopFile), false)
}
