package cli

import "github.com/spf13/cobra"

func setupCommands(*settings) []*cobra.Command { return nil }
