# Real MCP clients and checkers, for the tests behind the build tag "clients".
npm.claude      := @anthropic-ai/claude-code@2.1.358
npm.codex       := @openai/codex@0.177.4
npm.inspector   := @modelcontextprotocol/inspector@2.12.0
npm.conformance := @modelcontextprotocol/conformance@0.1.16

.PHONY: test-clients current-node

test-clients: current-node .tools/gemini .tools/claude .tools/codex .tools/inspector .tools/conformance
	go test -race -tags clients -timeout 20m ./e2e/clients

current-node:
	@node -e 'const [major, minor] = process.versions.node.split(".").map(Number); process.exit(major > 22 || major == 22 && minor >= 19 ? 0 : 1)' || \
		{ echo "The MCP Inspector needs Node 22.19 or later, and PATH has $$(node --version). Put a newer one first on PATH." >&2; exit 1; }
