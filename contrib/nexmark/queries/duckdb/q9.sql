WITH winning AS (
  SELECT b.auction, b.price, b.dateTime
  FROM auction a JOIN bid b ON b.auction = a.id AND b.dateTime BETWEEN a.dateTime AND a.expires
  QUALIFY row_number() OVER (PARTITION BY a.id ORDER BY b.price DESC, b.dateTime) = 1
)
SELECT a.*, w.* FROM auction a JOIN winning w ON w.auction = a.id;

-- Either of two tied bids may win, as long as it is a real one.
SELECT * EXCLUDE (bidder, bid_extra) FROM answer;

SELECT auction, bidder, price, bid_time, bid_extra FROM answer
EXCEPT ALL SELECT auction, bidder, price, dateTime, extra FROM bid;
