package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/testbed"
)

// benchTools times every tool through stdio, HTTP and `call`, at a usual size
// and at ten times that.
func benchTools(ctx context.Context, r *rig) error {
	if err := errors.Join(r.makeRepository(".", 50_000), r.makeDocuments()); err != nil {
		return err
	}
	// Fetching refuses loopback, so pages come through a proxy that is their site too.
	site := httptest.NewServer(http.HandlerFunc(servePage))
	defer site.Close()
	r.Env = r.Env.With(proc.Env{"HTTP_PROXY": site.URL, "NO_PROXY": "127.0.0.1", "MCP_BASH_ALLOW": "1"})

	header("Tool", "Usual size", "stdio", "HTTP", "`call`", "10x: stdio", "HTTP", "`call`")
	for _, group := range []struct {
		toolsets string
		cases    []toolCase
	}{{"core,cli,files,admin,web", mainCases()}, {"wrappers", wrapperCases()}} {
		flags := []string{"--toolsets", group.toolsets, "--max-access", "full", "--allow", "cat", "--max-out", "2000000"}
		if err := r.timeCases(ctx, flags, group.cases); err != nil {
			return err
		}
	}
	return nil
}

func (r *rig) timeCases(ctx context.Context, flags []string, cases []toolCase) error {
	stdio, err := r.start(ctx, flags...)
	if err != nil {
		return err
	}
	defer stdio.Close()
	overHTTP, err := testbed.LaunchHTTP(ctx, r.Command(r.binary, flags...))
	if err != nil {
		return err
	}
	defer overHTTP.Close()

	through := func(client *testbed.Client) caller {
		return func(tool string, args testbed.Args, want string) error {
			return readWhole(ctx, client, tool, args, want)
		}
	}
	for _, c := range cases {
		cells := []string{"`" + c.tool + "`", c.size}
		for _, scale := range []int{1, 10} {
			for i, call := range []caller{through(stdio), through(overHTTP), r.throughCommand(flags)} {
				if c.size == "" && scale > 1 {
					cells = append(cells, "")
					continue
				}
				took, err := c.time(r, call, scale, []int{7, 7, 3}[i])
				if err != nil {
					return fmt.Errorf("%s at %dx: %w", c.tool, scale, err)
				}
				cells = append(cells, ms(took))
			}
		}
		row(cells...)
	}
	return nil
}

// caller calls a tool, and fails unless its result holds want.
type caller func(tool string, args testbed.Args, want string) error

func (r *rig) throughCommand(flags []string) caller {
	return func(tool string, args testbed.Args, want string) error {
		words := []string{"call", tool}
		for name, value := range args {
			list, isList := value.([]string)
			if !isList {
				list = []string{fmt.Sprint(value)}
			}
			for _, item := range list {
				words = append(words, name+"="+item)
			}
		}
		out, err := r.Command(r.binary, append(words, flags...)...).CombinedOutput()
		if err != nil || !strings.Contains(string(out), want) {
			return fmt.Errorf("call: no %q in: %.300s", want, out)
		}
		return nil
	}
}

// toolCase is one row. A tool with no size is timed once.
type toolCase struct {
	tool, size string
	trial      func(scale int) trial
}

type trial struct {
	args  testbed.Args
	want  string
	reply fakeapi.Handler // nil echoes
	// before runs ahead of each call, untimed, and may change args.
	before func(r *rig, call caller, args testbed.Args) error
}

func (c toolCase) time(r *rig, call caller, scale, rounds int) (time.Duration, error) {
	t := c.trial(scale)
	if r.API.Handle(fakeapi.Echo); t.reply != nil {
		r.API.Handle(t.reply)
	}
	var samples []time.Duration
	for range rounds {
		if t.before != nil {
			if err := t.before(r, call, t.args); err != nil {
				return 0, err
			}
		}
		began := time.Now()
		if err := call(c.tool, t.args, t.want); err != nil {
			return 0, err
		}
		samples = append(samples, time.Since(began))
	}
	return middle(samples), nil
}

// makeDocuments writes docs/1.txt, of 10 KB, and docs/10.txt.
func (r *rig) makeDocuments() (err error) {
	for _, scale := range []int{1, 10} {
		err = errors.Join(err, testbed.WriteFile(filepath.Join(r.Project, document(scale)), lines(scale*10_000, 0)))
	}
	return err
}

func document(scale int) string { return fmt.Sprintf("docs/%d.txt", scale) }

// page is the address of an HTML page of scale times 100 KB. The name is never resolved.
func page(scale int) string { return fmt.Sprint("http://bench.onion/", scale) }

func servePage(w http.ResponseWriter, r *http.Request) {
	scale, _ := strconv.Atoi(strings.Trim(r.URL.Path, "/"))
	w.Header().Set("Content-Type", "text/html")
	const section = `<h2>Heading</h2><p>Some <b>bold</b> text, and <a href="/more">a link</a>.</p><ul><li>An item</li></ul>`
	_, _ = io.WriteString(w, strings.Repeat(section, scale*100_000/len(section))+"<p>the end</p>")
}
