package geminicli

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/engine/geminicli/acp"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/store"
	"gemini-bridge/internal/workspace"
)

// WorkerVariable is set for everything that the bridge's CLI starts. A bridge that
// finds it set was started by Gemini, and must not recurse.
const WorkerVariable = "GEMINI_CLI_BRIDGE_WORKER"

// launch is how to start the CLI for one call. It is worked out for every call, so
// that a change to the user's key or settings takes effect at once.
type launch struct {
	acp.Launch
	config *geminiconfig.Config
	env    proc.Env
}

// sharedLaunch is for every call below full access, whatever its project.
func (e *Engine) sharedLaunch(config *geminiconfig.Config, effort engine.Effort, proxy string) (*launch, error) {
	program, err := e.findProgram()
	if err != nil {
		return nil, err
	}
	rules, err := config.Policy()
	if err != nil {
		return nil, err
	}
	dir, err := e.privateFolder(effort, rules.Offers(geminiconfig.WebSearch))
	if err != nil {
		return nil, err
	}
	var instructions []string
	for _, name := range config.InstructionNames() {
		instructions = append(instructions, config.File(name))
	}
	// The CLI drops --admin-policy where the machine has a system policy.
	policies := filepath.Dir(filepath.Join(dir, policyFile))
	command := e.command(program, config, dir).With("--allowed-mcp-server-names="+serverName, "--extensions=none", "--policy="+policies, "--admin-policy="+policies)
	command.Env = command.Env.With(proc.Env{
		geminiconfig.TrustVariable: "true", // MCP servers start only in a trusted folder.
		"GEMINI_SYSTEM_MD":         filepath.Join(dir, systemFile),
		"GEMINI_SANDBOX":           "false", // It runs no command, and a sandbox could not reach the toolbox.
		"GEMINI_CLI_BRIDGE_HIDE":   strings.Join(instructions, string(os.PathListSeparator)),
	})
	for _, name := range []string{"NO_PROXY", "no_proxy"} {
		command.Env[name] = strings.TrimSuffix("127.0.0.1,"+cmp.Or(config.Env["NO_PROXY"], config.Env["no_proxy"]), ",")
	}
	return e.newLaunch(program, config, command, dir, proxy, 10*time.Second)
}

// projectLaunch is for full access: the CLI as the user has set it up, in the first
// of the folders. Projects never share such a worker, because the .env of a trusted
// folder stays in the process.
func (e *Engine) projectLaunch(config *geminiconfig.Config, dirs []workspace.Path, proxy string) (*launch, error) {
	program, err := e.findProgram()
	if err != nil {
		return nil, err
	}
	if len(dirs) == 0 {
		empty, err := e.opts.Workspace.EmptyDir()
		if err != nil {
			return nil, err
		}
		dirs = []workspace.Path{empty}
	}
	config, trusted, err := config.InFolder(dirs[0].String())
	if err != nil {
		return nil, err
	}
	if config.WantsSandbox() {
		return nil, fault.New(fault.Denied, "Gemini CLI is set to run in its sandbox, where the bridge cannot talk to it. "+
			"Use edit access or, to run commands without the sandbox, set GEMINI_SANDBOX=false in the bridge's environment")
	}
	command := e.command(program, config, dirs[0].String())
	for _, dir := range dirs[1:] {
		// The CLI splits its flag's value at commas, which would name other folders.
		if strings.ContainsAny(dir.String(), ",%") || strings.TrimSpace(dir.String()) != dir.String() {
			return nil, fault.New(fault.Invalid, "at full access Gemini CLI cannot include %q, whose name has a comma or a %%, or ends in a space. Use it as cwd, or attach it", dir)
		}
		command = command.With("--include-directories=" + dir.String())
	}
	if !trusted {
		command = command.With("--allowed-mcp-server-names=none", "--extensions=none")
	}
	command.Env = command.Env.WithPath(append(e.opts.Env.Path(), command.Env.Path()...)) // Commands run as they would for the user.
	private, err := e.privateFolder("", true)
	if err != nil {
		return nil, err
	}
	// The CLI answers nothing while it works out the diff of a large edit.
	return e.newLaunch(program, config, command, private, proxy, 2*time.Minute)
}

