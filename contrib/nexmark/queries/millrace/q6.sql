-- Average selling price over each seller's last 10 auctions.
CREATE CHANGELOG sink (
  id BIGINT, seller BIGINT, avg_price DOUBLE, PRIMARY KEY (id)
) WITH ('store' = 'blackhole');

INSERT INTO sink
WITH ranked AS (
  SELECT a.id, a.seller, b.price, b.dateTime,
         row_number() OVER (PARTITION BY a.id ORDER BY b.price DESC, b.dateTime) AS place
  FROM auction a JOIN bid b ON b.auction = a.id AND b.dateTime BETWEEN a.dateTime AND a.expires
)
SELECT id, seller,
       avg(price) OVER (PARTITION BY seller ORDER BY dateTime, id ROWS 9 PRECEDING) AS avg_price
FROM ranked
WHERE place = 1;
