-- Your turn. Ctrl-C ends a continuous query; Ctrl-D leaves, and removes the demo's server and data.
SELECT * FROM clicks WHERE ms > 500;
SELECT * FROM per_page EMIT CHANGES;
DESCRIBE QUERY per_page;
