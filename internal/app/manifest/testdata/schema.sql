CREATE TABLE invoices (amount);
