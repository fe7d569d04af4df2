-- Winning bids: each auction with its highest bid, the earliest if several are.
CREATE CHANGELOG sink (
  id BIGINT, itemName VARCHAR, description VARCHAR, initialBid BIGINT, reserve BIGINT,
  dateTime TIMESTAMP(3), expires TIMESTAMP(3), seller BIGINT, category BIGINT, extra VARCHAR,
  auction BIGINT, bidder BIGINT, price BIGINT, bid_time TIMESTAMP(3), bid_extra VARCHAR,
  PRIMARY KEY (id)
) WITH ('store' = 'blackhole');

INSERT INTO sink
WITH ranked AS (
  SELECT a.*, b.auction, b.bidder, b.price, b.dateTime AS bid_time, b.extra AS bid_extra,
         row_number() OVER (PARTITION BY a.id ORDER BY b.price DESC, b.dateTime) AS place
  FROM auction a JOIN bid b ON b.auction = a.id AND b.dateTime BETWEEN a.dateTime AND a.expires
)
SELECT id, itemName, description, initialBid, reserve, dateTime, expires, seller, category, extra,
       auction, bidder, price, bid_time, bid_extra
FROM ranked
WHERE place <= 1;
