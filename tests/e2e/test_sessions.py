"""What a session has besides queries, where it takes several clients or the protocol to see."""

import asyncio
import contextlib
import tempfile
from pathlib import Path

import asyncpg
import psycopg
import pytest

from frontend import error_of, kinds, logged_in, query
from harness import PASSWORD, run, wait_until

ENDLESS = "WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n FROM t) SELECT count(*) FROM t"


def test_a_rollback_to_a_savepoint_frees_its_locks(server, db):
    db.execute("CREATE TABLE t (k INTEGER PRIMARY KEY, v INTEGER)")
    db.execute("INSERT INTO t VALUES (1, 0), (2, 0)")
    other = server.connect()
    with db.transaction():
        db.execute("UPDATE t SET v = 1 WHERE k = 1")
        with db.transaction(force_rollback=True):
            db.execute("UPDATE t SET v = 1 WHERE k = 2")
        with other.transaction():
            other.execute("UPDATE t SET v = v + 10 WHERE k = 2")
            # It gives up its place in the queue for row 1, and keeps row 2.
            with pytest.raises(psycopg.errors.QueryCanceled), other.transaction():
                other.execute("SET LOCAL statement_timeout = 50; UPDATE t SET v = 5 WHERE k = 1")
            other.execute("UPDATE t SET v = v + 10 WHERE k = 2")
    assert db.execute("SELECT * FROM t ORDER BY k").fetchall() == [(1, 1), (2, 20)]


def test_a_savepoint_takes_back_writes_to_a_stream(db):
    db.execute("CREATE STREAM s (n INTEGER)")
    with db.transaction():
        for n in range(4):
            with db.transaction(force_rollback=n % 2 == 0):
                db.execute("INSERT INTO s VALUES (%s)", [n])
    assert db.execute("SELECT n FROM s EMIT SNAPSHOT").fetchall() == [(1,), (3,)]


@pytest.mark.parametrize("sql", ["SELECT * FROM s", ENDLESS, "EXECUTE follow(1)"])
def test_statement_timeout_ends_a_statement(db, sql):
    db.execute("CREATE STREAM s (n INTEGER); PREPARE follow AS SELECT * FROM s WHERE n > $1")
    db.execute("SET statement_timeout = '50ms'")
    with pytest.raises(psycopg.errors.QueryCanceled, match="statement timeout"):
        db.execute(sql)
    db.execute("RESET statement_timeout")
    assert db.execute("SELECT 1").fetchone() == (1,)


def test_execute_answers_as_its_statement_would(server, db):
    db.execute("CREATE STREAM s (n INTEGER); PREPARE put AS INSERT INTO s VALUES ($1), ($1 + 1)")
    assert db.execute("EXECUTE put(%s)", [1]).statusmessage == "INSERT 0 2"
    with contextlib.closing(logged_in(server, application_name="psql")) as client:
        client.ask(query("PREPARE first AS SELECT * FROM s LIMIT 1"))
        assert client.ask(query("EXECUTE first"))[-2] == ("C", b"SELECT 1\0")
        assert error_of(client.ask(query("EXECUTE put(1)")))["C"] == "26000"
        client.send(query("PREPARE follow AS SELECT * FROM s; EXECUTE follow"))
        assert kinds(client.until("d")) == "CHd"


def test_one_session_sees_cancels_and_ends_another(server, db):
    db.execute("CREATE STREAM s (n INTEGER)")

    def other(columns):
        sql = f"SELECT {columns} FROM pg_stat_activity WHERE pid <> pg_backend_pid()"
        return db.execute(sql).fetchall()

    with contextlib.closing(logged_in(server, application_name="watched")) as client:
        assert other("usename, application_name, state") == [("admin", "watched", "idle")]
        client.ask(query("CREATE STORE k WITH ('type' = 'none', 'kafka.sasl.password' = 'hush')"))
        assert other("query, xact_start") == [("CREATE STORE", None)]
        client.ask(query("BEGIN"))
        assert other("state, xact_start <= state_change") == [("idle in transaction", True)]
        client.send(query("SELECT * FROM s"))
        wait_until(lambda: other("state, query") == [("active", "SELECT * FROM s")], "the SELECT")
        assert other("pg_cancel_backend(pid)") == [(True,)]
        assert error_of(client.until("Z"))["C"] == "57014"
        assert other("state") == [("idle in transaction (aborted)",)]
        assert other("pg_terminate_backend(pid)") == [(True,)]
        assert error_of(client.until())["C"] == "57P01"
    wait_until(lambda: other("pid") == [], "the session to end")
    assert db.execute("SELECT pg_backend_pid()").fetchone() == (db.info.backend_pid,)


def test_a_user_neither_watches_nor_ends_the_sessions_of_another(server, db):
    db.execute("CREATE USER ann PASSWORD 'a long password'")
    ann = server.connect(user="ann", password="a long password")
    seen = ann.execute("SELECT usename, state, left(query, 13) FROM pg_stat_activity ORDER BY 1")
    assert seen.fetchall() == [("admin", None, "<insufficient"), ("ann", "active", "SELECT usenam")]
    for function in ("pg_cancel_backend", "pg_terminate_backend"):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            ann.execute(f"SELECT {function}({db.info.backend_pid})")


def test_asyncpgs_pool_cleans_a_session_and_looks_types_up(server):
    async def main():
        uri = f"postgres://admin@127.0.0.1:{server.port}/millrace"
        async with asyncpg.create_pool(uri, password=PASSWORD, min_size=1, max_size=1) as pool:
            await pool.execute("SET statement_timeout = '1h'")
            assert await pool.fetchval("SHOW statement_timeout") == "0"
            assert await pool.fetchval("SELECT $1::bigint[]", [1, None]) == [1, None]

    asyncio.run(main())


def test_a_unix_socket(make_server):
    with tempfile.TemporaryDirectory() as folder:
        server = make_server("--socket-dir", folder)
        path = Path(folder, f".s.PGSQL.{server.port}")
        assert server.connect(host=folder).execute("SELECT 1").fetchone() == (1,)
        with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
            server.connect(host=folder, password="wrong")

        flags = ["--socket-dir", folder, "--port", str(server.port), "--listen", "127.0.0.2"]
        second = make_server(start=False)
        assert "Address already in use" in run(*second.command(*flags)).stderr

        server.kill()
        assert path.is_socket()
        second.start(*flags)
        assert second.connect(host=folder).execute("SELECT 1").fetchone() == (1,)
        second.stop()
        assert not path.exists()
