package e2e

import (
	"encoding/base64"
	bin "encoding/binary"
	"hash/crc32"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
)

// pngClaiming returns a small PNG whose header claims this many pixels a side.
func pngClaiming(side uint32) string {
	data := pictureOf("small")
	bin.BigEndian.PutUint32(data[16:], side)
	bin.BigEndian.PutUint32(data[20:], side)
	bin.BigEndian.PutUint32(data[29:], crc32.ChecksumIEEE(data[12:29]))
	return string(data)
}

func TestImageRefusalsCostNothing(t *testing.T) {
	b := newImageBed(t)
	picture := string(pictureOf("mine"))
	for _, name := range []string{"old.png", "set-2.png", "locked.png", "folder.png/a", "main.go", ".ssh/key.png", "~/private.png", "~/Pictures/family.png"} {
		b.write(name, picture)
	}
	must(t, os.Chmod(b.path("locked.png"), 0o444))
	b.write("notes.png", "only text")
	b.write("bomb.png", pngClaiming(60_000))
	for name, size := range map[string]int64{"huge.png": 65 << 20, "large.png": 33 << 20} {
		b.write(name, picture)
		must(t, os.Truncate(b.path(name), size))
	}
	b.link("code.png", "main.go")
	b.link("out", b.Home)
	b.link("~/Desktop/up", b.Home)
	b.link("~/Downloads", b.Home)
	br := b.start()

	for _, c := range []struct {
		arguments args
		kind      fault.Kind
		phrase    string
	}{
		{drawing(" ", "new/a.png"), fault.Invalid, "description"},
		{drawing(strings.Repeat("x", 500_001), "new/a.png"), fault.TooLarge, "500000"},
		{drawing("x", "new/a.png", "count", 9), fault.Invalid, "8"},
		{drawing("x", "new/a.png", "size", "8K"), fault.Invalid, "4K"},
		{drawing("x", "new/a.png", "aspect_ratio", "wide"), fault.Invalid, "16:9"},
		{drawing("x", "new/a.png", "model", "../files?x="), fault.Invalid, "model"},

		{drawing("x", "a.webp"), fault.Invalid, ".png, .jpg"},
		{drawing("x", ""), fault.Invalid, "output_path"},
		{drawing("x", "code.png", "overwrite", true), fault.Invalid, "main.go"},
		{drawing("x", "old.png"), fault.Invalid, "overwrite: true"},
		{drawing("x", "set.png", "count", 3), fault.Invalid, "set-2.png already exists"},
		{drawing("x", "folder.png", "overwrite", true), fault.Invalid, "folder"},
		{drawing("x", "main.go/a.png"), fault.Invalid, "not a directory"},
		{drawing("x", "locked.png", "overwrite", true), fault.Denied, "permission"},
		{drawing("x", ".git/a.png"), fault.Denied, "protected"},
		{drawing("x", "~/Pictures/.ssh/a.png"), fault.Denied, "protected"},
		{drawing("x", "../a.png"), fault.Denied, "--root"},
		{drawing("x", "out/a.png"), fault.Denied, "--root"},
		{drawing("x", "~/Desktop/up/a.png"), fault.Denied, "--root"},
		{drawing("x", "~/Downloads/a.png"), fault.Denied, "--root"},
		{drawing("x", "~/Pictures/family.png", "overwrite", true), fault.Denied, "--root"},

		{drawing("x", "new/a.png", "input_images", "absent.png"), fault.Invalid, "absent.png"},
		{drawing("x", "new/a.png", "input_images", "notes.png"), fault.Invalid, "not a PNG, JPEG or WebP"},
		{drawing("x", "new/a.png", "input_images", "bomb.png"), fault.TooLarge, "60000×60000"},
		{drawing("x", "new/a.png", "input_images", "huge.png"), fault.TooLarge, "limit"},
		{drawing("x", "new/a.png", "input_images", []string{"large.png", "large.png"}), fault.TooLarge, "64 MB"},
		{drawing("x", "new/a.png", "input_images", slices.Repeat([]string{"old.png"}, 15)), fault.TooLarge, "14"},
		{drawing("x", "new/a.png", "input_images", ".ssh/key.png"), fault.Denied, "secret"},
		{drawing("x", "new/a.png", "input_images", "out/private.png"), fault.Denied, "--root"},
		{drawing("x", "new/a.png", "input_images", "~/Pictures/family.png"), fault.Denied, "--root"},
	} {
		br.fails(imageTool, c.arguments, c.kind, c.phrase)
	}
	equal(t, len(b.API.Requests()), 0)
	equal(t, b.exists("new"), false)

	br.ok(imageTool, drawing("newer", "old.png", "overwrite", true))
	b.holdsPicture("old.png", "newer")
}

