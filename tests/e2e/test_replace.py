"""Definitions that change under a query, and files that move under it, lose and double nothing."""

import psycopg
import pytest

ROWS = "INSERT INTO s VALUES (1, 1), (2, 2), (1, 3)"
BOUNDED = "s WITH ('ending.position' = 'latest')"
LENIENT = "'source.deserialization.error.handling' = 'IGNORE_AND_LOG'"


@pytest.fixture(autouse=True)
def source(db):
    db.execute(f"CREATE STREAM s (k INTEGER, v INTEGER); {ROWS}")


def rows(db, sql):
    return sorted(db.execute(sql).fetchall())


@pytest.mark.parametrize("restarts", [False, True])
def test_a_stopped_view_can_be_altered_twice(server, db, restarts):
    db.execute("CREATE MATERIALIZED VIEW m AS SELECT k, count(*) FROM s GROUP BY k; FLUSH")
    db.execute("STOP QUERY m")
    for ttl in 100_000, 200_000:
        db.execute(f"ALTER QUERY m SET ('state.ttl.millis' = {ttl}); FLUSH")
    if restarts:
        server.restart()
        db = server.connect()
    db.execute("START QUERY m")
    assert rows(db, "SELECT * FROM m") == [(1, 2), (2, 1)]


def test_a_completed_view_keeps_its_rows_once(db):
    view = f"MATERIALIZED VIEW m AS SELECT v FROM {BOUNDED}"
    db.execute(f"CREATE {view}; FLUSH; ALTER QUERY m SET ('state.ttl.millis' = 100000)")
    assert rows(db, "SELECT * FROM m") == [(1,), (2,), (3,)]
    db.execute(f"CREATE OR REPLACE {view}; FLUSH")
    assert rows(db, "SELECT * FROM m") == [(1,), (2,), (3,)]


def test_a_replacement_starts_where_its_first_version_did(server, db):
    latest = "s WITH ('starting.position' = 'latest')"
    db.execute(f"CREATE MATERIALIZED VIEW m AS SELECT count(*) FROM {latest}; {ROWS}")
    db.execute(f"CREATE OR REPLACE MATERIALIZED VIEW m AS SELECT sum(v) FROM {latest}")
    server.restart(kill=True)
    assert rows(server.connect(), "SELECT * FROM m") == [(6,)]


def test_a_bounded_writer_cannot_become_endless(db):
    db.execute(f"CREATE STREAM o AS SELECT 6 / (v - 2) AS x FROM {BOUNDED}")
    with pytest.raises(psycopg.Error, match="cannot go on from where it stands"):
        db.execute("CREATE OR REPLACE STREAM o AS SELECT v AS x FROM s")


def test_a_completed_view_is_not_rebuilt_under_its_reader(db):
    db.execute(f"CREATE MATERIALIZED VIEW a AS SELECT count(*) AS n FROM {BOUNDED}")
    db.execute("CREATE MATERIALIZED VIEW b AS SELECT sum(n) FROM a; FLUSH")
    with pytest.raises(psycopg.errors.DependentObjectsStillExist):
        db.execute("CREATE OR REPLACE MATERIALIZED VIEW a AS SELECT count(*) AS n FROM s")


@pytest.mark.parametrize("kind", ["STREAM", "MATERIALIZED VIEW"])
def test_a_reader_of_a_view_drops_a_bad_row_once(db, kind):
    db.execute("CREATE MATERIALIZED VIEW a AS SELECT * FROM s")
    db.execute(f"CREATE {kind} z AS SELECT 6 / (v - 2) FROM a EMIT CHANGES")
    db.execute(f"ALTER QUERY z SET ({LENIENT}); RESTART QUERY z; FLUSH; STOP QUERY z")
    db.execute("INSERT INTO s VALUES (4, 4); FLUSH; START QUERY z; FLUSH")
    assert rows(db, "SELECT * FROM z EMIT SNAPSHOT") == [(-6,), (3,), (6,)]
    assert rows(db, "SELECT count(*) FROM sys.dead_letters") == [(1,)]


def test_flush_names_the_view_that_a_join_waits_for(db):
    for name in "ab":
        db.execute(f"CREATE MATERIALIZED VIEW {name} AS SELECT k, count(*) AS n FROM s GROUP BY k")
    db.execute("CREATE MATERIALIZED VIEW j AS SELECT a.n - b.n AS gap FROM a JOIN b USING (k)")
    db.execute(f"FLUSH; STOP QUERY a; {ROWS}")
    with pytest.raises(psycopg.Error, match='"a" is STOPPED'):
        db.execute("FLUSH")
    db.execute("SET read_consistency = available")
    assert rows(db, "SELECT * FROM j") == [(0,), (0,)]
    db.execute("START QUERY a; FLUSH")
    assert rows(db, "SELECT * FROM j") == [(0,), (0,)]


@pytest.mark.parametrize("while_down", [False, True])
def test_rotated_files_are_read_once(server, db, while_down):
    folder = server.files_dir / "logs"
    server.write_file("logs/app", '{"n": 1}\n')
    db.execute("CREATE STORE files WITH ('type' = 'FILE')")
    db.execute("CREATE STREAM logs (n INTEGER) WITH ('store' = 'files')")
    db.execute("CREATE MATERIALIZED VIEW seen AS SELECT n FROM logs; FLUSH")
    for last in 1, 3, 5:
        if while_down:
            server.stop()
        else:
            db.execute("STOP QUERY seen")
        server.write_file("logs/app", f'{{"n": {last + 1}}}\n', append=True)
        for age in range(last // 2, 0, -1):
            (folder / f"app.{age}").rename(folder / f"app.{age + 1}")
        (folder / "app").rename(folder / "app.1")
        server.write_file("logs/app", f'{{"n": {last + 2}}}\n')
        if while_down:
            server.start()
            db = server.connect()
        else:
            db.execute("START QUERY seen")
        db.execute("FLUSH")
        assert rows(db, "SELECT * FROM seen") == [(n,) for n in range(1, last + 3)]
