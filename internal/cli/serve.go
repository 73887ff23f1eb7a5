package cli

import (
	"context"
	"log/slog"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"gemini-bridge/internal/gemini"
	"gemini-bridge/internal/tools"
	"gemini-bridge/internal/transport"
)

func serveCommand(s *settings) *cobra.Command {
	return &cobra.Command{
		Use: "serve", Short: "Serve MCP on stdio (the default)", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if os.Getenv(gemini.WorkerVariable) != "" {
				return serveNothing(cmd)
			}
			b, err := s.open()
			if err != nil {
				return err
			}
			defer b.close()
			if s.Prewarm {
				go b.prewarm(cmd.Context())
			}
			return transport.Stdio(cmd.Context(), tools.NewServer(&b.Services), cmd.InOrStdin(), cmd.OutOrStdout(), b.close)
		},
	}
}

// serveNothing is for a bridge that its own Gemini CLI has started. With no
// tools it cannot recurse, and unlike a failure it puts no error in Gemini's way.
func serveNothing(cmd *cobra.Command) error {
	server := mcp.NewServer(&mcp.Implementation{Name: "gemini-bridge", Version: version()}, nil)
	return transport.Stdio(cmd.Context(), server, cmd.InOrStdin(), cmd.OutOrStdout(), func() {})
}

func (b *bridge) prewarm(ctx context.Context) {
	if err := b.Gemini.Prewarm(ctx); err != nil && ctx.Err() == nil {
		slog.Warn("cannot prewarm Gemini CLI", "error", err)
	}
}
