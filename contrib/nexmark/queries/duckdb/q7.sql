WITH peaks AS (
  SELECT time_bucket(INTERVAL 10 SECOND, dateTime) AS since, max(price) AS price FROM bid GROUP BY ALL
)
SELECT b.auction, b.bidder, b.price, b.dateTime, b.extra
FROM bid b JOIN peaks p ON b.price = p.price AND b.dateTime BETWEEN since AND since + INTERVAL 10 SECOND;
