CREATE TABLE products (
    sku   text PRIMARY KEY,
    name  text NOT NULL,
    price numeric(10, 2) NOT NULL CHECK (price > 0)
);

INSERT INTO products VALUES
    ('K-1', 'Kettle', 39.99),
    ('T-2', 'Teapot', 24.50),
    ('T-3', 'Tea towel', 6.00);
