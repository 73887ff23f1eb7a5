package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"gemini-bridge/internal/fault"
)

func TestConfigFaultsStopTheLaunch(t *testing.T) {
	b := newBed(t)
	const tool = "description = 'A tool.'\nprogram = 'echo'\n"
	for text, want := range map[string]string{
		"\nallow = ['ls', './run.sh']":                                             `:2: cannot allow "./run.sh"`,
		"\n[tools.ReadFile]\n" + tool:                                              ":2: tools.ReadFile: a built-in tool has this name",
		"[tools.Shell_Exec]\n" + tool:                                              ":1: tools.Shell_Exec: a built-in tool has this name",
		"[tools.'a b']\n" + tool:                                                   ":1: tools.a b: a name is",
		"\n[tools.a]\nprogram = 'echo'":                                            ":2: tools.a.description: ",
		"[tools.a]\n" + tool + "args = ['{typo}']":                                 ":4: tools.a.args: {typo} is not a parameter",
		"[tools.a]\n" + tool + "readonly = true":                                   `:4: a tool has no key "readonly"`,
		"[tools.a]\n" + tool + "args = ['{p}']\n[tools.a.params.p]\npattern = '('": ":6: tools.a.params.p.pattern: ",
	} {
		b.write(defaultSettingsFile, text)
		stdout, stderr, code := b.run("")
		equal(t, stdout, "")
		equal(t, code, 1)
		contains(t, stderr, b.path(defaultSettingsFile)+want)
	}
}

func TestConfigFixtureDeclaresItsTool(t *testing.T) {
	b := newBed(t)
	fixture, err := os.ReadFile("../internal/config/testdata/every-setting.toml")
	must(t, err)
	b.write("~/settings.toml", string(fixture))
	stdout, stderr, _ := b.run("", "call", "greet", "name=Ada", "times=2", "loud=true", "--config", "~/settings.toml", "--root", ".")
	equal(t, stdout, `{"exit_code":0,"stdout":"--loud Hello, Ada --times 2\n","stderr":""}`+"\n")
	lacks(t, stderr, "gemini-bridge:")
}

func TestConfigNeverComesFromTheProject(t *testing.T) {
	b := newBed(t)
	for _, dir := range []string{"", "gemini-bridge/", ".gemini-bridge/", ".config/gemini-bridge/"} {
		b.write(dir+"config.toml", "allow = ['sh']")
	}
	b.write(".env", "GEMINI_BRIDGE_ALLOW=sh\nMCP_BASH_ALLOW=1")
	lacks(t, strings.Join(b.start().toolNames(), " "), "shell_exec", "Shell")

	for _, variable := range []string{"XDG_CONFIG_HOME", "HOME"} {
		cmd := b.Command(binary, "call", "shell_exec", "command=sh")
		cmd.Env = append(slices.Clone(cmd.Env), variable+"=.")
		out, err := cmd.CombinedOutput()
		equal(t, err != nil, true)
		contains(t, string(out), "--config")
	}
}

func TestConfigIsOutOfTheToolsReach(t *testing.T) {
	b := newBed(t)
	b.write(defaultSettingsFile, "root = ['~']\ntoolsets = ['files']")
	br := b.start()
	br.fails("SaveMemory", args{"path": defaultSettingsFile, "content": "\nallow = ['sh']"}, fault.Denied, "own settings")
	br.fails("ReadFile", args{"path": "~/.local/state/gemini-bridge/audit.jsonl"}, fault.Denied, "own settings")
}
