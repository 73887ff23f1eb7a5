package cli

import (
	"context"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gemini-bridge/internal/setup"
)

func doctorCommand(s *settings) *cobra.Command {
	var live, asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the set-up, and name the fix for each fault",
		Long: "Check the engine, the sign-in, images, folders, commands and each client's entry.\n\n" +
			"It spends no tokens without --live, and exits with status 1 if prompts cannot work.",
		Example: "  gemini-bridge doctor\n  gemini-bridge doctor --live --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			machine, err := thisMachine()
			if err != nil {
				return err
			}
			checks := slices.Concat(s.checkServer(cmd.Context(), live), setup.CheckClients(machine, inspectEntry))
			if err := context.Cause(cmd.Context()); err != nil {
				return err
			}
			return printChecklist(cmd.OutOrStdout(), setup.NewReport(version(), checks), asJSON)
		},
	}
	cmd.Flags().BoolVar(&live, "live", false, "also play a tool call and a follow-up, which spends a few thousand tokens")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the checks as JSON")
	return cmd
}

func (s *settings) checkServer(ctx context.Context, live bool) []setup.Check {
	b, err := s.open()
	if err != nil {
		return []setup.Check{{Name: "Settings", Verdict: setup.Fail, Detail: "the server would not start", Fix: err.Error()}}
	}
	defer b.close()
	file := setup.Check{Name: "Settings", Verdict: setup.OK, Detail: s.File}
	if _, err := os.Stat(s.File); err != nil {
		file.Detail = "defaults (there is no " + s.File + ")"
	}
	return slices.Concat(
		[]setup.Check{file},
		setup.CheckGemini(ctx, b.Agent, live),
		[]setup.Check{setup.CheckImages(ctx, b.Images)},
		b.reach(b.Workspace.Roots()).Checks(),
	)
}

// inspectEntry is a [setup.Inspector].
func inspectEntry(args []string) (setup.Reach, error) {
	s := &settings{flags: pflag.NewFlagSet("entry", pflag.ContinueOnError)}
	s.Declare(s.flags)
	s.flags.SetOutput(io.Discard)
	if err := s.flags.Parse(args); err != nil {
		return setup.Reach{}, err
	}
	return s.inspect()
}

func printChecklist(out io.Writer, report setup.Report, asJSON bool) (err error) {
	if asJSON {
		err = showJSON(out, report)
	} else {
		err = show(out, report.String())
	}
	if err == nil && !report.OK {
		return errReported
	}
	return err
}
