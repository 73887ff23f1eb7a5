package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/testbed"
)

// overhead is what the bridge adds to one kind of work.
type overhead struct {
	name   string
	engine engine.Name
	cost
	adds  time.Duration
	limit time.Duration // 0 if there is no target
}

// benchChanges times what it costs to record changes, in the repository of 50,000 files.
func benchChanges(ctx context.Context, r *rig) error {
	if err := r.useLargeRepository(); err != nil {
		return err
	}
	empty, flags, err := r.addEmptyRepository()
	if err != nil {
		return err
	}
	var all []overhead
	err = r.onEachEngine(ctx, append(flags, "--max-access", "full"), func(name engine.Name, client *testbed.Client) error {
		edits, err := r.timeEdits(ctx, name, client)
		if err != nil {
			return err
		}
		commands, err := r.timeCommandsAtFull(ctx, name, client, empty)
		all = append(append(all, edits...), commands...)
		return err
	})
	if err != nil {
		return err
	}
	left, err := r.output("git", "status", "--porcelain")
	if left != "" || err != nil {
		return errors.Join(fmt.Errorf("every task was undone, yet git status says: %.500s", left), err)
	}

	paragraph("All of the time counts as the bridge's, unless Gemini CLI takes part. Then the bridge adds its own CPU time to edits, " +
		"and to a command it adds the time over that in an empty repository. " +
		"A first command also waits for a look at the files, which a real model's first reply would leave time for.")
	header("Work", "Engine", "Time", "The bridge's own CPU time", "The bridge adds")
	for _, o := range all {
		row(o.name, code(o.engine), ms(o.wall), ms(o.cpu), ms(o.adds))
	}
	targetHeader()
	for _, o := range all {
		if o.limit > 0 {
			r.judge(o.name, o.engine, under(o.limit, o.adds))
		}
	}
	return nil
}

// timeEdits checks the files themselves after every call.
func (r *rig) timeEdits(ctx context.Context, name engine.Name, client *testbed.Client) (all []overhead, err error) {
	const edits, line = 50, "An added line."
	r.API.Handle(editFiles(edits))
	var job string
	var steps []step
	for _, c := range []struct {
		name, tool string
		args       args
		written    int // how many files have the line afterwards
	}{
		{"A task with 50 edits", "gemini_task", args{"prompt": line}, edits},
		{"Undoing the task", "gemini_apply", args{"undo": true}, 0},
		{"A proposal with 50 edits", "gemini_task", args{"prompt": line, "apply": false}, 0},
		{"Applying the proposal", "gemini_apply", args{}, edits},
		{"Undoing the proposal", "gemini_apply", args{"undo": true}, 0},
	} {
		all = append(all, overhead{name: c.name, engine: name, limit: 100 * time.Millisecond})
		steps = append(steps, func(int) (cost, error) {
			want := edited(edits)
			if c.tool == "gemini_apply" {
				c.args["job_id"], want = job, job
			}
			result, took, err := timeCall(ctx, client, c.tool, c.args, want)
			if written := r.countEdited(edits, line); err == nil && written != c.written {
				err = fmt.Errorf("%s left %d files edited, not %d", c.name, written, c.written)
			}
			job = result.JobID
			return took, err
		})
	}
	costs, err := byTurns(9, steps...)
	for i, c := range costs {
		all[i].cost, all[i].adds = c, c.wall
		if usesCLI := name == engine.CLI && strings.HasSuffix(all[i].name, "edits"); usesCLI {
			all[i].adds = c.cpu
		}
	}
	return all, err
}

// countEdited returns how many of the first n files of [editedFile] hold a line.
func (r *rig) countEdited(n int, line string) (found int) {
	for i := range n {
		if content, _ := os.ReadFile(filepath.Join(r.Project, editedFile(i))); strings.Contains(string(content), line) {
			found++
		}
	}
	return found
}

// timeCommandsAtFull compares tasks of one command and of several. Timing a command by
// itself would miss the look that follows it, which the cli engine takes in the background.
func (r *rig) timeCommandsAtFull(ctx context.Context, name engine.Name, client *testbed.Client, empty string) ([]overhead, error) {
	const further = 4
	task := func(dir string, commands int) step {
		var replies []fakeapi.Reply
		for i := range commands {
			replies = append(replies, runCommand(name, fmt.Sprintf("echo command %d | tee -a notes.txt", i)))
		}
		return func(int) (cost, error) {
			r.API.Script(append(replies, fakeapi.Say("done"))...)
			result, took, err := timeCall(ctx, client, "gemini_task", args{"prompt": "go", "access": "full", "cwd": dir}, fmt.Sprint("+command ", commands-1))
			if err == nil {
				_, err = call(ctx, client, "gemini_apply", args{"job_id": result.JobID, "undo": true}, "is undone")
			}
			return took, err
		}
	}
	costs, err := byTurns(7, task(r.Project, 1), task(r.Project, 1+further), task(empty, 1), task(empty, 1+further))
	if err != nil {
		return nil, err
	}
	each := func(one, several cost) cost {
		return cost{(several.wall - one.wall) / further, (several.cpu - one.cpu) / further}
	}
	first, next := costs[0], each(costs[0], costs[1])
	var firstInCLI, nextInCLI time.Duration
	if name == engine.CLI {
		firstInCLI, nextInCLI = costs[2].wall, each(costs[2], costs[3]).wall
	}
	return []overhead{
		{"A task with a first command at `full`", name, first, first.wall - firstInCLI, 0},
		{"Each further command at `full`", name, next, next.wall - nextInCLI, 200 * time.Millisecond},
	}, nil
}
