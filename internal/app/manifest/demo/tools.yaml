# The manifest behind `mcp-tools --demo`. It is rewritten on every start: to
# change it, copy this folder and pass the copy with -f.
name: demo-billing
approval: inbox

databases:
  billing: {url: "sqlite:billing.db", init: billing.sql}

tools:
  - name: get_shipping_rate
    description: Quote the price in USD and the days in transit for a parcel.
    read_only: true
    params:
      destination: {type: string, minLength: 1, description: "Two-letter country code, such as US, DE or JP."}
      weight_kg: {type: number, exclusiveMinimum: 0, maximum: 1000, description: Weight in kilograms.}
    sql:
      database: billing
      statement: >
        SELECT :destination AS destination,
               iif(destination = '*', 'rest of world', destination) AS tariff,
               round(base + per_kg * :weight_kg, 2) AS price, 'USD' AS currency, days
        FROM shipping_rates WHERE destination IN (:destination, '*')
        ORDER BY tariff = 'rest of world' LIMIT 1

  - name: list_customers
    description: List the customers, with the ids that the other tools take.
    read_only: true
    sql:
      database: billing
      statement: SELECT id, name, country FROM customers ORDER BY id

  - name: list_invoices
    description: List the invoices that have been sent, newest first.
    read_only: true
    params:
      customer: {type: string, optional: true, description: Only this customer's invoices.}
    sql:
      database: billing
      statement: >
        SELECT id, customer, amount, note, sent_at FROM invoices
        WHERE :customer IS NULL OR customer = :customer ORDER BY id DESC

  - name: send_invoice
    description: Send an invoice to a customer. A reviewer approves it first.
    params:
      customer: {type: string, description: "Customer id from list_customers, such as acme."}
      amount: {type: number, exclusiveMinimum: 0, description: Amount in USD.}
      note: {type: string, optional: true, description: A line to print on the invoice.}
    confirm: true
    summary: Invoice {{customer}} for {{amount}} USD
    preview:
      recheck: true
      sql:
        database: billing
        statement: >
          SELECT name AS customer, country, count(invoices.id) AS invoices, total(amount) AS "billed so far",
                 total(amount) + :amount AS "with this one"
          FROM customers LEFT JOIN invoices ON customer = customers.id
          WHERE customers.id = :customer GROUP BY customers.id
    sql:
      database: billing
      statement: >
        INSERT INTO invoices (customer, amount, note) VALUES (:customer, :amount, :note)
        RETURNING id, customer, amount, note, sent_at

rules:
  - {tools: [send_invoice], block: args.amount > 10000, message: Invoices over 10000 are raised by hand.}
  - {tools: [send_invoice], max_calls: 20}
