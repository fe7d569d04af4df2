WITH joined AS (
  SELECT id, name, window_start, window_end
  FROM TUMBLE(TABLE person, DESCRIPTOR(`dateTime`), INTERVAL '10' SECOND)
  GROUP BY id, name, window_start, window_end
), selling AS (
  SELECT seller, window_start, window_end
  FROM TUMBLE(TABLE auction, DESCRIPTOR(`dateTime`), INTERVAL '10' SECOND)
  GROUP BY seller, window_start, window_end
)
SELECT j.id, j.name, j.window_start
FROM joined j JOIN selling s
  ON s.seller = j.id AND s.window_start = j.window_start AND s.window_end = j.window_end;
