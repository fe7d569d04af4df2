"""Reading from a real broker: transactions, retention, changing topics, groups and backlogs."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import NewPartitions

from clusters import unique
from harness import TIMEOUT_S, await_state, describe_query, wait_until
from kafka_reading import (
    create_stream,
    create_totals,
    numbered,
    snapshot,
    totals,
    totals_of,
)


@pytest.fixture
def db(db, kafka):
    db.execute(kafka.create_store("k"))
    return db


def transactional(kafka):
    producer = kafka.producer({"transactional.id": unique()})
    producer.init_transactions(TIMEOUT_S)
    return producer


def begin(producer, topic, numbers):
    producer.begin_transaction()
    for n in numbers:
        producer.produce(topic, json.dumps({"n": n}), partition=n % 2)
    producer.flush(TIMEOUT_S)


def test_flush_ends_on_markers_and_sees_each_commit(db, server, kafka):
    topic, producer, committed = create_stream(db, kafka.topic(2)), transactional(kafka), []
    create_totals(db, "v", topic)
    for turn in range(12):
        numbers = range(turn * 10, turn * 10 + 10)
        begin(producer, topic, numbers)
        if turn % 3 == 2:
            producer.abort_transaction(TIMEOUT_S)
        else:
            producer.commit_transaction(TIMEOUT_S)
            committed += numbers
        assert totals(db, "v") == totals_of(committed)
        assert describe_query(db, "v")["lag"] == "0"
    assert snapshot(db, topic) == committed
    server.restart(kill=True)
    assert totals(server.connect(), "v") == totals_of(committed)


def test_an_open_transaction_hides_what_follows_it_but_holds_up_nothing(db, kafka):
    topic, producer = create_stream(db, kafka.topic(2)), transactional(kafka)
    create_totals(db, "v", topic)
    kafka.produce(topic, numbered([1]), partition=0)
    assert totals(db, "v") == totals_of([1])
    begin(producer, topic, [10, 11])
    kafka.produce(topic, numbered([100]), partition=0)
    assert totals(db, "v") == totals_of([1])
    producer.abort_transaction(TIMEOUT_S)
    assert totals(db, "v") == totals_of([1, 100])


def test_flush_follows_a_chain_of_topics(db, kafka):
    first, second, third = (create_stream(db, kafka.topic(2)) for _ in range(3))
    db.execute(f"INSERT INTO {second} SELECT n FROM {first}")
    db.execute(f"INSERT INTO {third} SELECT n FROM {second}")
    create_totals(db, "v", third)
    for n in range(5):
        db.execute(f"INSERT INTO {first} VALUES ({n})")
        assert totals(db, "v") == totals_of(range(n + 1))


def test_starting_at_a_timestamp(db, kafka):
    topic = create_stream(db, kafka.topic(3, {"retention.ms": "-1"}))
    for n in range(6):
        kafka.produce(topic, numbered([n]), partition=n // 3, timestamp=1000 + n)
    since = (
        f"{topic} WITH ('starting.position' = 'timestamp', 'starting.position.timestamp' = {{}})"
    )
    assert snapshot(db, since.format(1001)) == [1, 2, 3, 4, 5]
    assert snapshot(db, since.format(9999)) == []
    create_totals(db, "v", since.format(1004))
    kafka.produce(topic, numbered([6]), partition=2)
    assert totals(db, "v") == totals_of([4, 5, 6])


@pytest.mark.parametrize("kind", ["CreateTime", "LogAppendTime"])
def test_the_type_of_timestamps(db, kafka, kind):
    topic = create_stream(db, kafka.topic(1, {"message.timestamp.type": kind}))
    kafka.produce(topic, numbered([1]))
    rows = db.execute(f"SELECT rowmeta()->timestamp_type FROM {topic} EMIT SNAPSHOT")
    assert rows.fetchall() == [(kind,)]


def test_a_partition_that_is_added_is_read_from_its_start(db, kafka):
    topic, admin = create_stream(db, kafka.topic(1)), kafka.admin()
    kafka.produce(topic, numbered([1]))
    create_totals(db, "v", f"{topic} WITH ('starting.position' = 'latest')")
    admin.create_partitions([NewPartitions(topic, 3)])[topic].result()
    wait_until(lambda: kafka.partition_count(topic) == 3, "the partitions")
    kafka.produce(topic, numbered([2, 3]), partition=2)
    wait_until(lambda: totals(db, "v", flush=False) == totals_of([2, 3]), "the records")


def test_committed_positions_show_in_a_group(db, kafka):
    topic = create_stream(db, kafka.topic(2))
    kafka.produce(topic, numbered(range(7)), partition=1)
    create_totals(db, "v", topic)
    db.execute("FLUSH")
    group = f"millrace-v-{describe_query(db, 'v')['id'][:8]}"
    with closing(kafka.consumer({"group.id": group})) as monitor:

        def offsets():
            partitions = [TopicPartition(topic, n) for n in range(2)]
            return [found.offset for found in monitor.committed(partitions, TIMEOUT_S)]

        wait_until(lambda: offsets() == [0, 7], "the group's offsets")


def test_a_deleted_topic_is_an_error(db, kafka):
    topic = create_stream(db, kafka.topic(1))
    kafka.produce(topic, numbered(range(5)))
    create_totals(db, "v", topic)
    db.execute("FLUSH")
    kafka.delete_topic(topic)
    assert "has been deleted" in await_state(db, "v", "ERRORED")
    assert kafka.partition_count(topic) == 0


@pytest.mark.parametrize("running", [False, True])
@pytest.mark.parametrize("count", [3, 50])
def test_a_topic_that_was_created_again_is_an_error(db, server, kafka, running, count):
    topic = create_stream(db, kafka.topic(1))
    kafka.produce(topic, numbered(range(5)))
    create_totals(db, "v", topic)
    db.execute("FLUSH")
    if not running:
        server.stop()
    kafka.delete_topic(topic)
    kafka.create_topic(topic)
    kafka.produce(topic, numbered(range(count)))
    if not running:
        server.start()
        db = server.connect()
    assert "deleted" in await_state(db, "v", "ERRORED")
    db.execute("SET read_consistency = available")
    assert totals(db, "v", flush=False) == totals_of(range(5))

    db.execute("ALTER QUERY v SET ('source.data.loss.handling' = 'IGNORE')")
    db.execute("RESTART QUERY v")
    expected = totals_of([*range(5), *range(count)])
    wait_until(lambda: totals(db, "v") == expected, "the new topic's records")


def test_readers_at_many_places_in_a_backlog(db, server, kafka):
    """More places than consumers, in more data than is fetched ahead, beside a stalled client."""
    topic, count = create_stream(db, kafka.topic(1), "n BIGINT, pad TEXT"), 60_000
    kafka.produce(topic, numbered(range(count), pad="x" * 1000))
    stalled = server.connect(autocommit=False)
    stalled.execute(f"DECLARE c CURSOR FOR SELECT n, pad FROM {topic}")
    assert stalled.execute("FETCH 1 FROM c").fetchone()[0] == 0

    def read_from(start):
        at = f"'starting.position' = 'offset', 'starting.position.offset' = {start}"
        return snapshot(server.connect(), f"{topic} WITH ({at})")

    starts = range(0, count, 10_000)
    with ThreadPoolExecutor(len(starts)) as pool:
        assert list(pool.map(read_from, starts)) == [list(range(n, count)) for n in starts]
    rest = stalled.execute(f"FETCH {count - 1} FROM c")
    assert [row[0] for row in rest] == list(range(1, count))


def test_a_broker_that_hangs_or_restarts(make_server, own_kafka):
    server = make_server()
    db = server.connect()
    db.execute(own_kafka.create_store("k"))
    topic = create_stream(db, own_kafka.topic(2))
    own_kafka.produce(topic, numbered(range(10)))
    create_totals(db, "v", topic)
    db.execute("FLUSH")
    own_kafka.pause()
    await_state(db, "v", "RESTARTING")
    server.restart()
    db = server.connect()
    assert totals(db, "v", flush=False) == totals_of(range(10))
    own_kafka.resume()
    await_state(db, "v", "RUNNING")
    own_kafka.restart(kill=True)
    own_kafka.produce(topic, numbered(range(10, 20)))
    wait_until(lambda: totals(db, "v", flush=False) == totals_of(range(20)), "the new records")
