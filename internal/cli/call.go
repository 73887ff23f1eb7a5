package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"gemini-bridge/internal/mcpserver"
)

// cancelGrace is how long a call has, after Ctrl-C, to say what it had done.
const cancelGrace = 2 * time.Second

func callCommand(s *settings) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "call TOOL [key=value...]",
		Short: "Call one tool, wait until it is done and print the result",
		Long: "Call one tool, wait until it is done and print the result whole. Repeat a key to make a list.\n\n" +
			"The exit status is 1 if the tool fails. Ctrl-C cancels the work, prints what it had done\nand exits with 130.",
		Example: "  gemini-bridge call gemini_prompt prompt='Find the bug' attachments=main.go attachments=docs\n" +
			"  gemini-bridge call gemini_status --json",
		ValidArgsFunction: s.completeCall,
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := s.newCaller(cmd.Context())
			if err != nil {
				return err
			}
			defer c.close()
			result, err := c.call(cmd, args)
			if err == nil {
				err = printResult(cmd.OutOrStdout(), result, asJSON)
			}
			if cmd.Context().Err() != nil {
				return errInterrupted
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the structured result")
	return cmd
}

// caller is a real MCP client of a server in this process.
type caller struct {
	*bridge
	session  *mcp.ClientSession
	tools    []*mcp.Tool
	progress progressLine
}

// newCaller returns a caller whose calls are cancelled when ctx ends. It must be closed.
func (s *settings) newCaller(ctx context.Context) (*caller, error) {
	b, err := s.open()
	if err != nil {
		return nil, err
	}
	c := &caller{bridge: b}
	client := mcp.NewClient(&mcp.Implementation{Name: "gemini-bridge call", Version: version()}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { c.progress.set(r.Params.Message) },
	})
	clientEnd, serverEnd := net.Pipe()
	if _, err := mcpserver.NewBlockingServer(ctx, b.Options, b.allToolsets()...).Connect(ctx, unlimited(serverEnd), nil); err != nil {
		return nil, err
	}
	if c.session, err = client.Connect(ctx, unlimited(clientEnd), nil); err != nil {
		return nil, err
	}
	list, err := c.session.ListTools(ctx, nil)
	if err != nil {
		return nil, err
	}
	c.tools = list.Tools
	return c, nil
}

// unlimited carries a result of any size, where the SDK's in-memory transport stops at 16 MiB.
func unlimited(conn net.Conn) mcp.Transport {
	return &mcp.IOTransport{Reader: conn, Writer: conn, MaxLineLength: -1}
}

// call takes a tool's name and its key=value words.
func (c *caller) call(cmd *cobra.Command, words []string) (*mcp.CallToolResult, error) {
	if len(words) == 0 {
		return nil, errors.New("name a tool. " + c.choices())
	}
	if c.tool(words[0]) == nil {
		return nil, fmt.Errorf("there is no tool %q. %s", words[0], c.choices())
	}
	arguments, err := parseArguments(words[1:])
	if err != nil {
		return nil, err
	}
	ctx, giveUp := context.WithCancel(context.WithoutCancel(cmd.Context()))
	defer giveUp()
	defer context.AfterFunc(cmd.Context(), func() { time.AfterFunc(cancelGrace, giveUp) })()

	erase := c.progress.show(cmd.ErrOrStderr())
	defer erase()
	params := &mcp.CallToolParams{Name: words[0], Arguments: arguments}
	params.SetProgressToken(words[0])
	return c.session.CallTool(ctx, params)
}

// tool returns nil for an unknown name.
func (c *caller) tool(name string) *mcp.Tool {
	if i := slices.IndexFunc(c.tools, func(t *mcp.Tool) bool { return t.Name == name }); i >= 0 {
		return c.tools[i]
	}
	return nil
}

func (c *caller) choices() string {
	var names []string
	for _, t := range c.tools {
		names = append(names, t.Name)
	}
	return fmt.Sprintf("Choose from: %s. --toolsets, --max-access and --allow decide which there are", strings.Join(names, ", "))
}

// parseArguments leaves values as text, for the tool to read as its schema says.
// A repeated key makes a list.
func parseArguments(words []string) (map[string]any, error) {
	lists := map[string][]string{}
	for _, word := range words {
		key, value, found := strings.Cut(word, "=")
		if !found {
			return nil, fmt.Errorf("%q is not key=value. Quote a value that has spaces: prompt='two words'", word)
		}
		lists[key] = append(lists[key], value)
	}
	arguments := map[string]any{}
	for key, list := range lists {
		if arguments[key] = list; len(list) == 1 {
			arguments[key] = list[0]
		}
	}
	return arguments, nil
}

func printResult(out io.Writer, result *mcp.CallToolResult, asJSON bool) (err error) {
	switch {
	case asJSON && result.StructuredContent != nil:
		err = showJSON(out, result.StructuredContent)
	case asJSON:
		err = showJSON(out, result)
	default:
		var text strings.Builder
		for _, content := range result.Content {
			if block, ok := content.(*mcp.TextContent); ok {
				text.WriteString(strings.TrimSuffix(block.Text, "\n") + "\n")
			}
		}
		err = show(out, text.String())
	}
	if err == nil && result.IsError {
		return errReported
	}
	return err
}
