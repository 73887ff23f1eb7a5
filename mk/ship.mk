# Release files, and their tests behind the build tag "ship".
npm.mcpb := @anthropic-ai/mcpb@2.1.2

.PHONY: install dist test-ship

install:
	go install ./cmd/gemini-bridge

# Archives and .mcpb bundles for six targets, in dist/. Needs goreleaser on PATH.
dist:
	goreleaser release --snapshot --clean

# Needs goreleaser and actionlint on PATH.
test-ship: .tools/gemini .tools/claude .tools/mcpb
	actionlint .github/workflows/*.yml
	go test -tags ship -count=1 -timeout 40m ./e2e/ship
