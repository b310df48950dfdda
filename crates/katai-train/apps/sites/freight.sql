-- An invented freight company, for the apps that show a database.
CREATE TABLE customer (id INTEGER PRIMARY KEY, name VARCHAR(80) NOT NULL, contact VARCHAR(80), email VARCHAR(80), on_hold BOOLEAN);
CREATE TABLE depot (id INTEGER PRIMARY KEY, name VARCHAR(80) NOT NULL, country VARCHAR(40), bays INTEGER, opened DATE);
CREATE TABLE driver (id INTEGER PRIMARY KEY, name VARCHAR(80) NOT NULL, phone VARCHAR(20), depot_id INTEGER REFERENCES depot (id), notes TEXT);
CREATE TABLE shipment (
  id INTEGER PRIMARY KEY, name VARCHAR(80) NOT NULL, customer_id INTEGER REFERENCES customer (id),
  driver_id INTEGER REFERENCES driver (id), status VARCHAR(20), weight_kg INTEGER, due DATE
);

INSERT INTO customer (name, contact, email, on_hold) VALUES
  ('Alder Joinery', 'Marta Silva', 'marta@example.org', 0), ('Brightwell Foods', 'Ken Adeyemi', 'ken@example.org', 0),
  ('Cobalt Ceramics', 'Ines Faber', 'ines@example.org', 1), ('Dune Textiles', 'Ravi Menon', 'ravi@example.org', 0),
  ('Elm Street Books', 'Clara Wood', 'clara@example.org', 0), ('Fjord Marine', 'Nils Berg', 'nils@example.org', 1);
INSERT INTO depot (name, country, bays, opened) VALUES
  ('Rotterdam', 'Netherlands', 24, '2009-04-01'), ('Leeds', 'United Kingdom', 12, '2014-09-15'),
  ('Lyon', 'France', 16, '2017-02-20'), ('Gdansk', 'Poland', 9, '2021-06-07');
INSERT INTO driver (name, phone, depot_id, notes) VALUES
  ('Joost Visser', '555-0141', 1, 'Licensed for chilled loads'), ('Amy Holt', '555-0172', 2, 'No weekends'),
  ('Luc Perrin', '555-0119', 3, NULL), ('Ewa Mazur', '555-0163', 4, 'Trains new drivers'), ('Sam Okoro', '555-0108', 2, NULL);
INSERT INTO shipment (name, customer_id, driver_id, status, weight_kg, due)
  SELECT value, key % 6 + 1, key % 5 + 1, '["booked", "in transit", "delivered", "delayed"]' ->> (key % 4),
    120 + key * 377 % 1900, date('2025-03-03', (key * 3) || ' days')
  FROM json_each('["Oak boards", "Tinned tomatoes", "Floor tiles", "Linen rolls", "Atlases", "Anchor chain", "Door frames",
    "Olive oil", "Dinner plates", "Wool blankets", "Paperbacks", "Life jackets", "Stair rails", "Rye flour", "Vases", "Curtains"]');
