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
    thelper:
      test: { begin: false } # It takes the body of a test that runs on both engines for a helper.
    misspell:
      ignore-rules: [cancelled]
    nolintlint:
      require-explanation: true
      require-specific: true
    # A package may import only those below it in the table in docs/architecture.md.
    # From "faces" on, each rule is a layer, and allows those below that it uses.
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
          files: ["**/internal/setup/**", "**/internal/transport/**", "!$test"]
          list-mode: lax
          deny: &others [{ pkg: gemini-bridge/, desc: a package may import only those below it }]
          allow: [gemini-bridge/internal/agent, gemini-bridge/internal/engine$, gemini-bridge/internal/fault, gemini-bridge/internal/geminiconfig,
            gemini-bridge/internal/hostcmd, gemini-bridge/internal/imagegen, gemini-bridge/internal/proc, gemini-bridge/internal/store,
            gemini-bridge/internal/workspace]
        toolsets:
          files: ["**/internal/tools/**", "!$test"]
          list-mode: lax
          deny: *others
          allow: [gemini-bridge/internal/agent, gemini-bridge/internal/arguments, gemini-bridge/internal/audit, gemini-bridge/internal/engine$,
            gemini-bridge/internal/engine/geminicli/admin, gemini-bridge/internal/fault, gemini-bridge/internal/hostcmd,
            gemini-bridge/internal/imagegen, gemini-bridge/internal/job, gemini-bridge/internal/mcpserver, gemini-bridge/internal/proc,
            gemini-bridge/internal/prompt, gemini-bridge/internal/toolbox, gemini-bridge/internal/tools/compat,
            gemini-bridge/internal/tools/runner, gemini-bridge/internal/web, gemini-bridge/internal/workspace]
        mcpserver:
          files: ["**/internal/mcpserver/**", "!$test"]
          list-mode: lax
          deny: *others
          allow: [gemini-bridge/internal/agent, gemini-bridge/internal/arguments, gemini-bridge/internal/audit, gemini-bridge/internal/fault,
            gemini-bridge/internal/job, gemini-bridge/internal/workspace]
        agent:
          files: ["**/internal/agent/**", "!$test"]
          list-mode: lax
          deny: *others
          allow: [gemini-bridge/internal/account, gemini-bridge/internal/changeset, gemini-bridge/internal/engine$, gemini-bridge/internal/fault,
            gemini-bridge/internal/geminiconfig, gemini-bridge/internal/hostcmd, gemini-bridge/internal/proc, gemini-bridge/internal/prompt,
            gemini-bridge/internal/redact, gemini-bridge/internal/store, gemini-bridge/internal/toolbox, gemini-bridge/internal/web,
            gemini-bridge/internal/workspace]
        engines:
          files: ["**/internal/engine/api/**", "**/internal/engine/geminicli/**", "!$test"]
          list-mode: lax
          deny: *others
          allow: [gemini-bridge/internal/account, gemini-bridge/internal/engine$, gemini-bridge/internal/engine/geminicli/acp,
            gemini-bridge/internal/fault, gemini-bridge/internal/geminiconfig, gemini-bridge/internal/hostcmd, gemini-bridge/internal/proc,
            gemini-bridge/internal/prompt, gemini-bridge/internal/redact, gemini-bridge/internal/store, gemini-bridge/internal/toolbox, gemini-bridge/internal/workspace]
        engine:
          files: ["**/internal/engine/*.go", "!$test"]
          list-mode: lax
          deny: *others
          allow: [gemini-bridge/internal/account, gemini-bridge/internal/fault, gemini-bridge/internal/geminiconfig, gemini-bridge/internal/prompt,
            gemini-bridge/internal/toolbox, gemini-bridge/internal/workspace]
        toolbox:
          files: ["**/internal/toolbox/**", "!$test"]
          list-mode: lax
          deny: *others
          allow: [gemini-bridge/internal/arguments, gemini-bridge/internal/changeset, gemini-bridge/internal/fault,
            gemini-bridge/internal/geminiconfig, gemini-bridge/internal/hostcmd, gemini-bridge/internal/proc, gemini-bridge/internal/prompt,
            gemini-bridge/internal/redact, gemini-bridge/internal/web, gemini-bridge/internal/workspace]
        prompt:
          files: ["**/internal/prompt/**", "!$test"]
          list-mode: lax
          deny: *others
          allow: [gemini-bridge/internal/fault, gemini-bridge/internal/geminiconfig, gemini-bridge/internal/git, gemini-bridge/internal/redact,
            gemini-bridge/internal/store, gemini-bridge/internal/workspace]
        services:
          files: ["**/internal/imagegen/**", "**/internal/hostcmd/**", "**/internal/web/**", "**/internal/job/**", "**/internal/config/**", "!$test"]
          list-mode: lax
          deny: *others
          allow: [gemini-bridge/internal/account, gemini-bridge/internal/fault, gemini-bridge/internal/geminiconfig, gemini-bridge/internal/proc,
            gemini-bridge/internal/store, gemini-bridge/internal/workspace]
        changeset:
          files: ["**/internal/changeset/**", "!$test"]
          list-mode: lax
          deny: *others
          allow: [gemini-bridge/internal/changeset/, gemini-bridge/internal/fault, gemini-bridge/internal/git, gemini-bridge/internal/store,
            gemini-bridge/internal/workspace]
        account:
          files: ["**/internal/account/**", "!$test"]
          list-mode: lax
          deny: *others
          allow: [gemini-bridge/internal/fault, gemini-bridge/internal/geminiconfig, gemini-bridge/internal/proc, gemini-bridge/internal/store,
            gemini-bridge/internal/workspace]
        geminiconfig:
          files: ["**/internal/geminiconfig/**", "!$test"]
          list-mode: lax
          deny: *others
          allow: [gemini-bridge/internal/fault, gemini-bridge/internal/proc, gemini-bridge/internal/workspace]
        rules:
          files: ["**/internal/redact/**", "**/internal/workspace/**", "!$test"]
          list-mode: lax
          deny: *others
          allow: [gemini-bridge/internal/fault, gemini-bridge/internal/git, gemini-bridge/internal/proc, gemini-bridge/internal/store]
        git:
          files: ["**/internal/git/**", "!$test"]
          list-mode: lax
          deny: *others
          allow: [gemini-bridge/internal/fault, gemini-bridge/internal/proc, gemini-bridge/internal/store]
        base:
          files: ["**/internal/store/**", "**/internal/proc/**", "**/internal/audit/**", "**/internal/arguments/**", "!$test"]
          list-mode: lax
          deny: *others
          allow: [gemini-bridge/internal/fault]
        fault:
          files: ["**/internal/fault/**", "!$test"]
          list-mode: lax
          deny: *others

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [gemini-bridge]
