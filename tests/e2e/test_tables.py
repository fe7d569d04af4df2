"""Tables under concurrent writers: no lost update, no broken key, and no view out of balance."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psycopg
import pytest
from psycopg import errors

from harness import wait_until

pytestmark = pytest.mark.concurrency

SMALL = ("--batch-rows", "1", "--workers", "3")
WRITERS = 4


def side_by_side(server, work):
    """Runs work(number, connection) in several sessions at once, and gives their results."""
    connections = [server.connect() for _ in range(WRITERS)]
    with ThreadPoolExecutor(WRITERS) as pool:
        return list(pool.map(work, range(WRITERS), connections))


def start_blocked(pool, server, connection, sql):
    """Starts a statement, and returns once it waits for a lock."""
    watcher, pid = server.connect(), connection.info.backend_pid
    waiting = f"SELECT pid FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND pid = {pid}"
    assert watcher.execute(waiting).rowcount == 0
    running = pool.submit(connection.execute, sql)
    wait_until(lambda: running.done() or watcher.execute(waiting).rowcount, "a wait for a lock")
    assert not running.done()
    return running


BANK = """
    CREATE TABLE accounts (id INTEGER PRIMARY KEY, balance BIGINT NOT NULL);
    CREATE TABLE transfers (payer INTEGER, payee INTEGER, amount BIGINT);
    INSERT INTO accounts SELECT i, 0 FROM generate_series(0, 5) AS s (i);
    CREATE MATERIALIZED VIEW credits AS
        SELECT payee AS id, sum(amount) AS amount FROM transfers GROUP BY payee;
    CREATE MATERIALIZED VIEW debits AS
        SELECT payer AS id, sum(amount) AS amount FROM transfers GROUP BY payer;
    CREATE MATERIALIZED VIEW balances AS
        SELECT id, coalesce(c.amount, 0) - coalesce(d.amount, 0) AS balance
        FROM credits c FULL JOIN debits d USING (id);
    CREATE MATERIALIZED VIEW total AS
        SELECT sum(a.balance) AS held, sum(abs(a.balance - coalesce(b.balance, 0))) AS astray,
               sum(abs(a.balance)) AS moved
        FROM accounts a LEFT JOIN balances b USING (id)"""

ACROSS_VIEWS = """
    SELECT (SELECT coalesce(sum(amount), 0) FROM credits)
           - (SELECT coalesce(sum(amount), 0) FROM debits),
           (SELECT sum(abs(balance)) FROM accounts)
           - (SELECT coalesce(sum(abs(balance)), 0) FROM balances)"""


def transfer_until_killed(connection, seed, acknowledged):
    chance = random.Random(seed)
    with suppress(psycopg.OperationalError):
        while True:
            payer, payee = chance.sample(range(6), 2)
            amount = chance.randrange(1, 100)
            connection.execute("BEGIN")
            for account, change in sorted([(payer, -amount), (payee, amount)]):
                connection.execute(
                    "UPDATE accounts SET balance = balance + %s WHERE id = %s", [change, account]
                )
            connection.execute("INSERT INTO transfers VALUES (%s, %s, %s)", [payer, payee, amount])
            connection.execute("COMMIT")
            acknowledged.append(amount)
    assert connection.closed


def follow_until_killed(connection, seen):
    with suppress(psycopg.OperationalError):
        for _, held, astray, _ in connection.cursor().stream("SELECT * FROM total EMIT CHANGES"):
            seen.append((held, astray))


@pytest.mark.parametrize("flags", [(), SMALL])
def test_transfers_are_never_seen_out_of_balance(make_server, flags):
    server = make_server(*flags)
    server.connect().execute(BANK)
    acknowledged = []
    for life in range(1, 4):
        db, available = server.connect(), server.connect()
        assert db.execute("SELECT held, astray FROM total").fetchall() == [(0, 0)]
        available.execute("SET read_consistency = available")
        with ThreadPoolExecutor(WRITERS + 1) as pool:
            seen = []
            follower = pool.submit(follow_until_killed, server.connect(), seen)
            writers = [
                pool.submit(transfer_until_killed, server.connect(), life * 10 + n, acknowledged)
                for n in range(WRITERS)
            ]
            try:
                while len(acknowledged) < life * 100 and not any(w.done() for w in writers):
                    floor = len(acknowledged)
                    assert db.execute("SELECT count(*) FROM transfers").fetchone()[0] >= floor
                    for reader in db, available:
                        total = reader.execute("SELECT held, astray FROM total").fetchall()
                        assert total == [(0, 0)]
                        assert reader.execute(ACROSS_VIEWS).fetchall() == [(0, 0)]
                wait_until(lambda seen=seen: len(seen) > 1, "the follower to see a change")
            finally:
                server.kill()
        for job in follower, *writers:
            job.result()
        assert set(seen) == {(0, 0)}
        server.start()
    count = server.connect().execute("SELECT count(*) FROM transfers").fetchone()[0]
    assert len(acknowledged) <= count <= len(acknowledged) + 3 * WRITERS


@pytest.mark.parametrize("kind", ["TABLE", "CHANGELOG"])
def test_no_update_is_lost(server, db, kind):
    db.execute(f"CREATE {kind} accounts (id INTEGER PRIMARY KEY, balance BIGINT)")
    db.execute("INSERT INTO accounts VALUES (0, 0), (1, 0), (2, 0)")

    def withdraw(number, connection):
        connection.execute("SET read_consistency = available")
        one = "UPDATE accounts SET balance = balance - 1 WHERE id = %s"
        for n in range(30):
            assert connection.execute(one, [(n + number) % 3]).rowcount == 1
            with connection.transaction():
                assert connection.execute(one, [n % 3]).rowcount == 1
            with connection.transaction(force_rollback=True):
                connection.execute(one, [0])
            assert connection.execute("UPDATE accounts SET balance = balance - 1").rowcount == 3

    side_by_side(server, withdraw)
    balances = db.execute("SELECT balance FROM accounts EMIT SNAPSHOT").fetchall()
    assert balances == [(-50 * WRITERS,)] * 3


def test_each_key_goes_to_one_of_those_who_race_for_it(server, db):
    db.execute("CREATE TABLE seats (id INTEGER PRIMARY KEY, owner INTEGER)")
    db.execute("CREATE TABLE tries (id INTEGER PRIMARY KEY, n INTEGER)")
    start = threading.Barrier(WRITERS, timeout=60)

    def grab(number, connection):
        won = []
        for seat in range(40):
            start.wait()
            with suppress(errors.UniqueViolation):
                connection.execute("INSERT INTO seats VALUES (%s, %s)", [seat, number])
                won.append((seat, number))
            keys = [seat, -1] if number % 2 else [-1, seat]
            connection.execute(
                "INSERT INTO tries VALUES (%s, 1), (%s, 1) "
                "ON CONFLICT (id) DO UPDATE SET n = tries.n + 1",
                keys,
            )
        return won

    won = sorted(seat for seats in side_by_side(server, grab) for seat in seats)
    assert len(won) == 40
    assert db.execute("SELECT * FROM seats ORDER BY id").fetchall() == won
    tries = db.execute("SELECT n FROM tries ORDER BY id").fetchall()
    assert tries == [(40 * WRITERS,)] + [(WRITERS,)] * 40


def test_workers_that_all_want_the_first_job_each_get_another(server, db):
    db.execute("CREATE TABLE jobs AS SELECT i AS id FROM generate_series(1, 120) AS s (i)")
    take = "DELETE FROM jobs WHERE id = (SELECT min(id) FROM jobs) RETURNING id"
    taken = side_by_side(server, lambda _, c: [c.execute(take).fetchone()[0] for _ in range(30)])
    assert sorted(job for jobs in taken for job in jobs) == list(range(1, 121))


@pytest.fixture
def two_rows(db):
    db.execute("CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER)")
    db.execute("INSERT INTO t VALUES (1, 0), (2, 0)")


@pytest.mark.parametrize("closing", ["UPDATE t SET n = n + 10 WHERE id = 1", "TRUNCATE t"])
def test_a_deadlock_fails_one_transaction_and_frees_the_other(server, db, two_rows, closing):
    other = server.connect()
    db.execute("BEGIN; UPDATE t SET n = n + 1 WHERE id = 1")
    other.execute("BEGIN; UPDATE t SET n = n + 10 WHERE id = 2")
    with ThreadPoolExecutor() as pool:
        blocked = start_blocked(pool, server, db, "UPDATE t SET n = n + 1 WHERE id = 2")
        with pytest.raises(errors.DeadlockDetected):
            other.execute(closing)
        assert blocked.result().rowcount == 1
    db.execute("COMMIT")
    assert db.execute("SELECT n FROM t").fetchall() == [(1,), (1,)]


def test_a_wait_ends_by_cancel_commit_or_disconnection(server, db, two_rows):
    holder = server.connect()
    holder.execute("BEGIN; UPDATE t SET n = 5 WHERE id = 1")
    with ThreadPoolExecutor() as pool:
        blocked = start_blocked(pool, server, db, "DELETE FROM t")
        db.cancel()
        assert isinstance(blocked.exception(), errors.QueryCanceled)

        blocked = start_blocked(pool, server, db, "UPDATE t SET n = n + 1 WHERE n = 0")
        holder.execute("COMMIT")
        assert blocked.result().rowcount == 1

        holder.execute("BEGIN; INSERT INTO t VALUES (3, 0)")
        blocked = start_blocked(pool, server, db, "INSERT INTO t VALUES (3, 9)")
        holder.close()
        blocked.result()
    assert db.execute("SELECT n FROM t ORDER BY id").fetchall() == [(5,), (1,), (9,)]


def test_a_statement_with_very_many_rows_locks_the_table(server, db, two_rows):
    db.execute("INSERT INTO t SELECT i, 0 FROM generate_series(3, 100010) AS s (i)")
    db.execute("BEGIN")
    assert db.execute("UPDATE t SET n = 1 WHERE id > 1").rowcount == 100009
    with ThreadPoolExecutor() as pool:
        blocked = start_blocked(pool, server, server.connect(), "UPDATE t SET n = 2 WHERE id = 1")
        db.execute("COMMIT")
        blocked.result()
    assert db.execute("SELECT sum(n) FROM t").fetchone() == (100011,)


def test_a_transaction_cannot_commit_to_a_table_that_a_query_has_taken(server, db, two_rows):
    db.execute("CREATE STREAM s (id INTEGER, n INTEGER)")
    db.execute("BEGIN; INSERT INTO t VALUES (3, 0)")
    server.connect().execute("INSERT INTO t SELECT * FROM s")
    with pytest.raises(errors.ObjectInUse):
        db.execute("COMMIT")


def count_records(db, relation):
    """How many rows and tombstones a changelog's topic holds."""
    db.execute("FLUSH")
    counts = "SELECT records_in, skipped_tombstones FROM sys.queries WHERE name = %s"
    records, tombstones = db.execute(counts, [relation]).fetchone()
    return records - tombstones, tombstones


