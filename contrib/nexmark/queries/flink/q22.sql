SELECT auction, bidder, price, channel,
       split_index(url, '/', 3) AS folder1,
       split_index(url, '/', 4) AS folder2,
       split_index(url, '/', 5) AS folder3
FROM bid;
