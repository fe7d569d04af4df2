-- What every sample has run. Released samples cannot be made again, so this does not change.
CREATE STREAM sales (ts TIMESTAMP, item VARCHAR, amount DECIMAL(10,2))
    WITH ('timestamp' = 'ts', 'topic.segment.bytes' = 1024, 'source.allow.latency.millis' = 0);
CREATE STREAM views (ts TIMESTAMP, item VARCHAR)
    WITH ('timestamp' = 'ts', 'topic.partitions' = 2);
CREATE TABLE items (item VARCHAR PRIMARY KEY, kind VARCHAR);
CREATE INDEX ON items (kind);

CREATE CHANGELOG totals AS
    SELECT item, count(*) AS n, sum(amount) AS total, max(amount) AS most,
           count(DISTINCT amount) AS prices
    FROM sales GROUP BY item;
CREATE MATERIALIZED VIEW by_kind AS
    SELECT kind, sum(total) AS total, min(most) AS least_most
    FROM totals JOIN items USING (item) GROUP BY kind;
CREATE MATERIALIZED VIEW best AS SELECT kind, total FROM by_kind ORDER BY total DESC LIMIT 1;
CREATE STREAM hourly AS
    SELECT window_start, count(*) AS n FROM TUMBLE(sales, SIZE 1 HOUR)
    GROUP BY window_start, window_end;
CREATE STREAM led AS
    SELECT s.ts, s.item FROM sales s JOIN views v WITHIN 30 MINUTES ON s.item = v.item;
CREATE STREAM running AS
    SELECT ts, sum(amount) OVER (PARTITION BY item ORDER BY ts) AS so_far FROM sales;
CREATE MATERIALIZED VIEW paused AS SELECT count(*) AS n FROM sales;
CREATE USER ann PASSWORD 'sample';
GRANT SELECT ON best TO ann;

INSERT INTO items VALUES ('tea', 'drink'), ('jam', 'food'), ('nut', 'food');
INSERT INTO views VALUES ('2026-01-01 10:05', 'tea'), ('2026-01-01 11:25', 'jam');
INSERT INTO sales
    SELECT TIMESTAMP '2026-01-01 10:00' + n * INTERVAL '2 minutes',
           CASE n % 3 WHEN 0 THEN 'tea' WHEN 1 THEN 'jam' ELSE 'nut' END, n % 7 + 0.5
    FROM generate_series(0, 39) n;
FLUSH;
STOP QUERY paused;
