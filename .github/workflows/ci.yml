# Checked with actionlint. It has not run on GitHub yet.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # The tests through the binary read /proc, so they are for Linux.
  linux:
    name: make ${{ matrix.target }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        target: [test, test-clients, test-ship, soak SHORT=1, lint]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - if: matrix.target == 'test-ship' || matrix.target == 'lint'
        uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: tools
          create-args: -c conda-forge actionlint=1.7.12 golangci-lint=2.12.2 goreleaser=2.11.2
      - if: matrix.target == 'test-ship' || matrix.target == 'lint'
        run: echo "$MAMBA_ROOT_PREFIX/envs/tools/bin" >> "$GITHUB_PATH"
      - run: make ${{ matrix.target }}

  # Elsewhere: the portable unit tests, and the real CLI started with no prompt.
  others:
    name: ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    env:
      GEMINI_API_KEY: not-a-key
      GOOGLE_GEMINI_BASE_URL: http://127.0.0.1:9
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: go vet ./...
      - run: go test ./internal/setup
      - run: go install ./cmd/gemini-bridge
      - run: npm install --global --ignore-scripts "$(sed -n 's/^npm.gemini *:= *//p' Makefile | tr -d '\r')"
      - name: Install, check and uninstall
        run: |
          mkdir -p ~/.gemini
          echo '{"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false}}' > ~/.gemini/settings.json
          clients=(claude-code claude-desktop codex cursor vscode)
          for client in "${clients[@]}"; do gemini-bridge install "$client" --root .; done
          gemini-bridge doctor
          for client in "${clients[@]}"; do gemini-bridge uninstall "$client"; done
