SELECT bidder, auction, max(dateTime) FROM bid GROUP BY ALL;

-- Either of two tied bids may be the last, as long as it is a real one.
SELECT bidder, auction, dateTime FROM answer;

FROM answer EXCEPT ALL FROM bid;
