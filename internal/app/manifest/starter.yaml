# Tools for an agent. Try them:
#
#   mcp-tools check
#   mcp-tools call greet '{"name": "world"}'
#   mcp-tools call add_note '{"text": "hello"}'   # waits for a reviewer, so
#   mcp-tools approvals watch                     # run this in another terminal
#   mcp-tools config                              # what CAMEL's MCPToolkit needs

# Calls that need confirmation wait here for a person.
approval: inbox

# The most calls in one run of an agent, over all tools.
limits: {max_calls: 200}

# What `mcp-tools log` shows of each call. With strict, nothing writes before the log says so.
log: {arguments: true, results: true, strict: true}

tools:
  - name: greet
    description: Greet somebody by name.
    read_only: true
    params:                 # A JSON Schema each; required unless `default` or `optional: true`.
      name: {type: string, description: Whom to greet.}
    # No shell reads this, and {{name}} stays within its one argument.
    command: [printf, "%s", "Hello, {{name}}!"]

  - name: list_notes
    description: Read the notes that have been saved.
    read_only: true
    command: [sh, -c, "if [ -f notes.jsonl ]; then cat notes.jsonl; else echo No notes yet.; fi"]

  - name: add_note
    description: Save a note.
    params:
      text: {type: string, minLength: 1, description: What to write down.}
    # A command also gets its arguments as JSON on standard input.
    command: [sh, -c, 'printf "%s\n" "$(cat)" >> notes.jsonl && echo Saved.']

  # A tool can also call a web API:
  #
  # - name: get_ticket
  #   description: Fetch a support ticket.
  #   params: {id: {type: integer}}
  #   http:
  #     url: "${DESK_URL}/tickets/{{id}}"
  #     headers: {Authorization: "Bearer ${DESK_TOKEN}"}

# Another MCP server's tools can stand behind the same rules:
#
# servers:
#   - name: files
#     command: [npx, -y, "@modelcontextprotocol/server-filesystem", work]
#     prefix: fs_

# Rules add confirmation, blocks, limits, budgets and redaction to tools.
rules:
  # Reads are free, and every other tool asks, also one that you add later.
  - {confirm: writes}       # Or a condition, such as: size(args.text) > 80
  - {tools: [add_note], block: size(args.text) > 2000, message: Keep a note under 2000 characters.}
  - {tools: [add_note], budget: {sum: size(args.text), max: 100000, per: 1d}}
