CREATE STORE files WITH ('type' = 'FILE');
CREATE STORE blackhole WITH ('type' = 'BLACKHOLE');

CREATE STREAM person (
  id BIGINT, name VARCHAR, emailAddress VARCHAR, creditCard VARCHAR, city VARCHAR, state VARCHAR,
  dateTime TIMESTAMP(3), extra VARCHAR
) WITH ('store' = 'files', 'topic' = 'person', 'ending.position' = 'latest',
        'timestamp' = 'datetime', 'source.allow.latency.millis' = 4000);

CREATE STREAM auction (
  id BIGINT, itemName VARCHAR, description VARCHAR, initialBid BIGINT, reserve BIGINT,
  dateTime TIMESTAMP(3), expires TIMESTAMP(3), seller BIGINT, category BIGINT, extra VARCHAR
) WITH ('store' = 'files', 'topic' = 'auction', 'ending.position' = 'latest',
        'timestamp' = 'datetime', 'source.allow.latency.millis' = 4000);

CREATE STREAM bid (
  auction BIGINT, bidder BIGINT, price BIGINT, channel VARCHAR, url VARCHAR,
  dateTime TIMESTAMP(3), extra VARCHAR
) WITH ('store' = 'files', 'topic' = 'bid', 'ending.position' = 'latest',
        'timestamp' = 'datetime', 'source.allow.latency.millis' = 4000);

CREATE CHANGELOG side (id BIGINT, label VARCHAR, since TIMESTAMP(3), PRIMARY KEY (id))
  WITH ('store' = 'files', 'topic' = 'side', 'ending.position' = 'latest', 'timestamp' = 'since');
