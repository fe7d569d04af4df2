-- Each writer numbers its events from 1, so a count, a maximum and a sum show any loss or double.
-- Whatever is kept here has a bound: retention, compaction, a watermark or a fixed set of keys.
CREATE STREAM events (writer INT, seq BIGINT, note VARCHAR)
  WITH ('key.columns' = 'writer', 'topic.partitions' = 2, 'topic.retention.bytes' = 1048576,
        'source.allow.latency.millis' = 1000);

CREATE STREAM copied WITH ('topic.retention.bytes' = 262144) AS SELECT writer, seq FROM events;
CREATE STREAM matched WITH ('topic.retention.ms' = 10000) AS
  SELECT e.writer, c.seq FROM events e
  JOIN copied c WITHIN 1 SECOND ON e.writer = c.writer AND e.seq = c.seq;
CREATE CHANGELOG counted WITH ('topic.segment.bytes' = 65536) AS
  SELECT writer, count(*) AS n FROM events GROUP BY writer;
CREATE STREAM windowed WITH ('topic.retention.ms' = 10000) AS
  SELECT writer, window_start, count(*) AS n, max(seq) AS last
  FROM TUMBLE(events, SIZE 1 SECOND) GROUP BY writer, window_start;

CREATE MATERIALIZED VIEW totals AS
  SELECT writer, count(*) AS n, max(seq) AS last, sum(seq) AS total FROM events GROUP BY writer;
CREATE MATERIALIZED VIEW matched_totals AS
  SELECT writer, count(*) AS n, max(seq) AS last, sum(seq) AS total FROM matched GROUP BY writer;
CREATE MATERIALIZED VIEW counts AS SELECT writer, n FROM counted;
CREATE MATERIALIZED VIEW closed AS
  SELECT writer, sum(n) AS n, max(last) AS last FROM windowed GROUP BY writer;

-- A writer's latest events only, so its keys never repeat. The ballast fills a segment a minute.
CREATE TABLE recent (writer INT, seq BIGINT, ballast VARCHAR DEFAULT repeat('b', 2000),
                     PRIMARY KEY (writer, seq));
CREATE MATERIALIZED VIEW latest AS
  SELECT writer, count(*) AS n, max(seq) AS last FROM recent GROUP BY writer;
