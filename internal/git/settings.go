package git

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"gemini-bridge/internal/store"
)

// Settings are the parts of git's config that say which files it ignores and
// which it runs. The paths are absolute.
type Settings struct {
	// ExcludeFiles hold ignore rules for the whole repository, in rising order of precedence.
	ExcludeFiles []string
	IgnoreCase   bool
	HooksDir     string
}

// Settings returns the settings of the repository at top. Without git they are
// git's defaults.
func (c *Client) Settings(ctx context.Context, top string) (Settings, error) {
	if settings, found := recall(c, &c.settings, top); found {
		return settings, nil
	}
	home := cmp.Or(c.Env["HOME"], c.Env["USERPROFILE"])
	userDir := filepath.Join(cmp.Or(c.Env["XDG_CONFIG_HOME"], filepath.Join(home, ".config")), "git")
	own, common := Dirs(top)
	// These may not exist yet. HEAD decides which "onbranch" includes apply.
	files := []string{filepath.Join(home, ".gitconfig"), filepath.Join(userDir, "config"), filepath.Join(common, "config"), filepath.Join(own, "config.worktree"), filepath.Join(own, "HEAD")}
	listing, err := c.ask(ctx, top, "config", "--list", "--show-origin", "-z")
	if err != nil {
		return Settings{}, err
	}

	settings := Settings{ExcludeFiles: []string{filepath.Join(userDir, "ignore"), filepath.Join(common, "info", "exclude")}, HooksDir: filepath.Join(common, "hooks")}
	absolute := func(path string) string {
		if rest, found := strings.CutPrefix(path, "~/"); found {
			return filepath.Join(home, rest)
		}
		return from(top, path)
	}
	for fields := strings.Split(listing, "\x00"); len(fields) >= 2; fields = fields[2:] {
		if file, found := strings.CutPrefix(fields[0], "file:"); found && !slices.Contains(files, from(top, file)) {
			files = append(files, from(top, file))
		}
		switch key, value, hasValue := strings.Cut(fields[1], "\n"); key {
		case "core.excludesfile":
			settings.ExcludeFiles[0] = absolute(value)
		case "core.hookspath":
			settings.HooksDir = absolute(value)
		case "core.ignorecase":
			settings.IgnoreCase = !hasValue || slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(value))
		}
	}
	remember(c, &c.settings, top, stamped[Settings]{settings, files, store.Stamp(files...)})
	return settings, nil
}
