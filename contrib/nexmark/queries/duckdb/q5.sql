WITH counts AS (
  SELECT auction, epoch_ms(dateTime) // 2000 - back AS hop, count(*) AS bids
  FROM bid, range(5) AS hops (back)
  GROUP BY ALL
)
SELECT auction, bids FROM counts QUALIFY bids = max(bids) OVER (PARTITION BY hop);
