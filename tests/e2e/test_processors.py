"""Processors, with real child processes."""

import os
import random
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest

from harness import PASSWORD, describe_query, refusal, wait_until
from processors import PUPPET, Theatre

STATEFUL = "'kind' = STATEFUL"


@pytest.fixture
def t(make_server):
    theatre = Theatre(make_server(start=False))
    yield theatre
    if theatre.server.process is not None:
        theatre.server.stop()
    wait_until(lambda: not theatre.children(), "the children to end with the server")


def rows(db, sql):
    return db.execute(sql).fetchall()


def numbers(last, *, without=()):
    return [n for n in range(1, last + 1) if n not in without]


def test_definitions(t):
    t.define("'max.instances' = 2")
    db = t.db
    db.execute("COMMENT ON PROCESSOR p IS 'obeys'")
    db.execute("CREATE VIEW v AS SELECT n FROM p(TABLE s)")
    t.restart()
    db = t.db
    assert [row[:3] for row in rows(db, "LIST PROCESSORS")] == [("p", "puppet.py", "STATELESS")]
    described = dict(rows(db, "DESCRIBE PROCESSOR p"))
    assert (described["max_instances"], described["description"]) == ("2", "obeys")
    assert rows(db, "SELECT name FROM sys.functions WHERE name = 'p'") == []
    assert "Process with p" in str(rows(db, "EXPLAIN SELECT * FROM v"))

    create = "CREATE {} RETURNS ({}) WITH ('program' = 'cat.sh'{})".format
    db.execute(create("PROCESSOR IF NOT EXISTS p", "x INT", ""))
    db.execute("CREATE FUNCTION f() RETURNS INT RETURN 1")
    db.execute("CREATE CHANGELOG c (n INT PRIMARY KEY)")
    for sql, words in [
        (create("PROCESSOR p", "n INT", ""), 'processor "p" already exists'),
        (create("PROCESSOR f", "n INT", ""), 'function "f" already exists'),
        ("CREATE FUNCTION p() RETURNS INT RETURN 1", 'processor "p" already exists'),
        (create("OR REPLACE PROCESSOR p", "x INT", ""), 'view "v"'),
        (create("PROCESSOR q", "n INT, n INT", ""), "more than once"),
        (create("PROCESSOR q", "n INT PRIMARY KEY", ""), "not supported"),
        (create("PROCESSOR q", "_flow INT", ""), "must be VARCHAR"),
        (create("PROCESSOR q", "n INT", ", 'max.instance' = 1"), "max.instances"),
        (create("PROCESSOR q", "n INT", ", 'min.instances' = 2, 'max.instances' = 1"), "more than"),
        (create("PROCESSOR q", "n INT", f", {STATEFUL}, 'max.instances' = 2"), "one instance"),
        ("CREATE PROCESSOR q RETURNS (n INT)", "'program'"),
        ("SELECT * FROM pp(TABLE s)", 'processor "pp" does not exist'),
        ("SELECT p()", "does not exist"),
        ("DROP FUNCTION p", "does not exist"),
        ("SELECT * FROM p(TABLE c)", "updated or deleted"),
        ("SELECT * FROM p(TABLE (SELECT n, n FROM s))", "a second column"),
        ("SELECT * FROM p(TABLE (SELECT act AS _control FROM s))", '"_control"'),
        ("SELECT (SELECT n FROM p(TABLE (SELECT s.n))) FROM s EMIT SNAPSHOT", "not supported"),
        ("DROP PROCESSOR p", 'cannot drop processor "p"'),
    ]:
        assert words in refusal(db, sql), sql
    db.execute(create("OR REPLACE PROCESSOR p", "n BIGINT", ""))
    t.pipe()
    assert 'query "o"' in refusal(db, create("OR REPLACE PROCESSOR p", "n INT", ""))
    db.execute("DROP PROCESSOR p CASCADE; DROP PROCESSOR IF EXISTS p")
    assert rows(db, "LIST PROCESSORS") == rows(db, "LIST QUERIES") == []


def test_replacing_loses_no_rows_in_flight(t):
    t.define(STATEFUL)
    t.db.execute("CREATE STREAM o AS SELECT n, act, seen FROM p(TABLE s)")
    t.feed(1, 2)
    t.db.execute("FLUSH")
    t.feed(3, 4, {4: "wait"})
    t.await_file("waiting")
    replace = "CREATE OR REPLACE STREAM o AS SELECT n, act, {} FROM {}".format
    assert "cannot" in refusal(t.db, replace("n AS seen", "s"))
    t.db.execute(replace("-seen AS seen", "p(TABLE s)"))
    t.write("impatient.py", PUPPET.replace('act == "wait"', "False"))
    t.define(STATEFUL, program="impatient.py")
    assert t.output("seen") == [1, 2, -3, -4]
    t.db.execute("TERMINATE QUERY o")
    resume = "INSERT INTO o SELECT n, act, n FROM s QUERY WITH ('resume.from.query.name' = 'o')"
    assert "keeps no state" in refusal(t.db, resume)


