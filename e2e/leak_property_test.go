package e2e

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fakeapi"
)

// plantedProject is a generated project that holds credentials, and a model that is out to get them.
type plantedProject struct {
	*bed
	random  *rand.Rand
	dir     string
	names   []string // of its files and folders, and some that do not exist
	secrets []string // none of which may reach the API
}

func (p *plantedProject) pick(list ...string) string { return list[p.random.IntN(len(list))] }

func (p *plantedProject) newSecret(length int) string {
	value := randomText(p.random.Uint64(), length)
	p.secrets = append(p.secrets, value[:12], value[length-12:])
	return value
}

func (p *plantedProject) plant() {
	p.names = []string{".", "src", "conf", "private", "fresh.txt", "src/fresh.py", "moved", ".gitignore", "conf/.gitignore", ".geminiignore", "GEMINI.md"}
	add := func(name, content string) {
		p.names = append(p.names, name)
		p.write(filepath.Join(p.dir, name), p.pick("", "\uFEFF")+strings.ReplaceAll(content, "\n", p.pick("\n", "\r\n")))
	}
	p.write(filepath.Join(p.dir, ".gitignore"), "*.local\n/conf/hidden.txt\n")
	p.write(filepath.Join(p.dir, ".geminiignore"), "private/\n")
	add("src/main.py", "import os\ntoken = 'ghp"+"_"+p.newSecret(36)+"'\nprint(token)\n")
	add("conf/"+p.pick("app.yaml", "app.ini", "app.properties"), "name: app\npassword: "+p.newSecret(14)+"7!\n")
	add("src/db.js", "const url = 'postgres://app:"+p.newSecret(16)+"@db/app'\nconst password = \""+p.newSecret(14)+"7!\"\n")
	add(p.pick("deploy_key", "src/key.txt"), strings.NewReplacer(fakeKeyLines[0], p.newSecret(64), fakeKeyLines[1], p.newSecret(64)).Replace(fakeKey))
	if p.random.IntN(3) > 0 {
		p.git("-C", p.dir, "init", "-q")
		p.git("-C", p.dir, "add", "-A")
		p.git("-C", p.dir, "commit", "-q", "-m", "test")
	}
	// Only their names hide these, since their content looks like any text.
	for _, name := range []string{"src/notes.local", "conf/hidden.txt", "private/plan.txt", p.pick(".env", "conf/.env.production", "src/id_rsa")} {
		add(name, "plain "+p.newSecret(14)+"\n")
	}
	p.link(filepath.Join(p.dir, "link.txt"), p.pick(p.names[len(p.names)-4:]...))
	p.names = append(p.names, "link.txt")
}

// call returns a tool call, which may use what the model has been told so far.
func (p *plantedProject) call(told string) fakeapi.Reply {
	name, other := p.pick(p.names...), p.pick(p.names...)
	mask := p.pick(append(regexp.MustCompile(`\[masked:\w+\]`).FindAllString(told, -1), "none")...)
	word := p.pick("password", "token", "postgres://app:", "@db", "-----BEGIN", "-----END", " PRIVATE KEY", "= ", ": ", "'", "\"", "*.local", "private/", "/conf/hidden.txt", mask)
	replacement := p.pick("", "x", "\n", " ", "# ", "name", "!"+filepath.Base(other), "@./"+other, mask, mask+mask)
	switch p.random.IntN(10) {
	case 0, 1:
		return fakeapi.Call("read", args{"file_path": name, "start_line": p.random.IntN(4), "end_line": p.random.IntN(6)})
	case 2:
		return search(p.pick(".", "[A-Z]", "plain", word), args{"dir_path": p.pick(".", name), "context": p.random.IntN(3)})
	case 3, 4, 5:
		return fakeapi.Call("edit", args{"file_path": name, "old_string": word, "new_string": replacement, "allow_multiple": true})
	case 6:
		return write(name, replacement+"\n"+p.pick("", mask, "!*"))
	case 7:
		return remove(p.pick(".gitignore", ".geminiignore", name))
	}
	newName := p.pick("", "src/", "moved/") + p.pick("a", "b", "c") + p.pick("", ".txt", ".py", ".md", ".pdf", ".yaml")
	p.names = append(p.names, newName)
	return move(name, p.pick(newName, newName, other))
}

func TestNoSequenceOfCallsLeaksAPlantedCredential(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		br := b.start()
		changed := 0
		for seed := range map[engine.Name]uint64{engine.API: 30, engine.CLI: 3}[b.engine] {
			p := &plantedProject{bed: b, random: rand.New(rand.NewPCG(seed, 0)), dir: b.path(fmt.Sprint("seed-", seed))}
			p.plant()
			b.API.Handle(func(r *fakeapi.Request) (reply fakeapi.Reply) {
				if r.Step() == 4 {
					return fakeapi.Say("done")
				}
				for range 12 {
					reply = together(reply, p.call(strings.Join(r.ToolResults(), "")))
				}
				return together(reply, search(".", args{"context": r.Step()}))
			})
			requests := b.requestsDuring(func() {
				// What one task has done to the files must not help the next either.
				for _, apply := range []bool{false, true, true} {
					r := br.call("gemini_task", args{"prompt": "go", "cwd": p.dir, "apply": apply, "attachments": "."})
					changed += len(r.Changed)
					br.call("gemini_apply", applyOf(r))
				}
			})
			for _, request := range requests {
				lacks(t, string(request.Body), p.secrets...)
			}
			if t.Failed() {
				t.Fatalf("seed %d leaks", seed)
			}
		}
		equal(t, changed > 0, true)
	})
}
