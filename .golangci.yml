version: "2"
run:
  build-tags: [soak, clients, ship]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    errcheck:
      exclude-functions:
        - (*os.File).Close # where it matters, after a write, the code checks it
        - (*os.Root).Close
        - (io.ReadCloser).Close
        - (*github.com/gofrs/flock.Flock).Close
        - (*gemini-bridge/internal/testbed.Client).Close
        - os.RemoveAll
    misspell:
      ignore-rules: [cancelled]
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports point down the table in docs/architecture.md only. Each rule lists
    # the layer's own packages under "files", and denies those above it.
    depguard:
      rules:
        exec:
          files: ["**/internal/**", "**/cmd/**", "!**/internal/proc/**", "!**/internal/testbed/**", "!**/internal/demo/**", "!$test"]
          deny: [{ pkg: os/exec, desc: start programs through internal/proc }]
        shipped:
          files: ["**/internal/**", "**/cmd/**", "!**/internal/testbed/**", "!**/internal/demo/**", "!$test"]
          deny:
            - { pkg: gemini-bridge/internal/fakeapi, desc: not shipped }
            - { pkg: gemini-bridge/internal/testbed, desc: not shipped }
        faces:
          files: ["**/internal/setup/**", "**/internal/transport/**", "**/internal/tools/**", "!$test"]
          deny:
            - { pkg: gemini-bridge/internal/cli, desc: imports point down }
            - { pkg: gemini-bridge/internal/setup, desc: imports point down }
            - { pkg: gemini-bridge/internal/transport, desc: imports point down }
            - { pkg: gemini-bridge/internal/config, desc: take an options struct }
        services:
          files: ["**/internal/gemini/**", "**/internal/imagegen/**", "**/internal/hostcmd/**", "**/internal/job/**", "**/internal/web/**", "**/internal/config/**", "!$test"]
          list-mode: lax
          allow: [gemini-bridge/internal/workspace, gemini-bridge/internal/proc, gemini-bridge/internal/fault]
          deny: [{ pkg: gemini-bridge/, desc: a service imports no other }]
        workspace:
          files: ["**/internal/workspace/**", "!$test"]
          list-mode: lax
          allow: [gemini-bridge/internal/proc, gemini-bridge/internal/fault]
          deny: [{ pkg: gemini-bridge/, desc: imports point down }]
        base:
          files: ["**/internal/proc/**", "**/internal/audit/**", "**/internal/fault/**", "!$test"]
          deny: [{ pkg: gemini-bridge/, desc: imports point down }]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [gemini-bridge]
