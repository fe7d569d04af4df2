-- Top bids: the 10 highest on each auction.
CREATE CHANGELOG sink (
  auction BIGINT, bidder BIGINT, price BIGINT, channel VARCHAR, url VARCHAR, dateTime TIMESTAMP(3),
  extra VARCHAR, place BIGINT, PRIMARY KEY (auction, place)
) WITH ('store' = 'blackhole');

INSERT INTO sink
WITH ranked AS (
  SELECT *, row_number() OVER (PARTITION BY auction ORDER BY price DESC) AS place FROM bid
)
SELECT * FROM ranked WHERE place <= 10;
