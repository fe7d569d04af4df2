"""Goes past the limits of docs/limits.md. Each gives its error, and the server serves on."""

import os
import resource
import socket
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest

from api import JSON_LINES, Api
from frontend import error_of, logged_in
from harness import ROOT, TIMEOUT_S, Server, describe_query, wait_until
from processors import Theatre
from wire import Wire

MIB = 1 << 20
LIMIT_MB = 64
HEADROOM = 512 * MIB  # The cap counts address space, of which each thread's heap keeps its peak.


def capped_server(folder, *flags):
    """The system gives it little more than its limit, so memory that it fails to count kills it."""
    server = Server(folder, "--memory-limit", f"{LIMIT_MB}MB", "--workers", "2", *flags)
    server.start()
    pid = server.process.pid
    if "MILLRACE_SANITIZERS" not in os.environ:  # A sanitizer takes far more.
        cap = server.memory_bytes("VmData") + HEADROOM
        resource.prlimit(pid, resource.RLIMIT_DATA, (cap, cap))
    db = server.connect()
    db.execute("CREATE TABLE t (k INT PRIMARY KEY, v TEXT); INSERT INTO t VALUES (1, 'a')")
    db.execute("CREATE STREAM s (n BIGINT, v TEXT)")
    db.execute("CREATE STREAM timed (at TIMESTAMP) WITH ('timestamp' = 'at')")
    return server


def shared_server(*flags):
    with tempfile.TemporaryDirectory() as folder, capped_server(Path(folder), *flags) as server:
        yield server


@pytest.fixture(scope="module")
def capped():
    yield from shared_server("--stall-limit", "60000")


@pytest.fixture(scope="module")
def impatient():
    yield from shared_server("--stall-limit", "200")


def refusal(server, sql):
    wire = Wire(server.connect())
    outcome = wire.execute(sql)
    assert wire.execute("ROLLBACK; SELECT count(*) FROM t").rows == [["1"]]
    wire.close()
    return f"{outcome.sqlstate} {outcome.error}"


def many(count, form, separator=", "):
    return separator.join(form.format(i=i, before=i - 1) for i in range(1, count + 1))


def nested(depth, opening, core, closing):
    return opening * depth + core + closing * depth


def series(count):
    return f"generate_series(1, {count}) g(n)"


