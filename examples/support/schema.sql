CREATE TABLE customers (
    id           INTEGER PRIMARY KEY,
    name         TEXT NOT NULL,
    credit_limit INTEGER NOT NULL
);

INSERT INTO customers VALUES (1, 'Acme', 1000), (2, 'Globex', 5000);
