package filetools

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/workspace"
)

type readFolderArguments struct {
	Path       string `json:"path,omitempty" jsonschema:"The folder. Default: the first shared folder."`
	Recursive  bool   `json:"recursive,omitempty" jsonschema:"Also list the folders below it, except .git."`
	MaxEntries int    `json:"max_entries,omitempty" jsonschema:"Default: 2000."`
}

func readFolderTool(ws *workspace.Workspace) mcpserver.Tool {
	return mcpserver.Define(mcpserver.Spec{
		Name: "ReadFolder", Title: "List a folder", ReadOnly: true, Idempotent: true,
		Description: "List a folder as a JSON array of absolute paths. Folders end in /.",
	}, func(ctx context.Context, c *mcpserver.Call, args readFolderArguments) (*mcp.CallToolResult, error) {
		if args.MaxEntries < 0 {
			return nil, fault.New(fault.Invalid, "max_entries cannot be %d. Give a positive number", args.MaxEntries)
		}
		return list(ctx, c, ws, listing{dir: args.Path, pattern: "*", recursive: args.Recursive, most: cmp.Or(args.MaxEntries, 2000), marksFolders: true})
	})
}

type findFilesArguments struct {
	Pattern   string `json:"pattern,omitempty" jsonschema:"A glob, such as *.go or src/**/*.{js,ts}. Default: *."`
	Base      string `json:"base,omitempty" jsonschema:"The folder to look in. Default: the first shared folder."`
	Recursive *bool  `json:"recursive,omitempty" jsonschema:"Match a pattern without ** at any depth. Default: true."`
}

func findFilesTool(ws *workspace.Workspace) mcpserver.Tool {
	return mcpserver.Define(mcpserver.Spec{
		Name: "FindFiles", Title: "Find files by name", ReadOnly: true, Idempotent: true,
		Description: "Find files and folders by glob, outside .git. Returns a JSON array of absolute paths.",
	}, func(ctx context.Context, c *mcpserver.Call, args findFilesArguments) (*mcp.CallToolResult, error) {
		return list(ctx, c, ws, listing{dir: args.Base, pattern: cmp.Or(args.Pattern, "*"), recursive: isUnsetOrTrue(args.Recursive), most: math.MaxInt})
	})
}

// listing says which paths to list, and how.
type listing struct {
	dir, pattern string
	recursive    bool
	most         int  // the limit on entries
	marksFolders bool // whether a folder's path ends in a slash
}

// list returns the paths that l asks for, as many as fit in a result.
func list(ctx context.Context, c *mcpserver.Call, ws *workspace.Workspace, l listing) (*mcp.CallToolResult, error) {
	glob, err := workspace.ParseGlob(l.pattern, l.recursive)
	if err != nil {
		return nil, err
	}
	dir, err := ws.Dir(cmp.Or(l.dir, "."))
	if err != nil {
		return nil, err
	}
	c.Audit.Folder, c.Audit.Access = dir.String(), string(workspace.Read)
	paths, room := []string{}, c.MaxOut()
	var left omissions
	err = dir.Find(ctx, glob, func(entry workspace.Entry) bool {
		name := entry.Abs()
		if l.marksFolders && entry.LeadsToFolder() {
			name += "/"
		}
		switch room -= len(name) + len(`"",`); {
		case entry.Err != nil:
			left.skip(name, entry.Err)
		case len(paths) == l.most:
			left.cut = fmt.Sprintf("there are more than these %d entries. Raise max_entries, or list a folder further down", len(paths))
		case room < 0:
			left.cut = fmt.Sprintf("the result is full after %d entries. Ask for a folder further down, or a narrower pattern", len(paths))
		default:
			paths = append(paths, name)
		}
		return left.cut == ""
	})
	if err != nil {
		return nil, err
	}
	return listResult(paths, left)
}
