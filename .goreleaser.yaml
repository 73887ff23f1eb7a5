version: 2
project_name: gemini-bridge

builds:
  - main: ./cmd/gemini-bridge
    env: [CGO_ENABLED=0]
    goos: [darwin, linux, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X gemini-bridge/internal/cli.releaseVersion={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    hooks:
      post:
        - >-
          go run ./packaging/mcpb -os {{ .Os }} -version {{ .Version }} -binary "{{ .Path }}"
          -out dist/{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}.mcpb

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README*
      - docs/*.md
      - packaging/.claude-plugin/marketplace.json
      - packaging/claude-plugin/.claude-plugin/plugin.json

checksum:
  name_template: checksums.txt
  extra_files:
    - glob: dist/*.mcpb

# The project has no public address to publish to.
release:
  disable: true
