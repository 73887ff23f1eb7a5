//go:build ship

package ship

import (
	"debug/buildinfo"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/testbed"
)

func TestRelease(t *testing.T) {
	dist := exec.Command("make", "dist")
	dist.Dir = clone
	run(t, dist)
	checksums, err := os.ReadFile(filepath.Join(clone, "dist", "checksums.txt"))
	must(t, err)

	for _, goos := range []string{"darwin", "linux", "windows"} {
		for _, goarch := range []string{"amd64", "arm64"} {
			t.Run(goos+"_"+goarch, func(t *testing.T) {
				extension := ".tar.gz"
				if goos == "windows" {
					extension = ".zip"
				}
				archive, bundle := artifact(t, goos, goarch, extension), artifact(t, goos, goarch, ".mcpb")
				contains(t, string(checksums), filepath.Base(archive), filepath.Base(bundle))
				unpackBundle(t, bundle, goos, goarch)
			})
		}
	}
	t.Run("archive", func(t *testing.T) {
		dir := t.TempDir()
		run(t, exec.Command("tar", "-xzf", artifact(t, runtime.GOOS, runtime.GOARCH, ".tar.gz"), "-C", dir))
		doesTheJob(t, filepath.Join(dir, "gemini-bridge"))
		_, err := os.Stat(filepath.Join(dir, "packaging", ".claude-plugin", "marketplace.json"))
		must(t, err)
	})
	t.Run("bundle", testBundleOptions)
}

func artifact(t *testing.T, goos, goarch, extension string) string {
	t.Helper()
	found, _ := filepath.Glob(filepath.Join(clone, "dist", "gemini-bridge_"+version+"*_"+goos+"_"+goarch+extension))
	if len(found) != 1 {
		t.Fatalf("want one %s for %s/%s, got %v", extension, goos, goarch, found)
	}
	return found[0]
}

// unpackBundle validates a bundle and returns its folder and its binary.
func unpackBundle(t *testing.T, bundle, goos, goarch string) (dir, binary string) {
	t.Helper()
	mcpb, err := testbed.Tool("mcpb", "mcpb")
	must(t, err)
	dir = filepath.Join(t.TempDir(), "Claude Extensions")
	run(t, exec.Command(mcpb, "unpack", bundle, dir))
	run(t, exec.Command(mcpb, "validate", filepath.Join(dir, "manifest.json")))

	var manifest struct {
		Server struct {
			EntryPoint string `json:"entry_point"`
		} `json:"server"`
	}
	content, err := os.ReadFile(filepath.Join(dir, "manifest.json"))
	must(t, err)
	must(t, json.Unmarshal(content, &manifest))
	binary = filepath.Join(dir, manifest.Server.EntryPoint)
	build, err := buildinfo.ReadFile(binary)
	must(t, err)
	contains(t, build.String(), "GOOS="+goos, "GOARCH="+goarch, "CGO_ENABLED=0")
	return dir, binary
}

func testBundleOptions(t *testing.T) {
	dir, binary := unpackBundle(t, artifact(t, runtime.GOOS, runtime.GOARCH, ".mcpb"), runtime.GOOS, runtime.GOARCH)
	must(t, os.Chmod(binary, 0o644))
	folders := []string{t.TempDir(), filepath.Join(t.TempDir(), "my $work; (1)")}
	must(t, os.Mkdir(folders[1], 0o700))

	for _, c := range []struct {
		options testbed.Args
		key     string
		roots   []string
	}{
		{testbed.Args{}, "saved-key", nil},
		{testbed.Args{"folders": []string{}, "api_key": ""}, "saved-key", nil},
		{testbed.Args{"folders": folders, "api_key": "option-key"}, "option-key", folders},
	} {
		b := testbed.For(t)
		delete(b.Env, "GEMINI_API_KEY")
		must(t, testbed.WriteFile(filepath.Join(b.Home, ".gemini", ".env"), "GEMINI_API_KEY=saved-key\n"))
		client, err := testbed.Launch(t.Context(), bundleCommand(t, b, dir, c.options))
		must(t, err)
		t.Cleanup(func() { _ = client.Close() })

		answer, err := client.Call(t.Context(), "gemini_prompt", testbed.Args{"prompt": "hello"})
		must(t, err)
		contains(t, answer.Text, "echo: hello")
		var status struct {
			Roots []string `json:"roots"`
		}
		result, err := client.Call(t.Context(), "gemini_status", nil)
		must(t, err)
		must(t, result.Decode(&status))
		if key := b.API.Requests()[0].Key; key != c.key || !slices.Equal(status.Roots, c.roots) {
			t.Errorf("options %v gave the key %q and the roots %v", c.options, key, status.Roots)
		}
	}
}

// bundleCommand fills in the manifest with mcpb's library, as a desktop app does.
func bundleCommand(t *testing.T, b *testbed.Bed, dir string, options testbed.Args) *exec.Cmd {
	t.Helper()
	const script = `
		import {getMcpConfigForManifest} from "@anthropic-ai/mcpb";
		import {readFileSync} from "node:fs";
		const extensionPath = process.argv[1];
		const manifest = JSON.parse(readFileSync(extensionPath + "/manifest.json"));
		const userConfig = JSON.parse(readFileSync(0));
		console.log(JSON.stringify(await getMcpConfigForManifest({manifest, extensionPath, userConfig, systemDirs: {}, pathSeparator: "/"})));`
	checkout, err := testbed.Checkout()
	must(t, err)
	chosen, err := json.Marshal(options)
	must(t, err)
	node := exec.Command("node", "--input-type=module", "-e", script, dir)
	node.Dir, node.Stdin = filepath.Join(checkout, ".tools", "mcpb"), strings.NewReader(string(chosen))

	var server struct {
		Command string   `json:"command"`
		Args    []string `json:"args"`
		Env     proc.Env `json:"env"`
	}
	must(t, json.Unmarshal([]byte(run(t, node)), &server))
	b.Env = b.Env.With(server.Env)
	return b.Command(server.Command, server.Args...)
}
