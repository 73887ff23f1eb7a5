# Pinned programs from npm, each installed into .tools/NAME on first use.
npm.gemini := @google/gemini-cli@0.72.0
npm.peers  := gemini-mcp-tool@1.1.8 ask-gemini-mcp@1.6.14

.PHONY: build run test bench soak lint

build:
	CGO_ENABLED=0 go build -trimpath -o bin/gemini-bridge ./cmd/gemini-bridge

run: build .tools/gemini
	@go run ./internal/demo

test: .tools/gemini
	go test -race -count=1 -timeout 40m ./...

bench: build .tools/gemini .tools/peers .tools/filesystem
	go run ./bench $(ONLY)

soak: .tools/gemini
	go test -tags soak -parallel 4 -count=1 -v -timeout 60m $(if $(SHORT),-short) $(if $(ONLY),-run '$(ONLY)') ./e2e/soak

lint:
	golangci-lint run ./...
	for os in linux darwin windows; do GOOS=$$os go vet ./... || exit 1; done

# The folder appears only when the install is whole.
.tools/%:
	rm -rf $@.partial && mkdir -p $@.partial
	npm install --prefix $@.partial --ignore-scripts --no-audit --no-fund --loglevel=error $(npm.$*)
	mv $@.partial $@

npm.filesystem := @modelcontextprotocol/server-filesystem@2026.8.31

-include mk/*.mk
