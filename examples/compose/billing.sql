-- The tools' data is in a database of its own, apart from the approvals.
CREATE DATABASE billing;
\connect billing
CREATE TABLE invoices (id serial PRIMARY KEY, customer text NOT NULL, amount numeric NOT NULL);
