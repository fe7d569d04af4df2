-- Last bid: each bidder's latest on each auction.
CREATE CHANGELOG sink (
  auction BIGINT, bidder BIGINT, price BIGINT, channel VARCHAR, url VARCHAR, dateTime TIMESTAMP(3),
  extra VARCHAR, PRIMARY KEY (bidder, auction)
) WITH ('store' = 'blackhole');

INSERT INTO sink
WITH ranked AS (
  SELECT *, row_number() OVER (PARTITION BY bidder, auction ORDER BY dateTime DESC) AS place FROM bid
)
SELECT auction, bidder, price, channel, url, dateTime, extra FROM ranked WHERE place <= 1;