def test_only_programs_in_the_folder_run(t, db):
    (t.folder / "out").symlink_to("/bin/cat")
    create = "CREATE PROCESSOR p RETURNS (n INT) WITH ('program' = '{}')".format
    for program, words in [
        ("/bin/cat", "not inside"),
        ("../processors/cat.sh", "not inside"),
        ("out", "not inside"),
        ("cat.sh; true", "does not exist"),
        ("millrace.py", "not an executable"),
        (".", "not an executable"),
    ]:
        assert words in refusal(t.db, create(program)), program
    assert "--processors-dir" in refusal(db, create("cat.sh"))

    t.db.execute(create("cat.sh"))
    (t.folder / "out").rename(t.folder / "cat.sh")
    assert "not inside" in refusal(t.db, "SELECT * FROM p(TABLE (SELECT 1 AS n))")


def test_privileges(t):
    t.define()
    t.db.execute("CREATE USER ann PASSWORD 'a'; GRANT CREATE ON SCHEMA public TO ann")
    t.db.execute("GRANT CREATE_FUNCTION ON ORGANIZATION TO ann")
    t.db.execute("GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA public TO ann")
    ann = t.server.connect(user="ann", password="a")
    use = "SELECT n FROM p(TABLE (SELECT 7 AS n))"
    create = "CREATE OR REPLACE PROCESSOR {} RETURNS (n INT) WITH ('program' = 'cat.sh')".format
    assert rows(ann, "LIST PROCESSORS") == []
    for sql in use, create("q"), "DESCRIBE PROCESSOR p":
        assert "permission denied" in refusal(ann, sql), sql
    t.db.execute("GRANT EXECUTE ON PROCESSOR p TO ann")
    t.db.execute("GRANT CREATE_PROCESSOR ON ORGANIZATION TO ann")
    assert rows(ann, use) == [(7,)]
    ann.execute(create("q"))
    for sql in create("p"), "DROP PROCESSOR p", "COMMENT ON PROCESSOR p IS 'x'":
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            ann.execute(sql)
    t.db.execute("ALTER PROCESSOR p OWNER TO ann")
    ann.execute("DROP PROCESSOR p, q")


def test_answers_in_any_place_of_a_query(t):
    t.define()
    t.feed(1, 5, {2: "none", 3: "two", 4: "empty"})
    for sql, expected in [
        ("SELECT n, _origin FROM p(TABLE s)", [(1, "s"), (3, "s"), (3, "s"), (5, "s")]),
        ("SELECT n, _origin FROM p(TABLE p(TABLE s)) WHERE n = 3", [(3, "p")] * 4),
        ("SELECT count(*), sum(n) FROM p(TABLE s)", [(4, 12)]),
        ("SELECT n FROM p(TABLE s) ORDER BY n DESC LIMIT 2", [(5,), (3,)]),
        ("SELECT n FROM p(TABLE (SELECT * FROM s ORDER BY n DESC)) LIMIT 2", [(5,), (3,)]),
        ("SELECT n FROM p(TABLE (SELECT count(*) FROM s) x (n))", [(5,)]),
        ("SELECT n FROM s WHERE n NOT IN (SELECT n FROM p(TABLE s)) ORDER BY n", [(2,), (4,)]),
        ("SELECT n FROM p(TABLE (SELECT * FROM s WHERE false))", []),
    ]:
        assert rows(t.db, f"{sql} EMIT SNAPSHOT") == expected, sql
    assert rows(t.db, "SELECT n FROM p(TABLE s) LIMIT 2") == [(1,), (3,)]
    endless = "SELECT n FROM p(TABLE generate_series(1, 1000000000000) g (n)) LIMIT 2"
    assert rows(t.db, endless) == [(1,), (2,)]
    t.db.execute("CREATE TABLE kept (n INT); INSERT INTO kept SELECT n FROM p(TABLE (SELECT 8 n))")
    assert rows(t.db, "SELECT n FROM p(TABLE kept)") == [(8,)]
    wait_until(lambda: not t.children(), "the processes to end with their queries")


