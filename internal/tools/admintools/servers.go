package admintools

import (
	"cmp"
	"context"

	"gemini-bridge/internal/engine/geminicli/admin"
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/workspace"
)

var scopes = []string{string(admin.UserSettings), string(admin.ProjectSettings)}

type listServersArguments struct {
	Scope admin.SettingsScope `json:"scope,omitempty" jsonschema:"Only the servers in those settings. Default: all, with those of extensions."`
	commonArguments
}

func listServersTool(service Service, maxAccess workspace.Access) mcpserver.Tool {
	startsServers := maxAccess.Includes(workspace.Full)
	listing := "List the MCP servers that Gemini CLI is set up to use, without their arguments, variables or headers. It starts none of them."
	if startsServers {
		listing = "List the MCP servers that Gemini CLI is set up to use, without their arguments, variables or headers. " +
			"In a folder that the user trusts in Gemini, it starts each one to see if it connects."
	}
	return define(mcpserver.Spec{
		Name: "gemini_mcp_list", Title: "List Gemini's MCP servers", Description: listing,
		ReadOnly: !startsServers, OpenWorld: startsServers, Idempotent: true,
		Advice: []mcpserver.Advice{{
			Use:  "inspect Gemini CLI",
			Text: "For Gemini CLI's own MCP servers and extensions: gemini_mcp_list, gemini_extensions_list.",
		}},
	}, func(ctx context.Context, args listServersArguments) (string, error) {
		return service.DescribeServers(ctx, args.Scope)
	}).Choose("scope", scopes...)
}

type removeServerArguments struct {
	Name  string              `json:"name" jsonschema:"The server's name."`
	Scope admin.SettingsScope `json:"scope,omitempty" jsonschema:"Whose settings to change. Default: project, which must be a folder that the user trusts in Gemini."`
	commonArguments
}

func (a removeServerArguments) scope() admin.SettingsScope {
	return cmp.Or(a.Scope, admin.ProjectSettings)
}

func removeServerTool(service Service) mcpserver.Tool {
	return define(mcpserver.Spec{
		Name: "gemini_mcp_remove", Title: "Remove an MCP server from Gemini", Destructive: true, Idempotent: true,
		Description: "Remove an MCP server from Gemini CLI's settings. The user must allow full access.",
	}, func(ctx context.Context, args removeServerArguments) (string, error) {
		return service.RemoveServer(ctx, args.scope(), args.Name)
	}).Choose("scope", scopes...)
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

func (a addServerArguments) server() admin.Server {
	server := admin.Server{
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

func addServerTool(service Service) mcpserver.Tool {
	return define(mcpserver.Spec{
		Name: "gemini_mcp_add", Title: "Add an MCP server to Gemini", Destructive: true, Idempotent: true,
		Description: "Add an MCP server to Gemini CLI's settings, replacing one of that name. Gemini will run it later, so the user must allow full access.",
	}, func(ctx context.Context, args addServerArguments) (string, error) {
		return service.AddServer(ctx, args.scope(), args.Name, args.server())
	}).Choose("scope", scopes...).Choose("transport", "stdio", "http", "sse")
}
