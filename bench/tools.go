package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/testbed"
)

// benchTools times every tool through stdio, HTTP and `call`, at a usual size
// and at ten times that.
func benchTools(ctx context.Context, r *rig) error {
	if err := r.useLargeRepository(); err != nil {
		return err
	}
	if err := r.makeDocuments(); err != nil {
		return err
	}
	// Fetching refuses loopback, so pages come through a proxy that is their site too.
	site := httptest.NewServer(http.HandlerFunc(servePage))
	defer site.Close()
	r.Env = r.Env.With(proc.Env{"HTTP_PROXY": site.URL, "NO_PROXY": "127.0.0.1", "MCP_BASH_ALLOW": "1"})

	header("Tool", "Engine", "Usual size", "stdio", "HTTP", "`call`", "10x: stdio", "HTTP", "`call`")
	const most = "core,cli,files,admin,web"
	for _, group := range []toolGroup{
		{most, engine.API, modelCases()}, {most, engine.CLI, append(modelCases(), cliCase)},
		{"wrappers", engine.CLI, wrapperCases()}, {most, "", otherCases()},
	} {
		if err := group.time(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

// toolGroup is the rows that one set of flags serves.
type toolGroup struct {
	toolsets string
	engine   engine.Name // "" if it makes no difference to them
	cases    []toolCase
}

func (g toolGroup) time(ctx context.Context, r *rig) error {
	flags := []string{"--toolsets", g.toolsets, "--engine", string(cmp.Or(g.engine, engine.API)), "--max-access", "full", "--allow", "cat", "--max-out", "2000000"}
	stdio, err := testbed.Launch(ctx, r.bridge(flags...))
	if err != nil {
		return err
	}
	defer stdio.Close()
	overHTTP, err := testbed.LaunchHTTP(ctx, r.bridge(flags...))
	if err != nil {
		return err
	}
	defer overHTTP.Close()

	through := func(client *testbed.Client) caller {
		return func(tool string, arguments args, want string) (string, error) {
			return readWhole(ctx, client, tool, arguments, want)
		}
	}
	for _, c := range g.cases {
		cells := []string{code(c.tool), string(g.engine), c.size}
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
				cells = append(cells, ms(took.wall))
			}
		}
		row(cells...)
	}
	return nil
}

// caller calls a tool and returns its text. It fails unless that holds want.
type caller func(tool string, arguments args, want string) (string, error)

func (r *rig) throughCommand(flags []string) caller {
	return func(tool string, arguments args, want string) (string, error) {
		words := []string{"call", tool}
		for name, value := range arguments {
			list, isList := value.([]string)
			if !isList {
				list = []string{fmt.Sprint(value)}
			}
			for _, item := range list {
				words = append(words, name+"="+item)
			}
		}
		out, err := outputOf(r.bridge(append(words, flags...)...))
		return out, cmp.Or(err, expect("call", out, want))
	}
}

// toolCase is one row. A tool with no size is timed once.
type toolCase struct {
	tool, size string
	trial      func(scale int) trial
}

type trial struct {
	args  args
	want  string
	reply fakeapi.Handler // nil if the model is not asked
	// before runs ahead of each call, untimed, and may change args.
	before func(r *rig, call caller, arguments args) error
}

func (c toolCase) time(r *rig, call caller, scale, rounds int) (cost, error) {
	t := c.trial(scale)
	if t.reply != nil {
		r.API.Handle(t.reply)
	}
	return median(rounds, func(int) (cost, error) {
		if t.before != nil {
			if err := t.before(r, call, t.args); err != nil {
				return cost{}, err
			}
		}
		return timed(func() (string, error) { return call(c.tool, t.args, t.want) })
	})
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
