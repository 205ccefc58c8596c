# A support agent refunds small sums by itself, until the day's budget is used. Finance decides the
# rest, and the largest refunds need two of them. To watch it, with no API key:
#
#   python examples/refund_team.py
#
# To play the people yourself, set the four tokens (`openssl rand -hex 32` makes one), run
# `mcp-tools serve --http 127.0.0.1:8080` in this folder, and open /approvals.
name: refunds
approval: inbox

auth:
  agents:
    - {name: support-bot, token: "${BOT_TOKEN}"}
  reviewers:
    - {name: cfo, token: "${CFO_TOKEN}", groups: [finance]}
    - {name: controller, token: "${CONTROLLER_TOKEN}", groups: [finance]}
    - {name: desk, token: "${DESK_TOKEN}"}

databases:
  shop: {url: "sqlite:${SHOP_DB:-shop.db}", init: schema.sql}

tools:
  - name: list_orders
    description: List the orders, with what has been refunded of each.
    read_only: true
    sql: {database: shop, statement: "SELECT id, item, price, refunded FROM orders ORDER BY id"}

  - name: refund
    description: Refund an order, in whole or in part.
    params:
      order: {type: integer, description: Order id.}
      amount: {type: number, exclusiveMinimum: 0, description: At most what is left of the order's price.}
    sql:
      database: shop
      statement: UPDATE orders SET refunded = refunded + :amount WHERE id = :order RETURNING item, refunded
    summary: Refund {{amount}} on order {{order}}
    preview:
      sql: {database: shop, statement: "SELECT item, price, refunded FROM orders WHERE id = :order"}
      recheck: true

rules:
  - tools: [refund]
    budget: {sum: args.amount, max: 500, per: 1d, over: confirm}
    reviewers: [finance]
    message: This goes past what the agent may refund in a day.

  - tools: [refund]
    confirm: args.amount > 100
    reviewers: [finance]
    # notify: {slack: "${FINANCE_HOOK}"}

  - tools: [refund]
    confirm: args.amount > 2000
    reviewers: [finance]
    quorum: 2
    message: Large refunds need two people.
