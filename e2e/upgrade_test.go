package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"

	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/job"
)

// The files in testdata/first-release are what the build of 4ce9b0b wrote for a task with
// a follow-up, a picture, and a conversation during which it was killed. /BED stands
// for the scratch user's folder.
const (
	oldTask, oldPicture, oldKilledJob = "20270104-170307870-qvxp3orf", "20270104-170309640-rpswly2r", "20270104-170311353-t324uvxg"
	oldSession, oldKilledSession      = "3a5e55a4-bdab-45f7-95eb-66030be63b69", "e170a86f-75a6-447c-9d92-d618b57a3fcc"
)

func (b *bed) restoreFirstRelease() {
	b.t.Helper()
	stored := os.DirFS("testdata/first-release")
	put := func(name, target string) {
		content, err := fs.ReadFile(stored, name)
		must(b.t, err)
		b.write(target, strings.ReplaceAll(string(content), "/BED", b.Dir))
	}
	records, _ := fs.Glob(stored, "state/*/*")
	for _, name := range records {
		put(name, stateDir+strings.TrimPrefix(name, "state"))
	}
	const chats = "~/.gemini/tmp/project/chats/"
	transcripts, _ := fs.Glob(stored, "transcripts/*")
	for _, name := range transcripts {
		put(name, chats+"gemini-bridge/"+path.Base(name))
	}
	// A killed bridge left its transcript under two names.
	must(b.t, os.Link(b.path(chats+"gemini-bridge/"+path.Base(transcripts[1])), b.path(chats+path.Base(transcripts[1]))))
	b.write("~/.gemini/projects.json", fmt.Sprintf(`{"projects": {%q: "project"}}`, b.Project))
	b.write("~/.gemini/tmp/project/.project_root", b.Project)
	put("city.png", "~/Pictures/city.png")
	put("image-record", fmt.Sprintf("%s/images/made/%x", stateDir, sha256.Sum256([]byte(b.path("~/Pictures/city.png")))))
}

func TestFirstReleasesRecordsOpenWhole(t *testing.T) {
	b := newBed(t)
	b.restoreFirstRelease()
	b.write("other/x", "")
	br := b.start()

	var record struct{ Result json.RawMessage }
	must(t, json.Unmarshal([]byte(b.read(stateDir+"/jobs/"+oldTask+".json")), &record))
	got, err := json.Marshal(br.ok("gemini_job", args{"job_id": oldTask}).Answer)
	must(t, err)
	equal(t, string(got), string(record.Result))
	equal(t, br.call("gemini_job", args{"job_id": oldKilledJob}).Status, job.Interrupted)
	contains(t, br.ok("gemini_job", args{"job_id": oldPicture}).Text, b.path("~/Pictures/city.png"))
	contains(t, br.ok("gemini_job", nil).Text, oldTask, oldKilledJob)
	b.start("--root", "other").fails("gemini_job", args{"job_id": oldTask}, fault.Invalid, "no job")

	// Outside the roots, only its record makes the picture usable.
	b.API.Script(fakeapi.Reply{Parts: []fakeapi.Part{{InlineData: &fakeapi.Blob{MIMEType: "image/png", Data: []byte(b.read("~/Pictures/city.png"))}}}})
	br.ok("nanobanana_image", args{"description": "at night", "input_images": "~/Pictures/city.png", "output_path": "night.png"})
}

func TestFirstReleasesConversationsContinue(t *testing.T) {
	b := newBed(t)
	b.restoreFirstRelease()
	for _, prompt := range []string{"first after the upgrade", "second after the upgrade"} {
		br := b.start()
		r := br.ok("gemini_prompt", args{"prompt": prompt, "session_id": oldSession})
		equal(t, []string{string(r.Engine), r.Response}, []string{"cli", "echo: " + prompt})
		contains(t, b.lastRequest().Model, "flash-lite")
		equal(t, b.timesSent("the attached spec", "remember apples", "the sky is green", "I made it.", "echo: remember pears", `"first after the upgrade"`), []int{1, 1, 1, 1, 1, 1})

		br.ok("gemini_prompt", args{"prompt": prompt, "session_id": oldKilledSession})
		equal(t, b.timesSent("echo: remember plums", `"slow"`), []int{1, 1})
	}
}