func TestImageToolNeedsEditAccess(t *testing.T) {
	b := newBed(t)
	equal(t, slices.Contains(b.start().toolNames(), imageTool), true)
	equal(t, slices.Contains(b.start("--max-access=read").toolNames(), imageTool), false)
}

func TestImageInputsReachTheModelAsTheyAre(t *testing.T) {
	b := newImageBed(t)
	webp, err := base64.StdEncoding.DecodeString("UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA==")
	must(t, err)
	want := []fakeapi.Part{
		{Text: "combine them"},
		{InlineData: &fakeapi.Blob{MIMEType: "image/jpeg", Data: fakeapi.JPEG(fakeapi.Skyline(8, 8, 1))}},
		{InlineData: &fakeapi.Blob{MIMEType: "image/webp", Data: webp}},
	}
	b.write("misnamed.png", string(want[1].InlineData.Data))
	b.write("b.webp", string(webp))
	b.start().ok(imageTool, drawing("combine them", "c.png", "input_images", []string{"misnamed.png", b.path("b.webp")}))
	equal(t, b.lastRequest().Contents[0].Parts, want)
}

func TestImageOfOursServesAfterARestart(t *testing.T) {
	b := newImageBed(t)
	const name = "~/Desktop/city.png"
	first := b.start()
	first.ok(imageTool, drawing("a city", name))
	must(t, first.Close())

	br := b.start()
	br.fails(imageTool, drawing("add rain", name, "input_images", name), fault.Invalid, "overwrite: true")
	br.ok(imageTool, drawing("add rain", name, "input_images", name, "overwrite", true))
	equal(t, b.lastRequest().Contents[0].Parts[1].InlineData.Data, pictureOf("a city"))
	b.holdsPicture(name, "add rain")

	changed := pictureOf("add rain")
	changed[100]++
	b.write(name, string(changed))
	br.fails(imageTool, drawing("x", "a.png", "input_images", name), fault.Denied, "unchanged")
	br.fails(imageTool, drawing("x", name, "overwrite", true), fault.Denied, "--root")
}

var keptPicture = regexp.MustCompile(`kept at (\S+),`)

func TestImageRaceForOnePathLosesNothing(t *testing.T) {
	b := newBed(t)
	release := holdPictures(b)
	one, other := b.start("--wait=20ms"), b.start("--wait=20ms")
	first := one.ok(imageTool, drawing("first", "a.png"))
	eventually(t, "the first request", func() bool { return len(b.API.Requests()) == 1 })
	contains(t, one.awaitEnd(one.call(imageTool, drawing("second", "a.png")).JobID).Text, "another call is already making")

	third := other.ok(imageTool, drawing("third", "a.png"))
	eventually(t, "the other server's request", func() bool { return len(b.API.Requests()) == 2 })
	release()
	results := map[string]result{"first": one.awaitEnd(first.JobID), "third": other.awaitEnd(third.JobID)}
	equal(t, results["first"].Raw.IsError, !results["third"].Raw.IsError)
	for description, r := range results {
		path := "a.png"
		if kept := keptPicture.FindStringSubmatch(r.Text); kept != nil {
			path = kept[1]
		}
		b.holdsPicture(path, description)
	}
}

func TestImageIsKeptWhenItsPathGoesBad(t *testing.T) {
	b := newBed(t)
	b.API.Handle(func(r *fakeapi.Request) fakeapi.Reply {
		_ = os.WriteFile(b.path("art"), nil, 0o600)
		return drawPrompt(r)
	})
	br := b.start()
	r := br.call(imageTool, drawing("paid for", "art/a.png"))
	kept := keptPicture.FindStringSubmatch(r.Text)
	if kept == nil || !r.Raw.IsError {
		t.Fatalf("got: %s", r.Text)
	}
	b.holdsPicture(kept[1], "paid for")
	br.ok(imageTool, drawing("edit it", "b.png", "input_images", kept[1]))
}
