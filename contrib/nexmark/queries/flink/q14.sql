SELECT auction, bidder, 0.908 * price AS price,
       CASE WHEN hour(`dateTime`) BETWEEN 8 AND 18 THEN 'dayTime'
            WHEN hour(`dateTime`) <= 6 OR hour(`dateTime`) >= 20 THEN 'nightTime'
            ELSE 'otherTime' END AS time_of_day,
       `dateTime`, extra, char_length(extra) - char_length(replace(extra, 'c', '')) AS c_count
FROM bid
WHERE 0.908 * price > 1000000 AND 0.908 * price < 50000000;
