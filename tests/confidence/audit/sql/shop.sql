-- A small shop with the faults that real data has. All three engines can run this.
CREATE TABLE clients (client_id INTEGER PRIMARY KEY, name TEXT, tier TEXT, referrer INTEGER);
INSERT INTO clients VALUES (1, 'Ada', 'Gold', NULL), (2, 'Bo', 'Silver', 1), (3, 'Cy', 'Gold', 1),
    (4, 'Di', 'Bronze', 2), (5, 'Bo', 'Silver', NULL), (6, 'Flo', 'Bronze', NULL);

CREATE TABLE sales (
    sale_id INTEGER PRIMARY KEY, client_id INTEGER, sold_at TIMESTAMP, zone TEXT, state TEXT,
    amount DECIMAL(10, 2), postage DECIMAL(10, 2), discount DECIMAL(10, 2));
INSERT INTO sales VALUES
    (11, 1, '2025-03-10 09:00:00', 'East', 'paid', 100.50, 5.50, NULL),
    (12, 1, '2026-02-11 10:00:00', 'East', 'paid', 40.25, 4.25, 4.50),
    (13, 1, '2026-03-02 11:00:00', 'West', 'cancelled', 75.25, 3.50, NULL),
    (14, 2, '2026-03-15 12:00:00', NULL, 'paid', 300.75, 9.50, 30.50),
    (15, 3, '2026-03-31 16:30:00', 'West', 'paid', 20.50, 2.25, NULL),
    (16, 3, '2026-04-01 08:00:00', 'North', 'open', 60.25, 6.50, 6.25),
    (17, 5, '2026-04-09 14:00:00', 'East', 'open', 10.75, 1.25, NULL),
    (18, 99, '2026-04-20 15:00:00', 'West', 'paid', 55.25, 7.75, NULL);

CREATE TABLE parts (sale_id INTEGER REFERENCES sales (sale_id), article TEXT, qty INTEGER);
INSERT INTO parts VALUES (11, 'bolt', 2), (11, 'nut', 4), (12, 'bolt', 1), (13, 'cog', 7),
    (14, 'nut', 3), (14, 'bolt', 5), (15, 'cog', 1), (16, 'nut', 2), (17, 'cog', 2), (18, 'cog', 9);

CREATE TABLE tariffs (article TEXT, valid_from DATE, price DECIMAL(10, 2));
INSERT INTO tariffs VALUES ('bolt', '2025-01-01', 1.25), ('bolt', '2026-01-01', 1.75),
    ('nut', '2026-01-01', 0.25), ('cog', '2026-01-01', 4.50);

CREATE TABLE costs (cost_id INTEGER, purpose TEXT, amount DECIMAL(10, 2), currency TEXT);
INSERT INTO costs VALUES (1, 'Travel', 10.50, 'EUR'), (2, 'travel', 20.50, 'USD'),
    (3, 'Travel', 30.25, 'EUR'), (4, 'Meals', 45.25, 'USD'), (5, 'Meals', 2.50, 'EUR');

CREATE TABLE rates (currency TEXT, in_eur DECIMAL(10, 2));
INSERT INTO rates VALUES ('EUR', 1.00), ('USD', 0.80);

CREATE TABLE parcels (parcel_id INTEGER, weight INTEGER, unit TEXT);
INSERT INTO parcels VALUES (1, 2, 'kg'), (2, 500, 'g'), (3, 3, 'kg');

CREATE TABLE receipts (receipt_no TEXT, payer TEXT, amount DECIMAL(10, 2));
INSERT INTO receipts VALUES ('R1', 'Ada', 10.50), ('R2', 'Bo', 20.25), ('R2', 'Bo', 20.25),
    ('R3', 'Cy', 5.25), ('R4', 'Cy', 5.25);

CREATE TABLE plans (team TEXT, half TEXT, spend INTEGER);
INSERT INTO plans VALUES ('All teams', 'H1', 30), ('Red', 'H1', 10), ('Blue', 'H1', 20),
    ('All teams', 'H2', 45), ('Red', 'H2', 30), ('Blue', 'H2', 15);

CREATE TABLE stock (depot TEXT, counted_on DATE, on_hand INTEGER);
INSERT INTO stock VALUES ('Leeds', '2026-01-31', 10), ('York', '2026-01-31', 20),
    ('Leeds', '2026-02-28', 12), ('York', '2026-02-28', 25);

CREATE TABLE bids (bidder TEXT, bid TEXT);
INSERT INTO bids VALUES ('Ada', '950'), ('Bo', '12000'), ('Cy', '8700'), ('Di', 'by phone'),
    ('Flo', 'ask us'), ('Gus', '300');

CREATE TABLE crew (crew_id INTEGER PRIMARY KEY, name TEXT, van_name TEXT, age INTEGER, town TEXT);
INSERT INTO crew VALUES (1, 'Ivy', 'Comet', 52, 'Hull'), (2, 'Jo', 'Dart', 23, 'Hull'),
    (3, 'Kit', 'Arrow', 37, 'Bath');

CREATE TABLE trips (trip_id INTEGER PRIMARY KEY, crew_id INTEGER, cargo TEXT, mileage INTEGER);
INSERT INTO trips VALUES (1, 1, 'sand', 40), (2, 1, 'timber', 25), (3, 3, 'timber', 90);
