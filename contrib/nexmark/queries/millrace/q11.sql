-- User sessions: each bidder's bids, until a pause of 10 seconds.
CREATE STREAM sink (
  bidder BIGINT, bids BIGINT, window_start TIMESTAMP(3), window_end TIMESTAMP(3)
) WITH ('store' = 'blackhole');

INSERT INTO sink
SELECT bidder, count(*) AS bids, window_start, window_end
FROM SESSION(bid, GAP 10 SECONDS, PARTITION BY bidder)
GROUP BY bidder, window_start, window_end;
