-- Calculation: arithmetic, CASE and a user's function.
CREATE FUNCTION count_char(haystack VARCHAR, letter VARCHAR) RETURNS BIGINT
  RETURN char_length(haystack) - char_length(replace(haystack, letter, ''));

CREATE STREAM sink (
  auction BIGINT, bidder BIGINT, price DECIMAL(23, 3), time_of_day VARCHAR, dateTime TIMESTAMP(3),
  extra VARCHAR, c_count BIGINT
) WITH ('store' = 'blackhole');

INSERT INTO sink
SELECT auction, bidder, 0.908 * price AS price,
       CASE WHEN hour(dateTime) BETWEEN 8 AND 18 THEN 'dayTime'
            WHEN hour(dateTime) <= 6 OR hour(dateTime) >= 20 THEN 'nightTime'
            ELSE 'otherTime' END AS time_of_day,
       dateTime, extra, count_char(extra, 'c') AS c_count
FROM bid
WHERE 0.908 * price > 1000000 AND 0.908 * price < 50000000;
