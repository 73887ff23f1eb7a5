package cli

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"gemini-bridge/internal/config"
)

// bundleKeyVariable carries the bundle's key option. Were it GEMINI_API_KEY
// itself, an option left unset would hide the user's own key.
const bundleKeyVariable = "GEMINI_BRIDGE_BUNDLE_KEY"

// bundleCommand is how the .mcpb bundle starts the server. Claude Desktop can
// pass a list of folders only as bare arguments.
func bundleCommand(s *settings) *cobra.Command {
	return &cobra.Command{
		Use: "bundle [FOLDER...]", Hidden: true,
		RunE: func(cmd *cobra.Command, folders []string) error {
			// The home folder never becomes a root by itself, wherever we were launched.
			home, err := os.UserHomeDir()
			if err == nil {
				err = os.Chdir(home)
			}
			for _, folder := range folders {
				if !config.IsUnset(folder) {
					err = errors.Join(err, s.flags.Set("root", folder))
				}
			}
			if key := strings.TrimSpace(os.Getenv(bundleKeyVariable)); !config.IsUnset(key) {
				err = errors.Join(err, os.Setenv("GEMINI_API_KEY", key))
			}
			if err != nil {
				return err
			}
			return serveCommand(s).RunE(cmd, nil)
		},
	}
}
