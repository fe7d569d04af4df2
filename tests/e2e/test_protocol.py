"""The Postgres protocol, with real clients and message by message."""

import asyncio
import contextlib
import datetime as dt
import random
import struct
import uuid
from decimal import Decimal
from pathlib import Path

import asyncpg
import psycopg
import pytest

from frontend import (
    FLUSH,
    GSS_REQUEST,
    PROTOCOL,
    SYNC,
    Frontend,
    bind,
    error_of,
    execute,
    kinds,
    logged_in,
    message,
    parse,
    query,
    request,
    startup,
    texts,
)
from harness import PASSWORD, run, wait_until

SNAPSHOT = "SELECT n FROM s EMIT SNAPSHOT"
VALUES = {
    "BOOLEAN": True,
    "SMALLINT": -7,
    "INTEGER": 1 << 30,
    "BIGINT": -(1 << 60),
    "DECIMAL": Decimal("-12345.6789"),
    "REAL": 1.5,
    "DOUBLE PRECISION": 0.1,
    "VARCHAR": "größe 日本",
    "BYTEA": b"\0\xff",
    "DATE": dt.date(1969, 12, 31),
    "TIME": dt.time(1, 2, 3, 4),
    "TIMESTAMP": dt.datetime(2026, 1, 2, 3, 4, 5, 6),
    "TIMESTAMPTZ": dt.datetime(2026, 1, 2, 3, 4, 5, 6, dt.UTC),
    "INTERVAL": dt.timedelta(days=3, microseconds=5),
    "UUID": uuid.UUID(int=1 << 100),
}


@pytest.fixture
def client(server, db):
    db.execute("CREATE STREAM s (n BIGINT)")
    with contextlib.closing(logged_in(server)) as made:
        yield made


def stored(db):
    return [n for (n,) in db.execute(SNAPSHOT)]


def insert(db, numbers):
    db.execute("INSERT INTO s VALUES " + ",".join(f"({n})" for n in numbers))


def with_asyncpg(server, work):
    async def main():
        connection = await asyncpg.connect(
            host="127.0.0.1", port=server.port, user="admin", password=PASSWORD, database="millrace"
        )
        try:
            await work(connection)
        finally:
            await connection.close()

    asyncio.run(main())


