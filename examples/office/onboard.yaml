request: onboard Ben
steps:
  - id: people
    tool: desk__list_people
  - id: who
    tool: jq
    args:
      filter: map(select(.name == $name)) | only("person") | .id
      input: { $from: people }
      vars: { name: Ben }
  - id: add
    tool: desk__create_task
    for_each: [Read the handbook, Set up the laptop]
    args:
      title: { $item: "" }
      owner_id: { $from: who }
