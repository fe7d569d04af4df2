-- Log: each bid, with the day and minute that it would be filed under.
CREATE STREAM sink (
  auction BIGINT, bidder BIGINT, price BIGINT, dateTime TIMESTAMP(3), extra VARCHAR,
  bid_day VARCHAR, bid_minute VARCHAR
) WITH ('store' = 'blackhole');

INSERT INTO sink
SELECT auction, bidder, price, dateTime, extra,
       date_format(dateTime, 'yyyy-MM-dd') AS bid_day, date_format(dateTime, 'HH:mm') AS bid_minute
FROM bid;
