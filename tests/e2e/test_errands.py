"""Statements that wait for another server hold up nothing else."""

import psycopg
import pytest

from harness import TIMEOUT_S, await_state, wait_until


def begin_creating(server, registry, names):
    """Returns connections whose CREATE is under way."""
    connections = [server.connect() for _ in names]
    for connection, name in zip(connections, names, strict=True):
        sql = f"CREATE SCHEMA_REGISTRY {name} WITH ('type' = CONFLUENT, 'uris' = '{registry.url}')"
        connection.pgconn.send_query(sql.encode())
    return connections


def outcome(connection):
    # A wait in get_result() may hold Python's lock, which the registry's thread needs to answer.
    wait_until(lambda: connection.pgconn.consume_input() or not connection.pgconn.is_busy(), "it")
    result = connection.pgconn.get_result()
    assert connection.pgconn.get_result() is None
    return result.error_field(psycopg.pq.DiagnosticField.SQLSTATE) or result.command_status


def registries(db):
    return [name for name, *_ in db.execute("LIST SCHEMA_REGISTRIES")]


@pytest.fixture
def silent(registry):
    registry.open.clear()
    return registry


def test_a_cancelled_or_abandoned_statement_changes_nothing(server, db, silent):
    cancelled, abandoned, kept = begin_creating(server, silent, ["a", "b", "c"])
    wait_until(lambda: len(silent.requests) == 3, "three requests")
    db.execute("CREATE STREAM s (n INT)")
    cancelled.cancel()
    assert outcome(cancelled) == b"57014"
    session = f"SELECT pid FROM pg_stat_activity WHERE pid = {abandoned.info.backend_pid}"
    abandoned.close()
    wait_until(lambda: db.execute(session).rowcount == 0, "the session to end")
    db.execute("INSERT INTO s VALUES (1)")
    silent.open.set()
    assert outcome(kept) == b"CREATE SCHEMA_REGISTRY"
    server.restart()
    assert registries(server.connect()) == ["c"]


def test_more_statements_than_threads_take_turns(server, db, silent):
    waiting = begin_creating(server, silent, [f"r{number % 39}" for number in range(40)])
    wait_until(lambda: len(silent.requests) >= 32, "all threads to be busy")
    db.execute("CREATE ENTITY e")
    assert len(silent.requests) == 32
    silent.open.set()
    assert sorted(map(outcome, waiting)) == [b"42710"] + [b"CREATE SCHEMA_REGISTRY"] * 39
    assert len(registries(db)) == 39


def test_the_server_stops_during_an_errand(server, silent):
    begin_creating(server, silent, ["r"])
    wait_until(lambda: silent.requests, "a request")
    server.process.terminate()
    wait_until(lambda: "shutting down" in server.log(), "the server to begin stopping")
    silent.open.set()
    assert server.process.wait(TIMEOUT_S) == 0
    server.process = None


def test_with_the_broker_away_only_what_needs_it_fails(server, db, kafka):
    topic = kafka.topic()
    db.execute(kafka.create_store("k"))
    db.execute(f"CREATE STREAM s (n INT) WITH ('store' = k, 'topic' = '{topic}')")
    kafka.stop()
    server.restart()
    db = server.connect()
    with pytest.raises(psycopg.OperationalError, match=r"127\.0\.0\.1"):
        db.execute(kafka.create_store("other"))
    db.execute(f"CREATE STREAM IF NOT EXISTS s (n INT) WITH ('store' = k, 'topic' = '{topic}')")
    assert db.execute("DESCRIBE STORE k").fetchone()[1:5:2] == (kafka.address, False)
    db.execute("DROP STORE k CASCADE")


def test_a_dropped_store_waits_for_a_hanging_broker_by_itself(server, db, kafka):
    db.execute(kafka.create_store("k"))
    db.execute(f"CREATE STREAM s (n INT) WITH ('store' = k, 'topic' = '{kafka.topic()}')")
    db.execute("CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM s")
    db.execute("INSERT INTO s VALUES (1); FLUSH")
    kafka.call("broker_set_rtt", 1, 60_000)
    await_state(db, "v", "RESTARTING")
    db.execute("DROP STORE k CASCADE")
    db.execute("CREATE STREAM s (n INT); INSERT INTO s VALUES (1)")
    wait_until(lambda: "kafka" not in str(server.thread_names()), "the store's threads to end")
