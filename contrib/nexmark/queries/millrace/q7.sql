-- Highest bids in each 10 seconds.
CREATE STREAM sink (
  auction BIGINT, bidder BIGINT, price BIGINT, dateTime TIMESTAMP(3), extra VARCHAR
) WITH ('store' = 'blackhole');

INSERT INTO sink
WITH peaks AS (
  SELECT window_end, max(price) AS price
  FROM TUMBLE(bid, SIZE 10 SECONDS)
  GROUP BY window_start, window_end
)
SELECT b.auction, b.bidder, b.price, b.dateTime, b.extra
FROM bid b JOIN peaks p
  ON b.price = p.price AND b.dateTime BETWEEN p.window_end - INTERVAL '10' SECOND AND p.window_end;
