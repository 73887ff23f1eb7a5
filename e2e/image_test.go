package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/job"
	"gemini-bridge/internal/testbed"
)

const imageTool = "nanobanana_image"

// pictureOf is the PNG that [drawPrompt] gives for a description.
func pictureOf(description string) []byte {
	var seed uint64
	for _, r := range description {
		seed = seed*31 + uint64(r)
	}
	return fakeapi.PNG(fakeapi.Skyline(96, 64, seed))
}

func drawPrompt(r *fakeapi.Request) fakeapi.Reply { return fakeapi.Show(pictureOf(r.Prompt())) }

func newImageBed(t *testing.T) *bed {
	t.Helper()
	b := newBed(t)
	b.API.Handle(drawPrompt)
	return b
}

// drawing returns the arguments for a picture, with more as name, value, name, value.
func drawing(description, path string, more ...any) args {
	arguments := args{"description": description, "output_path": path}
	for i := 0; i < len(more); i += 2 {
		arguments[more[i].(string)] = more[i+1]
	}
	return arguments
}

func (b *bed) holdsPicture(name, description string) {
	b.t.Helper()
	if b.read(name) != string(pictureOf(description)) {
		b.t.Errorf("%s is not the picture of %q", name, description)
	}
}

// imageKind decodes all of an image, and returns such as "png 96x64".
func imageKind(t *testing.T, data []byte) string {
	t.Helper()
	img, format, err := image.Decode(bytes.NewReader(data))
	must(t, err)
	return fmt.Sprintf("%s %dx%d", format, img.Bounds().Dx(), img.Bounds().Dy())
}

func imagePreviews(t *testing.T, r result) (kinds []string) {
	t.Helper()
	for _, content := range r.Raw.Content {
		if preview, ok := content.(*mcp.ImageContent); ok {
			equal(t, preview.MIMEType, "image/jpeg")
			kinds = append(kinds, imageKind(t, preview.Data))
		}
	}
	if kinds != nil && r.Raw.StructuredContent != nil {
		t.Error("a result with an image has structured content")
	}
	return kinds
}

func TestImageFromADesktopApp(t *testing.T) {
	b := newImageBed(t)
	delete(b.Env, "GEMINI_API_KEY")
	b.write("~/.gemini/.env", "\ufeff# mine\r\nGEMINI_API_KEY=key-from-the-file\r\n")
	cmd := b.Command(binary)
	cmd.Dir = "/"
	br := b.launch(cmd)

	r := br.ok(imageTool, drawing("a city at dusk", "~/Desktop/city.png", "aspect_ratio", "3:2", "size", "2k"))
	b.holdsPicture("~/Desktop/city.png", "a city at dusk")
	contains(t, r.Text, fmt.Sprintf("%s (96x64, %d bytes)", b.path("~/Desktop/city.png"), len(pictureOf("a city at dusk"))), "engine: api", "model: gemini-nano-banana-2.1")
	equal(t, imagePreviews(t, r), []string{"jpeg 96x64"})
	equal(t, len(b.API.Requests()), 1)
	equal(t, b.lastRequest().Key, "key-from-the-file")
	equal(t, b.lastRequest().Path, "/v1beta/models/gemini-nano-banana-2.1:generateContent")
	equal(t, string(b.lastRequest().GenerationConfig), `{"imageConfig":{"aspectRatio":"3:2","imageSize":"2K"},"responseModalities":["TEXT","IMAGE"]}`)

	br.ok(imageTool, drawing("bare", "bare.png"))
	b.holdsPicture("~/Pictures/bare.png", "bare")
	br.ok(imageTool, drawing("named", "Downloads/named.png", "input_images", "bare.png"))
	b.holdsPicture("~/Downloads/named.png", "named")
	br.fails(imageTool, drawing("x", "~/Documents/x.png"), fault.Denied, "--root")
}

