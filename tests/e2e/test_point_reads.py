"""Reads by key, which the loop answers itself while their view is at rest."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

TOTALS = "SELECT k, count(*) AS n FROM {} GROUP BY k"
STREAM = "CREATE STREAM s (k BIGINT)"
WAYS = {
    "view": f"CREATE MATERIALIZED VIEW v AS {TOTALS.format('s')}",
    "view on a view": f"""
        CREATE MATERIALIZED VIEW below AS {TOTALS.format("s")};
        CREATE MATERIALIZED VIEW v AS SELECT k, max(n) AS n FROM below GROUP BY k""",
    "chain": f"""
        CREATE STREAM copied AS SELECT * FROM s;
        CREATE MATERIALIZED VIEW v AS {TOTALS.format("copied")}""",
}


def read(db, sql="SELECT n FROM v WHERE k = 1"):
    """The first read puts the view to rest, and the later ones must agree with it."""
    first, *rest = (db.execute(sql).fetchall() for _ in range(5))
    assert rest == [first] * len(rest)
    return first


@pytest.fixture
def rested(db):
    db.execute(f"{STREAM}; {WAYS['view']}; INSERT INTO s VALUES (1), (1), (2)")
    assert read(db) == [(2,)]


@pytest.mark.parametrize("way", WAYS)
def test_every_acknowledged_write_shows_and_none_in_part(server, db, way):
    db.execute(f"{STREAM}; {WAYS[way]}; INSERT INTO s VALUES (1), (1), (1)")
    acknowledged, last = 3, 300

    def keep_reading():
        reader, seen = server.connect(), 0
        while seen < last and not writer.done():
            least = max(seen, acknowledged)
            (seen,) = reader.execute("SELECT n FROM v WHERE k = %s", [1]).fetchone()
            assert seen >= least and seen % 3 == 0

    def keep_writing():
        nonlocal acknowledged
        while acknowledged < last:
            db.execute("INSERT INTO s VALUES (1), (2), (1), (1)")
            acknowledged += 3
            assert read(db) == [(acknowledged,)]

    with ThreadPoolExecutor() as pool:
        writer = pool.submit(keep_writing)
        for future in writer, pool.submit(keep_reading), pool.submit(keep_reading):
            future.result()


def test_neither_an_endless_step_nor_other_writes_hold_them_up(server, db, rested):
    db.execute("""
        CREATE TABLE t (k BIGINT PRIMARY KEY);
        INSERT INTO t SELECT * FROM generate_series(1, 2000);
        FLUSH;
        CREATE STREAM other (k BIGINT)""")
    assert read(db) == [(2,)]
    hog = server.connect()
    hog.pgconn.send_query(b"SELECT 1 FROM t a, t b, t c, t d WHERE a.k + b.k + c.k + d.k < 0")
    for _ in range(100):
        db.execute("INSERT INTO other VALUES (1)")
        assert read(db) == [(2,)]
    hog.pgconn.consume_input()
    assert hog.pgconn.is_busy()
    hog.cancel()


@pytest.mark.parametrize("way", WAYS)
def test_a_halted_query_is_noticed(db, way):
    db.execute(f"{STREAM}; {WAYS[way]}; INSERT INTO s VALUES (1)")
    first = {"view": "v", "view on a view": "below", "chain": "copied"}[way]
    assert read(db) == [(1,)]
    db.execute(f"STOP QUERY {first}")
    for _ in range(3):
        with pytest.raises(psycopg.Error, match="would not be current"):
            read(db)
    db.execute("INSERT INTO s VALUES (1); SET read_consistency = available")
    assert read(db) == [(1,)]
    db.execute(f"START QUERY {first}; RESET read_consistency")
    assert read(db) == [(2,)]


def test_they_follow_changes_to_the_view(db, rested):
    db.execute("CREATE INDEX ON v (k)")
    assert read(db) == [(2,)]
    db.execute("""
        CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT k, count(*) * 5 AS n FROM s GROUP BY k""")
    assert read(db) == [(10,)]
    db.execute("DROP MATERIALIZED VIEW v")
    with pytest.raises(psycopg.errors.UndefinedTable):
        read(db)


def test_the_rest_of_the_statement_applies(db, rested):
    assert read(db, "SELECT n FROM v WHERE k = 3") == []
    assert read(db, "SELECT n FROM v WHERE k = 1 AND n > 2") == []
    assert read(db, "SELECT k + n FROM v WHERE k = 1 ORDER BY -n LIMIT 1") == [(3,)]
    assert read(db, "SELECT n FROM v WHERE k = 1 OFFSET 1") == []
    for sql in "SELECT 1 / (n - 2) FROM v WHERE k = 1", "SELECT n FROM v WHERE k = 1 / 0":
        with pytest.raises(psycopg.errors.DivisionByZero):
            read(db, sql)
    assert read(db) == [(2,)]


def test_a_transaction_sees_its_own_rows_and_others_do_not(server, db):
    db.execute("CREATE TABLE v (k BIGINT PRIMARY KEY, n BIGINT); INSERT INTO v VALUES (1, 1)")
    other = server.connect()
    assert read(db) == [(1,)]
    with db.transaction():
        db.execute("UPDATE v SET n = n + 1 WHERE k = 1")
        assert (read(db), read(other)) == ([(2,)], [(1,)])
    assert read(other) == [(2,)]
    with pytest.raises(psycopg.errors.UniqueViolation):
        db.execute("INSERT INTO v VALUES (1, 1)")
