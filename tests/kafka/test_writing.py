"""INSERT, COPY and queries into Kafka, while nothing goes wrong with the server or the broker."""

import json
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from confluent_kafka.admin import ConfigResource

from clusters import unique
from harness import await_state, describe_query, wait_until
from kafka_reading import create_stream


@pytest.fixture
def db(db, kafka):
    db.execute(kafka.create_store("k"))
    return db


def numbers(kafka, topic):
    return [value["n"] for value in kafka.values(topic)]


def test_a_transaction_reaches_its_topics_whole_or_not_at_all(db, kafka):
    first = create_stream(db, kafka.topic(3))
    second = create_stream(db, kafka.topic(1, {"max.message.bytes": "5000"}), "n BIGINT, pad TEXT")
    with db.transaction():
        db.execute(f"INSERT INTO {first} VALUES (1), (2)")
        db.execute(f"INSERT INTO {second} VALUES (3, '')")
    with pytest.raises(psycopg.errors.ProgramLimitExceeded, match=second), db.transaction():
        db.execute(f"INSERT INTO {first} VALUES (4)")
        db.execute(f"INSERT INTO {second} VALUES (5, %s)", [noise(20_000)])
    db.execute(f"INSERT INTO {first} VALUES (6)")
    assert (numbers(kafka, first), numbers(kafka, second)) == ([1, 2, 6], [3])