def socket_count(server):
    count = 0
    for link in Path(f"/proc/{server.process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            count += link.readlink().name.startswith("socket:")
    return count


def test_newer_protocols_are_negotiated_down(server):
    client = Frontend(server)
    client.send(request(GSS_REQUEST))
    assert client.read(1) == b"N"
    replies = client.log_in(startup(PROTOCOL + 2, **{"_pq_.future": "on"}))
    assert replies[0] == ("v", struct.pack("!II", PROTOCOL, 1) + texts("_pq_.future"))
    assert replies[-1] == ("Z", b"I")
    assert error_of(Frontend(server).ask(startup(2 << 16)))["C"] == "0A000"


def test_settings_come_from_startup_and_changes_are_reported(server):
    db = server.connect(options="-c TimeZone=Asia/Tokyo", application_name="mine")
    assert db.info.parameter_status("TimeZone") == "Asia/Tokyo"
    assert db.info.parameter_status("application_name") == "mine"
    db.execute("SET TimeZone = 'UTC'")
    assert db.info.parameter_status("TimeZone") == "UTC"
    assert error_of(Frontend(server).log_in(startup(database="absent")))["C"] == "3D000"


def test_simple_query_answers_each_statement(client, db):
    assert kinds(client.ask(query("SELECT 1; INSERT INTO s VALUES (1)"))) == "TDCCZ"
    assert kinds(client.ask(query(" ; -- nothing"))) == "IZ"
    assert kinds(client.ask(query("INSERT INTO s VALUES (2); SELECT absent; SELECT 1"))) == "CEZ"
    assert stored(db) == [1]


def test_error_positions_count_characters(client):
    sql = "SELECT '日本語', absent"
    for messages in ([query(sql)], [parse(sql), SYNC]):
        error = error_of(client.ask(*messages))
        assert (error["C"], int(error["P"])) == ("42703", sql.index("absent") + 1)
    assert error_of(client.ask(message("Q", b"SELECT '\xff'\0")))["C"] == "22021"


def test_notices_and_transaction_status(client):
    assert kinds(client.ask(query("DROP STREAM IF EXISTS absent"))) == "NCZ"
    statuses = [client.ask(query(sql))[-1][1] for sql in ("BEGIN", "SELECT absent", "ROLLBACK")]
    assert statuses == [b"T", b"E", b"I"]


@pytest.mark.parametrize(("placeholder", "binary"), [("%t", False), ("%b", True)])
def test_psycopg_round_trips_each_type(db, placeholder, binary):
    for name, value in VALUES.items():
        sql = f"SELECT CAST({placeholder} AS {name}), CAST(NULL AS {name})"
        assert db.execute(sql, [value], binary=binary).fetchone() == (value, None), name


def test_asyncpg_has_its_parameter_types_inferred(server):
    async def work(connection):
        columns = ", ".join(f"c{i} {name}" for i, name in enumerate(VALUES))
        await connection.execute(f"CREATE STREAM wide ({columns})")
        places = ", ".join(f"${i + 1}" for i in range(len(VALUES)))
        await connection.execute(f"INSERT INTO wide VALUES ({places})", *VALUES.values())
        row = await connection.fetchrow("SELECT * FROM wide EMIT SNAPSHOT")
        assert list(row) == list(VALUES.values())

    with_asyncpg(server, work)


def test_a_pipeline_is_one_transaction(client, db):
    assert kinds(client.ask(parse("INSERT INTO s VALUES ($1)", "put"), SYNC)) == "1Z"

    def batch(*values):
        return client.ask(*(bind(value, statement="put") + execute() for value in values), SYNC)

    replies = batch("1", "oops", "3")
    assert kinds(replies) == "2CEZ"
    assert error_of(replies)["C"] == "22P02"
    assert kinds(batch("4", "5")) == "2C2CZ"
    assert stored(db) == [4, 5]


@pytest.mark.usefixtures("client")
def test_psycopg_pipelines_and_prepares(db):
    db.cursor().executemany("INSERT INTO s VALUES (%s)", [(n,) for n in range(20000)])
    assert stored(db) == list(range(20000))
    with contextlib.suppress(psycopg.DataError), db.transaction():
        db.execute("SELECT 1 / %s", [0], prepare=True)
    assert db.execute("SELECT 1 / %s", [1], prepare=True).fetchone() == (1,)


def test_statements_are_described_closed_and_deallocated(client):
    describe = message("D", b"S" + texts("one"))
    replies = client.ask(parse("SELECT CAST($1 AS BIGINT)", "one"), describe, FLUSH, until="T")
    assert replies[1] == ("t", struct.pack("!HI", 1, 20))
    assert error_of(client.ask(parse("SELECT 2", "one"), SYNC))["C"] == "42P05"
    assert error_of(client.ask(bind(statement="one"), SYNC))["C"] == "08P01"
    assert kinds(client.ask(message("C", b"S" + texts("one")), describe, SYNC)) == "3EZ"
    assert kinds(client.ask(parse("SELECT 2", "one"), query("DEALLOCATE one"))) == "1CZ"
    assert error_of(client.ask(describe, SYNC))["C"] == "26000"
    assert error_of(client.ask(parse("SELECT 1; SELECT 2"), SYNC))["C"] == "42601"
    assert kinds(client.ask(parse(""), bind(), message("D", b"P\0"), execute(), SYNC)) == "12nIZ"


def test_statements_and_portals_are_limited(client):
    replies = client.ask(*(parse("SELECT 1", f"s{i}") for i in range(10001)), SYNC)
    assert (kinds(replies).count("1"), error_of(replies)["C"]) == (10000, "54000")
    replies = client.ask(*(bind(statement="s0", portal=f"p{i}") for i in range(1001)), SYNC)
    assert (kinds(replies).count("2"), error_of(replies)["C"]) == (1000, "54000")


def test_a_portal_lasts_as_long_as_its_transaction(client, db):
    insert(db, range(5))
    opening = (parse(SNAPSHOT), bind(portal="p"), execute("p", 2), SYNC)
    assert kinds(client.ask(*opening)) == "12DDsZ"
    assert error_of(client.ask(execute("p"), SYNC))["C"] == "34000"

    client.ask(query("BEGIN"))
    client.ask(*opening)
    assert kinds(client.ask(execute("p", 1), execute("p"), execute("p"), SYNC)) == "DsDDCCZ"
    replies = client.ask(parse("COMMIT"), bind(), execute(limit=1), execute("p"), SYNC)
    assert (kinds(replies), error_of(replies)["C"]) == ("12CEZ", "34000")


def test_a_continuous_portal_gives_short_batches_but_no_empty_one(client, db):
    assert kinds(client.ask(parse("SELECT n FROM s"), bind(), FLUSH, until="2")) == "12"
    for n in range(3):
        client.send(execute(limit=100), FLUSH)
        insert(db, [n])
        assert kinds(client.until("sE")) == "Ds"


@pytest.mark.usefixtures("client")
def test_drivers_follow_a_continuous_query(server, db):
    insert(db, [0])

    async def work(connection):
        async with connection.transaction():
            seen = []
            async for (n,) in connection.cursor("SELECT n FROM s"):
                seen.append(n)
                if n == 3:
                    break
                insert(db, [n + 1])
        assert seen == [0, 1, 2, 3]

    with_asyncpg(server, work)
    reader = server.connect()
    rows = reader.cursor().stream("SELECT n FROM s")
    assert [next(rows) for _ in range(4)] == [(0,), (1,), (2,), (3,)]
    reader.cancel()
    with pytest.raises(psycopg.errors.QueryCanceled):
        next(rows)


@pytest.mark.usefixtures("client")
def test_psycopg_named_cursor(server, db):
    insert(db, range(5))
    with server.connect(autocommit=False).cursor("mine") as cursor:
        cursor.execute(SNAPSHOT)
        assert cursor.fetchmany(2) == [(0,), (1,)]
        assert len(cursor.fetchall()) == 3


def test_cancel_needs_the_key_and_a_running_statement(client, db):
    client.cancel()
    client.ask(query("SELECT n FROM s"), until="T")
    client.cancel(client.cancel_key[:7] + bytes([client.cancel_key[7] ^ 1]))
    insert(db, [1])
    assert kinds(client.until("DE")) == "D"
    client.cancel()
    assert error_of(client.until("Z"))["C"] == "57014"
    assert kinds(client.ask(query("SELECT 1"))) == "TDCZ"


@pytest.mark.usefixtures("client")
def test_psql_gets_live_rows_as_copy(server, db):
    client = logged_in(server, application_name="psql")
    assert client.ask(query("SELECT n FROM s"), until="d")[1:] == [("d", b"n\n")]
    insert(db, [7])
    assert client.until("d") == [("d", b"7\n")]


def test_copy_in_may_be_cut_anywhere_and_may_fail(client, db):
    start = query("COPY s FROM STDIN")
    pieces = [message("d", bytes([byte])) for byte in b"10\n20\n"]
    assert client.ask(start, *pieces, FLUSH, message("c"))[1] == ("C", b"COPY 2\0")
    for rest, sqlstate in [
        (message("f", texts("changed my mind")), "57014"),
        (message("d", b"oops\n" + b"1\n" * 500000) + message("d", b"2\n") + message("c"), "22P02"),
        (query("SELECT 1"), "08P01"),
    ]:
        assert error_of(client.ask(start, message("d", b"30\n"), rest))["C"] == sqlstate
    client.ask(start, until="G")
    client.cancel()
    assert error_of(client.until("Z"))["C"] == "57014"
    extended = (parse("COPY s FROM STDIN"), bind(), execute(), SYNC)
    assert kinds(client.ask(*extended, message("d", b"40\n"), message("c"), SYNC)) == "12GCZ"
    assert stored(db) == [10, 20, 40]


def test_psql_copies_both_ways(server):
    data = 'n,t\n1,"a,b"\n2,\n'
    result = server.psql(
        "--quiet",
        "--command=CREATE STREAM s (n BIGINT, t VARCHAR)",
        "--command=\\copy s FROM pstdin CSV HEADER",
        "--command=COPY (SELECT * FROM s EMIT SNAPSHOT) TO STDOUT (FORMAT csv, HEADER)",
        stdin=data,
    )
    assert (result.stdout, result.stderr) == (data, "")


@pytest.mark.concurrency
@pytest.mark.usefixtures("client")
@pytest.mark.parametrize("mode", ["simple", "extended", "prepared"])
def test_pgbench(server, db, tmp_path, mode):
    db.execute("CREATE MATERIALIZED VIEW v AS SELECT n, count(*) AS c FROM s GROUP BY n")
    script = tmp_path / "script.sql"
    script.write_text(
        "\\set n random(1, 9)\nINSERT INTO s VALUES (:n);\nSELECT c FROM v WHERE n = :n \\gset\n"
    )
    flags = ["-n", "-M", mode, "-c", "4", "-t", "25", "-f", script]
    result = run("pgbench", *flags, env=server.client_environment())
    assert result.returncode == 0, result.stderr
    assert db.execute("SELECT sum(c) FROM v").fetchone() == (100,)


@pytest.mark.parametrize("sslmode", ["disable", "require"])
def test_large_values_pass_both_ways(server, sslmode):
    text = "0123456789" * (1 << 20)
    db = server.connect(sslmode=sslmode)
    assert db.execute("SELECT CAST(%s AS VARCHAR)", [text]).fetchone() == (text,)


@pytest.mark.concurrency
def test_a_client_that_stops_reading_holds_bounded_memory(server, client, db):
    count, width = 100000, 10000
    insert(db, range(count))
    assert len(stored(db)) == count
    before = server.memory_bytes()
    client.ask(query(f"SELECT n, '{'x' * width}' FROM s"), until="D")
    for n in range(20):
        insert(db, [n])
        assert db.execute("SELECT count(*) FROM s EMIT SNAPSHOT").fetchone() == (count + n + 1,)
    assert server.memory_bytes() - before < count * width / 2
    client.cancel()
    assert error_of(client.until("Z"))["C"] == "57014"


@pytest.mark.parametrize("backlog", [0, 60000])
def test_a_client_that_leaves_during_a_query_is_noticed(server, client, backlog):
    before = socket_count(server)
    client.ask(query("SELECT n FROM s"), until="T")
    client.send(SYNC * backlog)
    client.close()
    wait_until(lambda: socket_count(server) == before - 1, "the server to close the socket")


@pytest.mark.parametrize(
    ("data", "sqlstate"),
    [(b"Q\0\0\0\3", "08P01"), (b"Q\x7f\0\0\0", "54000"), (message("?"), "08P01")],
)
def test_broken_framing_ends_the_connection(client, data, sqlstate):
    error = error_of(client.ask(data, until=""))
    assert (error["S"], error["C"]) == ("FATAL", sqlstate)


def test_damaged_messages_leave_the_connection_usable(client):
    rng = random.Random(1)
    whole = [parse("SELECT CAST($1 AS BIGINT)"), bind("1"), message("D", b"P\0"), execute(limit=1)]
    for _ in range(1000):
        messages = list(whole)
        victim = rng.randrange(len(whole))
        body = bytearray(whole[victim][5:])
        body[rng.randrange(len(body))] = rng.randrange(256)
        cut = rng.choice([len(body), rng.randrange(len(body))])
        messages[victim] = message(chr(whole[victim][0]), bytes(body[:cut]))
        assert client.ask(*messages, SYNC)[-1] == ("Z", b"I")