func (e *Engine) newLaunch(program program, config *geminiconfig.Config, command proc.Command, private, proxy string, silenceLimit time.Duration) (*launch, error) {
	command = command.With("--acp", "--approval-mode=default")
	env := command.Env
	env["GEMINI_CLI_BRIDGE_NODE_OPTIONS"] = env["NODE_OPTIONS"]
	env["NODE_OPTIONS"] = strings.TrimSpace(env["NODE_OPTIONS"] + ` --require "` + filepath.ToSlash(filepath.Join(private, preloadFile)) + `"`)
	if proxy != "" {
		env["HTTPS_PROXY"] = proxy
	}
	// Over ACP, CLI 0.72 does not choose a method by the variables, and with none saved it refuses to load a session.
	if config.SavedSignIn() == "" && (env["GOOGLE_GEMINI_BASE_URL"] == "" || config.SignIn() != geminiconfig.WithKey) {
		env["GEMINI_CLI_AUTH_OVERRIDE"] = string(config.SignIn())
	}
	folder, err := os.Stat(command.Dir)
	if err != nil {
		return nil, err
	}
	return &launch{config: config, env: env, Launch: acp.Launch{
		Key:         strings.Join(append([]string{command.Dir, proxy}, command.Args[len(program.command.Args):]...), "\x00"),
		Fingerprint: sha256.Sum256(fmt.Appendf(nil, "%q %s %s", env.List(), program.stamp, store.Stamp(config.SettingsFiles()...))),
		Folder:      folder, Dir: command.Dir, CheckVersion: checkVersion, RegistryLock: config.File("projects.json.lock"), SilenceLimit: silenceLimit,
		Command: func(scratch string) (proc.Command, error) {
			shelveLeftovers(chatsDir(config, command.Dir), config.Retention())
			started := command.With("--record-responses=" + filepath.Join(scratch, responsesFile))
			// On an API failure the CLI writes the prompt to a world-readable temporary file.
			started.Env = env.With(proc.Env{"TMPDIR": scratch, "TMP": scratch, "TEMP": scratch})
			return started, nil
		},
	}}, nil
}

// Command returns the CLI, with no arguments yet, as the user has set it up to run in dir.
func (e *Engine) Command(dir string) (proc.Command, error) {
	program, err := e.findProgram()
	if err != nil {
		return proc.Command{}, err
	}
	config, err := geminiconfig.Load(e.opts.Home, e.opts.Env)
	if err != nil {
		return proc.Command{}, err
	}
	return e.command(program, config, dir), nil
}

func (e *Engine) command(program program, config *geminiconfig.Config, dir string) proc.Command {
	env := config.ChildEnv.With(proc.Env{
		WorkerVariable:           "1",
		"GEMINI_CLI_NO_RELAUNCH": "1", // saves a second start of Node
		"NODE_COMPILE_CACHE":     filepath.Join(e.opts.StateDir, "node-cache"),
		"NO_BROWSER":             "true",
		"NO_COLOR":               "1",
	})
	// These would trust the folder, or add an editor's folders to it.
	if env[geminiconfig.TrustVariable] != "false" {
		delete(env, geminiconfig.TrustVariable)
	}
	for name := range env {
		if strings.HasPrefix(name, "GEMINI_CLI_IDE_") || name == "GEMINI_CLI_INTEGRATION_TEST" || name == "VITEST" {
			delete(env, name)
		}
	}
	// The CLI runs git from PATH, which an active virtual environment leads into the
	// project. So the project's folders come last.
	var path []string
	if program.node != "" {
		path = []string{filepath.Dir(program.node)}
	}
	command := program.command
	command.Dir, command.Env = dir, env.WithPath(slices.Concat(path, e.opts.Workspace.ProgramDirs(), env.Path()))
	return command
}
