SELECT auction, price, row_number() OVER (PARTITION BY auction ORDER BY price DESC) AS place
FROM bid
QUALIFY place <= 10;

-- Tied bids may stand in any order, as long as they are real ones.
SELECT auction, price, place FROM answer;

SELECT * EXCLUDE (place) FROM answer EXCEPT ALL FROM bid;
