# In the folder to sort: planwright run --plan sort-downloads.yaml --preview
request: Sort the documents and pictures of a downloads folder into subfolders
steps:
  - id: files
    tool: list_files
    args: { recursive: false }
  - id: documents
    tool: filter
    args: { items: { $from: files }, op: matches, value: '(?i)\.(pdf|docx?|xlsx?|odt|epub)$' }
  - id: pictures
    tool: filter
    args: { items: { $from: files }, op: matches, value: '(?i)\.(png|jpe?g|gif|webp|heic)$' }
  # Names reach the shell only as arguments, and `mv -n` replaces nothing.
  - id: move-documents
    tool: shell_command
    for_each: { $from: documents }
    args:
      argv: [sh, -c, 'mkdir -p "$2" && mv -n -- "$1" "$2"', move, { $item: "" }, Documents]
  - id: move-pictures
    tool: shell_command
    for_each: { $from: pictures }
    args:
      argv: [sh, -c, 'mkdir -p "$2" && mv -n -- "$1" "$2"', move, { $item: "" }, Pictures]