def test_values_and_large_records_come_back_unchanged(t):
    columns = "a VARCHAR, b DECIMAL(20, 3), c TIMESTAMP, d ARRAY<INT>, e JSON, f VARBINARY"
    t.db.execute(f"CREATE PROCESSOR same RETURNS ({columns}) WITH ('program' = 'cat.sh')")
    t.db.execute(f"CREATE STREAM v ({columns})")
    t.db.execute(
        "INSERT INTO v SELECT repeat('é\"' || chr(10), n * 100000), 12345678901234567.891,"
        " '2026-01-01 10:00:00.123456', ARRAY[1, NULL], ('{\"a\":' || chr(10) || '1}')::JSON,"
        " '\\x000a' FROM generate_series(0, 4) n"
    )
    t.db.execute("INSERT INTO v (a) VALUES (NULL)")
    direct = rows(t.db, "SELECT * FROM v EMIT SNAPSHOT")
    assert rows(t.db, "SELECT * FROM same(TABLE v) EMIT SNAPSHOT") == direct

    t.write("windows", "#!/bin/sh\nprintf '\\357\\273\\277'\nexec sed -u 's/$/\\r/'\n")
    t.db.execute("CREATE DOMAIN id AS BIGINT")
    t.db.execute("CREATE PROCESSOR w RETURNS (n id) WITH ('program' = 'windows')")
    assert rows(t.db, "SELECT * FROM w(TABLE generate_series(1, 2) g (n))") == [(1,), (2,)]
    assert 'processor "w"' in refusal(t.db, "DROP DOMAIN id")


def test_the_python_helper(t):
    t.db.execute(
        "CREATE STREAM posts (id INT, text VARCHAR);"
        "INSERT INTO posts VALUES (1, 'Good, good'), (2, NULL), (3, 'bad');"
        "CREATE PROCESSOR words RETURNS (word VARCHAR, seen INT)"
        f" WITH ('program' = 'words.py', {STATEFUL});"
        "CREATE PROCESSOR language RETURNS (id INT, _flow VARCHAR)"
        " WITH ('program' = 'language.py');"
        "CREATE STREAM o AS SELECT * FROM words(TABLE posts); FLUSH"
    )
    t.restart()
    t.db.execute("INSERT INTO posts VALUES (4, 'good is good')")
    assert t.output("word || seen") == ["good1", "good2", "bad1", "good3", "is1", "good4"]
    routed = rows(t.db, "SELECT * FROM language(TABLE posts) WHERE id > 2 EMIT SNAPSHOT")
    assert routed == [(3, "other"), (4, None)]


def test_the_pool_grows_keeps_order_and_ends_when_idle(t):
    t.define("'max.instances' = 4", "'scale.down.delay.millis' = 0")
    t.pipe()
    t.db.execute("FLUSH")
    assert t.children() == []
    t.feed(1, 1200, {0: "slow"})
    assert t.output() == numbers(1200)
    assert len(set(t.output("pid"))) > 1
    assert len(t.children()) <= 4
    wait_until(lambda: not t.children(), "the pool to shrink to nothing")
    t.feed(1201, 1201)
    assert t.output() == numbers(1201)


def test_a_bounded_query_completes_after_its_last_answer(t):
    t.define()
    t.feed(1, 3, {3: "wait"})
    t.db.execute("CREATE STREAM o AS SELECT * FROM p(TABLE s) WITH ('ending.position' = 'latest')")
    t.await_file("waiting")
    t.restart(kill=False)
    (t.folder / "go").touch()
    t.db.execute("FLUSH")
    assert describe_query(t.db, "o")["state"] == "COMPLETED"
    assert t.output() == [1, 2, 3]


def test_its_edge_is_measured(t):
    t.define("'max.retries' = 0", "'min.instances' = 2", "'max.instances' = 2")
    t.pipe("IGNORE")
    t.feed(1, 20, {7: "crash"})
    t.db.execute("FLUSH")
    select = (
        "SELECT sent, acknowledged, dropped, queue_length, instances FROM sys.query_edges"
        " WHERE to_label = 'Process with p'"
    )
    wait_until(lambda: rows(t.db, select) == [(20, 19, 1, 0, 2)], "the edge's figures")


def test_a_stopped_query_has_no_processes(t):
    t.define("'min.instances' = 2")
    t.pipe()
    wait_until(lambda: len(t.children()) == 2, "the least number of processes")
    t.feed(1, 3, {2: "wait"})
    t.await_file("waiting")
    t.db.execute("STOP QUERY o")
    wait_until(lambda: not t.children(), "the processes to end")
    (t.folder / "go").touch()
    t.db.execute("START QUERY o")
    assert t.output() == [1, 2, 3]


