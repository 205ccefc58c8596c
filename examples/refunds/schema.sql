CREATE TABLE orders (
    id       INTEGER PRIMARY KEY,
    item     TEXT NOT NULL,
    price    REAL NOT NULL,
    refunded REAL NOT NULL DEFAULT 0 CHECK (refunded <= price)
);

INSERT INTO orders (id, item, price)
VALUES (1, 'Kettle', 100), (2, 'Toaster', 100), (3, 'Blender', 100), (4, 'Grinder', 100),
       (5, 'Juicer', 100), (6, 'Scales', 20), (7, 'Mixer', 150), (8, 'Range cooker', 4000);
