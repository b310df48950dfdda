INSERT INTO admin (username, password, superadmin, active) VALUES
  ('admin@bakery.example', crypt('post-horn-45', '$1$salt$'), 1, 1),
  ('intern@bakery.example', crypt('post-horn-46', '$1$salt$'), 0, 1);
INSERT INTO domain (domain, description, aliases, mailboxes, maxquota, quota, transport, backupmx, active) VALUES
  ('ALL', '', 0, 0, 0, 0, '', 0, 1),
  ('bakery.example', 'Corner bakery', 10, 10, 500, 4000, 'virtual', 0, 1),
  ('florist.example', 'Flower shop', 10, 10, 500, 4000, 'virtual', 0, 1),
  ('garage.example', 'Car repairs', 10, 10, 500, 4000, 'virtual', 0, 1),
  ('oldshop.example', 'Closed in 2021', 10, 10, 500, 4000, 'virtual', 0, 1);
INSERT INTO domain_admins (username, domain, created, active) VALUES
  ('admin@bakery.example', 'ALL', '2024-01-08', 1), ('intern@bakery.example', 'bakery.example', '2024-01-08', 1);

WITH people (login, domain, name, active) AS (VALUES
  ('anna', 'bakery.example', 'Anna Berg', 1), ('bruno', 'bakery.example', 'Bruno Costa', 1),
  ('carla', 'bakery.example', 'Carla Diaz', 1), ('dev', 'bakery.example', 'Dev Patel', 0),
  ('iris', 'florist.example', 'Iris Lund', 1), ('jon', 'florist.example', 'Jon Moss', 1),
  ('kurt', 'garage.example', 'Kurt Nagel', 1))
INSERT INTO mailbox (username, password, name, maildir, quota, local_part, domain, active)
  SELECT login || '@' || domain, crypt('first-key-11', '$1$salt$'), name, domain || '/' || login || '/', 102400000, login, domain, active
  FROM people;
INSERT INTO alias (address, goto, domain, active) SELECT username, username, domain, active FROM mailbox;
INSERT INTO alias (address, goto, domain, active) VALUES
  ('orders@bakery.example', 'anna@bakery.example', 'bakery.example', 1),
  ('jobs@bakery.example', 'bruno@bakery.example', 'bakery.example', 1),
  ('easter@bakery.example', 'carla@bakery.example', 'bakery.example', 1),
  ('xmas@bakery.example', 'carla@bakery.example', 'bakery.example', 1),
  ('weddings@florist.example', 'iris@florist.example', 'florist.example', 1);

UPDATE admin SET created = '2024-01-08 09:00:00', modified = '2024-01-08 09:00:00';
UPDATE domain SET created = '2024-01-08 09:00:00', modified = '2024-01-08 09:00:00';
UPDATE mailbox SET created = '2024-01-08 09:00:00', modified = '2024-01-08 09:00:00';
UPDATE alias SET created = '2024-01-08 09:00:00', modified = '2024-01-08 09:00:00';
