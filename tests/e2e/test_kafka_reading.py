"""Reading from Kafka, as far as the mock cluster can show it."""

import ctypes
import os
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

import avros
from harness import await_state, describe_query, wait_until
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


@pytest.mark.concurrency
def test_a_view_follows_a_topic_through_restarts(db, server, kafka):
    topic = create_stream(db, kafka.topic(3))
    kafka.produce(topic, numbered(range(5000)))
    create_totals(db, "v", topic)
    assert totals(db, "v") == totals_of(range(5000))
    for end, kill in [(6000, True), (7000, False)]:
        kafka.produce(topic, numbered(range(end - 1000, end)))
        server.restart(kill=kill)
        db = server.connect()
        assert totals(db, "v") == totals_of(range(end))
    kafka.produce(topic, numbered([7000]))
    wait_until(lambda: totals(db, "v", flush=False) == totals_of(range(7001)), "the last record")


def test_starting_and_ending_positions(db, kafka):
    topic = create_stream(db, kafka.topic(1))
    kafka.produce(topic, numbered(range(10)))
    at_offset = "WITH ('starting.position' = 'offset', 'starting.position.offset' = {})"
    create_totals(db, "newest", f"{topic} WITH ('starting.position' = 'latest')")
    create_totals(db, "middle", f"{topic} {at_offset.format(7)}")
    create_totals(db, "bounded", f"{topic} WITH ('ending.position' = 'latest')")
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="runs from 0 to 10"):
        create_totals(db, "beyond", f"{topic} {at_offset.format(11)}")
    kafka.produce(topic, numbered(range(10, 13)))
    assert totals(db, "newest") == totals_of(range(10, 13))
    assert totals(db, "middle") == totals_of(range(7, 13))
    assert totals(db, "bounded") == totals_of(range(10))
    assert describe_query(db, "bounded")["state"] == "COMPLETED"
    assert snapshot(db, f"{topic} {at_offset.format(11)}") == [11, 12]


def test_keys_headers_and_metadata(db, kafka):
    key = ", 'key.format' = 'primitive', 'key.type' = 'VARCHAR'"
    topic = create_stream(db, kafka.topic(2), extra=key)
    headers = [("a", b"old"), ("none", None), ("a", b"\x00\xff"), ("empty", b"")]
    kafka.produce(topic, numbered([1]), key="one", partition=1, timestamp=1234, headers=headers)
    kafka.produce(topic, numbered([2]), partition=1, timestamp=5678)
    create_totals(db, "without_headers", topic)
    db.execute("FLUSH")
    rows = db.execute(
        "SELECT rowkey(), rowtime(), rowmeta()->partition, rowmeta()->offset, "
        "cardinality(rowheaders()), rowheaders()['a'], rowheaders()['none'], "
        f"rowheaders()['empty'] FROM {topic} EMIT SNAPSHOT"
    )
    assert rows.fetchall() == [
        ("one", 1234, 1, 0, 3, b"\x00\xff", None, b""),
        (None, 5678, 1, 1, 0, None, None, None),
    ]


def test_a_backlog_makes_no_row_late(db, kafka):
    topic = create_stream(db, kafka.topic(3), "n BIGINT", ", 'timestamp' = 'n'")
    for partition, stride in enumerate([1, 10, 1000]):
        kafka.produce(topic, numbered(range(0, 30000, stride)), partition=partition)
    db.execute(
        f"CREATE STREAM counts AS SELECT count(*) AS n FROM TUMBLE({topic}, SIZE 1 SECOND) "
        "WITH ('ending.position' = 'latest', 'source.allow.latency.millis' = 0, "
        "'source.idle.timeout.millis' = 0) GROUP BY window_start, window_end"
    )
    db.execute("FLUSH")
    assert snapshot(db, "counts") == [1101] * 30


@pytest.mark.concurrency
def test_joins_of_topics_and_of_a_topic_with_itself(db, kafka):
    left, right = (create_stream(db, kafka.topic(2)) for _ in range(2))
    kafka.produce(left, numbered(range(4000)))
    kafka.produce(right, numbered(range(0, 8000, 2)))
    create_totals(db, "v", f"(SELECT a.n FROM {left} a JOIN {right} b ON a.n = b.n) AS j")
    create_totals(db, "twins", f"(SELECT a.n FROM {left} a JOIN {left} b ON a.n = b.n) AS j")
    assert totals(db, "v") == totals_of(range(0, 4000, 2))
    assert totals(db, "twins") == totals_of(range(4000))


@pytest.mark.concurrency
def test_the_broker_goes_away_and_comes_back(db, server, kafka):
    topic = create_stream(db, kafka.topic(2))
    kafka.produce(topic, numbered(range(100)))
    create_totals(db, "v", topic)
    assert totals(db, "v") == totals_of(range(100))
    kafka.stop()
    assert topic in await_state(db, "v", "RESTARTING")
    server.restart()
    db = server.connect()
    assert totals(db, "v", flush=False) == totals_of(range(100))
    create_totals(db, "later", topic)
    assert totals(db, "later", flush=False) == totals_of([])
    with pytest.raises(psycopg.errors.ConnectionFailure, match=topic):
        snapshot(db, topic)
    await_state(db, "later", "RESTARTING")

    kafka.start()
    kafka.produce(topic, numbered(range(100, 200)))
    for view in ("v", "later"):
        await_state(db, view, "RUNNING")
        assert totals(db, view) == totals_of(range(200))


