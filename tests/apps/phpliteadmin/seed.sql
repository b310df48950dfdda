CREATE TABLE owners (id INTEGER PRIMARY KEY, name TEXT, phone TEXT, city TEXT);
INSERT INTO owners (name, phone, city) VALUES
  ('Helen Brooks', '555-0101', 'Leeds'), ('Ravi Shah', '555-0102', 'York'), ('Marta Costa', '555-0103', 'Leeds'),
  ('Tom Walker', '555-0104', 'Hull'), ('Amy Lin', '555-0105', 'York'), ('Kofi Mensah', '555-0106', 'Ripon');
CREATE TABLE pets (id INTEGER PRIMARY KEY, name TEXT, species TEXT, age INTEGER, owner_id INTEGER);
INSERT INTO pets (name, species, age, owner_id) VALUES
  ('Biscuit', 'dog', 4, 1), ('Mango', 'parrot', 12, 2), ('Pepper', 'cat', 7, 3), ('Clover', 'rabbit', 2, 4),
  ('Rex', 'dog', 11, 5), ('Smudge', 'cat', 1, 6), ('Nibbles', 'hamster', 1, 1), ('Luna', 'cat', 14, 2);
CREATE TABLE treatments (id INTEGER PRIMARY KEY, name TEXT, price REAL);
INSERT INTO treatments (name, price) VALUES
  ('Check-up', 35), ('Vaccination', 48), ('Dental cleaning', 180), ('Nail trim', 12), ('X-ray', 95);
CREATE TABLE visits (id INTEGER PRIMARY KEY, pet_id INTEGER, treatment_id INTEGER, day TEXT);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 70)
INSERT INTO visits SELECT i, i % 8 + 1, i % 5 + 1, date('2024-01-01', (i * 3) || ' days') FROM n;
CREATE TABLE reminders (id INTEGER PRIMARY KEY, message TEXT);
INSERT INTO reminders (message) VALUES ('Booster due'), ('Invoice overdue'), ('Stitches out');
CREATE TABLE old_import (line TEXT);
INSERT INTO old_import VALUES ('first'), ('second');