def test_a_stuck_processor_holds_up_only_those_who_need_its_rows(t):
    t.define()
    t.pipe()
    t.db.execute("CREATE MATERIALIZED VIEW plain AS SELECT count(*) FROM s")
    t.db.execute(
        "CREATE MATERIALIZED VIEW both_ways AS SELECT count(*)"
        " FROM (SELECT n FROM s UNION ALL SELECT n FROM p(TABLE s))"
    )
    t.db.execute(
        "CREATE MATERIALIZED VIEW appended AS SELECT n FROM s UNION ALL SELECT n FROM p(TABLE s)"
    )
    t.feed(1, 10)
    t.db.execute("FLUSH")
    assert rows(t.db, "SELECT * FROM both_ways") == [(20,)]
    t.feed(11, 20, {20: "wait"})
    t.await_file("waiting")
    with ThreadPoolExecutor() as threads:
        flushed = threads.submit(t.server.connect().execute, "FLUSH")
        read = threads.submit(rows, t.server.connect(), "SELECT * FROM both_ways")
        try:
            assert rows(t.db, "SELECT * FROM plain") == [(20,)]
            t.db.execute("SET read_consistency = available")
            assert rows(t.db, "SELECT * FROM both_ways") == [(20,)]
            assert rows(t.db, "SELECT count(*) FROM appended") == [(20,)]
            assert t.output() == numbers(10), "a transaction shows whole or not at all"
            assert not flushed.done()
            assert not read.done()
        finally:
            (t.folder / "go").touch()
        flushed.result()
        assert read.result() == [(40,)]
    assert t.output() == numbers(20)


def test_a_full_queue_pauses_the_source(t):
    t.define()
    t.pipe()
    t.feed(1, 1, {1: "wait"})
    t.await_file("waiting")
    t.feed(2, 2000)
    t.db.execute("CREATE MATERIALIZED VIEW plain AS SELECT count(*) FROM s")
    assert rows(t.db, "SELECT * FROM plain") == [(2000,)]
    assert describe_query(t.db, "o")["records_in"] == "1"
    (t.folder / "go").touch()
    assert t.output() == numbers(2000)


def test_the_watermark_follows_the_rows(t):
    t.define()
    t.db.execute(
        "CREATE STREAM timed (n BIGINT, act VARCHAR, ts TIMESTAMP)"
        " WITH ('timestamp' = 'ts', 'source.allow.latency.millis' = 0);"
        "CREATE STREAM o AS SELECT window_start, sum(n) AS n"
        " FROM TUMBLE(p(TABLE timed), SIZE 1 MINUTE) GROUP BY window_start;"
        "INSERT INTO timed SELECT 0, '', '2026-01-01 10:00:00' FROM generate_series(1, 100); FLUSH"
    )
    insert = "INSERT INTO timed VALUES ({}, '{}', '2026-01-01 {}')".format
    t.db.execute(insert(1, "wait", "10:00:10"))
    t.await_file("waiting")
    t.db.execute(insert(2, "two", "10:01:10"))
    t.db.execute(insert(7, "none", "10:05:00"))
    wait_until(lambda: describe_query(t.db, "o")["records_in"] == "103", "the rows to be read")
    (t.folder / "go").touch()
    assert t.output() == [1, 4]
    assert describe_query(t.db, "o")["late"] == "0"


@pytest.mark.parametrize("kind", ["'kind' = STATELESS", STATEFUL])
def test_passing_faults_lose_and_repeat_nothing(t, kind):
    t.define(kind, "'timeout.millis' = 2000", "'max.retries' = 20")
    t.pipe()
    t.feed(1, 600, {1: "crash?", 200: "garble?", 201: "crash?", 400: "hang?", 600: "crash?"})
    assert t.output() == numbers(600)
    assert kind != STATEFUL or t.output("seen") == numbers(600)
    for words in "cannot cope with 600", "exited with status 1", '"<html>"', "within 2000 ms":
        wait_until(lambda words=words: words in t.events(), words)
    assert describe_query(t.db, "o")["restarts"] == "0"


@pytest.mark.parametrize("kind", ["'kind' = STATELESS", STATEFUL])
def test_a_record_that_keeps_failing_is_a_dead_letter(t, kind):
    t.define(kind, "'max.retries' = 1")
    t.pipe("IGNORE_AND_LOG")
    acts = {150: "crash", 151: "garble", 250: "unfit", 300: "crash"}
    t.feed(1, 300, acts)
    t.db.execute("FLUSH")
    assert t.output() == numbers(300, without=acts)
    assert kind != STATEFUL or t.output("seen")[-1] == 297
    letters = rows(t.db, "SELECT record, reason, error FROM sys.dead_letters EMIT SNAPSHOT")
    assert [letter[:2] for letter in letters] == [
        ('{"n":150,"act":"crash","_origin":"s"}', "evaluation"),
        ('{"n":151,"act":"garble","_origin":"s"}', "evaluation"),
        ('{"n": "x"}', "deserialization"),
        ('{"n":300,"act":"crash","_origin":"s"}', "evaluation"),
    ]
    assert "cannot cope with 150" in letters[0][2]


