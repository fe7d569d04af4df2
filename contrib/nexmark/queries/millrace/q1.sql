-- Currency conversion: each bid's price in euros.
CREATE STREAM sink (
  auction BIGINT, bidder BIGINT, price DECIMAL(23, 3), dateTime TIMESTAMP(3), extra VARCHAR
) WITH ('store' = 'blackhole');

INSERT INTO sink
SELECT auction, bidder, 0.908 * price AS price, dateTime, extra FROM bid;