@pytest.mark.parametrize("flags", [(), SMALL])
def test_a_changelog_gets_a_tombstone_only_for_a_row_that_it_has_and_loses(make_server, flags):
    server = make_server(*flags)
    db = server.connect()
    db.execute("""
        CREATE TABLE t (id INTEGER PRIMARY KEY, team INTEGER, n INTEGER);
        CREATE CHANGELOG teams AS SELECT team, sum(n) AS n FROM t GROUP BY team HAVING sum(n) > 0;
        CREATE STREAM raw (team INTEGER, n BIGINT) WITH ('topic' = 'teams');
        CREATE MATERIALIZED VIEW tap AS SELECT count(*) AS n FROM raw""")
    chance = random.Random(1)
    before, rows, tombstones = {}, 0, 0
    for step in range(60):
        with db.transaction():
            for _ in range(4):
                key, team, n = chance.randrange(6), chance.randrange(3), chance.randrange(-3, 4)
                db.execute("DELETE FROM t WHERE id = %s", [key])
                if chance.random() < 0.7:
                    db.execute("INSERT INTO t VALUES (%s, %s, %s)", [key, team, n])
        if step % 20 == 10:
            server.restart(kill=True)
            db = server.connect()
        after = dict(db.execute("SELECT team, sum(n) FROM t GROUP BY team HAVING sum(n) > 0"))
        rows += len(after.items() - before.items())
        tombstones += len(before.keys() - after.keys())
        assert count_records(db, "tap") == (rows, tombstones)
        assert dict(db.execute("SELECT * FROM teams EMIT SNAPSHOT")) == after
        before = after
    assert tombstones > 5
