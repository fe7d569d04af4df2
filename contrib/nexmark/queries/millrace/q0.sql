-- Pass through: the cost of reading and decoding.
CREATE STREAM sink (auction BIGINT, bidder BIGINT, price BIGINT, dateTime TIMESTAMP(3), extra VARCHAR)
  WITH ('store' = 'blackhole');

INSERT INTO sink
SELECT auction, bidder, price, dateTime, extra FROM bid;
