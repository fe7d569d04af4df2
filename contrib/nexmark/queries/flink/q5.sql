WITH counts AS (
  SELECT auction, window_start, window_end, count(*) AS bids
  FROM HOP(TABLE bid, DESCRIPTOR(`dateTime`), INTERVAL '2' SECOND, INTERVAL '10' SECOND)
  GROUP BY auction, window_start, window_end
), peaks AS (
  SELECT window_start, window_end, max(bids) AS bids FROM counts GROUP BY window_start, window_end
)
SELECT c.auction, c.bids
FROM counts c JOIN peaks p
  ON p.window_start = c.window_start AND p.window_end = c.window_end AND c.bids >= p.bids;