# The start of a row of docs/limits.md, and a statement that is just past it.
STATED = {
    "A statement's text": "SELECT 1" + " " * 64 * MIB,
    "A name": f"SELECT 1 AS {'n' * 256}",
    "Parameters": "PREPARE p AS SELECT $65536",
    "Depth of an expression": "SELECT " + nested(1001, "abs(", "1", ")"),
    "Parts of all expressions": "SELECT "
    + nested(60, "(", "k", " BETWEEN 1 AND 2)::int")
    + " FROM t",
    "Queries within queries": nested(251, "SELECT * FROM (", "SELECT 1", ") q"),
    "Subqueries in expressions": f"SELECT {many(501, '(SELECT {i})')}",
    "Queries in one `WITH`": f"WITH {many(1601, 'q{i} AS (SELECT 1)')} SELECT 1",
    "Queries that set operations": many(1001, "SELECT 1", " UNION ALL "),
    "Items in `FROM`": f"SELECT 1 FROM {many(101, 't t{i}')}",
    "Their columns": f"WITH w AS (SELECT {many(1500, '1 c{i}')}) SELECT 1 FROM {many(5, 'w w{i}')}",
    "Columns of a relation": f"CREATE STREAM wide ({many(1601, 'c{i} INT')})",
    "Columns of a relation or a result": f"SELECT {many(1601, '1')}",
    "Columns of a relation or a result; grouped": (
        f"SELECT 1 FROM t GROUP BY {many(1601, 'k + {i}')}"
    ),
    "Columns of a relation or a result; grouped columns; aggregates": (
        f"SELECT ARRAY[{many(1601, 'sum(k + {i})')}] FROM t"
    ),
    "Columns of a relation or a result; grouped columns; aggregates; window": (
        f"SELECT ARRAY[{many(1601, 'sum(k + {i}) OVER ()')}] FROM t"
    ),
    "Columns of an index": f"CREATE TABLE w ({many(33, 'c{i} INT')}, PRIMARY KEY (c1));"
    f"CREATE INDEX ON w ({many(33, 'c{i}')})",
    "Different windows": f"SELECT {many(101, 'sum(k) OVER (ORDER BY k + {i})')} FROM t",
    "Different windows of `OVER`; named": f"SELECT 1 FROM t WINDOW {many(101, 'w{i} AS ()')}",
    "Grouping sets": f"SELECT 1 FROM t GROUP BY {many(13, 'ROLLUP (k + {i})')}",
    "Elements of a `CUBE`": f"SELECT 1 FROM t GROUP BY CUBE ({many(13, 'k + {i}')})",
    "Values in a": f"VALUES ({many(1600, '1')}), {many(21000, '(1)')}",
    "Properties": "CREATE STREAM p (n INT) WITH (" + many(1001, "'p{i}' = 1") + ")",
    "Combinations": f"GRANT SELECT ON {many(400, 't')} TO {many(400, 'admin')}",
    "Columns of a relation or a result; grouped columns; aggregates; window calls; calls": (
        f"SELECT ARRAY[{many(1601, 'generate_series(1, {i})')}]"
    ),
    "Time windows": "SELECT count(*) FROM HOP(timed, SIZE 100001 SECONDS, ADVANCE BY 1 SECOND)"
    " GROUP BY window_start, window_end",
    "A value": f"SELECT repeat('x', {64 * MIB + 1})",
    "A record's": f"INSERT INTO s VALUES (1, repeat('x', {16 * MIB}))",
    "A regular expression": "SELECT repeat('a', 40) || '!' ~ '^(a+)+$'",
    "Prepared statements": many(10001, "PREPARE p{i} AS VALUES (1)", ";"),
    "Portals; cursors": "BEGIN;" + many(1001, "DECLARE c{i} CURSOR FOR SELECT 1", ";"),
    "Savepoints": "BEGIN;" + "SAVEPOINT s;" * 100001,
    "A setting's value": f"SET application_name = '{'x' * 4097}'",
}


@pytest.mark.parametrize("limit", STATED)
def test_a_statement_past_a_stated_limit_gets_the_stated_error(capped, limit):
    page = (ROOT / "docs/limits.md").read_text()
    (row,) = (line for line in page.splitlines() if line.startswith(f"| {limit}"))
    error = refusal(capped, STATED[limit])
    assert error.startswith(row.split("|")[-2].strip()), error


KB = "repeat('x', 1000)"
LONG = "repeat('x', 3000000)"
# A statement that needs far more than the cap, and whom its error names.
HUNGRY = {
    "sort": (f"SELECT {KB} || n FROM {series(10**9)} ORDER BY 1", 'operator "Sort'),
    "groups": (f"SELECT count(*) FROM {series(10**9)} GROUP BY {KB} || n", 'operator "Aggregate'),
    "joined rows": (
        f"SELECT {KB} || n || m FROM {series(3000)}, generate_series(1, 3000) m ORDER BY 1",
        'operator "Sort',
    ),
    "recursion": (
        f"WITH RECURSIVE r (n, v) AS (SELECT 1, {KB} UNION ALL"
        " SELECT n + 1, v FROM r, (VALUES (1), (2)) two) SELECT count(*) FROM r",
        'operator "',
    ),
    "running aggregate": (
        f"SELECT string_agg({KB}, ',') OVER (ORDER BY n) FROM {series(5000)}",
        'operator "',
    ),
    "computed values": (
        f"SELECT length(repeat('x', 3000000 + n::int)) FROM {series(1000)}",
        'operator "Project',
    ),
    "a constant in each row": (f"SELECT {LONG}, n FROM {series(1000)}", "the result"),
    "a constant in each column": (
        f"SELECT {many(1000, 'v')} FROM (SELECT {LONG} || k AS v FROM t LIMIT 1) q",
        'operator "Project',
    ),
    "transaction": (f"INSERT INTO s SELECT n, {KB} FROM {series(10**9)}", "the transaction"),
    "table": (f"INSERT INTO t SELECT n + 1, {KB} FROM {series(10**9)}", "the transaction"),
    "values": (f"INSERT INTO s VALUES {many(1000, f'(1, {LONG})')}", "the statement"),
    "syntax tree": ("SELECT 1 WHERE 1 IN (" + "1," * 5_000_000 + "1)", "the statement"),
}


