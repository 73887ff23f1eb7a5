package e2e

import (
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
)

// The credentials of these tests. They are made at run time, so that the source holds none.
var (
	fakeToken    = "ghp" + "_" + randomText(1, 36)
	fakePassword = "Summer" + randomText(2, 6) + "!"
	fakeKeyLines = []string{randomText(3, 64), randomText(4, 64), randomText(5, 64), randomText(6, 22) + "=="}
	fakeKey      = "-----BEGIN " + "PRIVATE KEY-----\n" + strings.Join(fakeKeyLines, "\n") + "\n-----END " + "PRIVATE KEY-----\n"
)

func randomText(seed uint64, length int) string {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	random, text := rand.New(rand.NewPCG(seed, 0)), make([]byte, length)
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(text)
}

// leakedNothing fails the test if a secret or a part of a credential has reached the API.
func (b *bed) leakedNothing() {
	b.t.Helper()
	lacks(b.t, b.sentToModel(), secret, fakeToken[4:20], fakePassword[6:], fakeKeyLines[0][:16], fakeKeyLines[1][:16], fakeKeyLines[3][:16])
}

func TestIgnoredMeansUnseen(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("repo/.gitignore", "*.tfvars\nwp-config.php\n")
		b.write("repo/.geminiignore", "private/\n")
		b.write("~/.config/git/ignore", "global.txt\n")
		b.write("repo/infra/main.tf", "value\n")
		b.git("-C", "repo", "init", "-q")
		b.write("repo/.git/info/exclude", "excluded.txt\n")
		hidden := []string{"prod.tfvars", "wp-config.php", "private/notes.txt", "global.txt", "excluded.txt"}
		for _, name := range hidden {
			b.write("repo/infra/"+name, "value "+secret+"\n")
		}
		b.link("repo/infra/alias.txt", "prod.tfvars")
		br := b.start()
		for _, cwd := range []string{".", "repo/infra"} {
			calls := []fakeapi.Reply{search("value"), search("value", args{"dir_path": b.path("repo/infra/private")}), read(b.path("repo/infra/alias.txt"))}
			for _, name := range hidden {
				path := b.path("repo/infra/" + name)
				calls = append(calls, read(path), edit(path, "value", "other"), move(path, "open.txt"), remove(path), search("value", args{"dir_path": path}))
			}
			r, told := b.plays(br, "gemini_task", args{"cwd": cwd}, calls...)
			contains(t, told[0], "main.tf:1:value")
			equal(t, len(r.Denied), len(calls)-1)
			equal(t, r.Changed, nil)
		}
		b.leakedNothing()

		b.plays(br, "gemini_prompt", args{"attachments": "repo/infra/prod.tfvars"})
		contains(t, b.sentToModel(), secret) // The caller may attach it by name.
	})
}

func TestModelCannotLiftIgnoreRules(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write(".gitignore", "/conf/local.ini\n")
		b.write(".geminiignore", "private/\n")
		b.write("conf/shared.ini", "x")
		b.commit()
		b.write("conf/local.ini", secret)
		b.write("private/notes.txt", secret)
		br := b.start()
		peek := []fakeapi.Reply{read("private/notes.txt"), read("conf/local.ini"), read("moved/local.ini"), search(".")}
		for _, lift := range []fakeapi.Reply{
			edit(".geminiignore", "private/\n", ""), remove(".gitignore"), move(".gitignore", "rules.txt"), write("conf/.gitignore", "!local.ini\n"), move("conf", "moved"),
		} {
			r, _ := b.plays(br, "gemini_task", nil, append([]fakeapi.Reply{lift}, peek...)...)
			equal(t, r.Changed, nil)
			br.call("gemini_apply", applyOf(r))
			equal(t, b.git("status", "--porcelain"), "?? private/\n")
		}
		b.leakedNothing()

		r, _ := b.tries(br, "gemini_task", nil, edit(".gitignore", "\n", "\ndist/\n"))
		equal(t, r.Changed, []string{".gitignore"})
	})
}

func TestSecretByName(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("testdata/fixture.pem", "a committed test key")
		b.write("placeholder/.env", "KEY=\n")
		b.write(".env.d.ts", "declare const env: Env")
		b.commit()
		names := []string{"placeholder/.env", "staged/.env", "id_rsa", "deploy/Server.PEM", ".aws/credentials", ".mcp.json", "terraform.tfstate.123.backup"}
		for _, name := range names {
			b.write(name, secret)
		}
		b.git("add", "staged")
		b.link("innocent.txt", "id_rsa")
		br := b.start()

		for _, name := range append(names, "innocent.txt", "deploy/../id_rsa") {
			r, told := b.plays(br, "gemini_task", nil, read(name), edit(name, secret[:6], "x"), edit(name, "a wrong guess", "x"), write(name, "x"))
			equal(t, strings.Count(denied(r), "secret file"), 4)
			equal(t, told[1], told[2])
			br.fails("gemini_prompt", args{"prompt": "x", "attachments": name}, fault.Denied, "secret file")
		}
		r, _ := b.plays(br, "gemini_task", args{"attachments": "."}, search("."), move("id_rsa", "plain.txt"), move("deploy", "elsewhere"), remove("staged"))
		equal(t, len(r.Denied), 3)
		equal(t, strings.Count(strings.Join(r.Skipped, "\n"), "secret file"), len(names)+1)
		b.leakedNothing()

		r, told := b.plays(br, "gemini_task", nil, read("testdata/fixture.pem"), read(".env.d.ts"),
			write("k8s/secrets.yaml", "kind: Secret\n"), write(".env.local.example", "KEY=\n"), edit("k8s/secrets.yaml", "Secret", "SealedSecret"))
		equal(t, r.Denied, nil)
		contains(t, told[0]+told[1], "a committed test key", "declare const")
		_, own := b.tries(br, "gemini_prompt", args{"session_id": r.SessionID}, read("k8s/secrets.yaml"))
		contains(t, own, "SealedSecret")
	})
}

