# GITEA_TOKEN=... planwright run --plan weekly.yaml --input owner=ana --input repo=shop
# A row that the service refuses, such as one with no note, fails alone. Correct it in updates.csv, and then: planwright retry RUN --reread
request: Post the week's notes on their issues, and attach a list of all open issues to the overview
inputs:
  owner: { type: string }
  repo: { type: string }
  overview: { type: integer, default: 1, description: The issue that gets the list. }
steps:
  - id: sheet
    tool: read_file
    args: { path: updates.csv }
  - id: rows
    tool: jq
    args: { input: { $from: sheet }, filter: "fromcsv | map(.issue |= tonumber)" }
  - id: comment
    tool: issueCreateComment
    for_each: { $from: rows }
    args: { owner: { $input: owner }, repo: { $input: repo }, index: { $item: /issue }, body: { $item: /note } }
  - id: open
    tool: issueListIssues
    args: { owner: { $input: owner }, repo: { $input: repo }, state: open, type: issues }
  - id: table
    tool: jq
    args: { input: { $from: open }, filter: "sort_by(.number) | map({number, title}) | tocsv" }
  - id: attach
    tool: issueCreateIssueAttachment
    args:
      owner: { $input: owner }
      repo: { $input: repo }
      index: { $input: overview }
      name: { $text: [open-, { $input: run.today }, .csv] }
      attachment: { $from: table }
