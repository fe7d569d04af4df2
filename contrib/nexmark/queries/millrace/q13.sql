-- Side input: each bid, with a label that is looked up.
CREATE STREAM sink (
  auction BIGINT, bidder BIGINT, price BIGINT, dateTime TIMESTAMP(3), label VARCHAR
) WITH ('store' = 'blackhole');

INSERT INTO sink
SELECT b.auction, b.bidder, b.price, b.dateTime, s.label
FROM bid b JOIN side s ON s.id = mod(b.auction, 10000);
