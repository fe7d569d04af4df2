"""What happens to queries and clients when the things that they read change under them."""

import psycopg
import pytest

from harness import await_state

TWO_LINES = '{"v": 1}\n{"v": 2}\n'


@pytest.fixture
def folder(server, db):
    """The folder of stream `incoming`, whose one file the view `totals` has read and committed."""
    server.write_file("incoming/a.jsonl", TWO_LINES)
    db.execute("CREATE STORE disk WITH ('type' = 'FILE')")
    db.execute("CREATE STREAM incoming (v INT) WITH ('store' = 'disk')")
    db.execute("CREATE MATERIALIZED VIEW totals AS SELECT count(*), sum(v) FROM incoming")
    db.execute("FLUSH")
    return server.files_dir / "incoming"


def totals(db):
    db.execute("FLUSH")
    return db.execute("SELECT * FROM totals").fetchone()


def test_a_file_that_was_finished_may_be_deleted(server, db, folder):
    (folder / "a.jsonl").unlink()
    server.write_file("incoming/b.jsonl", '{"v": 10}\n')
    assert totals(db) == (3, 13)
    server.restart(kill=True)
    assert totals(server.connect()) == (3, 13)


def test_a_truncated_file_halts_its_query_until_it_is_put_back(server, db, folder):
    server.write_file("incoming/a.jsonl", '{"v": 1}\n')
    assert '"a.jsonl" of topic "incoming" was truncated' in await_state(db, "totals", "ERRORED")
    server.write_file("incoming/a.jsonl", '{"v": 2}\n{"v": 3}\n', append=True)
    assert db.execute("SELECT count(*) FROM incoming EMIT SNAPSHOT").fetchone() == (3,)
    db.execute("RESTART QUERY totals")
    assert totals(db) == (3, 6)


def test_a_file_replaced_while_the_server_is_down_is_not_read_from_the_middle(server, folder):
    server.stop()
    server.write_file("incoming/a.jsonl", '{"v": 7}\n{"v": 8}\n{"v": 9}\n')
    server.start()
    assert "was replaced" in await_state(server.connect(), "totals", "ERRORED")


def test_output_waits_through_a_crash_for_a_file_that_cannot_be_written(server, db):
    db.execute("CREATE STORE disk WITH ('type' = 'FILE')")
    db.execute("CREATE STREAM s (v INT)")
    db.execute(
        "CREATE STREAM sunk WITH ('store' = 'disk', 'topic' = 'out/a.jsonl') AS SELECT * FROM s"
    )
    server.write_file("out", "a file where the folder should be")
    db.execute("INSERT INTO s VALUES (1), (2)")
    assert "Not a directory" in await_state(db, "sunk", "RESTARTING")
    server.kill()
    (server.files_dir / "out").unlink()
    server.start()
    db = server.connect()
    await_state(db, "sunk", "RUNNING")
    db.execute("FLUSH")
    assert (server.files_dir / "out/a.jsonl").read_text() == '{"v":1}\n{"v":2}\n'


@pytest.mark.parametrize(
    ("select", "statement", "complaint"),
    [
        ("SELECT * FROM s", "DROP STREAM s CASCADE", "dropped"),
        ("SELECT * FROM n EMIT CHANGES", "DROP MATERIALIZED VIEW n", "dropped"),
        ("SELECT * FROM n EMIT CHANGES", "STOP QUERY n", "STOPPED"),
        ("SELECT * FROM n EMIT CHANGES", "TERMINATE QUERY n", "TERMINATED"),
        (
            "SELECT * FROM n EMIT CHANGES",
            "CREATE OR REPLACE MATERIALIZED VIEW n AS SELECT v, count(*) FROM s GROUP BY v",
            "replaced",
        ),
    ],
)
def test_a_follower_is_told_when_no_more_can_come(server, db, select, statement, complaint):
    db.execute("CREATE STREAM s (v INT)")
    db.execute("INSERT INTO s VALUES (1)")
    db.execute("CREATE MATERIALIZED VIEW n AS SELECT count(*) FROM s")
    follower = server.connect()
    rows = follower.cursor().stream(select)
    assert next(rows)[-1] == 1
    db.execute(statement)
    with pytest.raises(psycopg.Error, match=complaint):
        next(rows)
    assert follower.execute("SELECT 1").fetchone() == (1,)