def test_flush_gives_up_on_a_long_outage_that_catches_a_group_commit(db, kafka):
    find_coordinator, not_available, count = ctypes.c_int16(10), 15, 1000
    errors = (ctypes.c_int * count)(*[not_available] * count)
    kafka.call("push_request_errors_array", find_coordinator, ctypes.c_size_t(count), errors)
    topic = create_stream(db, kafka.topic(1))
    kafka.produce(topic, numbered(range(10)))
    create_totals(db, "v", topic)
    db.execute("FLUSH")
    kafka.stop()
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="could not flush"):
        db.execute("FLUSH")
    kafka.call("clear_request_errors", find_coordinator)
    kafka.start()
    kafka.produce(topic, numbered([10]))
    assert totals(db, "v") == totals_of(range(11))


def test_records_that_retention_took_are_an_error_until_it_is_waived(db, kafka):
    topic = create_stream(db, kafka.topic(1))
    create_totals(db, "v", topic)
    assert totals(db, "v") == totals_of([])
    db.execute("STOP QUERY v")
    kafka.produce(topic, numbered(range(70), pad="x" * 100_000))
    kept = snapshot(db, topic)
    assert 0 < len(kept) < 70
    wait_until(lambda: describe_query(db, "v")["lag"] == "70", "the lag to show")

    db.execute("START QUERY v")
    assert f"offsets 0 to {kept[0] - 1} were removed" in await_state(db, "v", "ERRORED")
    db.execute("ALTER QUERY v SET ('source.data.loss.handling' = 'IGNORE')")
    db.execute("RESTART QUERY v")
    assert totals(db, "v") == totals_of(kept)


@pytest.fixture
def evolving(db, kafka, registry):
    """Gives a stream, and a function that writes numbers to it under a schema that is new."""
    topic = kafka.topic(1)
    registry.register(f"{topic}-value", avros.record("R", n="long"))
    db.execute(f"CREATE SCHEMA_REGISTRY r WITH ('type' = CONFLUENT, 'uris' = '{registry.url}')")
    create_stream(db, topic, extra=", 'value.format' = AVRO, 'schema_registry.name' = 'r'")

    def write(numbers):
        schema = avros.record(f"R{numbers[0]}", n="long")
        schema_id = registry.register(f"{topic}-value", schema)
        kafka.produce(
            topic, [avros.frame(schema_id, avros.encode(schema, {"n": n})) for n in numbers]
        )

    return topic, write


@pytest.mark.parametrize(
    ("select", "expected"),
    [
        ("SELECT n FROM {} LIMIT 2500", list(range(2500))),
        ("SELECT sum(n) FROM {} EMIT SNAPSHOT", [sum(range(3000))]),
        ("SELECT DISTINCT n FROM {} ORDER BY n DESC EMIT SNAPSHOT", list(range(2999, -1, -1))),
    ],
)
def test_a_select_that_meets_new_schemas_doubles_no_row(db, evolving, select, expected):
    topic, write = evolving
    for start in range(0, 3000, 600):
        write(range(start, start + 600))
    assert [row[0] for row in db.execute(select.format(topic))] == expected


@pytest.mark.concurrency
def test_a_select_that_waits_for_a_schema_keeps_up_with_its_view(db, server, registry, evolving):
    topic, write = evolving
    db.execute("CREATE TABLE t (n BIGINT PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
    reader = server.connect(autocommit=False)
    reader.execute(f"DECLARE c CURSOR FOR SELECT n FROM {topic} JOIN t USING (n)")
    write([1])
    assert reader.execute("FETCH 1 FROM c").fetchone()[-1] == 1
    registry.requests.clear()
    registry.open.clear()
    write([2, 3])
    with ThreadPoolExecutor(1) as pool:
        rest = pool.submit(lambda: reader.execute("FETCH 2 FROM c").fetchall())
        wait_until(lambda: registry.requests, "the schema to be asked for")
        db.execute("INSERT INTO t VALUES (3)")
        db.execute("SELECT * FROM t")
        registry.open.set()
        assert sorted(row[-1] for row in rest.result()) == [2, 3]


def test_200_queries_share_a_few_clients(db, server, kafka):
    def resources():
        return [len(os.listdir(f"/proc/{server.process.pid}/{kind}")) for kind in ("task", "fd")]

    topics = [create_stream(db, kafka.topic(2)) for _ in range(4)]
    for topic in topics:
        kafka.produce(topic, numbered(range(500)), partition=0)
    before = resources()
    for i in range(200):
        create_totals(db, f"v{i}", topics[i % 4])
    for topic in topics:
        kafka.produce(topic, numbered(range(500, 600)))
    db.execute("FLUSH")
    assert {totals(db, f"v{i}", flush=False) for i in range(200)} == {totals_of(range(600))}
    threads, descriptors = (now - then for now, then in zip(resources(), before, strict=True))
    assert threads <= 25 and descriptors <= 50
