-- A stream of made-up clicks, a thousand a second.
CREATE STORE generated WITH ('type' = 'DATAGEN');
CREATE STREAM clicks (ts TIMESTAMP, page VARCHAR, ms BIGINT)
  WITH ('store' = 'generated', 'topic' = 'clicks', 'rate' = 1000, 'timestamp' = 'ts');

-- A view that is kept up to date as they arrive.
CREATE MATERIALIZED VIEW per_page AS
  SELECT page, count(*) AS n, max(ms) AS worst FROM clicks GROUP BY page;
