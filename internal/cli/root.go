// Package cli is the command line, and the wiring from settings to services.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gemini-bridge/internal/config"
	"gemini-bridge/internal/proc"
)

// releaseVersion is set by the linker for a release.
var releaseVersion string

var (
	// errReported ends a command with status 1, after it has said why itself.
	errReported = errors.New("reported")
	// errInterrupted ends a command with the status that shells give to Ctrl-C.
	errInterrupted = errors.New("interrupted")
)

// Main runs the command line and returns the exit status.
func Main(args []string) int {
	// Catching SIGPIPE keeps a client that vanishes from ending us before we clean up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), endings...)
	defer stop()

	root := rootCommand()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errInterrupted):
		return 130
	case !errors.Is(err, errReported):
		fmt.Fprintln(os.Stderr, "gemini-bridge:", err)
	}
	return 1
}

// settings are the flags that every command shares, and the config behind them.
type settings struct {
	config.Config
	flags *pflag.FlagSet
}

func rootCommand() *cobra.Command {
	s := &settings{flags: pflag.NewFlagSet("settings", pflag.ContinueOnError)}
	s.Declare(s.flags)

	serve := serveCommand(s)
	root := &cobra.Command{
		Use:   "gemini-bridge",
		Short: "Give an MCP client Gemini, image generation and chosen commands",
		Long: "Give an MCP client Gemini, image generation and chosen commands.\n\n" +
			"With no command it serves MCP on stdio. Each flag is also a GEMINI_BRIDGE_* variable\nand a key in the settings file.",
		Example: "  gemini-bridge install claude-code\n  gemini-bridge doctor\n  gemini-bridge call gemini_prompt prompt='Review this' attachments=src",
		Version: version(), RunE: serve.RunE,
		SilenceUsage: true, SilenceErrors: true,
	}
	root.PersistentFlags().AddFlagSet(s.flags)
	completeSettings(root)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w. See `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(serve, callCommand(s), installCommand(s), uninstallCommand(s), doctorCommand(s), versionCommand(), bundleCommand(s), watchdogCommand())
	return root
}

func version() string {
	if releaseVersion != "" {
		return releaseVersion
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "(devel)" && build.Main.Version != "" {
		return build.Main.Version
	}
	return "dev"
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "gemini-bridge", version())
			return err
		},
	}
}

const watchdogName = "watchdog"

func watchdogCommand() *cobra.Command {
	return &cobra.Command{
		Use: watchdogName, Hidden: true, Args: cobra.ExactArgs(1),
		Run: func(cmd *cobra.Command, args []string) { proc.Watch(args[0], cmd.InOrStdin()) },
	}
}
