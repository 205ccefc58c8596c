# A coding agent's files and git, from their usual MCP servers, and a shell. Reading is free. Each write
# shows its diff, and runs only if that is still true when it starts. The sandbox needs Linux 6.12.
# Copy this file to a folder outside the clone, whose own settings a test runner would find and could
# not read. In that folder:
#
#   git init work
#   npm install -g @modelcontextprotocol/server-filesystem
#   pipx install mcp-server-git    # apart from CAMEL, which needs an older MCP library
#   mcp-tools config > mcp.json    # for your agent
#   mcp-tools approvals watch      # `g` there allows a whole folder
name: coding
approval: inbox
log: {arguments: true, strict: true}

# No program below can reach the store, this file or the network, so none can go around the reviewer.
sandbox: {write: [work]}

tools:
  - name: shell
    description: >-
      Run a shell script in the project, to search it, build it or run its tests. The script cannot
      change the project or use the network. Send the output of a build to $TMPDIR, which is emptied
      when the script ends.
    params:
      script: {type: string}
    command: {argv: [sh, -c, 'exec 2>&1 </dev/null; eval "$1"', sh, "{{script}}"], dir: work}
    timeout: 10m
    # It only reads, and so needs no approval. Without this line it could write `work`, with no diff.
    sandbox: {read: [work]}

servers:
  - name: files
    command: [mcp-server-filesystem, .]
    dir: work
    prefix: fs_
    confirm: writes
  - name: git
    command: [mcp-server-git, --repository, .]
    dir: work
    confirm: writes

rules:
  - tools: [fs_write_file]
    summary: Write {{path}}
    preview: {diff: {file: "{{path}}", new: "{{content}}", root: work}}

  - tools: [fs_edit_file]
    summary: Edit {{path}}
    preview: {tool: fs_edit_file, with: {dryRun: true}, recheck: true}

  - {tools: [fs_move_file], summary: "Move {{source}} to {{destination}}"}
  - {tools: [git_add], summary: "Stage {{files}}"}

  - tools: [git_commit]
    summary: "Commit: {{message}}"
    preview: {tool: git_diff_staged, recheck: true}
