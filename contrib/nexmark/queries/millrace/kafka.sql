CREATE STORE kafka WITH ('type' = 'KAFKA', 'uris' = '$BROKER', 'kafka.compression.type' = 'none');
CREATE STORE blackhole WITH ('type' = 'BLACKHOLE');

CREATE STREAM bid (
  auction BIGINT, bidder BIGINT, price BIGINT, channel VARCHAR, url VARCHAR,
  dateTime TIMESTAMP(3), extra VARCHAR
) WITH ('store' = 'kafka', 'topic' = '$BIDS', 'starting.position' = 'earliest', 'ending.position' = 'latest',
        'timestamp' = 'datetime', 'source.allow.latency.millis' = 4000);
