//go:build clients

package clients

import (
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"gemini-bridge/internal/config"
	"gemini-bridge/internal/testbed"
)

func TestInspectorFindsNoFaultInTheSchemas(t *testing.T) {
	everything := strings.Join(config.Choices("toolsets"), ",")
	for name, settings := range map[string][]string{
		"default":    nil,
		"everything": {"GEMINI_BRIDGE_TOOLSETS=" + everything, "GEMINI_BRIDGE_MAX_ACCESS=full", "GEMINI_BRIDGE_ALLOW=ls", "MCP_BASH_ALLOW=1"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBed(t)
			args := []string{"--cli", binary, "--method", "tools/list", "--strict"}
			for _, setting := range settings {
				args = append(args, "-e", setting)
			}
			// It exits with 0 on warnings, which go to stderr.
			stdout, stderr := b.run(b.Command(b.tool("inspector", "mcp-inspector"), args...))
			if stderr != "" {
				t.Errorf("the Inspector says:\n%s", stderr)
			}
			if contains(t, stdout, `"gemini_prompt"`); settings != nil {
				contains(t, stdout, `"shell_exec"`, `"Shell"`, `"ReadFile"`)
			}
		})
	}
}

// The suite's other scenarios need its own sample tools, or features that the bridge does not offer.
func TestConformance(t *testing.T) {
	b := newBed(t)
	bridge, err := url.Parse(b.serveHTTP())
	must(t, err)
	// The suite cannot send a token. This adds it, and passes Host and Origin on unchanged.
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: bridge.Scheme, Host: bridge.Host})
	proxy.Transport = testbed.WithToken{}
	front := httptest.NewServer(proxy)
	defer front.Close()

	allPassed := regexp.MustCompile(`Passed: [1-9]\d*/\d+, 0 failed, 0 warnings`)
	for _, scenario := range []string{"server-initialize", "ping", "tools-list", "server-sse-multiple-streams", "dns-rebinding-protection"} {
		stdout, _ := b.run(b.Command(b.tool("conformance", "conformance"), "server", "--url", front.URL+bridge.Path, "--scenario", scenario))
		if !allPassed.MatchString(stdout) {
			t.Errorf("%s:\n%s", scenario, stdout)
		}
	}
}
