//go:build clients

package clients

import (
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/testbed"
)

// claudeBlock is a block of content in Anthropic's Messages API.
type claudeBlock struct {
	Type, Text string
	Source     struct{ Data []byte }
	Content    claudeBlocks
}

// claudeBlocks may come as one string.
type claudeBlocks []claudeBlock

func (c *claudeBlocks) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*c = claudeBlocks{{Type: "text"}}
		return json.Unmarshal(data, &(*c)[0].Text)
	}
	return json.Unmarshal(data, (*[]claudeBlock)(c))
}

func (c claudeBlocks) sight() (s sight) {
	for _, block := range c {
		if s.text += block.Text; block.Type == "image" {
			s.images = append(s.images, block.Source.Data)
		}
	}
	return s
}

// claudeReply is the model behind the Messages API.
func (m *model) claudeReply(body []byte) ([]object, error) {
	var request struct {
		Model    string
		Messages []struct{ Content claudeBlocks }
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return nil, err
	}
	var sights []sight
	for _, message := range request.Messages {
		for _, block := range message.Content {
			if block.Type == "tool_result" {
				sights = append(sights, block.Content.sight())
			}
		}
	}
	block, delta, reason := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "finished"}, "end_turn"
	if call := m.next(sights); call != nil {
		block = object{"type": "tool_use", "id": fmt.Sprint("toolu_", len(sights)), "name": "mcp__gemini-bridge__" + call.tool, "input": object{}}
		delta, reason = object{"type": "input_json_delta", "partial_json": encode(call.arguments)}, "tool_use"
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	return []object{
		{"type": "message_start", "message": object{
			"id": fmt.Sprint("msg_", len(request.Messages)), "type": "message", "role": "assistant", "model": request.Model, "content": []object{}, "usage": usage,
		}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": reason}, "usage": usage},
		{"type": "message_stop"},
	}, nil
}

// useClaude makes m the model of Claude Code.
func (b *bed) useClaude(m *model) {
	b.Env = b.Env.With(proc.Env{
		"ANTHROPIC_BASE_URL": b.serve(m, "/v1/messages", m.claudeReply), "ANTHROPIC_API_KEY": "stand-in",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
	})
}

func (b *bed) claude(args ...string) *exec.Cmd {
	b.t.Helper()
	program, err := testbed.ClaudeCode()
	must(b.t, err)
	return b.Command(program, args...)
}

// claudePrompt runs one prompt, with the bridge's tools allowed.
func (b *bed) claudePrompt(flags ...string) {
	b.t.Helper()
	stdout, _ := b.run(b.claude(append([]string{"-p", "go", "--allowedTools", "mcp__gemini-bridge"}, flags...)...))
	contains(b.t, stdout, "finished")
}

// eachClaudeTransport runs a test with the bridge registered in each way. Calls wait two seconds.
func eachClaudeTransport(t *testing.T, plan []toolCall, test func(*bed, *model)) {
	t.Helper()
	t.Parallel()
	t.Run("install", func(t *testing.T) {
		b := newBed(t)
		m := b.newModel(plan...)
		b.useClaude(m)
		b.run(b.Command(binary, "install", "claude-code", "--wait", "2s"))
		test(b, m)
		b.leavesNoProcess()
	})
	t.Run("HTTP", func(t *testing.T) {
		b := newBed(t)
		m := b.newModel(plan...)
		b.useClaude(m)
		b.run(b.claude("mcp", "add", "--scope", "user", "--transport", "http", "gemini-bridge", b.serveHTTP("--wait", "2s"), "--header", "Authorization: Bearer "+testbed.Token))
		test(b, m)
	})
}

func TestClaudeCodeAsksWaitsAndSees(t *testing.T) {
	eachClaudeTransport(t, []toolCall{ask, askSlow, draw}, func(b *bed, m *model) {
		b.claudePrompt()
		b.checkTour(m)
	})
}

func TestClaudeCodeSharesItsAddedFolders(t *testing.T) {
	b := newBed(t)
	added := filepath.Join(b.Home, "added folder")
	must(t, testbed.WriteFile(filepath.Join(added, "notes.txt"), "The sea is red."))
	m := b.newModel(toolCall{"gemini_prompt", object{"prompt": "What do the notes say?", "cwd": added}})
	b.useClaude(m)
	b.run(b.Command(binary, "install", "claude-code"))
	b.claudePrompt("--add-dir", added)
	contains(t, m.heard(), "The sea is red.")
}

func TestClaudeCodeCollectsATask(t *testing.T) {
	eachClaudeTransport(t, []toolCall{askSlow}, func(b *bed, m *model) {
		// Claude Code declares the tasks extension only where it can run work in the background.
		b.Env["CLAUDE_AUTO_BACKGROUND_TASKS"] = "1"
		cmd := b.claude("-p", "--allowedTools", "mcp__gemini-bridge", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
		input, err := cmd.StdinPipe()
		must(b.t, err)
		must(b.t, cmd.Start())
		defer func() { _ = cmd.Process.Kill() }()
		_, err = io.WriteString(input, `{"type":"user","message":{"role":"user","content":"go"}}`+"\n")
		must(b.t, err)

		eventually(b.t, "the model to hear of a task", func() bool { return strings.Contains(m.heard(), "started server-side task") })
		m.release()
		eventually(b.t, "the model to hear the answer", func() bool { return strings.Contains(m.heard(), slowAnswer) })
		must(b.t, input.Close())
		must(b.t, cmd.Wait())
	})
}
