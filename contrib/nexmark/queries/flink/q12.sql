WITH arrived AS (SELECT bidder, proctime() AS arrival FROM bid)
SELECT bidder, count(*) AS bids, window_start, window_end
FROM TUMBLE(TABLE arrived, DESCRIPTOR(arrival), INTERVAL '10' SECOND)
GROUP BY bidder, window_start, window_end;
