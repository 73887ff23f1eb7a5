package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"gemini-bridge/internal/audit"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/testbed"
)

func TestAuditLog(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		for _, name := range []string{"a.txt", "b.txt", "c.txt", ".env"} {
			b.write(name, "private content of "+name)
		}
		br := b.start("--allow", "echo")
		r, _ := b.plays(br, "gemini_task", args{"prompt": "private prompt", "attachments": "a.txt", "verify": "echo private words"},
			read("b.txt"), search("private content of c"), read(".env"))
		br.fails("gemini_task", args{"prompt": "private prompt", "access": "full"}, fault.Denied)
		br.fails("shell_exec", args{"command": "ls", "args": "private"}, fault.Denied)
		b.tries(b.start("--max-access", "full"), "gemini_task", args{"access": "full"}, b.runs("X=private echo private words"))

		log := b.read(stateDir + "/audit.jsonl")
		lacks(t, log, "private", testbed.Key)
		var lines []string
		for line := range strings.Lines(log) {
			var e audit.Entry
			must(t, json.Unmarshal([]byte(strings.ReplaceAll(line, b.Project+"/", "")), &e))
			equal(t, e.Time.IsZero(), false)
			if e.JobID == r.JobID {
				equal(t, []string{e.Client, e.Folder, e.Access}, []string{"testbed", b.Project, "edit"})
			}
			lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(e.Event, e.Tool, e.Path, strings.Join(e.Files, " "), e.Program, e.Outcome, e.Reason)), " "))
		}
		equal(t, lines, []string{
			"sent gemini_task a.txt allowed",
			"sent gemini_task b.txt allowed", "gate read b.txt allowed",
			"sent gemini_task c.txt allowed", "gate search " + b.Project + " allowed",
			"gate read .env denied secret file",
			"gate verify echo allowed",
			"call gemini_task done",
			"call gemini_task denied this needs … access, and the user allows …",
			"call shell_exec ls denied … is not allowed",
			"gate " + b.runs("").Parts[0].FunctionCall.Name + " echo allowed", "call gemini_task done",
		})
	})
}
