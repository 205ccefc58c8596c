# The tools of camel_agent.py and camel_tools.py.
name: orders
approval:
  command: [python3, reviewer.py]

databases:
  shop: {url: "sqlite:${SHOP_DB:-shop.db}", init: schema.sql}

tools:
  - name: list_orders
    description: List a customer's orders.
    params:
      customer: {type: string, description: "Customer id, such as c-1."}
    read_only: true
    sql:
      database: shop
      statement: SELECT id, item, price, refunded FROM orders WHERE customer = :customer

  - name: refund_order
    description: Refund an order, in whole or in part.
    params:
      id: {type: integer, description: Order id.}
      amount: {type: number, exclusiveMinimum: 0, description: At most the order's price.}
    confirm: true
    sql:
      database: shop
      statement: UPDATE orders SET refunded = refunded + :amount WHERE id = :id RETURNING item, refunded
