CREATE TABLE bid (
  auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING,
  `dateTime` TIMESTAMP(3), extra STRING,
  WATERMARK FOR `dateTime` AS `dateTime` - INTERVAL '4' SECOND
) WITH ('connector' = 'kafka', 'properties.bootstrap.servers' = '$BROKER', 'topic' = '$BIDS', 'format' = 'json',
        'scan.startup.mode' = 'earliest-offset', 'scan.bounded.mode' = 'latest-offset',
        'properties.group.id' = 'nexmark', 'properties.isolation.level' = 'read_committed');

-- For q0. The producer's batches are as large as librdkafka's.
CREATE TABLE sink (auction BIGINT, bidder BIGINT, price BIGINT, `dateTime` TIMESTAMP(3), extra STRING)
  WITH ('connector' = 'kafka', 'properties.bootstrap.servers' = '$BROKER', 'topic' = '$OUTPUT', 'format' = 'json',
        'sink.delivery-guarantee' = 'exactly-once', 'sink.transactional-id-prefix' = '$OUTPUT',
        'properties.transaction.timeout.ms' = '600000',
        'properties.batch.size' = '1000000', 'properties.linger.ms' = '5');
