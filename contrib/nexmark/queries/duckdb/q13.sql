SELECT b.auction, b.bidder, b.price, b.dateTime, s.label
FROM bid b JOIN side s ON s.id = mod(b.auction, 10000);
