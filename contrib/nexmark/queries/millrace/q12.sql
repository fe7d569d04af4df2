-- Each bidder's bids in each 10 seconds of processing time.
CREATE STREAM sink (
  bidder BIGINT, bids BIGINT, window_start TIMESTAMP, window_end TIMESTAMP
) WITH ('store' = 'blackhole');

INSERT INTO sink
SELECT bidder, count(*) AS bids, window_start, window_end
FROM TUMBLE(bid, SIZE 10 SECONDS) WITH ('timestamp' = 'proctime()')
GROUP BY bidder, window_start, window_end;
