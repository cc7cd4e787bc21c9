# planwright run --plan health.yaml --config planwright.toml --input url=https://example.org/health
request: Check that a service answers
inputs:
  url: { type: string, pattern: "^https?://", description: An address that answers with success while all is well. }
steps:
  - id: probe
    tool: shell_command
    retries: 2
    args:
      argv: [curl, --fail, --silent, --show-error, --max-time, "10", --, { $input: url }]
