-- New sellers: people who joined and opened an auction in the same 10 seconds.
CREATE STREAM sink (
  id BIGINT, name VARCHAR, window_start TIMESTAMP(3)
) WITH ('store' = 'blackhole');

INSERT INTO sink
WITH joined AS (
  SELECT id, name, window_start, window_end
  FROM TUMBLE(person, SIZE 10 SECONDS)
  GROUP BY id, name, window_start, window_end
), selling AS (
  SELECT seller, window_start, window_end
  FROM TUMBLE(auction, SIZE 10 SECONDS)
  GROUP BY seller, window_start, window_end
)
SELECT j.id, j.name, j.window_start
FROM joined j JOIN selling s
  ON s.seller = j.id AND s.window_start = j.window_start AND s.window_end = j.window_end;
