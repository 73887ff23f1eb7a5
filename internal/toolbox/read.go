package toolbox

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/prompt"
	"gemini-bridge/internal/workspace"
)

// maxReadBytes bounds the text of one read: about 2,500 lines of code.
const maxReadBytes = 100_000

type readArguments struct {
	FilePath  string `json:"file_path"`
	StartLine int    `json:"start_line,omitempty" jsonschema:"Counted from 1."`
	EndLine   int    `json:"end_line,omitempty" jsonschema:"Inclusive."`
}

func (a readArguments) subject() string { return a.FilePath }

func readTool() tool {
	return define(tool{
		Declaration: Declaration{Name: "read", ReadOnly: true, Description: "Read a text file, an image or a PDF. Each line comes after its number and a tab, which are not part of the file."},
		needs:       workspace.Read, usesFiles: true, standsFor: []geminiconfig.Tool{geminiconfig.ReadFile},
	}, (*invocation).read)
}

func (c *invocation) read(ctx context.Context, args readArguments) (Result, error) {
	p, err := c.file(args.FilePath)
	if err == nil {
		err = c.Scope.checkPolicy(geminiconfig.ReadFile, "file_path", p, nil)
	}
	if err != nil {
		return Result{}, err
	}
	content, err := c.load(ctx, p)
	if err != nil {
		return Result{}, err
	}
	part, maskedLines, err := c.Outbox.Open(p.String(), content)
	var result Result
	var first, last, lines int
	switch {
	case err != nil:
		err = p.NotText(err)
	case part.IsMedia() && len(content) > prompt.MaxMediaBytes:
		err = fault.New(fault.TooLarge, "%s holds %d bytes, and the limit for an image or a PDF is %d. Go on without it", args.FilePath, len(content), prompt.MaxMediaBytes)
	case part.IsMedia():
		result = Result{Text: "The file is attached, as " + part.MIMEType + ".", Media: []prompt.Part{part}}
	default:
		result.Text, first, last, lines, err = numberLines(part.Text, args.StartLine, args.EndLine)
		maskedLines = slices.DeleteFunc(slices.Clone(maskedLines), func(line int) bool { return line < first || line > last })
	}
	if err != nil {
		return Result{}, err
	}
	c.Outbox.Read(p, content, first, last, lines)
	c.Outbox.Shown(p, maskedLines)
	return result, nil
}

// load returns what the model may see of a file: its proposed content, or else the real one.
func (c *invocation) load(ctx context.Context, p workspace.Path) (content []byte, err error) {
	if !c.Outbox.HasWritten(p) { // Not even the size of an ignored file is told.
		if err := c.Scope.ignores().Check(ctx, p); err != nil {
			return nil, c.forModel(p, err)
		}
	}
	file, held := c.Changes.Load(p)
	if !held {
		if info, err := p.Stat(); err == nil && info.IsDir() {
			return nil, fault.New(fault.Invalid, "%s is a folder. Use list for it", c.Outbox.Name(p))
		}
		if file, err = p.Load(workspace.MaxTextSize); err != nil {
			return nil, err
		}
	}
	if !file.Exists {
		return nil, c.missing(p)
	}
	return file.Data, c.checkVisible(ctx, c.secrets(), p, file)
}

func (c *invocation) missing(p workspace.Path) error {
	return fault.New(fault.Invalid, "%s: %w. Use find to look for its name", c.Outbox.Name(p), fs.ErrNotExist)
}

// numberLines returns the lines from start to end, or as many of them as fit, and
// which those are of how many. 0 stands for the first line and for the last.
func numberLines(text string, start, end int) (numbered string, first, last, total int, err error) {
	lines := bytes.Split(bytes.TrimSuffix(workspace.WithLineFeeds([]byte(text)), []byte("\n")), []byte("\n"))
	if first = max(start, 1); end <= 0 {
		end = math.MaxInt
	}
	switch {
	case text == "":
		return "[The file is empty.]", 0, 0, 0, nil
	case first > len(lines) || first > end:
		return "", 0, 0, 0, fault.New(fault.Invalid, "there are no such lines: the file has %d. Give a start_line up to that, and an end_line that is not below it", len(lines))
	}
	var out strings.Builder
	for last = first - 1; last < min(end, len(lines)) && (last < first || out.Len()+len(lines[last]) <= maxReadBytes); last++ {
		fmt.Fprintf(&out, "%d\t%s\n", last+1, clip(string(lines[last]), maxReadBytes, "Use search to see other parts of this line."))
	}
	switch {
	case last < min(end, len(lines)):
		fmt.Fprintf(&out, "[The file has %d lines. For the rest, read from start_line %d.]\n", len(lines), last+1)
	case last < len(lines):
		fmt.Fprintf(&out, "[The file has %d lines.]\n", len(lines))
	}
	return out.String(), first, last, len(lines), nil
}

// clip keeps the first limit bytes of text, and says how to get the rest.
func clip(text string, limit int, advice string) string {
	if len(text) <= limit {
		return text
	}
	return fmt.Sprintf("%s [%d more bytes are cut. %s]", strings.ToValidUTF8(text[:limit], ""), len(text)-limit, advice)
}
