package admintools

import (
	"context"

	"gemini-bridge/internal/mcpserver"
)

func versionTool(service Service) mcpserver.Tool {
	return define(mcpserver.Spec{
		Name: "gemini_version", Title: "Show Gemini CLI's version", ReadOnly: true, Idempotent: true,
		Description: "Show the version of the installed Gemini CLI.",
	}, func(ctx context.Context, _ commonArguments) (string, error) {
		return service.Version(ctx)
	})
}

func listExtensionsTool(service Service) mcpserver.Tool {
	return define(mcpserver.Spec{
		Name: "gemini_extensions_list", Title: "List Gemini's extensions", ReadOnly: true, Idempotent: true,
		Description: "List Gemini CLI's extensions with their servers, and which of their settings are set. It shows no setting's value.",
	}, func(ctx context.Context, _ commonArguments) (string, error) {
		return service.DescribeExtensions(ctx)
	})
}