func TestImageFormatFollowsThePath(t *testing.T) {
	b := newBed(t)
	br := b.start()
	city := fakeapi.Skyline(96, 200, 1)
	sent := map[string][]byte{"png": fakeapi.PNG(city), "jpeg": fakeapi.JPEG(city)}
	for from, data := range sent {
		b.API.Script(fakeapi.Show(data))
		for extension, to := range map[string]string{".png": "png", ".JPG": "jpeg", ".jpeg": "jpeg"} {
			name := "new/folder é/" + from + extension
			br.ok(imageTool, drawing("a city", name))
			equal(t, imageKind(t, []byte(b.read(name))), to+" 96x200")
			equal(t, b.read(name) == string(data), from == to)
		}
	}
}

func TestImageSkipsTheModelsDrafts(t *testing.T) {
	b := newBed(t)
	final, draft := fakeapi.Show(pictureOf("final")).Parts[0], fakeapi.Show(pictureOf("draft")).Parts[0]
	draft.Thought = true
	b.API.Script(fakeapi.Reply{Parts: []fakeapi.Part{{Text: "Hmm.", Thought: true}, draft, {Text: "Here it is."}, final, draft}})
	r := b.start().ok(imageTool, drawing("x", "a.png"))
	b.holdsPicture("a.png", "final")
	contains(t, r.Text, `"Here it is."`)
}

func TestImageFailuresLeaveTheOldFileAndAreNotRepeated(t *testing.T) {
	b := newBed(t)
	b.write("a.png", "older")
	br := b.start()
	for i, c := range []struct {
		reply  fakeapi.Reply
		kind   fault.Kind
		phrase string
	}{
		{fakeapi.Say("I cannot draw that."), fault.Blocked, "I cannot draw that."},
		{fakeapi.Reply{BlockReason: "PROHIBITED_CONTENT"}, fault.Blocked, "PROHIBITED_CONTENT"},
		{fakeapi.Reply{FinishReason: "IMAGE_SAFETY"}, fault.Blocked, "IMAGE_SAFETY"},
		{fakeapi.Show([]byte("<html>")), fault.Unavailable, "not a PNG"},
		{fakeapi.Show(pictureOf("cut")[:500]), fault.Unavailable, "damaged"},
		{fakeapi.Fail(404, "NOT_FOUND", "models/x is not found"), fault.Model, "--image-model"},
		{fakeapi.Fail(400, "INVALID_ARGUMENT", "This model is no longer available"), fault.Model, "--image-model"},
		{fakeapi.Fail(400, "INVALID_ARGUMENT", "API key not valid: "+testbed.Key), fault.Auth, "GEMINI_API_KEY"},
		{fakeapi.Fail(400, "INVALID_ARGUMENT", "Aspect ratio 7:1 is not supported"), fault.Invalid, "7:1"},
		{fakeapi.DailyQuota(), fault.Quota, "resets at"},
		{fakeapi.NoQuota(), fault.Quota, "billing"},
		{fakeapi.Fail(503, "UNAVAILABLE", "overloaded"), fault.Unavailable, "overloaded"},
		{fakeapi.Reply{Drop: true}, fault.Unavailable, "not repeated"},
	} {
		b.API.Script(c.reply)
		r := br.fails(imageTool, drawing("x", "a.png", "overwrite", true), c.kind, c.phrase)
		lacks(t, r.Text, testbed.Key)
		equal(t, r.Status, job.Failed)
		equal(t, len(b.API.Requests()), i+1)
	}
	equal(t, b.read("a.png"), "older")
}

func TestImageBatchKeepsWhatWasMade(t *testing.T) {
	b := newBed(t)
	var arrived atomic.Int32
	together := make(chan struct{})
	b.API.Handle(func(r *fakeapi.Request) fakeapi.Reply {
		if arrived.Add(1) < 3 {
			return drawPrompt(r).Until(together)
		}
		close(together)
		return fakeapi.Say("Not this one.")
	})
	r := b.start().ok(imageTool, drawing("cats", "cat.png", "count", "3"))
	contains(t, r.Text, "2 of 3", "(blocked)", "Not this one.")
	equal(t, len(imagePreviews(t, r)), 2)
	for _, name := range []string{"cat-1.png", "cat-2.png", "cat-3.png"} {
		contains(t, r.Text, map[bool]string{true: "Saved ", false: "Failed "}[b.exists(name)]+b.path(name))
	}
}

