//go:build unix

package proc

import (
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"
)

// tree is a process, its descendants, its process group and every process that
// carries its mark. A group alone is not enough: Gemini CLI starts each
// command in a session of its own.
type tree struct {
	roots   []int
	mark    string
	started time.Time
}

// processInfo is one row of the system's process table. Zombies are left out.
type processInfo struct {
	pid, parent, group int
	marked             bool
}

func startTree(cmd *exec.Cmd, mark string) (*tree, error) {
	// A session of its own also keeps the child away from the user's terminal.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &tree{roots: []int{cmd.Process.Pid}, mark: mark, started: time.Now()}, nil
}

// interrupt asks the roots to exit. The others are killed at once, while their
// ancestry still shows that they are ours.
func (t *tree) interrupt() {
	for _, pid := range t.members() {
		signal := syscall.SIGKILL
		if slices.Contains(t.roots, pid) {
			signal = syscall.SIGTERM
		}
		_ = syscall.Kill(pid, signal)
	}
}

// kill repeats until the tree is empty, since a member may fork meanwhile.
func (t *tree) kill() {
	const rounds = 20
	for range rounds {
		members := t.members()
		for _, root := range t.roots {
			_ = syscall.Kill(-root, syscall.SIGKILL)
		}
		if len(members) == 0 {
			return
		}
		for _, pid := range members {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		time.Sleep(time.Millisecond)
	}
}

// release ends what is left after the root has exited.
func (t *tree) release() { t.kill() }

func (t *tree) members() []int {
	var members []int
	inTree := map[int]bool{}
	for _, root := range t.roots {
		inTree[root] = true
	}
	rest := listProcesses(t)
	for found := -1; found < len(members); {
		found = len(members)
		rest = slices.DeleteFunc(rest, func(p processInfo) bool {
			if p.marked || inTree[p.pid] || inTree[p.parent] || inTree[p.group] {
				inTree[p.pid] = true
				members = append(members, p.pid)
			}
			return inTree[p.pid]
		})
	}
	return members
}

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
