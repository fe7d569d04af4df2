-- What every sample was given just before its server was killed.
INSERT INTO sales VALUES ('2026-01-01 11:30', 'tea', 100);
UPDATE items SET kind = 'snack' WHERE item = 'nut';
