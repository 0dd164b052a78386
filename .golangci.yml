version: "2"

run:
  build-tags: [e2e, chaos, bench]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errname
    - errorlint
    - gocognit
    - gocritic
    - gosec
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    gocognit:
      min-complexity: 25
    gosec:
      excludes:
        - G104 # errcheck covers unchecked errors
        - G204 # the local garden and the tests exist to start programs
        - G304 # reading the files that an operator names is the point of a command line
        - G702 # G204 again, by taint analysis
        - G703 # G304 again, likewise
        - G704 # the command line exists to call the URL that its user names
        - G705 # every answer is JSON, served as JSON
        - G706 # slog escapes what it writes
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      disable:
        - require-error # it would turn independent checks of a table row into fatal ones
  exclusions:
    presets:
      - std-error-handling # Close, Flush and Fprint, whose errors nobody can act on
    rules:
      - path: (_test\.go|^test/)
        linters: [gosec] # tests hold made-up credentials and seeded randomness
      - path: (^|/)internal/
        linters: [revive]
        text: "exported (method|const)" # a name like Name or Run needs no echo in a comment

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/trellis-broker/trellis]
