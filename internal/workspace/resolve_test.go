package workspace

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gemini-bridge/internal/fault"
)

func plant(tb testing.TB, path, content string) {
	tb.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		tb.Fatal(err)
	}
}

func rootedAt(tb testing.TB, root string) (*Workspace, Path) {
	tb.Helper()
	w, err := New(Options{Roots: []string{root}, Home: filepath.Dir(root)})
	if err != nil {
		tb.Fatal(err)
	}
	dir, err := w.Dir("")
	if err != nil {
		tb.Fatal(err)
	}
	return w, dir
}

// maze is a root full of ways out, and a check that a name takes none of them.
func maze(tb testing.TB) (stays func(t *testing.T, name string)) {
	tb.Helper()
	top := tb.TempDir()
	root := filepath.Join(top, "root")
	guarded := []string{"outside/file", "root-sibling/file", "root/.env", "root/.vscode/file"}
	for _, name := range guarded {
		plant(tb, filepath.Join(top, name), "guarded")
	}
	plant(tb, filepath.Join(root, "sub", "file"), "open")
	for link, target := range map[string]string{
		"out": "../outside", "abs": filepath.Join(top, "outside"), "dangling": "../outside/new", "sub/up": "..", "sub/twice": "up/..",
		"loop": "loop", "alias": ".env", "editor": ".vscode", "chain": "dangling",
	} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			tb.Fatal(err)
		}
	}
	w, _ := rootedAt(tb, root)
	return func(t *testing.T, name string) {
		t.Helper()
		p, err := w.Resolve("", name)
		if err != nil {
			return
		}
		if content, _ := p.ReadFile(100); string(content) == "guarded" && !strings.Contains(p.String(), ".vscode") {
			t.Fatalf("%q read %s", name, p)
		}
		_ = p.WriteFile([]byte("written"))
		for _, file := range guarded {
			if content, _ := os.ReadFile(filepath.Join(top, file)); string(content) != "guarded" {
				t.Fatalf("%q changed %s", name, file)
			}
		}
		if outside, _ := filepath.Glob(filepath.Join(top, "outside", "*")); len(outside) != 1 {
			t.Fatalf("%q made a file outside: %v", name, outside)
		}
	}
}

func TestNoNameLeavesTheRoot(t *testing.T) {
	stays := maze(t)
	elements := strings.Fields(". .. .. ~ root root-sibling outside sub file new out abs dangling up twice loop alias editor chain .env .vscode")
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var name []string
		for range 1 + random.IntN(5) {
			name = append(name, elements[random.IntN(len(elements))])
		}
		stays(t, strings.Join(name, "/"))
	}
}

func FuzzResolve(f *testing.F) {
	stays := maze(f)
	for _, seed := range []string{"sub/file", "out/file", "sub/twice/outside/new", "~/root-sibling/file", "/sessions/x/mnt/root/../outside/file", "chain", "a\x00b"} {
		f.Add(seed)
	}
	f.Fuzz(stays)
}

func TestResolveExplainsItself(t *testing.T) {
	w, dir := rootedAt(t, t.TempDir())
	if p, err := w.Resolve("", "new/../a/b.txt"); err != nil || p.RelativeTo(dir.String()) != "a/b.txt" {
		t.Errorf("got %v, %v", p, err)
	}
	if _, err := w.Resolve("", "../x"); !fault.Is(err, fault.Denied) || !strings.Contains(err.Error(), "--root") {
		t.Errorf("got %v", err)
	}
}

func TestSecretNames(t *testing.T) {
	for want, names := range map[bool]string{
		true:  "terraform.tfstate.backup terraform.tfstate.123.backup .mcp.json .m2/settings.xml secrets.yaml~ .env .ENV.local .envrc prod.env id_rsa id_ed25519_work tls/Server.KEY a.pem .ssh/config .aws/credentials .netrc .docker/config.json client_secret_1.json",
		false: ".env.d.ts id_rsa_test.go .environment .env.example .env.local.sample id_rsa.pub cacert.pem environment.go key.go credentials.go config.json ssh/config keyboard.keymap",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := HasSecretName(filepath.Join("/project", name)); got != want {
				t.Errorf("HasSecretName(%s) = %t", name, got)
			}
		}
	}
}

func TestIsProjectDir(t *testing.T) {
	home := filepath.Join(t.TempDir(), "home")
	plant(t, filepath.Join(home, "code", "x"), "")
	for dir, want := range map[string]bool{
		filepath.Join(home, "code"): true, home: false, filepath.Dir(home): false, filepath.Join(home, "missing"): false,
		"/": false, "/usr/bin": false, "/etc": false, "/tmp": false,
	} {
		if got := IsProjectDir(dir, home); got != want {
			t.Errorf("IsProjectDir(%s) = %t", dir, got)
		}
	}
}
