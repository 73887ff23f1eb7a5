package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gemini-bridge/internal/config"
	"gemini-bridge/internal/setup"
)

// installer is one run of install or uninstall.
type installer struct {
	*settings
	scope  string
	dryRun bool
	cmd    *cobra.Command
}

func installCommand(s *settings) *cobra.Command {
	in := &installer{settings: s}
	return in.command(in.install, &cobra.Command{
		Use:   "install [CLIENT]",
		Short: "Register the bridge with an MCP client",
		Long: "Register the bridge with " + strings.Join(setup.ClientNames(), ", ") + ".\nWith no client, list those found.\n\n" +
			"Server flags, such as --root, go into the entry. Those of an earlier install stay,\nunless they are given again.",
		Example: "  gemini-bridge install claude-desktop --root ~/projects\n  gemini-bridge install codex --max-access read --dry-run\n" +
			"  gemini-bridge install claude-code --scope project",
	})
}

func uninstallCommand(s *settings) *cobra.Command {
	in := &installer{settings: s}
	return in.command(in.uninstall, &cobra.Command{
		Use: "uninstall [CLIENT]", Short: "Remove the bridge from an MCP client",
		Example: "  gemini-bridge uninstall cursor",
	})
}

// command completes cmd with what install and uninstall share.
func (in *installer) command(run func(setup.Machine, *setup.File) error, cmd *cobra.Command) *cobra.Command {
	in.cmd = cmd
	cmd.Args, cmd.ValidArgs = cobra.ArbitraryArgs, setup.ClientNames()
	cmd.Flags().StringVar(&in.scope, "scope", string(setup.User), "whose `config` to edit: user, or project for a file that a team commits")
	cmd.Flags().BoolVar(&in.dryRun, "dry-run", false, "show the change to the entry, and write nothing")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		machine, err := thisMachine()
		if err != nil {
			return err
		}
		if len(args) == 0 {
			return in.list(machine)
		}
		client, err := setup.FindClient(strings.Join(args, " "))
		if err != nil {
			return err
		}
		file, err := client.Open(machine, setup.Scope(strings.ToLower(in.scope)))
		if err != nil {
			return err
		}
		return run(machine, file)
	}
	return cmd
}

func (in *installer) say(format string, args ...any) {
	_, _ = fmt.Fprintf(in.cmd.OutOrStdout(), format+"\n", args...)
}

func (in *installer) list(machine setup.Machine) error {
	table := tabwriter.NewWriter(in.cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	for _, client := range setup.Clients() {
		state := "not found"
		switch file, err := client.Open(machine, setup.User); {
		case err != nil:
			state = "unreadable\t" + err.Error()
		case file.Entry != nil:
			state = "installed\t" + file.Path
		case client.IsOn(machine):
			state = "found\t" + file.Path
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\n", client.Name, state) // Flush reports it.
	}
	_, _ = fmt.Fprintf(table, "\nNext: %s CLIENT\n", in.cmd.CommandPath())
	return table.Flush()
}

func (in *installer) install(machine setup.Machine, file *setup.File) error {
	flags := in.carriedFlags(file)
	if in.flags.Changed("http") {
		return fmt.Errorf("install writes an entry for stdio. Leave out --http, or add the server's URL in %s itself", file.Client.Title)
	}
	if _, err := in.inspect(); err != nil {
		return err
	}
	command, err := file.Command()
	if err != nil {
		return err
	}
	change, err := file.Install(command, flags)
	if err != nil {
		return err
	}

	needsFolders := !file.Client.HasProject() && len(change.Entry.Flag("root")) == 0 && !in.hasSavedRoots()
	if needsFolders && isInteractive(in.cmd.InOrStdin()) && !in.dryRun {
		folders, err := in.askForFolders(file)
		if err != nil {
			return err
		}
		for _, folder := range folders {
			flags, needsFolders = append(flags, "--root="+folder), false
		}
		if change, err = file.Install(command, flags); err != nil {
			return err
		}
	}

	if change.IsEmpty() {
		in.say("%s is already in %s.", setup.Name, file.Path)
	} else if err := in.apply(file, change, "Added "+setup.Name+" to"); err != nil {
		return err
	}
	if !in.dryRun {
		in.say("It starts: %s", change.Entry)
	}
	if needsFolders {
		in.say("\nNo folder is shared, so Gemini sees no files. To share some: %s --root FOLDER --root ANOTHER", file.CommandLine("install"))
	}
	if advice := machine.KeyAdvice(); advice != "" && file.Client.Desktop {
		in.say("\n%s", advice)
	}
	if file.Scope == setup.Project {
		in.say("\nEach member of the team needs %s on PATH, and must approve the project's servers in %s.", setup.Name, file.Client.Title)
	}
	if !in.dryRun && !change.IsEmpty() {
		in.say("\nRestart %s. To check the set-up: %s doctor", file.Client.Title, setup.Name)
	}
	return nil
}

func (in *installer) uninstall(_ setup.Machine, file *setup.File) error {
	change, err := file.Uninstall()
	if err != nil {
		return err
	}
	if change.IsEmpty() {
		in.say("%s is not in %s.", setup.Name, file.Path)
		return nil
	}
	if err := in.Load(in.flags); err != nil {
		return err
	}
	return in.apply(file, change, "Removed "+setup.Name+" from")
}

func (in *installer) apply(file *setup.File, change *setup.Change, done string) error {
	if in.dryRun {
		in.say("%s\nNothing was written. The rest of the file is not shown.", change.Diff())
		return nil
	}
	if file.Entry != nil && change.Entry != nil {
		done = "Updated " + setup.Name + " in"
	}
	backup, err := change.Apply(filepath.Join(in.StateDir, "backups"))
	if err != nil {
		return err
	}
	in.say("%s %s.", done, file.Path)
	if backup != "" {
		in.say("Backup: %s", backup)
	}
	return nil
}

// carriedFlags returns the server flags on the command line. It must run before
// the settings load, which marks those from variables and the file as set too.
func (in *installer) carriedFlags(file *setup.File) (flags []string) {
	in.flags.VisitAll(func(flag *pflag.Flag) {
		if !flag.Changed {
			return
		}
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			if value != "" && config.IsPath(flag) {
				value = file.Spell(value)
			}
			flags = append(flags, "--"+flag.Name+"="+value)
		}
	})
	return flags
}

// hasSavedRoots reports whether the settings file names roots. Those in a
// variable do not count: a desktop app would not see them.
func (in *installer) hasSavedRoots() bool {
	return len(in.Roots) > 0 && os.Getenv(config.Variable("root")) == ""
}
