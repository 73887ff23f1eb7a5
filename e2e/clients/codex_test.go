//go:build clients

package clients

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"gemini-bridge/internal/testbed"
)

// codexOutput is a tool's result in OpenAI's Responses API: one string, or parts.
type codexOutput sight

func (o *codexOutput) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &o.text)
	}
	var parts []struct {
		Text     string
		ImageURL string `json:"image_url"`
	}
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	for _, part := range parts {
		o.text += part.Text
		if _, encoded, isImage := strings.Cut(part.ImageURL, ";base64,"); isImage {
			image, err := base64.StdEncoding.DecodeString(encoded)
			if err != nil {
				return err
			}
			o.images = append(o.images, image)
		}
	}
	return nil
}

// codexReply is the model behind the Responses API.
func (m *model) codexReply(body []byte) ([]object, error) {
	var request struct {
		Input []struct {
			Type   string
			Output codexOutput
		}
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return nil, err
	}
	var sights []sight
	for _, item := range request.Input {
		if item.Type == "function_call_output" {
			sights = append(sights, sight(item.Output))
		}
	}
	item := object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": "finished"}}}
	if call := m.next(sights); call != nil {
		item = object{
			"type": "function_call", "call_id": fmt.Sprint("call_", len(sights)),
			"namespace": "mcp__gemini_bridge", "name": call.tool, "arguments": encode(call.arguments),
		}
	}
	response := object{"id": fmt.Sprint("resp_", len(request.Input))}
	return []object{
		{"type": "response.created", "response": response},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": response},
	}, nil
}

// useCodex makes m the model of Codex, and returns Codex's program.
func (b *bed) useCodex(m *model) string {
	b.t.Helper()
	b.Env["STAND_IN_KEY"] = "stand-in"
	must(b.t, testbed.WriteFile(filepath.Join(b.Home, ".codex", "config.toml"), fmt.Sprintf(`model = "gpt-5.5"
model_provider = "stand-in"
check_for_update_on_startup = false
analytics.enabled = false
features = { plugins = false, apps = false }

[model_providers.stand-in]
name = "stand-in"
base_url = %q
wire_api = "responses"
env_key = "STAND_IN_KEY"
`, b.serve(m, "/responses", m.codexReply))))
	return b.tool("codex", "codex")
}

// codexPrompt approves the tools that write, since `codex exec` has nobody to ask.
func (b *bed) codexPrompt(codex string) {
	b.t.Helper()
	stdout, _ := b.run(b.Command(codex, "exec", "--skip-git-repo-check", "-c", `mcp_servers.gemini-bridge.default_tools_approval_mode="approve"`, "go"))
	contains(b.t, stdout, "finished")
}

func TestCodexAfterInstall(t *testing.T) {
	b := newBed(t)
	m := b.newModel(ask, askSlow, draw)
	codex := b.useCodex(m)
	b.run(b.Command(binary, "install", "codex", "--wait", "2s"))
	b.codexPrompt(codex)
	b.checkTour(m)
	b.leavesNoProcess()
}

func TestCodexOverHTTP(t *testing.T) {
	b := newBed(t)
	m := b.newModel(ask, askSlow, draw)
	codex := b.useCodex(m)
	b.Env["GEMINI_BRIDGE_TOKEN"] = testbed.Token
	b.run(b.Command(codex, "mcp", "add", "gemini-bridge", "--url", b.serveHTTP("--wait", "2s"), "--bearer-token-env-var", "GEMINI_BRIDGE_TOKEN"))
	b.codexPrompt(codex)
	b.checkTour(m)
}

func TestCodexNeedsApprovalOnlyForToolsThatWrite(t *testing.T) {
	b := newBed(t)
	m := b.newModel(ask, draw)
	codex := b.useCodex(m)
	b.run(b.Command(binary, "install", "codex"))
	b.run(b.Command(codex, "exec", "--skip-git-repo-check", "go"))
	results := m.sights(t)
	contains(t, results[0].text, answer)
	contains(t, results[1].text, "approval")
}
