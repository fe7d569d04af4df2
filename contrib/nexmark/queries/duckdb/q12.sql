SELECT bidder, count(*) FROM bid GROUP BY bidder;

-- Which window a bid falls in depends on the clock.
SELECT bidder, sum(bids) FROM answer GROUP BY bidder;

FROM answer
WHERE window_end <> window_start + INTERVAL 10 SECOND
   OR window_start <> time_bucket(INTERVAL 10 SECOND, window_start);
