-- Safe to run on every start: it creates only what is missing.

CREATE TABLE IF NOT EXISTS customers (
    id      TEXT PRIMARY KEY,
    name    TEXT NOT NULL,
    country TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS invoices (
    id       INTEGER PRIMARY KEY,
    customer TEXT NOT NULL REFERENCES customers (id),
    amount   NUMERIC NOT NULL CHECK (amount > 0),
    note     TEXT,
    sent_at  TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now'))
);

-- The row '*' prices every destination that has no row of its own.
CREATE TABLE IF NOT EXISTS shipping_rates (
    destination TEXT PRIMARY KEY COLLATE NOCASE,
    base        REAL NOT NULL,
    per_kg      REAL NOT NULL,
    days        INTEGER NOT NULL
);

INSERT OR IGNORE INTO customers (id, name, country) VALUES
    ('acme',    'Acme Corporation', 'US'),
    ('globex',  'Globex GmbH',      'DE'),
    ('initech', 'Initech Ltd',      'GB');

INSERT OR IGNORE INTO shipping_rates (destination, base, per_kg, days) VALUES
    ('US', 5,  1.5,  3),
    ('GB', 9,  2.25, 5),
    ('DE', 8,  2,    5),
    ('FR', 8,  2,    5),
    ('JP', 14, 3.5,  8),
    ('*',  20, 4,    12);
