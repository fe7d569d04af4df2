"""Writing to Kafka when it gives errors or is away, on the mock cluster. That shows aborted
records too, so whatever was sent twice is seen twice."""

import ctypes

import pytest
from psycopg import errors

from harness import await_state, describe_query

PRODUCE, LIST_OFFSETS, INIT_PRODUCER_ID, ADD_PARTITIONS_TO_TXN, END_TXN = 0, 2, 22, 24, 26
NOT_LEADER, TOPIC_DENIED, INVALID_TXN_STATE, ID_DENIED, FENCED = 6, 29, 48, 53, 90


def fail_next(kafka, request, code):
    kafka.call("push_request_errors_array", request, ctypes.c_size_t(1), (ctypes.c_int * 1)(code))


@pytest.fixture
def topic(db, kafka):
    """That of stream `output`, which a query fills from `input`. It holds the number 1."""
    name = kafka.topic()
    db.execute(f"""
        {kafka.create_store("k")};
        CREATE STREAM input (n BIGINT);
        CREATE STREAM output WITH ('store' = 'k', 'topic' = '{name}') AS SELECT n FROM input;
        INSERT INTO input VALUES (1)
    """)
    db.execute("FLUSH")
    return name


def numbers(kafka, topic):
    return [value["n"] for value in kafka.values(topic)]


@pytest.mark.concurrency
def test_delivered_output_is_not_sent_again(server, kafka, topic):
    for n, kill in enumerate([True, False, True], 2):
        server.restart(kill=kill)
        db = server.connect()
        db.execute("INSERT INTO input VALUES (%s)", [n])
        db.execute("FLUSH")
    assert numbers(kafka, topic) == [1, 2, 3, 4]


def test_output_outlasts_a_stop_while_the_broker_is_away(server, db, kafka, topic):
    kafka.stop()
    db.execute("INSERT INTO input VALUES (2)")
    server.restart()
    db = server.connect()
    with pytest.raises(errors.ConnectionFailure, match="could not write to Kafka"):
        db.execute("INSERT INTO output VALUES (-1)")
    await_state(db, "output", "RESTARTING")
    kafka.start()
    await_state(db, "output", "RUNNING")
    db.execute("FLUSH")
    assert numbers(kafka, topic) == [1, 2]


@pytest.mark.parametrize(
    ("request_kind", "code"),
    [(PRODUCE, NOT_LEADER), (ADD_PARTITIONS_TO_TXN, FENCED), (END_TXN, INVALID_TXN_STATE)],
)
def test_a_client_does_not_notice_a_passing_fault(db, kafka, topic, request_kind, code):
    fail_next(kafka, request_kind, code)
    db.execute("INSERT INTO output VALUES (2)")
    assert numbers(kafka, topic) == [1, 2]


def test_an_outcome_that_cannot_be_learned_is_said_to_be_unknown(db, kafka, topic):
    fail_next(kafka, END_TXN, INVALID_TXN_STATE)
    fail_next(kafka, INIT_PRODUCER_ID, ID_DENIED)
    with pytest.raises(errors.TransactionResolutionUnknown, match="authorization failed"):
        db.execute("INSERT INTO output VALUES (2)")
    db.execute("INSERT INTO output VALUES (3)")
    assert numbers(kafka, topic) == [1, 2, 3]


@pytest.mark.concurrency
def test_a_query_learns_later_that_its_commit_went_through(db, kafka, topic):
    fail_next(kafka, END_TXN, INVALID_TXN_STATE)
    fail_next(kafka, INIT_PRODUCER_ID, ID_DENIED)
    db.execute("INSERT INTO input VALUES (2)")
    await_state(db, "output", "ERRORED")
    assert "at_least_once" in describe_query(db, "output")["error"]
    db.execute("RESTART QUERY output")
    db.execute("FLUSH")
    assert numbers(kafka, topic) == [1, 2]


def test_a_topic_that_may_not_be_written_is_named(db, kafka, topic):
    fail_next(kafka, ADD_PARTITIONS_TO_TXN, TOPIC_DENIED)
    with pytest.raises(errors.InsufficientPrivilege, match="Topic authorization failed") as caught:
        db.execute("INSERT INTO output VALUES (2)")
    assert topic in f"{caught.value}"
    assert numbers(kafka, topic) == [1]


def test_a_broker_that_falls_silent_while_a_writer_connects_is_given_up_on(db, kafka):
    name = kafka.topic()
    patient = "'kafka.socket.timeout.ms' = '300000', 'kafka.transaction.timeout.ms' = '300000'"
    db.execute(kafka.create_store("k", patient))
    db.execute(f"CREATE STREAM {name} (n BIGINT) WITH ('store' = 'k')")
    kafka.call("broker_push_request_error_rtts", 1, LIST_OFFSETS, ctypes.c_size_t(1), 0, 300_000)
    with pytest.raises(errors.OperationalError, match="could not read the markers"):
        db.execute(f"INSERT INTO {name} VALUES (1)")


def test_at_least_once_needs_no_transactions(db, kafka):
    name = kafka.topic()
    db.execute(kafka.create_store("k", "'delivery.guarantee' = 'at_least_once'"))
    db.execute(f"CREATE STREAM {name} (n BIGINT) WITH ('store' = 'k')")
    db.execute(f"INSERT INTO {name} VALUES (1), (2)")
    assert [message.offset() for message in kafka.consume(name)] == [0, 1]
    assert set(kafka.producer().list_topics(timeout=60).topics) == {name}
