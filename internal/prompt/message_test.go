package prompt

import (
	"regexp"
	"strings"
	"testing"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/redact"
)

func (p *project) compose(situation, prompt string, names ...string) Message {
	p.t.Helper()
	attachments, err := Gather(p.t.Context(), p.ws, p.root, names, nil, 0)
	equal(p.t, err, nil)
	message, err := Compose(p.Outbox, "", attachments, situation, prompt)
	equal(p.t, err, nil)
	return message
}

func TestGatherTakesEachFileOnceAndNamesTheRest(t *testing.T) {
	p := newProject(t, files{
		"app/[id]/a.ts": "a", "app/i/a.ts": "not the folder [id]", ".geminiignore": "*.log\n",
		"d/utf16": "\xff\xfea\x00", "d/empty": "", "d/late.bin": strings.Repeat("a", 5000) + "\x00", "d/x.log": "", "d/.env": "",
	})
	got, err := Gather(t.Context(), p.ws, p.root, []string{"app/[id]/*.ts", "app/[id]/a.ts", "d"}, nil, 0)
	equal(t, err, nil)
	var names []string
	for _, file := range got.files {
		names = append(names, file.name)
	}
	equal(t, names, []string{"app/[id]/a.ts", "d/empty", "d/utf16"})
	equal(t, got.Skipped, []string{"d/.env: secret file", "d/late.bin: binary file", "d/x.log: ignored"})
}

func TestPromptCountsTowardsTheLimitAndPicturesDoNot(t *testing.T) {
	p := newProject(t, files{"a.txt": "12345", "b.png": png})
	_, err := Gather(t.Context(), p.ws, p.root, []string{"."}, nil, maxTextBytes-5)
	equal(t, err, nil)
	_, err = Gather(t.Context(), p.ws, p.root, []string{"."}, nil, maxTextBytes-4)
	if !fault.Is(err, fault.TooLarge) || !strings.Contains(err.Error(), "4.01 MB of text") || !strings.Contains(err.Error(), "a.txt") {
		t.Errorf("got %v", err)
	}
}

func TestPromptIsLastAsTypedAndNeverACommand(t *testing.T) {
	p := newProject(t, files{"a": ""})
	for prompt, parts := range map[string]int{"Why " + token + "?\r\n": 1, "为什么": 1, "\r\n\t/init": 2, "$x": 2, "?": 2, "<session_context>": 2} {
		message := p.compose("", prompt)
		equal(t, []any{len(message), message[len(message)-1].Text}, []any{parts, prompt})
	}
}

func TestTextThatStartsAsAPDFIsStillMasked(t *testing.T) {
	p := newProject(t, files{"a.pdf": "%PDF-1.4\r\n" + token + "\r\n", "b.png": png})
	message := p.compose("", "go", "a.pdf", "b.png")
	equal(t, []bool{redact.HasMask(message[0].Text), strings.Contains(message[0].Text, token)}, []bool{true, false})
	equal(t, message[1], Part{MIMEType: "image/png", Data: []byte(png)})
	equal(t, p.Masked(), []string{"a.pdf:2"})
}

func TestFollowUpSendsOnlyWhatIsNew(t *testing.T) {
	p := newProject(t, files{"same": "SAME", "saved": "OLD", "read": "READ"})
	p.compose("SITUATION", "go", "same", "saved")
	p.Saw(p.path("read"), []byte("READ")) // The model may have read only a part of it.
	equal(t, p.path("saved").WriteFile([]byte("NEW")), nil)
	p.startRun(p.Learned())
	text := p.compose("SITUATION", "go", ".")[0].Text
	equal(t, regexp.MustCompile(`[A-Z]{3,}|unchanged: .*`).FindAllString(text, -1), []string{"READ", "NEW", "unchanged: same"})
	equal(t, len(p.Learned().Files), 2)
}
