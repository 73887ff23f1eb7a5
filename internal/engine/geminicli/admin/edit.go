package admin

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/gofrs/flock"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// Server is an MCP server as the CLI's settings hold it: a Command, or a URL
// with the Type "http" or "sse".
type Server struct {
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`

	URL     string            `json:"url,omitempty"`
	Type    string            `json:"type,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`

	TimeoutMS    int      `json:"timeout,omitempty"`
	Trust        bool     `json:"trust,omitempty"`
	Description  string   `json:"description,omitempty"`
	IncludeTools []string `json:"includeTools,omitempty"`
	ExcludeTools []string `json:"excludeTools,omitempty"`
}

func (s Server) check() error {
	address, err := url.Parse(s.URL)
	switch remote := s.Type != ""; {
	case s.TimeoutMS < 0:
		return fault.New(fault.Invalid, "timeout_ms cannot be negative. Leave it out for Gemini's default")
	case !remote && strings.TrimSpace(s.Command) == "":
		return fault.New(fault.Invalid, "command_or_url is empty. Name the server's program")
	case !remote && (strings.Contains(s.Command, "://") || len(s.Headers) > 0):
		return fault.New(fault.Invalid, "a stdio server has neither an address nor headers. Set transport to http or sse")
	case remote && len(s.Args)+len(s.Env) > 0:
		return fault.New(fault.Invalid, "an %s server has neither args nor env_vars. Use headers, or the stdio transport", s.Type)
	case remote && !strings.Contains(s.URL, "$") && (err != nil || address.Host == ""): // The CLI expands variables.
		return fault.New(fault.Invalid, "an %s server needs an address in command_or_url. Give one such as https://example.com/mcp", s.Type)
	}
	return nil
}

// isServerName refuses what the CLI would take for a flag or, as it does a last
// word of "help", for a command.
func isServerName(name string) bool {
	first, _ := utf8.DecodeRuneInString(name)
	return (unicode.IsLetter(first) || unicode.IsDigit(first) || first == '@') &&
		name != "help" && len(name) <= 200 && !strings.ContainsFunc(name, unicode.IsControl)
}

// AddServer saves a server under name, in place of any that has it, and says
// what it did. It starts nothing, but Gemini will, so it needs full access.
func (s *Service) AddServer(ctx context.Context, scope SettingsScope, name string, server Server) (string, error) {
	existed, err := s.editServers(ctx, scope, name, &server)
	switch {
	case err != nil:
		return "", err
	case existed:
		return fmt.Sprintf("MCP server %q updated in %s settings.", name, scope), nil
	}
	return fmt.Sprintf("MCP server %q added to %s settings.", name, scope), nil
}

// RemoveServer removes a server, and says so. It needs full access.
func (s *Service) RemoveServer(ctx context.Context, scope SettingsScope, name string) (string, error) {
	if _, err := s.editServers(ctx, scope, name, nil); err != nil {
		return "", err
	}
	return fmt.Sprintf("MCP server %q removed from %s settings.", name, scope), nil
}

// placeholderCommand is what the CLI saves, until [serverList.mend] replaces it.
const placeholderCommand = "gemini-bridge-has-not-finished-adding-this"

// editServers sets the entry of that name or, for nil, removes it.
//
// The CLI makes the change, so that its rules and an administrator's apply. But
// it is given only the name, and the rest is filled in afterwards, because CLI
// 0.72 cuts a variable at its first "=", saves the argument 1.10 as 1.1, and
// saves every other server with its $VARIABLES expanded, keys included, in a new
// file that anyone may read. This also keeps secrets off a command line.
func (s *Service) editServers(ctx context.Context, scope SettingsScope, name string, server *Server) (existed bool, err error) {
	files, err := s.checkServerEdit(scope, name, server)
	if err != nil {
		return false, err
	}
	unlock, err := s.lockSettings(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()

	before, err := readServerList(files.paths[scope])
	if err != nil {
		return false, err
	}
	if before.mode&0o200 == 0 {
		return false, fault.New(fault.Denied, "%s is read-only. The user can make it writable, or edit it themselves", before.path)
	}
	existed = before.entry(name) != nil
	args := []string{"mcp", "add", "--scope=" + string(scope), name, placeholderCommand}
	if server == nil {
		if !existed {
			return false, fault.New(fault.Invalid, "there is no MCP server %q in %s settings. gemini_mcp_list shows each server's scope", name, scope)
		}
		args = []string{"mcp", "remove", "--scope=" + string(scope), name}
	}
	out, runErr := s.subcommand(ctx, files.dir, nil, args...)

	// The file says what happened, and needs mending even if the CLI was stopped.
	after, err := readServerList(files.paths[scope])
	if err != nil {
		return existed, err
	}
	done := after.entry(name) == nil
	if server != nil {
		done = after.entry(name) != nil && strings.Contains(after.entry(name).String(), placeholderCommand)
	}
	if done {
		return existed, after.mend(before, name, server)
	}
	return existed, cmp.Or(runErr, out.failure("mcp "+args[1]))
}

func (s *Service) checkServerEdit(scope SettingsScope, name string, server *Server) (files settingsFiles, err error) {
	if err := s.MaxAccess.Require(workspace.Full); err != nil {
		return files, err
	}
	if !isServerName(name) {
		return files, fault.New(fault.Invalid, "%.200q cannot be a server's name. Choose another, of up to 200 bytes, that starts with a letter or a digit", name)
	}
	if server != nil {
		if err := server.check(); err != nil {
			return files, err
		}
	}
	files, err = s.findSettings()
	switch {
	case err != nil:
	case files.paths[scope] == "":
		err = fault.New(fault.Invalid, "there is no project folder. Use the scope user, or share one with --root DIR")
	case scope == ProjectSettings && !files.trusts:
		err = fault.New(fault.Denied, "Gemini changes a project's settings only in a folder that the user trusts. "+
			"They can trust %s by running gemini there. Or use the scope user", files.dir)
	}
	return files, err
}

// lockSettings makes edits take turns, also those of other bridges: each one rewrites a whole file.
func (s *Service) lockSettings(ctx context.Context) (unlock func(), err error) {
	lock := flock.New(filepath.Join(s.StateDir, "settings.lock"))
	if err = os.MkdirAll(s.StateDir, 0o700); err == nil {
		_, err = lock.TryLockContext(ctx, 50*time.Millisecond)
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return func() { lock.Close() }, err
}