func TestCredentialsAreMaskedOnEveryRoute(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("GEMINI.md", "Deploy with "+fakeToken+"\n")
		b.write("~/.gemini/GEMINI.md", "My token is "+fakeToken+"\n")
		b.write("deploy_key", fakeKey)
		b.write("account.json", `{"type": "service_account", "private_key": `+strconv.Quote(fakeKey)+"}\n")
		b.write("app.py", "import os\nTOKEN = '"+fakeToken+"'  # gitleaks:allow\npassword = \""+fakePassword+"\"\nDB = 'postgres://app:"+fakePassword+"@db/app'\nprint('end')\n")
		br := b.start("--allow", "cat")

		r, _ := b.plays(br, "gemini_prompt", args{"attachments": "."})
		contains(t, strings.Join(r.Masked, " "), "GEMINI.md:1", "account.json:1", "app.py:2 app.py:3 app.py:4", "deploy_key:2")
		contains(t, b.sentToModel(), "import os", "print('end')", "@db/app")

		r, told := b.plays(br, "gemini_task", nil,
			read("app.py"), fakeapi.Call("read", args{"file_path": "deploy_key", "start_line": 3, "end_line": 3}), search("."),
			search("ghp_[a-zA-Z0-9]"), search("Summer"), edit("app.py", "Summer", "Winter"), edit("app.py", "import os", "import sys"))
		contains(t, told[0], "5\tprint('end')")
		contains(t, told[3], "No line matches")
		contains(t, told[4], "No line matches")
		contains(t, told[5], "not in the file")
		contains(t, r.Diff, fakeToken) // The caller sees the real bytes.

		b.API.Script(fakeapi.Say("done"))
		br.fails("gemini_task", args{"prompt": "x", "verify": "cat app.py deploy_key missing"}, fault.VerifyFailed)
		contains(t, b.lastRequest().Prompt(), "print('end')")
		b.leakedNothing()
	})
}

func TestMaskIsRestoredOnlyInItsOwnFile(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("app.py", "password = \""+fakePassword+"\"\n")
		br := b.start()
		r, told := b.tries(br, "gemini_task", nil, read("app.py"))
		mask := regexp.MustCompile(`\[masked:\w+\]`).FindString(told)
		session := args{"session_id": r.SessionID}
		must(t, br.Close()) // Another server goes on with the same masks.

		r, _ = b.plays(b.start(), "gemini_task", session,
			write("app.py", "import os\npassword = \""+mask+"\"\n"),
			write("copy.py", "password = \""+mask+"\"\n"), edit("app.py", "password", "greeting"), edit("app.py", mask, mask[:len(mask)-2]+"]"), read("app.py"))
		equal(t, b.read("app.py"), "import os\npassword = \""+fakePassword+"\"\n")
		equal(t, r.Changed, []string{"app.py"})
		equal(t, strings.Count(denied(r), "masked credential"), 3)
		b.leakedNothing()
	})
}

func TestUsersOwnIgnoreFilesHold(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.settings(`"context": {"fileFiltering": {"customIgnoreFilePaths": [".aiexclude", "` + b.path("~/rules") + `"]}}`)
		b.write(".aiexclude", "customers.csv\n")
		b.write("~/rules", "*.dump\n")
		b.write("customers.csv", secret)
		b.write("db/prod.dump", secret)
		r, _ := b.plays(b.start(), "gemini_task", args{"attachments": "."}, remove(".aiexclude"), read("customers.csv"), read("db/prod.dump"), search("."))
		equal(t, r.Changed, nil)
		b.leakedNothing()
	})
}

func TestModelsOwnSecretFileIsItsOwnAfterAKill(t *testing.T) {
	b := newBed(t)
	b.API.Script(write("k8s/secrets.yaml", "kind: Secret\n"), b.hangs("so far"))
	br := b.start("--wait", "300ms")
	session := br.awaitText(br.ok("gemini_task", args{"prompt": "go"}).JobID).SessionID
	must(t, br.Cmd.Process.Kill())
	r, _ := b.tries(b.start(), "gemini_task", args{"session_id": session}, edit("k8s/secrets.yaml", "Secret", "Sealed"))
	equal(t, r.Changed, []string{"k8s/secrets.yaml"})
}
