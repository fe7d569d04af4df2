SELECT auction, bidder, price, dateTime, extra,
       strftime(dateTime, '%Y-%m-%d') AS bid_day, strftime(dateTime, '%H:%M') AS bid_minute
FROM bid;
