// Package testbed sets up a scratch user, with the real Gemini CLI and the
// stand-in API, for tests and the benchmark. It is not shipped.
package testbed

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/proc"
)

// Key is the API key that a Bed's environment holds.
const Key = "stand-in-key-0123456789"

// Settings are a Bed's Gemini settings. With them, nothing leaves loopback.
const Settings = `{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}
}`

// Bed is a scratch user. Nothing in it refers to the real home folder or a real key.
type Bed struct {
	Dir     string // holds the three below
	Home    string
	Project string // an empty folder, where programs are launched
	Temp    string // their TMPDIR
	Env     proc.Env
	API     *fakeapi.Server
}

// New makes a Bed that has Gemini CLI installed. The caller must close it.
func New() (*Bed, error) {
	gemini, err := Tool("gemini", "gemini")
	if err != nil {
		return nil, err
	}
	node, err := exec.LookPath("node")
	if err != nil {
		return nil, err
	}
	b, err := NewWithoutCLI()
	if err == nil {
		b.Env = b.Env.WithPath(append([]string{filepath.Dir(gemini), filepath.Dir(node)}, b.Env.Path()...))
	}
	return b, err
}

// NewWithoutCLI makes a Bed that has only a key, in a new temporary folder. The caller must close it.
func NewWithoutCLI() (*Bed, error) {
	dir, err := os.MkdirTemp("", "testbed-")
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, err
	}
	b := &Bed{Dir: dir, Home: filepath.Join(dir, "home"), Project: filepath.Join(dir, "project"), Temp: filepath.Join(dir, "tmp"), API: fakeapi.Start()}
	b.Env = proc.Env{
		"HOME": b.Home, "TMPDIR": b.Temp, "LANG": "C.UTF-8",
		"GEMINI_API_KEY": Key, "GOOGLE_GEMINI_BASE_URL": b.API.URL,
		"GCE_METADATA_HOST": strings.TrimPrefix(b.API.URL, "http://"), // Google's libraries ask there when they find no credentials.
		"GORACE":            "atexit_sleep_ms=0 halt_on_error=1",
	}.WithPath([]string{"/usr/bin", "/bin"})
	return b, errors.Join(os.Mkdir(b.Project, 0o700), os.Mkdir(b.Temp, 0o700), WriteFile(filepath.Join(b.Home, ".gemini", "settings.json"), Settings))
}

// Engines are the engines that a Bed can use.
var Engines = []engine.Name{engine.API, engine.CLI}

// UseEngine sets --engine for each bridge that is started from now on.
func (b *Bed) UseEngine(name engine.Name) { b.Env["GEMINI_BRIDGE_ENGINE"] = string(name) }

// Close stops the API and removes the folder.
func (b *Bed) Close() error {
	b.API.Close()
	return os.RemoveAll(b.Dir)
}

// Command returns a program to run as the scratch user, in the project folder.
func (b *Bed) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = b.Project, b.Env.List()
	return cmd
}

// WriteFile writes a file and the folders above it.
func WriteFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o644)
}

// Checkout returns the top folder of the source tree that holds the working folder.
func Checkout() (string, error) {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("run this inside the gemini-bridge checkout")
}

// Tool returns a program that the Makefile installs from npm into .tools/folder.
func Tool(folder, program string) (string, error) {
	checkout, err := Checkout()
	if err != nil {
		return "", err
	}
	path := filepath.Join(checkout, ".tools", folder, "node_modules", ".bin", program)
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%s is not installed: run `make .tools/%s`", program, folder)
	}
	return path, nil
}

// Build builds the bridge into dir and returns its path.
func Build(dir string, flags ...string) (string, error) {
	binary := filepath.Join(dir, "gemini-bridge")
	args := append(append([]string{"build", "-o", binary}, flags...), "gemini-bridge/cmd/gemini-bridge")
	if out, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return binary, nil
}