def noise(length):
    """Text that does not compress much."""
    return "".join(unique("") for _ in range(length // 13))


def test_copy_of_more_than_the_producer_can_queue_keeps_its_order(db, kafka):
    db.execute("UPDATE STORE k WITH ('kafka.queue.buffering.max.messages' = 1000)")
    topic = create_stream(db, kafka.topic(4))
    with db.cursor().copy(f"COPY {topic} FROM STDIN") as copy:
        copy.write("".join(f"{n}\n" for n in range(30_000)))
    assert numbers(kafka, topic) == list(range(30_000))


def test_a_query_keeps_the_order_of_rows_without_a_key(db, kafka):
    topic = create_stream(db, kafka.topic(8))
    db.execute("CREATE STREAM input (n BIGINT)")
    db.execute(f"INSERT INTO {topic} SELECT n FROM input")
    for n in range(12):
        db.execute("INSERT INTO input VALUES (%s)", [n])
        db.execute("FLUSH")
    assert numbers(kafka, topic) == list(range(12))


def test_keys_go_where_javas_partitioner_puts_them_and_deletes_are_tombstones(db, kafka):
    ours, theirs = kafka.topic(7), kafka.topic(7)
    db.execute("CREATE CHANGELOG input (id TEXT, n BIGINT, PRIMARY KEY (id))")
    db.execute(
        f"CREATE CHANGELOG output WITH ('store' = 'k', 'topic' = '{ours}') AS SELECT * FROM input"
    )
    db.execute("INSERT INTO input SELECT repeat('é', n::INT), n FROM generate_series(0, 40) AS n")
    db.execute("FLUSH")
    db.execute("DELETE FROM input WHERE n = 5")
    db.execute("FLUSH")

    written = kafka.consume(ours)
    java = kafka.producer({"partitioner": "murmur2_random"})
    for message in written:
        java.produce(theirs, b"", key=message.key())
    assert java.flush(60) == 0 and len(written) == 42
    assert {(m.key(), m.partition()) for m in written} == {
        (m.key(), m.partition()) for m in kafka.consume(theirs)
    }
    assert [json.loads(m.key()) for m in written if m.value() is None] == [{"id": "ééééé"}]


def test_records_bear_their_event_time_as_far_as_kafka_can(db, kafka):
    topic = create_stream(db, kafka.topic(), "at BIGINT", ", 'timestamp' = 'at'")
    db.execute(f"INSERT INTO {topic} VALUES (1700000000123), (0), (-86400000)")
    assert [m.timestamp()[1] for m in kafka.consume(topic)] == [1700000000123, 1, 1]
    with pytest.raises(psycopg.errors.DataException, match="event time"):
        db.execute(f"INSERT INTO {topic} VALUES (99999999999999)")


def test_a_record_may_be_as_large_as_its_topic_allows(db, kafka):
    topic = create_stream(db, kafka.topic(1, {"max.message.bytes": "4000000"}), "pad TEXT")
    pad = noise(2_500_000)
    db.execute(f"INSERT INTO {topic} VALUES ('a'), (%s), ('b')", [pad])
    assert kafka.values(topic) == [{"pad": "a"}, {"pad": pad}, {"pad": "b"}]


def test_compression_is_the_topics_or_else_the_stores(db, kafka):
    def codec(topic):
        db.execute(f"INSERT INTO {topic} SELECT 1 FROM generate_series(1, 500)")
        batch = next((kafka.folder / f"kafka-data/{topic}-0").glob("*.log")).read_bytes()
        return ["none", "gzip", "snappy", "lz4", "zstd"][batch[22] & 7]

    assert codec(create_stream(db, kafka.topic())) == "lz4"
    db.execute("UPDATE STORE k WITH ('kafka.producer.compression.type' = 'gzip')")
    assert codec(create_stream(db, kafka.topic())) == "gzip"
    own = ", 'kafka.producer.compression.type' = 'zstd', 'kafka.producer.linger.ms' = 1"
    assert codec(create_stream(db, kafka.topic(), extra=own)) == "zstd"


def used_transactions(db, kafka, topic):
    """Commit markers take up offsets."""
    for _ in range(2):
        db.execute("INSERT INTO input VALUES (1)")
        db.execute("FLUSH")
    before, last = kafka.consume(topic)[-2:]
    return last.offset() > before.offset() + 1


def test_the_guarantee_is_the_querys_or_else_the_relations_or_else_the_stores(db, kafka):
    weak, strong = "'delivery.guarantee' = 'at_least_once'", "'delivery.guarantee' = 'exactly_once'"
    db.execute("CREATE STREAM input (n BIGINT)")

    def start(on_relation="", on_insert="", on_query=""):
        topic = create_stream(db, kafka.topic(), extra=on_relation and f", {on_relation}")
        db.execute(
            f"INSERT INTO {topic} {on_insert and f'WITH ({on_insert})'} SELECT n FROM input "
            f"{on_query and f'QUERY WITH ({on_query})'}"
        )
        return topic

    plain = start()
    assert used_transactions(db, kafka, plain)
    assert not used_transactions(db, kafka, start(on_relation="'delivery.guarantee' = 'none'"))
    assert not used_transactions(db, kafka, start(on_insert=weak))
    assert used_transactions(db, kafka, start(on_relation=weak, on_query=strong))
    db.execute(f"UPDATE STORE k WITH ({weak})")
    assert not used_transactions(db, kafka, plain)
    db.execute(f"ALTER QUERY {plain} SET ({strong})")
    assert used_transactions(db, kafka, plain)
    assert len(kafka.values(plain)) == 12


@pytest.mark.parametrize("guarantee", ["exactly_once", "at_least_once"])
def test_a_query_that_kafka_refuses_stops_alone_and_loses_nothing(db, kafka, guarantee):
    db.execute(f"UPDATE STORE k WITH ('delivery.guarantee' = '{guarantee}')")
    db.execute("CREATE STREAM input (n BIGINT, pad TEXT)")
    narrow, deleted = kafka.topic(1, {"max.message.bytes": "5000"}), kafka.topic()
    healthy = [kafka.topic() for _ in range(4)]
    for topic in [*healthy[:2], narrow, deleted, *healthy[2:]]:
        db.execute(f"CREATE STREAM {topic} WITH ('store' = 'k') AS SELECT * FROM input")
    kafka.delete_topic(deleted)

    db.execute("INSERT INTO input VALUES (1, %s)", [noise(20_000)])
    assert "too large" in await_state(db, narrow, "ERRORED")
    assert "CREATE ENTITY" in await_state(db, deleted, "ERRORED")
    db.execute("INSERT INTO input VALUES (2, '')")
    db.execute("FLUSH")
    assert kafka.partition_count(deleted) == 0
    for topic in healthy:
        found = numbers(kafka, topic)
        assert (found if guarantee == "exactly_once" else sorted(set(found))) == [1, 2]
        assert describe_query(db, topic)["restarts"] == "0"

    admin = kafka.admin()
    wider = ConfigResource("topic", narrow, {"max.message.bytes": "100000"})
    admin.alter_configs([wider])[wider].result()

    def has_recovered():
        if describe_query(db, narrow)["state"] == "ERRORED":
            db.execute(f"RESTART QUERY {narrow}")
        return numbers(kafka, narrow) == [1, 2]

    wait_until(has_recovered, "the query to write what it had kept")


def test_a_deleted_topic_is_written_again_once_it_has_been_created(db, kafka):
    topic = create_stream(db, kafka.topic(4))
    db.execute(f"INSERT INTO {topic} VALUES (1)")
    kafka.delete_topic(topic)
    with pytest.raises(psycopg.Error, match="CREATE ENTITY"):
        db.execute(f"INSERT INTO {topic} VALUES (2)")
    kafka.create_topic(topic)
    db.execute(f"INSERT INTO {topic} VALUES (3)")
    assert numbers(kafka, topic) == [3]


def test_one_clients_bad_write_fails_no_other_on_the_same_topic(server, db, kafka):
    topic = create_stream(db, kafka.topic(1, {"max.message.bytes": "5000"}), "n BIGINT, pad TEXT")
    pad = noise(20_000)

    def insert(n):
        try:
            row = [n, pad if n % 8 == 3 else ""]
            server.connect().execute(f"INSERT INTO {topic} VALUES (%s, %s)", row)
        except psycopg.errors.ProgramLimitExceeded:
            return None
        return n

    with ThreadPoolExecutor(8) as clients:
        written = [n for n in clients.map(insert, range(16)) if n is not None]
    assert sorted(numbers(kafka, topic)) == written == [n for n in range(16) if n % 8 != 3]


def test_the_marker_topic_is_compacted_and_may_be_named(db, kafka):
    markers = unique("markers")
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="cannot name a Kafka topic"):
        db.execute("UPDATE STORE k WITH ('marker.topic' = 'my markers')")
    db.execute(f"UPDATE STORE k WITH ('marker.topic' = '{markers}')")
    db.execute(f"INSERT INTO {create_stream(db, kafka.topic())} VALUES (1)")
    assert [marker["claim"] for marker in kafka.values(markers)] == [True, False]
    admin, resource = kafka.admin(), ConfigResource("topic", markers)
    settings = admin.describe_configs([resource])[resource].result()
    assert settings["cleanup.policy"].value == "compact"
