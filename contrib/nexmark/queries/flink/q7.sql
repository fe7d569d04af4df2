WITH peaks AS (
  SELECT window_end, max(price) AS price
  FROM TUMBLE(TABLE bid, DESCRIPTOR(`dateTime`), INTERVAL '10' SECOND)
  GROUP BY window_start, window_end
)
SELECT b.auction, b.bidder, b.price, b.`dateTime`, b.extra
FROM bid b JOIN peaks p
  ON b.price = p.price AND b.`dateTime` BETWEEN p.window_end - INTERVAL '10' SECOND AND p.window_end;
