package tools

import (
	"cmp"
	"context"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/gemini"
	"gemini-bridge/internal/workspace"
)

// longestAdminTime caps the default time limit, which is meant for a model's work.
const longestAdminTime = 2 * time.Minute

type adminArguments struct {
	TimeoutS float64 `json:"timeout_s,omitempty" jsonschema:"Time limit in seconds."`
}

func (a adminArguments) timeoutS() float64 { return a.TimeoutS }

type listServersArguments struct {
	Scope gemini.SettingsScope `json:"scope,omitempty" jsonschema:"Only the servers in those settings. Default: all, with those of extensions."`
	adminArguments
}

type removeServerArguments struct {
	Name  string               `json:"name" jsonschema:"The server's name."`
	Scope gemini.SettingsScope `json:"scope,omitempty" jsonschema:"Whose settings to change. Default: project, which must be a folder that the user trusts in Gemini."`
	adminArguments
}

func (a removeServerArguments) scope() gemini.SettingsScope {
	return cmp.Or(a.Scope, gemini.ProjectSettings)
}

type addServerArguments struct {
	removeServerArguments
	CommandOrURL string            `json:"command_or_url" jsonschema:"The program for stdio, or the address for http and sse."`
	Transport    string            `json:"transport,omitempty" jsonschema:"Default: stdio."`
	Args         []string          `json:"args,omitempty" jsonschema:"The program's arguments."`
	EnvVars      map[string]string `json:"env_vars,omitempty" jsonschema:"The program's variables."`
	Headers      map[string]string `json:"headers,omitempty" jsonschema:"Headers for http and sse."`
	TimeoutMS    int               `json:"timeout_ms,omitempty" jsonschema:"Gemini's time limit for the server's requests, in milliseconds."`
	Trust        bool              `json:"trust,omitempty" jsonschema:"Gemini calls its tools without asking the user."`
	Description  string            `json:"description,omitempty" jsonschema:"What the server is for."`
	IncludeTools []string          `json:"include_tools,omitempty" jsonschema:"Use only these of its tools."`
	ExcludeTools []string          `json:"exclude_tools,omitempty" jsonschema:"Use none of these."`
}

func (a addServerArguments) server() gemini.Server {
	server := gemini.Server{
		Args: a.Args, Env: a.EnvVars, Headers: a.Headers, TimeoutMS: a.TimeoutMS, Trust: a.Trust,
		Description: a.Description, IncludeTools: a.IncludeTools, ExcludeTools: a.ExcludeTools,
	}
	if a.Transport == "" || a.Transport == "stdio" {
		server.Command = a.CommandOrURL
	} else {
		server.URL, server.Type = a.CommandOrURL, a.Transport
	}
	return server
}

func adminTools(s *Services) []tool {
	scopes := []string{string(gemini.UserSettings), string(gemini.ProjectSettings)}
	startsServers := s.MaxAccess.Includes(workspace.Full)
	listing := "List the MCP servers that Gemini CLI is set up to use, without their arguments, variables or headers. It starts none of them."
	if startsServers {
		listing = "List the MCP servers that Gemini CLI is set up to use, without their arguments, variables or headers. " +
			"In a folder that the user trusts in Gemini, it starts each one to see if it connects."
	}
	return []tool{
		defineAdmin(spec{
			name: "gemini_version", title: "Show Gemini CLI's version", readOnly: true, idempotent: true,
			description: "Show the version of the installed Gemini CLI.",
		}, func(ctx context.Context, g *gemini.Service, _ adminArguments) (string, error) {
			return g.Version(ctx)
		}),

		defineAdmin(spec{
			name: "gemini_extensions_list", title: "List Gemini's extensions", readOnly: true, idempotent: true,
			description: "List Gemini CLI's extensions with their servers, and which of their settings are set. It shows no setting's value.",
		}, func(ctx context.Context, g *gemini.Service, _ adminArguments) (string, error) {
			return g.DescribeExtensions(ctx)
		}),

		defineAdmin(spec{
			name: "gemini_mcp_list", title: "List Gemini's MCP servers", description: listing,
			readOnly: !startsServers, openWorld: startsServers, idempotent: true,
		}, func(ctx context.Context, g *gemini.Service, args listServersArguments) (string, error) {
			return g.DescribeServers(ctx, args.Scope)
		}).choose("scope", scopes...),

		defineAdmin(spec{
			name: "gemini_mcp_add", title: "Add an MCP server to Gemini", destructive: true, idempotent: true,
			description: "Add an MCP server to Gemini CLI's settings, replacing one of that name. Gemini will run it later, so the user must allow full access.",
		}, func(ctx context.Context, g *gemini.Service, args addServerArguments) (string, error) {
			return g.AddServer(ctx, args.scope(), args.Name, args.server())
		}).choose("scope", scopes...).choose("transport", "stdio", "http", "sse"),

		defineAdmin(spec{
			name: "gemini_mcp_remove", title: "Remove an MCP server from Gemini", destructive: true, idempotent: true,
			description: "Remove an MCP server from Gemini CLI's settings. The user must allow full access.",
		}, func(ctx context.Context, g *gemini.Service, args removeServerArguments) (string, error) {
			return g.RemoveServer(ctx, args.scope(), args.Name)
		}).choose("scope", scopes...),
	}
}

// defineAdmin is [define] for a tool whose text is the stdout of its result.
func defineAdmin[A interface{ timeoutS() float64 }](s spec, do func(context.Context, *gemini.Service, A) (string, error)) tool {
	s.description += returnsExitReport
	return define(s, func(ctx context.Context, c *call, args A) (*mcp.CallToolResult, error) {
		limit, err := timeLimit(args.timeoutS(), min(c.DefaultTimeout, longestAdminTime))
		if err != nil {
			return c.exitResult("", "", err)
		}
		ctx, cancel := context.WithTimeoutCause(ctx, limit, fault.New(fault.Timeout, "Gemini CLI took more than %s. Try again, or raise timeout_s", limit))
		defer cancel()
		text, err := do(ctx, c.Gemini, args)
		return c.exitResult(text, "", err)
	})
}
