-- Selection: the bids on certain auctions.
CREATE STREAM sink (auction BIGINT, price BIGINT) WITH ('store' = 'blackhole');

INSERT INTO sink
SELECT auction, price FROM bid WHERE mod(auction, 123) = 0;
