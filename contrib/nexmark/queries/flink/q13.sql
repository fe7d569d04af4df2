SELECT b.auction, b.bidder, b.price, b.`dateTime`, s.label
FROM bid b JOIN side FOR SYSTEM_TIME AS OF b.`dateTime` AS s ON s.id = mod(b.auction, 10000);
