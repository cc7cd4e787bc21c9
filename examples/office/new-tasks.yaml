request: Create the tasks for the launch
steps:
  - id: add
    tool: desk__create_task
    for_each:
      - { title: Write the post, owner_id: 3 }
      - { title: Print the flyers, owner_id: 22 }
    args: { $item: "" }
