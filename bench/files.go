package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"gemini-bridge/internal/testbed"
)

// fileOperation is one job as each server takes it, in a given round.
type fileOperation struct {
	name   string
	rounds int
	calls  func(round int) (ours, theirs fileCall)
}

// benchFiles compares the files toolset with npm's @modelcontextprotocol/server-filesystem.
func benchFiles(_ context.Context, r *rig) error {
	peer, err := testbed.Tool("filesystem", "mcp-server-filesystem")
	if err != nil {
		return err
	}
	header("Operation", "Files", "gemini-bridge", "server-filesystem", "Faster by")
	for _, size := range []int{1000, 50_000} {
		t := tree{filepath.Join(r.Project, fmt.Sprint(size)), size}
		if err := errors.Join(t.write(), t.compare(r, peer), t.measureCapped(r)); err != nil {
			return err
		}
	}
	return nil
}

// tree is a project of 4 KB source files, 100 to a folder and two folders down.
type tree struct {
	dir   string
	files int
}

var sourceText = strings.Repeat("\tif err := step(ctx, \"a line of source\"); err != nil { return }\n", 64)

func (t tree) file(i int) string {
	return filepath.Join(t.dir, fmt.Sprintf("pkg%02d/dir%d/file%05d.go", i/1000, i/100%10, i))
}

func (t tree) write() error {
	for i := range t.files {
		if err := testbed.WriteFile(t.file(i), fmt.Sprintf("// file %d.\n%s", i, sourceText)); err != nil {
			return err
		}
	}
	return testbed.WriteFile(filepath.Join(t.dir, "large.txt"), strings.Repeat(sourceText, 32)+"the end")
}

func (t tree) compare(r *rig, peer string) error {
	// The peer cuts nothing, so for the same work neither may we.
	ours, err := startWire(r.bridge("--toolsets", "files", "--root", t.dir, "--max-out", "10000000"))
	if err != nil {
		return err
	}
	defer ours.close()
	theirs, err := startWire(r.Command(peer, t.dir))
	if err != nil {
		return err
	}
	defer theirs.close()

	for _, op := range t.operations() {
		costs, err := byTurns(op.rounds, func(round int) (cost, error) {
			ourCall, _ := op.calls(round)
			return ours.time(ourCall)
		}, func(round int) (cost, error) {
			_, theirCall := op.calls(round)
			return theirs.time(theirCall)
		})
		if err != nil {
			return err
		}
		row(op.name, fmt.Sprint(t.files), ms(costs[0].wall), ms(costs[1].wall), times(costs[1].wall, costs[0].wall))
	}
	row("Peak memory, with nothing cut", fmt.Sprint(t.files), ours.peakMemory(), theirs.peakMemory(), "")
	return nil
}

// measureCapped shows that with the default cap, memory does not grow with the tree.
func (t tree) measureCapped(r *rig) error {
	client, err := startWire(r.bridge("--toolsets", "files", "--root", t.dir))
	if err != nil {
		return err
	}
	defer client.close()
	var took cost
	last := t.files - 1
	for _, call := range []fileCall{
		{"FindFiles", args{}, t.file(0)},
		{"SearchText", args{"path": t.dir, "pattern": "source"}, "[cut: "},
		{"SearchText", args{"path": t.dir, "pattern": fmt.Sprintf(`file %d\.`, last)}, t.file(last)},
	} {
		if took, err = client.time(call); err != nil {
			return err
		}
	}
	row("Search the text of every file", fmt.Sprint(t.files), ms(took.wall), "", "")
	row("Peak memory at the default `--max-out`", fmt.Sprint(t.files), client.peakMemory(), "", "")
	return nil
}

func (t tree) operations() []fileOperation {
	const quick = 300
	whole := max(3, 20_000/t.files)
	last := filepath.Base(t.file(t.files - 1))
	same := func(ours, theirs string, a args, want string) (fileCall, fileCall) {
		return fileCall{ours, a, want}, fileCall{theirs, a, want}
	}
	return []fileOperation{
		{"Read a 4 KB file", quick, func(i int) (fileCall, fileCall) {
			return same("ReadFile", "read_text_file", args{"path": t.file(i)}, fmt.Sprintf("file %d.", i))
		}},
		{"Read a 128 KB file", 50, func(int) (fileCall, fileCall) {
			return same("ReadFile", "read_text_file", args{"path": filepath.Join(t.dir, "large.txt")}, "the end")
		}},
		{"Read 20 files", 50, func(i int) (fileCall, fileCall) {
			var paths []string
			for j := range 20 {
				paths = append(paths, t.file(20*i+j))
			}
			return same("ReadManyFiles", "read_multiple_files", args{"paths": paths}, fmt.Sprintf("file %d.", 20*i+19))
		}},
		{"List a folder of 100", quick, func(int) (fileCall, fileCall) {
			return same("ReadFolder", "list_directory", args{"path": filepath.Dir(t.file(0))}, filepath.Base(t.file(99)))
		}},
		{"List the tree", whole, func(int) (fileCall, fileCall) {
			return fileCall{"ReadFolder", args{"path": t.dir, "recursive": true, "max_entries": 2 * t.files}, last},
				fileCall{"directory_tree", args{"path": t.dir}, last}
		}},
		{"Find by name", whole, func(int) (fileCall, fileCall) {
			return fileCall{"FindFiles", args{"base": t.dir, "pattern": "**/*99.go"}, last},
				fileCall{"search_files", args{"path": t.dir, "pattern": "**/*99.go"}, last}
		}},
		{"Edit a file", quick, func(i int) (fileCall, fileCall) {
			find := func(i int) string { return fmt.Sprintf("file %d.", i) }
			return fileCall{"Edit", args{"path": t.file(i), "find": find(i), "replace": "edited"}, `"replaced":1`},
				fileCall{"edit_file", args{"path": t.file(quick + i), "edits": []args{{"oldText": find(quick + i), "newText": "edited"}}}, "+// edited"}
		}},
		{"Overwrite a file", quick, func(i int) (fileCall, fileCall) {
			return fileCall{"WriteFile", args{"path": t.file(i), "content": sourceText}, "ok"},
				fileCall{"write_file", args{"path": t.file(quick + i), "content": sourceText}, "Successfully"}
		}},
	}
}