@pytest.mark.parametrize("kind", HUNGRY)
def test_a_statement_that_outgrows_the_memory_limit_is_stopped(capped, kind):
    sql, culprit = HUNGRY[kind]
    error = refusal(capped, sql)
    assert error.startswith(f"53200 {culprit}"), error
    assert f"limit of {LIMIT_MB} MB" in error
    assert "raise --memory-limit" in error
    fits = f"SELECT count(*) FROM (SELECT DISTINCT {KB} || n FROM {series(5000)}) q"
    assert capped.connect().execute(fits).fetchone() == (5000,), "the room was not given back"


def test_messages_that_never_end_cannot_fill_the_memory(capped):
    client = logged_in(capped)
    try:
        client.send(b"Q" + (100 * MIB).to_bytes(4, "big") + bytes(LIMIT_MB * MIB + 1000))
        assert error_of(client.until())["C"] == "53200"
    finally:
        client.close()


def test_results_that_nobody_fetches_cannot_fill_the_memory(tmp_path):
    with capped_server(tmp_path) as server:
        db = server.connect()
        db.execute(f"CREATE TABLE large AS SELECT n, {KB} AS v FROM {series(10000)}")
        db.execute(f"INSERT INTO s SELECT n, {KB} FROM {series(5000)}")
        slow = "DECLARE c{i} CURSOR WITH HOLD FOR SELECT * FROM %s; FETCH 1 FROM c{i}"
        server.connect().execute(many(300, slow % "s", ";"))
        hoarder = server.connect()
        with pytest.raises(psycopg.errors.OutOfMemory, match="clients have yet to fetch"):
            hoarder.execute(many(100, slow % "large", ";"))
        assert db.execute("SELECT count(*) FROM large").fetchone() == (10000,)
        hoarder.execute("CLOSE ALL")
        assert db.execute("SELECT * FROM large").rowcount == 10000


def test_a_transaction_that_outgrows_a_processors_queue_halts_its_query(make_server):
    theatre = Theatre(make_server("--memory-limit", "8MB", start=False))
    theatre.define()
    theatre.pipe()
    theatre.db.execute(f"INSERT INTO s SELECT n, {KB} FROM {series(12000)}")
    assert "does not fit in the memory limit of 8 MB" in theatre.await_error()
    assert theatre.output() == []


def test_strangers_who_hold_on_to_bodies_do_not_crowd_out_an_upload(tmp_path):
    with capped_server(tmp_path, "--http-port", "auto") as server, ExitStack() as strangers:
        api = Api(server)
        address = ("127.0.0.1", urlsplit(server.http_url()).port)
        head = f"POST /api/v1/sql HTTP/1.1\r\nContent-Length: {64 * MIB}\r\n\r\n".encode()
        assert api.post_events("s", '{"n": 1}', JSON_LINES).status == 200
        for _ in range(5):  # They would hold more than the 128 MB that all share.
            stranger = strangers.enter_context(socket.create_connection(address, TIMEOUT_S))
            with suppress(ConnectionError):
                stranger.sendall(head + bytes(31 * MIB))
        wait_until(lambda: "closed an HTTP connection" in server.log(), "a stranger's end")
        events = ('{"n": 1, "v": "' + "x" * MIB + '"}\n') * 12
        assert api.post_events("s", events, JSON_LINES).json() == {"events": 12}


def test_a_step_that_does_not_fit_is_undone_and_can_be_taken_later(tmp_path):
    with capped_server(tmp_path) as server:
        db = server.connect()
        db.execute(
            "CREATE MATERIALIZED VIEW pairs AS"
            " SELECT count(DISTINCT repeat('x', 20000) || a.n || '-' || b.n)"
            " FROM s a JOIN s b ON a.v = b.v"
        )
        db.execute(f"INSERT INTO s SELECT n, 'few' FROM {series(2)}; FLUSH")
        db.execute(f"INSERT INTO s SELECT n, 'many' FROM {series(50)}")
        wait_until(lambda: describe_query(db, "pairs")["state"] == "ERRORED", "the failure")
        with pytest.raises(psycopg.Error, match=r'operator "Aggregate.*raise --memory-limit'):
            db.execute("SELECT * FROM pairs")
        db.execute("SET read_consistency = available")
        assert db.execute("SELECT * FROM pairs").fetchone() == (4,)

        server.restart("--memory-limit", "1GB", kill=True)
        db = server.connect()
        db.execute("RESTART QUERY pairs")
        assert db.execute("SELECT * FROM pairs").fetchone() == (2500,)


