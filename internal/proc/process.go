package proc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"
)

// stopGrace is how long a process may take to release its locks after being
// asked to stop. Clients kill the bridge 500 ms after asking it to.
const stopGrace = 150 * time.Millisecond

// Command is a program to run. No shell is involved.
type Command struct {
	Path string // absolute; see [Find]
	Args []string
	Dir  string
	Env  Env // the whole environment: nothing is inherited
}

// With returns a copy of c with further arguments.
func (c Command) With(args ...string) Command {
	c.Args = slices.Concat(c.Args, args)
	return c
}

// Process is a running program and its descendants, which end when it does.
// The caller must drain Stdout and Stderr, and call [Process.Stop] when done.
type Process struct {
	Stdin          *os.File
	Stdout, Stderr *os.File

	tree     *tree
	done     chan struct{}
	exitCode int
	stop     sync.Once
}

// Start runs command with a pipe of its own on each standard stream, so a
// child can never read from or write to the MCP stream.
func (s *Supervisor) Start(command Command) (*Process, error) {
	inRead, inWrite, inErr := os.Pipe()
	outRead, outWrite, outErr := os.Pipe()
	errRead, errWrite, errErr := os.Pipe()
	defer closeFiles(inRead, outWrite, errWrite)

	p := &Process{Stdin: inWrite, Stdout: outRead, Stderr: errRead, done: make(chan struct{})}
	cmd := &exec.Cmd{
		Path: command.Path, Args: append([]string{command.Path}, command.Args...),
		Dir: command.Dir, Env: command.Env.List(),
		Stdin: inRead, Stdout: outWrite, Stderr: errWrite,
	}
	err := errors.Join(inErr, outErr, errErr)
	if err == nil {
		err = s.launch(p, cmd)
	}
	if err != nil {
		closeFiles(p.Stdin, p.Stdout, p.Stderr)
		return nil, fmt.Errorf("cannot start %s: %w", command.Path, err)
	}
	go s.reap(p, cmd)
	return p, nil
}

func (s *Supervisor) launch(p *Process, cmd *exec.Cmd) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return ErrClosed
	}
	s.started++
	mark := fmt.Sprintf("%s=%s.%d.", treeVariable, s.id, s.started)
	cmd.Env = append(cmd.Env, mark)
	if p.tree, err = startTree(cmd, mark); err != nil {
		return err
	}
	s.running[p] = struct{}{}
	s.watchdog.watch(cmd.Process.Pid)
	return nil
}

func (s *Supervisor) reap(p *Process, cmd *exec.Cmd) {
	_ = cmd.Wait() // The exit code says all that the error does.
	p.exitCode = exitCode(cmd.ProcessState)
	p.tree.release()

	s.mu.Lock()
	delete(s.running, p)
	s.watchdog.forget(cmd.Process.Pid)
	s.mu.Unlock()
	close(p.done)
}

// Done is closed once the program has exited and its descendants are killed.
func (p *Process) Done() <-chan struct{} { return p.done }

// ExitCode waits for [Process.Done] and returns the exit status: 128 plus the
// signal's number if a signal ended the program.
func (p *Process) ExitCode() int {
	<-p.done
	return p.exitCode
}

// Stop ends the whole tree, closes the pipes and returns when both are done.
// Stopping twice is safe.
func (p *Process) Stop() {
	p.stop.Do(func() {
		p.end()
		closeFiles(p.Stdin, p.Stdout, p.Stderr)
	})
}

// end is Stop, but leaves the output pipes open to be drained.
func (p *Process) end() {
	select {
	case <-p.done:
		return
	default:
	}
	p.tree.interrupt()
	closeFiles(p.Stdin)
	select {
	case <-p.done:
	case <-time.After(stopGrace):
		p.tree.kill()
		<-p.done
	}
}

func closeFiles(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // A nil or closed file only returns an error.
	}
}
