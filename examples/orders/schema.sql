CREATE TABLE IF NOT EXISTS orders (
    id       INTEGER PRIMARY KEY,
    customer TEXT NOT NULL,
    item     TEXT NOT NULL,
    price    REAL NOT NULL,
    refunded REAL NOT NULL DEFAULT 0 CHECK (refunded <= price)
);

INSERT OR IGNORE INTO orders (id, customer, item, price)
VALUES (1, 'c-1', 'Kettle', 40), (2, 'c-1', 'Espresso machine', 650);