func TestImageResultStaysUnderAMegabyte(t *testing.T) {
	b := newBed(t)
	static := image.NewGray(image.Rect(0, 0, 380, 380)) // Its preview is just inside the budget.
	_, _ = rand.NewChaCha8([32]byte{}).Read(static.Pix)
	reply := fakeapi.Show(fakeapi.PNG(static))
	reply.Parts = append(reply.Parts, fakeapi.Part{Text: strings.Repeat("<\x01", 200_000)})
	b.API.Script(reply)
	r := b.start().ok(imageTool, drawing("static", "s.png", "count", 8))
	equal(t, len(imagePreviews(t, r)), 8)
	encoded, err := json.Marshal(r.Raw)
	must(t, err)
	if len(encoded) >= 1_000_000 {
		t.Errorf("the result has %d bytes", len(encoded))
	}
}

// drawEightAtOnce uses descriptions that differ only past where the extension cuts a file's name.
func drawEightAtOnce(b *bed, br *bridge) {
	b.t.Helper()
	var arrived atomic.Int32
	together := make(chan struct{})
	b.API.Handle(func(r *fakeapi.Request) fakeapi.Reply {
		if arrived.Add(1) == 8 {
			close(together)
		}
		return drawPrompt(r).Until(together)
	})
	description := func(i int) string { return fmt.Sprint("a very long description of a city at dusk, number ", i) }
	var calls sync.WaitGroup
	for i := range 8 {
		calls.Go(func() {
			if r, err := br.Call(b.t.Context(), imageTool, drawing(description(i), fmt.Sprint(i, ".png"))); err != nil || r.Raw.IsError {
				b.t.Errorf("call %d: %v %s", i, err, r.Text)
			}
		})
	}
	calls.Wait()
	for i := range 8 {
		b.holdsPicture(fmt.Sprint(i, ".png"), description(i))
	}
	equal(b.t, arrived.Load(), 8)
}

func TestImageParallelCallsGetTheirOwn(t *testing.T) {
	b := newBed(t)
	drawEightAtOnce(b, b.start())
}

// holdPictures keeps every reply back until the function that it returns is called.
func holdPictures(b *bed) (release func()) {
	held := make(chan struct{})
	b.API.Handle(func(r *fakeapi.Request) fakeapi.Reply { return drawPrompt(r).Until(held) })
	return func() { close(held) }
}

func TestImageOutlivesItsCallAndItsServer(t *testing.T) {
	b := newBed(t)
	release := holdPictures(b)
	br := b.start("--wait=20ms")
	running := br.ok(imageTool, drawing("slow", "a.png"))
	equal(t, running.Status, job.Running)
	release()
	equal(t, imagePreviews(t, br.awaitEnd(running.JobID)), []string{"jpeg 96x64"})
	must(t, br.Close())

	again := b.start().ok("gemini_job", args{"job_id": running.JobID})
	equal(t, imagePreviews(t, again), []string{"jpeg 96x64"})
	contains(t, again.Text, b.path("a.png"))
}

func TestImageCancelledBatchKeepsWhatWasMade(t *testing.T) {
	b := newBed(t)
	var arrived atomic.Int32
	b.API.Handle(func(r *fakeapi.Request) fakeapi.Reply {
		if arrived.Add(1) == 1 {
			return drawPrompt(r)
		}
		return drawPrompt(r).Until(make(chan struct{}))
	})
	br := b.start("--wait=20ms")
	id := br.ok(imageTool, drawing("x", "a.png", "count", 2)).JobID
	eventually(t, "the first picture", func() bool { return strings.Contains(br.ok("gemini_job", args{"job_id": id}).Response, "1 of 2") })
	br.ok("gemini_cancel", args{"job_id": id})
	r := br.awaitEnd(id)
	contains(t, r.Text, "status: cancelled", "1 of 2")
	equal(t, len(imagePreviews(t, r)), 1)
	files, _ := os.ReadDir(b.Project)
	equal(t, len(files), 1)
}

func TestImageFromTheCommandLine(t *testing.T) {
	b := newImageBed(t)
	stdout, stderr, code := b.run("", "call", imageTool, "description=--help", "output_path=a.png")
	equal(t, code, 0)
	contains(t, stdout+stderr, "Saved "+b.path("a.png"))
	b.holdsPicture("a.png", "--help")
}
