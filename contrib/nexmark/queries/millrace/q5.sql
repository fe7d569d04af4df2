-- Hot items: every 2 seconds, the auctions with the most bids in the last 10.
CREATE STREAM sink (auction BIGINT, bids BIGINT) WITH ('store' = 'blackhole');

INSERT INTO sink
WITH counts AS (
  SELECT auction, window_start, window_end, count(*) AS bids
  FROM HOP(bid, SIZE 10 SECONDS, ADVANCE BY 2 SECONDS)
  GROUP BY auction, window_start, window_end
), peaks AS (
  SELECT window_start, window_end, max(bids) AS bids FROM counts GROUP BY window_start, window_end
)
SELECT c.auction, c.bids
FROM counts c JOIN peaks p
  ON p.window_start = c.window_start AND p.window_end = c.window_end AND c.bids >= p.bids;
