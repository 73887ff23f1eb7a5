package toolbox

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/workspace"
)

// maxNames is how many names list and find return.
const maxNames = 1000

type listArguments struct {
	DirPath string `json:"dir_path,omitempty"`
}

func (a listArguments) subject() string { return a.DirPath }

func listTool() tool {
	return define(tool{
		Declaration: Declaration{Name: "list", ReadOnly: true, Description: "List one folder, by default the working folder. Folders end in /."},
		needs:       workspace.Read, usesFiles: true, standsFor: []geminiconfig.Tool{geminiconfig.ListDirectory},
	}, (*invocation).list)
}

func (c *invocation) list(ctx context.Context, args listArguments) (Result, error) {
	dir, err := c.folder(ctx, args.DirPath)
	if err == nil {
		err = c.Scope.checkPolicy(geminiconfig.ListDirectory, "dir_path", dir, nil)
	}
	if err != nil {
		return Result{}, err
	}
	everything, _ := workspace.ParseGlob("*", false) // It is valid.
	l, err := c.listBelow(ctx, dir, everything, maxNames)
	return l.result("", "The folder is empty.", "Use find with a pattern for the others."), err
}

// result puts prefix before each name. The last argument says how to get what is cut.
func (l listing) result(prefix, empty, more string) Result {
	var out strings.Builder
	for _, name := range l.names {
		out.WriteString(prefix + name + "\n")
	}
	if l.cut {
		fmt.Fprintf(&out, "[These are the first %d. %s]\n", len(l.names), more)
	}
	if l.ignored > 0 {
		fmt.Fprintf(&out, "[Not listed: %d that git or .geminiignore ignores. You cannot read such files; the caller can attach them.]\n", l.ignored)
	}
	return Result{Text: cmp.Or(out.String(), empty)}
}
