-- Address folders: the first three parts of each bid's path.
CREATE STREAM sink (
  auction BIGINT, bidder BIGINT, price BIGINT, channel VARCHAR, folder1 VARCHAR, folder2 VARCHAR,
  folder3 VARCHAR
) WITH ('store' = 'blackhole');

INSERT INTO sink
SELECT auction, bidder, price, channel,
       split_part(url, '/', 4) AS folder1,
       split_part(url, '/', 5) AS folder2,
       split_part(url, '/', 6) AS folder3
FROM bid;
