package cli

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"gemini-bridge/internal/engine/geminicli"
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/tools/clitools"
	"gemini-bridge/internal/tools/wrappertools"
	"gemini-bridge/internal/transport"
)

// tokenVariable is no setting, because every user can read a process's flags.
const tokenVariable = "GEMINI_BRIDGE_TOKEN"

func serveCommand(s *settings) *cobra.Command {
	return &cobra.Command{
		Use: "serve", Short: "Serve MCP on stdio (the default), or over HTTP", Args: cobra.NoArgs,
		Long: "Serve MCP on stdio, or with --http to several clients at once.\n\n" +
			"HTTP clients send a bearer token: " + tokenVariable + " or, without that,\none that is generated into the state folder.",
		Example: "  gemini-bridge serve --root ~/src --max-access read\n  gemini-bridge serve --http 127.0.0.1:8765 --root ~/src --prewarm",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if os.Getenv(geminicli.WorkerVariable) != "" {
				return serveNothing(cmd)
			}
			b, err := s.open()
			if err != nil {
				return err
			}
			defer b.close()
			// Clients launch the bare command, and must get stdio whatever the settings file holds.
			if s.HTTP != "" && (cmd.HasParent() || s.Origin("http") == "--http") {
				return b.serveHTTP(cmd)
			}
			return b.serveStdio(cmd)
		},
	}
}

func (b *bridge) serveStdio(cmd *cobra.Command) error {
	server := mcpserver.NewServer(b.Options, b.allToolsets()...)
	if len(b.config.Roots) == 0 {
		server.AddReceivingMiddleware(mcpserver.FollowRoots(b.Workspace))
	}
	if isInteractive(cmd.InOrStdin()) {
		cmd.PrintErrln("Waiting for an MCP client on stdin; Ctrl-C stops. To set one up, see `gemini-bridge install --help`.")
	}
	go b.prewarm(cmd.Context())
	return transport.Stdio(cmd.Context(), server, cmd.InOrStdin(), cmd.OutOrStdout(), b.close)
}

// serveHTTP ignores clients' roots: one client's folder would be open to all the others.
func (b *bridge) serveHTTP(cmd *cobra.Command) (err error) {
	token, source := strings.TrimSpace(os.Getenv(tokenVariable)), tokenVariable
	if token == "" {
		source = filepath.Join(b.config.StateDir, "http-token")
		if token, err = transport.StoredToken(source); err != nil {
			return err
		}
	}
	endpoint, err := transport.Listen(transport.HTTPOptions{Address: b.config.HTTP, Token: token, CertFile: b.config.TLSCert, KeyFile: b.config.TLSKey})
	if err != nil {
		return err
	}
	cmd.PrintErrf("Serving MCP at %s\nBearer token: in %s\nShared folders: %s\n",
		endpoint.URL(), source, cmp.Or(strings.Join(b.Workspace.Roots(), ", "), "none (add one with --root)"))
	go b.prewarm(cmd.Context())
	return endpoint.Serve(cmd.Context(), mcpserver.NewServer(b.Options, b.allToolsets()...), b.close)
}

// serveNothing is for a bridge that its own Gemini CLI has started. With no
// tools it cannot recurse, and unlike a failure it puts no error in Gemini's way.
func serveNothing(cmd *cobra.Command) error {
	server := mcp.NewServer(&mcp.Implementation{Name: "gemini-bridge", Version: version()}, nil)
	return transport.Stdio(cmd.Context(), server, cmd.InOrStdin(), cmd.OutOrStdout(), func() {})
}

func (b *bridge) prewarm(ctx context.Context) {
	if !b.config.Prewarm {
		return
	}
	wantsCLI := slices.Contains(b.Toolsets, clitools.Name) || slices.Contains(b.Toolsets, wrappertools.Name)
	if err := b.Agent.Prewarm(ctx, wantsCLI); err != nil && ctx.Err() == nil {
		slog.Warn("cannot prewarm Gemini CLI", "error", err)
	}
}
