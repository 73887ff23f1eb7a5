package gemini

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/store"
	"gemini-bridge/internal/workspace"
)

const (
	// WorkerVariable is set for everything that the bridge's CLI starts. A
	// bridge that finds it set was started by Gemini, and must not recurse.
	WorkerVariable = "GEMINI_CLI_BRIDGE_WORKER"
	trustVariable  = "GEMINI_CLI_TRUST_WORKSPACE"
)

// launch is how to start the CLI for one workspace. It is worked out for every
// call, so that a change to the user's key or rules takes effect at once.
type launch struct {
	user    *user
	command proc.Command // lacks the flags that name the policy
	policy  map[string][]byte
	rules   []rule      // the user's own, which the policy holds
	folder  fs.FileInfo // tells the workspace from one made anew under its name

	// key names the workspace. Workspaces never share a worker, because the
	// .env of a trusted folder stays in the process.
	key string
	// fingerprint covers what the CLI reads only when it starts.
	fingerprint [sha256.Size]byte
}

func (s *Service) newLaunch(sc scope, proxy string) (*launch, error) {
	command, u, err := s.command(sc.dir.String())
	if err != nil {
		return nil, err
	}
	if u.wantsSandbox() {
		return nil, fault.New(fault.Denied, "Gemini CLI is set to run in its sandbox, where the bridge can neither talk to it nor hold its permission gate. "+
			"To rely on the gate instead, set GEMINI_SANDBOX=false in the bridge's environment")
	}
	command = command.With("--acp", "--approval-mode=default")
	for _, dir := range sc.include {
		command = command.With("--include-directories=" + dir.String())
	}
	if sc.access != workspace.Full || !u.trusts {
		command = command.With("--allowed-mcp-server-names=none", "--extensions=none")
	}
	if sc.access == workspace.Full {
		command.Env = command.Env.WithPath(append(s.opts.Env.Path(), command.Env.Path()...)) // Commands run as they would for the user.
	}
	if proxy != "" {
		command.Env["HTTPS_PROXY"] = proxy
	}

	l := &launch{user: u, command: command}
	if l.policy, l.rules, err = u.policy(sc); err != nil {
		return nil, err
	}
	if l.folder, err = sc.dir.Stat(); err != nil {
		return nil, err
	}
	l.key = strings.Join(append([]string{command.Dir, proxy, fmt.Sprint(sc.access == workspace.Full)}, command.Args...), "\x00")
	l.fingerprint = sha256.Sum256(fmt.Appendf(nil, "%q %s %v %v", command.Env.List(), l.policy, u.trusts, u.stamp()))
	return l, nil
}

// replaces reports whether a worker from the earlier launch is out of date.
func (l *launch) replaces(earlier *launch) bool {
	return l.fingerprint != earlier.fingerprint || !os.SameFile(l.folder, earlier.folder)
}

// command returns the CLI, with no arguments yet, as it should run in dir.
func (s *Service) command(dir string) (proc.Command, *user, error) {
	program, err := s.findProgram()
	if err != nil {
		return proc.Command{}, nil, err
	}
	u, err := loadUser(s.opts.Home, s.opts.Env, dir)
	if err != nil {
		return proc.Command{}, nil, err
	}
	env := u.env.With(proc.Env{
		WorkerVariable:           "1",
		"GEMINI_CLI_NO_RELAUNCH": "1", // saves a second start of Node
		"NODE_COMPILE_CACHE":     filepath.Join(s.opts.StateDir, "node-cache"),
		"NO_BROWSER":             "true",
		"NO_COLOR":               "1",
	})
	// These would trust the folder, or add an editor's folders to it.
	if env[trustVariable] != "false" {
		delete(env, trustVariable)
	}
	for name := range env {
		if strings.HasPrefix(name, "GEMINI_CLI_IDE_") || name == "GEMINI_CLI_INTEGRATION_TEST" || name == "VITEST" {
			delete(env, name)
		}
	}
	// With no saved method, CLI 0.72 starts a conversation on the key but refuses to load one.
	if u.settings.Security.Auth.SelectedType == "" && env["GOOGLE_GEMINI_BASE_URL"] == "" {
		env["GEMINI_CLI_AUTH_OVERRIDE"] = signInWithKey
	}
	// The CLI runs git and grep from PATH, which an active virtual environment leads
	// into the project. So the project's folders come last.
	var path []string
	if program.node != "" {
		path = []string{filepath.Dir(program.node)}
	}
	command := program.command
	command.Dir, command.Env = dir, env.WithPath(slices.Concat(path, s.opts.Workspace.ProgramDirs(), env.Path()))
	return command, u, nil
}

// inScratch returns the command for a worker whose private folder is scratch.
func (l *launch) inScratch(scratch string) proc.Command {
	policyDir := filepath.Join(scratch, "policy")
	// The CLI drops --admin-policy where the machine has a system policy.
	command := l.command.With("--policy="+policyDir, "--admin-policy="+policyDir)
	// On an API failure the CLI writes the prompt to a world-readable temporary file.
	command.Env = command.Env.With(proc.Env{"TMPDIR": scratch, "TMP": scratch, "TEMP": scratch})
	return command
}

// writePolicy restores any file that is missing: the CLI reads them for each
// session, and silently goes without.
func (l *launch) writePolicy(scratch string) error {
	for name, content := range l.policy {
		path := filepath.Join(scratch, "policy", name)
		if _, err := os.Stat(path); err == nil {
			continue
		}
		if err := store.WriteAtomic(path, content, 0o600); err != nil {
			return fmt.Errorf("cannot write the permission policy: %w. Free some space, or point TMPDIR at a writable folder", err)
		}
	}
	return nil
}
