//go:build unix

package proc

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"
)

// watchdog is a second process that cleans up after a bridge that was killed.
// It starts with the first child, and learns of the bridge's death when the
// pipe between them closes.
type watchdog struct {
	id   string
	args []string
	cmd  *exec.Cmd
	pipe io.Writer
}

func (w *watchdog) watch(pid int) {
	if w.cmd == nil && len(w.args) > 0 {
		if err := w.start(); err != nil {
			slog.Warn("no watchdog: child processes would survive a kill of the bridge", "error", err)
			w.args = nil
		}
	}
	w.send(pid)
}

func (w *watchdog) forget(pid int) { w.send(-pid) }

func (w *watchdog) send(number int) {
	if w.cmd != nil {
		_, _ = fmt.Fprintln(w.pipe, number)
	}
}

func (w *watchdog) start() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := &exec.Cmd{
		Path: self, Args: slices.Concat([]string{self}, w.args, []string{w.id}),
		Dir: "/", Env: []string{"TMPDIR=" + os.TempDir()},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true}, // out of reach of a kill aimed at our group
	}
	if w.pipe, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	w.cmd = cmd
	return nil
}

func (w *watchdog) stop() {
	if w.cmd != nil {
		_ = w.cmd.Process.Kill()
		_ = w.cmd.Wait()
		w.cmd = nil
	}
}

// Watch is the watchdog's main function. It reads the ids of children that
// start, and the negated ids of those that end, until the bridge goes away.
// Then it ends what the [Supervisor] with this id left behind.
func Watch(id string, bridge io.Reader) {
	left := &tree{mark: treeVariable + "=" + id + "."}
	for {
		var pid int
		if _, err := fmt.Fscanln(bridge, &pid); err != nil {
			break
		}
		if pid > 0 {
			left.roots = append(left.roots, pid)
		} else {
			left.roots = slices.DeleteFunc(left.roots, func(root int) bool { return root == -pid })
		}
	}
	left.interrupt()
	time.Sleep(stopGrace)
	left.kill()
	removeTempDirs(id)
}
