"""Of the terminated queries, the server remembers the last thousand and those that are needed."""

import psycopg
import pytest

from harness import describe_query, wait_until

KEPT = 1000


def names(db):
    return {name for (name,) in db.execute("SELECT name FROM sys.queries WHERE name <> 'churn'")}


def test_old_queries_are_forgotten_unless_they_are_needed(make_server, tmp_path):
    (tmp_path / "saved.sql").write_text(
        "INSERT INTO sink SELECT * FROM s QUERY WITH ('query.name' = saved)"
    )
    server = make_server()
    db = server.connect()
    db.execute("""CREATE STREAM s (v INT); CREATE STREAM sink (v INT); INSERT INTO s VALUES (1);
                  CREATE STORE disk WITH ('type' = 'FILE');
                  CREATE STREAM filed (v INT) WITH ('store' = 'disk', 'topic' = 'out/a.jsonl');
                  CREATE TABLE dropped (v INT); DROP TABLE dropped;
                  CREATE MATERIALIZED VIEW frozen AS SELECT count(*) FROM s;
                  INSERT INTO sink SELECT * FROM s QUERY WITH ('query.name' = old);
                  INSERT INTO sink SELECT * FROM s QUERY WITH ('query.name' = ended_last)""")
    server.flags = ("--queries-dir", str(tmp_path))
    server.restart()
    db = server.connect()
    wait_until(lambda: "saved" in names(db), "the saved query")
    db.execute("FLUSH")
    server.write_file("out", "a file where the folder should be")
    db.execute("INSERT INTO filed SELECT * FROM s QUERY WITH ('query.name' = owing)")
    wait_until(lambda: describe_query(db, "owing")["state"] == "RESTARTING", "a failed delivery")
    for name in "frozen", "old", "owing", "saved":
        db.execute(f"TERMINATE QUERY {name}")

    for n in range(KEPT + 1):
        db.execute(f"CREATE OR REPLACE MATERIALIZED VIEW churn AS SELECT v + {n} FROM s")
    db.execute("TERMINATE QUERY ended_last")
    for restarts in False, True:
        if restarts:
            server.restart(kill=True)
            db = server.connect()
        assert names(db) == {"frozen", "owing", "saved", "ended_last"}
        versions = "SELECT min(version), count(*) FROM sys.queries WHERE name = 'churn'"
        assert db.execute(versions).fetchone() == (2, KEPT)
        assert db.execute("SELECT * FROM churn").fetchall() == [(KEPT + 1,)]
        with pytest.raises(psycopg.Error, match="does not exist"):
            db.execute("DESCRIBE QUERY old")

    (server.files_dir / "out").unlink()
    any_ddl = "COMMENT ON STREAM s IS NULL"
    wait_until(lambda: db.execute(any_ddl) and "owing" not in names(db), "the last output")
    assert (server.files_dir / "out/a.jsonl").read_text() == '{"v":1}\n'
    assert db.execute("SELECT count(*) FROM sink EMIT SNAPSHOT").fetchone() == (2,)
    db.execute("SET read_consistency = available")
    assert db.execute("SELECT * FROM frozen").fetchall() == [(1,)]

    files = f"{describe_query(db, 'frozen')['id']}.*"
    assert list(server.data_dir.rglob(files))
    db.execute("DROP MATERIALIZED VIEW frozen")
    wait_until(lambda: not list(server.data_dir.rglob(files)), "the view's files to go")
    wait_until(lambda: db.execute(any_ddl) and "frozen" not in names(db), "the view's query to go")
