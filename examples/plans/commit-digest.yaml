# planwright run --plan commit-digest.yaml --input repo=../app
request: Write a digest of a repository's new commits
inputs:
  repo: { type: string, default: ., description: The repository's folder. }
  # For the first run. Later ones start where the last success did.
  run.last_success: { type: string, default: 24 hours ago }
steps:
  - id: log
    tool: shell_command
    args:
      argv: [git, -C, { $input: repo }, log, --no-merges, --since, { $input: run.last_success }, "--format=- %s (%an, %h)"]
  - id: digest
    tool: append_file
    when: { $from: log }
    args:
      path: { $text: [digests/, { $input: run.today }, .md] }
      content: { $text: ["## Since ", { $input: run.last_success }, "\n\n", { $from: log }] }
