# A coding agent's files and git, from their usual MCP servers. Reading is free. Each write shows its
# diff, and runs only if that is still true when it starts. In this folder:
#
#   git init work
#   npm install -g @modelcontextprotocol/server-filesystem
#   pipx install mcp-server-git    # apart from CAMEL, which needs an older MCP library
#   mcp-tools config > mcp.json    # for your agent
#   mcp-tools approvals watch      # `g` there allows a whole folder
name: coding
approval: inbox
log: {arguments: true, strict: true}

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
