package toolbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/prompt"
	"gemini-bridge/internal/redact"
	"gemini-bridge/internal/workspace"
)

type searchArguments struct {
	Pattern        string `json:"pattern" jsonschema:"An RE2 expression for one line. Start it with (?i) to ignore case."`
	DirPath        string `json:"dir_path,omitempty" jsonschema:"A folder or one file."`
	IncludePattern string `json:"include_pattern,omitempty" jsonschema:"A glob for the files, such as *.{ts,tsx}."`
	FixedStrings   bool   `json:"fixed_strings,omitempty" jsonschema:"Take the pattern as plain text."`
	Context        int    `json:"context,omitempty" jsonschema:"Lines to show around each match."`
}

func (a searchArguments) subject() string { return a.Pattern }

func searchTool() tool {
	return define(tool{
		Declaration: Declaration{Name: "search", ReadOnly: true, Description: "Search the text of files, except ignored ones. Each match comes as file:line:text."},
		needs:       workspace.Read, usesFiles: true, standsFor: []geminiconfig.Tool{geminiconfig.GrepSearch},
	}, (*invocation).search)
}

func (c *invocation) search(ctx context.Context, args searchArguments) (Result, error) {
	place, err := c.folder(ctx, args.DirPath)
	if err == nil {
		err = c.Scope.checkPolicy(geminiconfig.GrepSearch, "dir_path", place, geminiconfig.Arguments{"pattern": args.Pattern, "include_pattern": args.IncludePattern})
	}
	if err != nil {
		return Result{}, err
	}
	pattern, remark, err := compileLeniently(args.Pattern, args.FixedStrings)
	if err != nil {
		return Result{}, err
	}
	includes, err := c.includes(args.IncludePattern, place)
	if err != nil {
		return Result{}, err
	}

	held := c.held(place)
	found := &matches{invocation: c, pattern: pattern}
	search := workspace.Search{
		Pattern: pattern, Secrets: c.secrets(), Ignores: c.Scope.ignores(), Filter: maskFilter{c.Outbox}, MaxLines: maxMatches + 1,
		Context: min(max(args.Context, 0), maxContext), Shorten: found.excerpt,
		Selects: func(entry workspace.Entry) bool {
			_, isHeld := held[entry.Rel]
			return entry.IsDir() || !isHeld && includes(entry.Rel)
		},
		Found: found.add, Skipped: found.skip,
	}
	for _, name := range slices.Sorted(maps.Keys(held)) {
		if change := held[name]; change.To.Exists && (name == "." || includes(name)) && c.checkVisible(ctx, search.Secrets, change.Path, change.To) == nil {
			if hit, err := search.In(change.Path, change.To.Data); err == nil && hit.Lines != nil {
				found.add(hit)
			}
		}
	}
	if _, isHeld := held["."]; !isHeld {
		if err := place.Search(ctx, search); err != nil && (!errors.Is(err, fs.ErrNotExist) || len(held) == 0) {
			return Result{}, c.forModel(place, err)
		}
	}
	return Result{Text: found.String() + remark}, nil
}

// compileLeniently takes a pattern both as an expression and as plain text, since
// models write f( and items[0] without escapes. remark says if it is no expression.
func compileLeniently(expression string, fixed bool) (pattern *workspace.Pattern, remark string, err error) {
	switch {
	case expression == "":
		return nil, "", fault.New(fault.Invalid, "pattern is empty. Give the text to look for, or use find to look for files by name")
	case strings.Contains(expression, "\n"):
		return nil, "", fault.New(fault.Invalid, "pattern holds a line break, and a match cannot span lines. Search for one line, with context")
	}
	plain := regexp.QuoteMeta(expression)
	if !fixed && plain != expression {
		if _, err = regexp.Compile(expression); err == nil {
			pattern, err = workspace.CompilePattern("(?:" + expression + ")|" + plain)
		}
		if err == nil {
			return pattern, "", nil
		}
		remark = fmt.Sprintf("[The pattern was taken as plain text, since it is not RE2: %.200s]\n", err)
	}
	pattern, err = workspace.CompilePattern(plain)
	return pattern, remark, err
}

// includes returns a test of a file's name below dir. A pattern that starts with ! leaves files out.
func (c *invocation) includes(pattern string, dir workspace.Path) (func(name string) bool, error) {
	if pattern == "" {
		return func(string) bool { return true }, nil
	}
	pattern, negated := strings.CutPrefix(pattern, "!")
	glob, err := c.parseGlob(pattern, dir)
	return func(name string) bool { return glob.MatchesName(name, false) != negated }, err
}

// maskFilter makes a search see files as the model does.
type maskFilter struct{ outbox *prompt.Outbox }

func (f maskFilter) Apply(p workspace.Path, text string) string { return f.outbox.Mask(p, text).Text }
func (maskFilter) MayAdd(text string) bool                      { return redact.MayOverlapMask(text) }
