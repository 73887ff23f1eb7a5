package filetools

import (
	"context"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/workspace"
)

type searchTextArguments struct {
	Pattern         string `json:"pattern" jsonschema:"A regular expression (RE2), matched against each line."`
	Path            string `json:"path" jsonschema:"A file, or a folder to search through."`
	CaseInsensitive bool   `json:"case_insensitive,omitempty" jsonschema:"Ignore letter case."`
}

type matchedLine struct {
	Path string `json:"path,omitempty"` // only for a folder
	Line int    `json:"line"`
	Text string `json:"text"`
}

// maxLineCharacters keeps one minified line from filling a result.
const maxLineCharacters = 10_000

func searchTextTool(ws *workspace.Workspace) mcpserver.Tool {
	return mcpserver.Define(mcpserver.Spec{
		Name: "SearchText", Title: "Search in files", ReadOnly: true, Idempotent: true,
		Description: "Find the lines that match a pattern, as a JSON array of {line, text}, counted from 1. " +
			"In a folder each also has path, and binary files, links and what git ignores are passed over.",
	}, func(ctx context.Context, c *mcpserver.Call, args searchTextArguments) (*mcp.CallToolResult, error) {
		p, err := resolve(c, ws, args.Path, workspace.Read)
		if err != nil {
			return nil, err
		}
		matches, room := []matchedLine{}, c.MaxOut()
		var left omissions
		add := func(file workspace.Path, line workspace.Line) bool {
			match := matchedLine{Line: line.Number, Text: mcpserver.Clip(line.Text, min(maxLineCharacters, c.MaxOut()))}
			if file != p {
				match.Path = file.String()
			}
			if room -= len(match.Path) + len(match.Text) + len(`{"path":"","line":1000,"text":""},`); room < 0 && len(matches) > 0 {
				left.cut = fmt.Sprintf("the result is full after %d lines. Narrow the pattern or the path", len(matches))
				return false
			}
			matches = append(matches, match)
			return true
		}
		if args.CaseInsensitive {
			args.Pattern = "(?i)" + args.Pattern
		}
		pattern, err := workspace.CompilePattern(args.Pattern)
		if err != nil {
			return nil, err
		}
		if err := p.Search(ctx, workspace.Search{
			Pattern: pattern, Secrets: ws.Secrets(), MaxLines: c.MaxOut(),
			Found: func(hit workspace.Hit) bool {
				return !slices.ContainsFunc(hit.Lines, func(line workspace.Line) bool { return !add(hit.Path, line) })
			},
			Skipped: func(p workspace.Path, reason error) { left.skip(p.String(), reason) },
		}); err != nil {
			return nil, err
		}
		return listResult(matches, left)
	})
}
