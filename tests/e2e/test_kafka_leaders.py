"""A cluster of several brokers, whose partitions change leaders."""

import random
from contextlib import closing

import pytest

from clusters import MockCluster
from harness import describe_query
from kafka_reading import create_stream

pytestmark = pytest.mark.concurrency

BROKERS, PARTITIONS = 3, 6


@pytest.fixture
def kafka(outlasting):
    return outlasting.enter_context(closing(MockCluster(BROKERS)))


def test_a_query_follows_leaders_as_they_move(db, kafka):
    rng = random.Random(1)
    source, sink = kafka.topic(PARTITIONS), kafka.topic(PARTITIONS)
    db.execute(kafka.create_store("k"))
    create_stream(db, source, extra=", 'key.columns' = 'n'")
    db.execute(f"CREATE STREAM {sink} WITH ('store' = 'k') AS SELECT n FROM {source}")
    for first in range(0, 80, 20):
        for topic in (source, sink):
            for partition in range(PARTITIONS):
                leader = rng.randint(1, BROKERS)
                assert kafka.call("partition_set_leader", topic.encode(), partition, leader) == 0
        values = ", ".join(f"({n})" for n in range(first, first + 20))
        db.execute(f"INSERT INTO {source} VALUES {values}")
        db.execute("FLUSH")
    assert sorted(value["n"] for value in kafka.values(sink)) == list(range(80))
    assert describe_query(db, sink)["state"] == "RUNNING"
