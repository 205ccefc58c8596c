name: billing
schemas: verbatim
answer_within: 5s
max_result_bytes: 100000
helper_tools: [wait_for_call, read_result]
approval:
  expires: 2d
  inbox:
    notify:
      webhook: {url: "https://example.com/hook", secret: whsec_c2VjcmV0}
      slack: {url: "https://example.com/slack"}
limits: {max_calls: 200}
log: {arguments: true, results: true, keep: 400d, strict: true}

databases:
  billing: {url: "sqlite:billing.db", init: schema.sql}

tools:
  - name: send_invoice
    description: Send an invoice.
    params:
      amount: {type: number, exclusiveMinimum: 0}
      note: {type: string, optional: true}
    output_schema: {type: object}
    confirm: args.amount > 100
    sql: {database: billing, statement: "INSERT INTO invoices VALUES (:amount)", max_rows: 10}

  - name: file_history
    description: Recent commits that touched a file.
    input_schema: {type: object, properties: {path: {type: string}}, required: [path]}
    read_only: true
    retries: 2
    cache: 5m
    max_result_bytes: 2000
    timeout: 20s
    targets: [camel, ops]
    command: {argv: [git, log, -20, --, "{{path}}"], dir: repo, env: {LANG: C}}

  - name: get_ticket
    description: Fetch a support ticket.
    params: {id: {type: integer}}
    idempotent: true
    http:
      method: POST
      url: "${DESK_URL:-https://example.com}/tickets/{{id}}"
      headers: {Authorization: "Bearer ${DESK_TOKEN}"}
      query: {version: 2}
      body: {id: "{{id}}"}

servers:
  - {name: files, command: [python3, tools.py], env: {MODE: 1}, dir: ., prefix: files_, include: [read_*], timeout: 5s}
  - {name: remote, url: "https://example.com/mcp", headers: {X-Team: billing}, targets: ops}

rules:
  - {tools: [files_read_file], confirm: true}
  - {tools: [send_invoice], block: args.amount > 10000, message: Too much.}
  - {tools: send_invoice, max_calls: 3, rate: 10/m}
  - {redact: [email, card, secret]}

auth:
  agents:
    - {name: bot, tokens: [bot-token, next-bot-token]}
    - {name: reader, token: reader-token, tools: [get_*]}
  reviewers: [{name: finance, token: finance-token, groups: [payments, audit]}]
  oidc: {issuer: "https://example.com", audience: mcp-tools, roles_claim: groups, name_claim: email}
