//go:build soak

package soak

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/testbed"
)

type args = testbed.Args

// limit is one stated limit. prepare returns the arguments of a call of the given size.
type limit struct {
	name, tool     string
	under, farOver int
	refusal        string // in the result of the call that is far over
	prepare        func(b *testbed.Bed, size int) (args, error)
}

// sparse writes a file that begins with head and takes no more room than that.
func sparse(b *testbed.Bed, name, head string, size int) error {
	path := filepath.Join(b.Project, name)
	return errors.Join(testbed.WriteFile(path, head), os.Truncate(path, int64(size)))
}

// text returns up to 70 MB of a text of this size. [sparse] makes up the rest.
func text(size int) string {
	return strings.Repeat("some text\n", min(size, 70<<20)/10+1)[:min(size, 70<<20)]
}

// inText prepares a call whose arguments name a.txt.
func inText(a args) func(*testbed.Bed, int) (args, error) {
	return func(b *testbed.Bed, size int) (args, error) { return a, sparse(b, "a.txt", text(size), size) }
}

var limits = []limit{
	{"prompt", "gemini_prompt", 3_999_000, 14_000_000, "limit is 4 MB", func(_ *testbed.Bed, size int) (args, error) {
		return args{"prompt": text(size)}, nil
	}},
	{"attached text", "gemini_prompt", 3_999_000, 4 << 30, "limit is 4 MB", inText(args{"prompt": "x", "attachments": "a.txt"})},
	{"attached PDF", "gemini_prompt", 14_999_000, 4 << 30, "limit is 15 MB", func(b *testbed.Bed, size int) (args, error) {
		return args{"prompt": "x", "attachments": "a.pdf"}, sparse(b, "a.pdf", "%PDF-1.4", size)
	}},
	{"attached files", "gemini_prompt", 19_999, 60_000, "20000 files", func(b *testbed.Bed, size int) (_ args, err error) {
		for i := 0; i < size && err == nil; i++ {
			err = testbed.WriteFile(filepath.Join(b.Project, "many", strconv.Itoa(i/500), strconv.Itoa(i)), "x")
		}
		return args{"prompt": "x", "attachments": "many"}, err
	}},
	{"message", "WriteFile", 15_000_000, 200_000_000, "limit of 16 MiB", func(_ *testbed.Bed, size int) (args, error) {
		return args{"path": "a.txt", "content": strings.Repeat("x", size)}, nil
	}},
	{"file that Gemini edits", "gemini_task", 16<<20 - 100, 4 << 30, "limit is", func(b *testbed.Bed, size int) (args, error) {
		b.API.Handle(func(r *fakeapi.Request) fakeapi.Reply {
			if r.Step() == 0 {
				return fakeapi.Call("edit", args{"file_path": "a.txt", "old_string": "first", "new_string": "1st"})
			}
			return fakeapi.Say(r.ToolResults()...)
		})
		return args{"prompt": "x"}, sparse(b, "a.txt", "first\n"+text(size-6), size)
	}},
	{"file for Edit", "Edit", 64<<20 - 100, 4 << 30, "limit is", inText(args{"path": "a.txt", "find": "some", "replace": "any", "count": 1})},
	{"file for ReadFile", "ReadFile", 199_000, 4 << 30, "[cut: ", inText(args{"path": "a.txt"})},
	{"searched line", "SearchText", 16<<20 - 100, 200 << 20, "16 MiB", func(b *testbed.Bed, size int) (args, error) {
		return args{"path": "a.txt", "pattern": "y"}, testbed.WriteFile(filepath.Join(b.Project, "a.txt"), strings.Repeat("x", size))
	}},
	{"glob alternatives", "FindFiles", 13, 200, "alternatives", func(_ *testbed.Bed, size int) (args, error) {
		return args{"pattern": strings.Repeat("{a,b}", size)}, nil
	}},
	{"command output", "shell_exec", 90_000, 2 << 30, "[cut: ", inText(args{"command": "cat", "args": "a.txt"})},
	{"page", "WebFetch", 14_999_000, 4 << 30, "15 MB", func(_ *testbed.Bed, size int) (args, error) {
		return args{"url": fmt.Sprint("http://site.onion/", size)}, nil
	}},
	{"pictures in a batch", "nanobanana_image", 8, 1_000_000, "count", func(b *testbed.Bed, size int) (args, error) {
		b.API.Script(fakeapi.Show(fakeapi.PNG(fakeapi.Skyline(1024, 1024, 1))))
		return args{"description": "x", "output_path": "a.png", "count": size, "overwrite": true}, nil
	}},
	{"input picture", "nanobanana_image", 64<<20 - 100, 4 << 30, "limit", func(b *testbed.Bed, size int) (args, error) {
		picture := fakeapi.PNG(fakeapi.Skyline(64, 64, 1))
		b.API.Script(fakeapi.Show(picture))
		return args{"description": "x", "output_path": "a.png", "input_images": "in.png", "overwrite": true}, sparse(b, "in.png", string(picture), size)
	}},
}

// serveBytes stands in for a proxy and every site behind it.
func serveBytes(w http.ResponseWriter, r *http.Request) {
	size, _ := strconv.Atoi(strings.Trim(r.URL.Path, "/"))
	w.Header().Set("Content-Type", "text/plain")
	for piece := text(1000); size > 0; size -= len(piece) {
		if _, err := io.WriteString(w, piece); err != nil {
			return
		}
	}
}

func TestLimits(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(serveBytes))
	defer proxy.Close()
	for _, l := range limits {
		t.Run(l.name, func(t *testing.T) {
			bed := newBed(t, engine.API)
			if l.tool == "WebFetch" {
				bed.Env["HTTP_PROXY"] = proxy.URL
			}
			attempt := func(size int, mostMB float64) (said string, failed bool) {
				bed.API.Script(fakeapi.Say("done"))
				arguments, err := l.prepare(bed, size)
				must(t, err)
				client, began := start(t, bed, "--toolsets", "core,files,web", "--allow", "cat", "--wait", "90s"), time.Now()
				defer client.Close()
				result, err := call(t.Context(), client, l.tool, arguments)
				took, peakMB := time.Since(began), testbed.PeakResidentMB(client.Cmd.Process.Pid)
				t.Logf("%d: %v, %.0f MB", size, took.Round(time.Millisecond), peakMB)
				if peakMB > mostMB || peakMB == 0 || took > 20*time.Second && !testing.Short() {
					t.Errorf("want the bridge alive, under %.0f MB and done in 20 s", mostMB)
				}
				return cmp.Or(result.Text, fmt.Sprint(err)), err != nil || result.Raw.IsError || result.Denied != nil
			}
			if said, failed := attempt(l.under, 700); failed {
				t.Errorf("just under the limit: %.500s", said)
			}
			if said, _ := attempt(l.farOver, 150); !strings.Contains(said, l.refusal) {
				t.Errorf("far over the limit, want %q in: %.500s", l.refusal, said)
			}
		})
	}
}
