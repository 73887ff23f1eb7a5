// Command gemini-bridge is an MCP server that gives an assistant the host's
// Gemini CLI, image generation and a few trusted commands.
package main

import (
	"os"

	"gemini-bridge/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