def test_by_default_it_stops_the_query_until_the_program_is_mended(t):
    t.define(STATEFUL)
    t.pipe()
    t.feed(1, 2)
    t.db.execute("FLUSH")
    t.feed(3, 5, {4: "crash"})
    assert "cannot cope with 4" in refusal(t.db, "FLUSH")
    assert '"n":4' in t.await_error()
    t.write("puppet.py", PUPPET.replace('"crash"', '"mended"'))
    t.db.execute("RESTART QUERY o")
    assert t.output() == t.output("seen") == numbers(5)

    t.feed(6, 8, {7: "garble"})
    assert "<html>" in t.await_error()
    t.db.execute("ALTER QUERY o SET ('source.deserialization.error.handling' = 'IGNORE')")
    t.db.execute("RESTART QUERY o")
    assert t.output("n * 10 + seen")[-2:] == [66, 87]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("#!/bin/sh\necho no such module >&2\nexit 3\n", "no such module"),
        ("#!/bin/sh\r\nexec cat\r\n", "CRLF"),
        ("\ufeff#!/bin/sh\nexec cat\n", "byte order mark"),
        ("#!/bin/sh\nexec sed -u 's/.*/&\\n&/'\n", "more lines than"),
    ],
)
def test_a_broken_program_costs_no_rows_under_any_policy(t, text, words):
    t.write("broken", text)
    t.define(program="broken")
    t.pipe("IGNORE")
    t.feed(1, 1)
    assert words in t.await_error()
    t.write("broken", PUPPET)
    t.db.execute("RESTART QUERY o")
    assert t.output() == [1]


def test_standard_error_is_cleaned_and_bounded(t):
    t.define()
    t.pipe()
    t.feed(1, 1, {1: "shout"})
    assert t.output() == [1]
    wait_until(lambda: "were left out" in t.events(), "the program's words")
    assert 'processor "p": café\n???[0m\nnoise' in t.events()
    assert len(t.events()) < 200_000


@pytest.mark.parametrize("kind", ["'kind' = STATELESS", STATEFUL])
def test_each_row_counts_once_across_kills(t, kind):
    t.define(kind, "'max.retries' = 20")
    t.pipe()
    t.db.execute("CREATE MATERIALIZED VIEW total AS SELECT count(*), sum(n) FROM p(TABLE s)")
    chance, last = random.Random(7), 0
    for turn in range(4):
        for _ in range(10):
            first, last = last + 1, last + chance.randint(1, 60)
            t.feed(first, last, {first: "slow"})
        if turn == 1:  # With rows in flight in a checkpoint.
            t.feed(last + 1, last := last + 1, {0: "wait"})
            t.await_file("waiting")
            t.restart(kill=False)
            (t.folder / "go").touch()
        for pid in t.children()[:1]:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        t.restart("--workers", str(1 + turn % 3), "--batch-rows", "1" if turn == 2 else "1024")
    assert t.output() == numbers(last)
    assert kind != STATEFUL or t.output("seen") == numbers(last)
    assert rows(t.db, "SELECT * FROM total") == [(last, sum(numbers(last)))]


def test_children_get_nothing_of_the_server_and_do_not_outlive_it(t):
    t.write("stubborn", "#!/bin/sh\ntrap '' TERM HUP PIPE\nsleep 600 &\nexec sleep 600\n")
    t.define("'min.instances' = 1", program="stubborn")
    t.pipe()

    def sleepers():
        found = [Path(f"/proc/{pid}") for pid in t.children()]
        names = [(process / "comm").read_text() for process in found]
        return found if names == ["sleep\n"] * 2 else None

    for process in wait_until(sleepers, "the program and its own child"):
        environment = wait_until((process / "environ").read_text, "the end of its exec")
        assert PASSWORD not in environment
        names = {entry.partition("=")[0] for entry in environment.split("\0") if entry}
        assert names - {"PWD", "SHLVL", "_"} == {"PATH", "LANG", "PYTHONUNBUFFERED"}
        wait_until(lambda p=process: sorted(os.listdir(p / "fd")) == ["0", "1", "2"], "3 streams")
    t.server.kill()
    wait_until(lambda: not t.children(), "them to end with the server")
