WITH ranked AS (
  SELECT *, row_number() OVER (PARTITION BY bidder, auction ORDER BY `dateTime` DESC) AS place FROM bid
)
SELECT auction, bidder, price, channel, url, `dateTime`, extra FROM ranked WHERE place <= 1;
