package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"gemini-bridge/internal/tools"
)

func callCommand(s *settings) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "call TOOL [key=value...]",
		Short: "Call one tool, wait until it is done and print the result",
		Example: "  gemini-bridge call gemini_prompt prompt='Find the bug' attachments=main.go attachments=docs\n" +
			"  gemini-bridge call gemini_status --json",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			arguments, err := parseArguments(args[1:])
			if err != nil {
				return err
			}
			b, err := s.open()
			if err != nil {
				return err
			}
			defer b.close()
			result, err := b.call(cmd.Context(), args[0], arguments)
			if err != nil {
				return err
			}
			return printResult(cmd.OutOrStdout(), result, asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the structured result")
	return cmd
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

// call goes through a real MCP client, and returns a long result whole.
func (b *bridge) call(ctx context.Context, tool string, arguments map[string]any) (*mcp.CallToolResult, error) {
	b.Wait = math.MaxInt64
	clientEnd, serverEnd := mcp.NewInMemoryTransports()
	if _, err := tools.NewServer(&b.Services).Connect(ctx, serverEnd, nil); err != nil {
		return nil, err
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "gemini-bridge call", Version: version()}, nil).Connect(ctx, clientEnd, nil)
	if err != nil {
		return nil, err
	}
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return nil, err
	}
	return b.Complete(ctx, result)
}

func printResult(out io.Writer, result *mcp.CallToolResult, asJSON bool) (err error) {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	switch {
	case asJSON && result.StructuredContent != nil:
		err = encoder.Encode(result.StructuredContent)
	case asJSON:
		err = encoder.Encode(result)
	default:
		for _, content := range result.Content {
			if text, ok := content.(*mcp.TextContent); ok && err == nil {
				_, err = fmt.Fprintln(out, text.Text)
			}
		}
	}
	if err == nil && result.IsError {
		return errReported
	}
	return err
}
