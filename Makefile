# Pinned programs from npm, each installed into .tools/NAME on first use.
npm.gemini      := @google/gemini-cli@0.72.0
npm.peers       := gemini-mcp-tool@1.1.8 @ask-llm/gemini-mcp@1.9.2 @rlabs-inc/gemini-mcp@0.8.1
npm.filesystem  := @modelcontextprotocol/server-filesystem@2026.8.31
npm.claude      := @anthropic-ai/claude-code@2.1.358
npm.codex       := @openai/codex@0.177.4
npm.inspector   := @modelcontextprotocol/inspector@2.12.0
npm.conformance := @modelcontextprotocol/conformance@0.1.16
npm.mcpb        := @anthropic-ai/mcpb@2.1.2

.PHONY: build install run test test-clients test-ship soak fuzz bench lint dist

build:
	CGO_ENABLED=0 go build -trimpath -o bin/gemini-bridge ./cmd/gemini-bridge

install:
	go install ./cmd/gemini-bridge

run: build
	@go run ./internal/demo

# -count=1, because Go's test cache cannot see that the binary under test has changed.
test: .tools/gemini
	go test -race -count=1 -timeout 40m ./...

test-clients: .tools/gemini .tools/claude .tools/codex .tools/inspector .tools/conformance
	@node -e 'const [major, minor] = process.versions.node.split(".").map(Number); process.exit(major > 22 || major == 22 && minor >= 19 ? 0 : 1)' || \
		{ echo "The MCP Inspector needs Node 22.19 or later, and PATH has $$(node --version). Put a newer one first on PATH." >&2; exit 1; }
	go test -race -tags clients -count=1 -timeout 20m ./e2e/clients

# Needs goreleaser and actionlint.
test-ship: .tools/gemini .tools/claude .tools/mcpb
	actionlint .github/workflows/*.yml
	go test -tags ship -count=1 -timeout 40m ./e2e/ship

# SHORT=1 is the small form. ONLY=Limits picks tests by name.
soak: .tools/gemini
	go test -tags soak -parallel 4 -count=1 -v -timeout 60m $(if $(SHORT),-short) $(if $(ONLY),-run '$(ONLY)') ./e2e/soak

FUZZTIME := 20s
fuzz:
	for package in $$(go list ./internal/...); do \
		for target in $$(go test -list '^Fuzz' $$package | grep '^Fuzz'); do \
			go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) $$package || exit 1; \
		done; \
	done

# ONLY="api files" picks sections.
bench: build .tools/gemini .tools/peers .tools/filesystem
	go run ./bench $(ONLY)

# Needs golangci-lint.
lint:
	golangci-lint run ./...
	for os in linux darwin windows; do GOOS=$$os go vet ./... || exit 1; done

# Archives and .mcpb bundles for six targets, in dist/. Needs goreleaser.
dist:
	goreleaser release --snapshot --clean

# The folder appears only when the install is whole.
.tools/%:
	rm -rf $@.partial && mkdir -p $@.partial
	npm install --prefix $@.partial --ignore-scripts --no-audit --no-fund --loglevel=error $(npm.$*)
	mv $@.partial $@