BACKTRACKS = "(repeat('a', 18) || '!' || {}) ~ '^(a+)+$'"
SCANS = "repeat('a', 1000000 + {}) ~ '[ab]*?[cd]'"
# Each would keep a shared thread for minutes.
ENDLESS = {
    "one search": f"SELECT {SCANS.format(0)}",
    "one replacement": "SELECT regexp_replace(repeat('a', 1000000), 'a(?![ab]*[cd])', 'b', 'g')",
    "a batch of searches": f"SELECT {many(30, BACKTRACKS.format('n + {i}'))} FROM {series(1024)}",
    "one step": "WITH c0 AS (SELECT 1), "
    + many(60, "c{i} AS (SELECT * FROM c{before} UNION ALL SELECT * FROM c{before})")
    + " SELECT count(*) FROM c60",
    "patterns": f"SELECT repeat('a', 20000) || n LIKE '%' || repeat('a_', 2000) || 'b%'"
    f" FROM {series(1024)}",
    "a read by key": f"SELECT {SCANS.format('k')} FROM t WHERE k = 1",
    "inserted values": f"INSERT INTO s VALUES (1, ({SCANS.format(0)})::text)",
    "arguments": f"PREPARE p (boolean) AS SELECT $1; EXECUTE p ({SCANS.format(0)})",
}


@pytest.mark.parametrize("kind", ENDLESS)
def test_a_statement_that_keeps_others_waiting_is_stopped(impatient, kind):
    error = refusal(impatient, ENDLESS[kind])
    assert error.startswith("54001"), error
    assert "--stall-limit" in error


def test_a_row_is_never_skipped_for_the_time_that_its_batch_took(impatient):
    db = impatient.connect()
    db.execute("CREATE STREAM slow (n INT); INSERT INTO slow VALUES (1)")
    db.execute(
        f"CREATE MATERIALIZED VIEW found AS SELECT count(*) FROM slow"
        f" WITH ('source.deserialization.error.handling' = 'IGNORE') WHERE {SCANS.format('n')}"
    )
    with pytest.raises(psycopg.Error, match="--stall-limit"):
        db.execute("SELECT * FROM found")


def test_conditions_that_are_too_many_to_move_still_hold(capped):
    db = capped.connect()
    arms = many(500, "SELECT {i} AS n", " UNION ALL ")
    rows = db.execute(f"SELECT n FROM ({arms}) u WHERE {many(499, 'n <> {i}', ' AND ')}")
    assert rows.fetchall() == [(500,)]
    for last, found in ("a.k", 1), ("a.k + 1", 0):
        equations = many(40, "b.k + {i} = a.k + {i}", " AND ")
        inner = f"SELECT count(*) FROM t b WHERE {equations} AND b.k = {last}"
        assert db.execute(f"SELECT ({inner}) FROM t a").fetchone() == (found,)


def test_the_most_aggregates_are_not_taken_for_columns_of_their_table(capped):
    cursor = capped.connect().execute(f"SELECT {many(1600, 'sum(k + {i})')} FROM t")
    assert cursor.fetchone() == tuple(range(2, 1602))
    assert {cursor.pgresult.ftable(i) for i in range(1600)} == {0}


def test_searches_beyond_the_quick_ones_still_find_their_answers(capped):
    row = capped.connect().execute(
        "SELECT substring(repeat('ab', 20000) || 'c7' FROM 'b(c\\d)'),"
        " length(regexp_replace(repeat('ab', 20000), 'a|\\Gx', '', 'g')),"
        " repeat('a', 18) || '!b' ~ '^(?:(a+)+$|a*!b)'"
    )
    assert row.fetchone() == ("c7", 20000, True)
