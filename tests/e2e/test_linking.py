"""LINK against a model, through crashes, and with its TTL."""

import random
import time
from collections import defaultdict

import pytest

from harness import ROOT, run, state_bytes, wait_until

INPUTS = "abc"
HOUR_MS = 3_600_000


def linked(events, needs_all):
    """Each id's rows, in order. An event is (input, id, value), where no value deletes."""
    latest, rows = defaultdict(dict), defaultdict(list)
    for name, key, value in events:
        if value is None:
            latest[key].pop(name, None)
            continue
        latest[key][name] = value
        if not needs_all or len(latest[key]) == len(INPUTS):
            rows[key].append(tuple(latest[key].get(each) for each in INPUTS))
    return rows


def by_id(db, select):
    rows = defaultdict(list)
    for key, *values in db.execute(f"{select} EMIT SNAPSHOT"):
        rows[key].append(tuple(values))
    return rows


@pytest.mark.concurrency
def test_each_event_gives_its_row_once_through_crashes(server, db):
    db.execute("""
        CREATE DOMAIN thing AS VARCHAR;
        CREATE STREAM a (id thing, v VARCHAR) WITH ('topic.partitions' = 3, 'key.columns' = 'id');
        CREATE STREAM b (ref thing, v VARCHAR);
        CREATE CHANGELOG c (k thing PRIMARY KEY, v VARCHAR);
        CREATE STREAM every AS SELECT * FROM LINK(a & b & c) PARTITION BY id;
        CREATE STREAM some AS SELECT * FROM LINK(a | b | c) PARTITION BY id;
        CREATE STREAM backlog AS SELECT * FROM LINK(a | b | c) PARTITION BY id;
        STOP QUERY backlog
    """)
    chance, events = random.Random(7), []
    for workers in 3, 1, 2, 4:
        for _ in range(25):
            name, keys = chance.choice(INPUTS), [f"k{chance.randrange(40)}" for _ in range(30)]
            if name == "c" and chance.random() < 0.4:
                db.execute("DELETE FROM c WHERE k = ANY (%s)", [keys])
                events += [(name, key, None) for key in keys]
                continue
            keys = list(dict.fromkeys(keys)) if name == "c" else keys
            rows = [(key, "x" * chance.randrange(40) + str(chance.random())) for key in keys]
            db.execute(f"INSERT INTO {name} VALUES {', '.join(map(repr, rows))}")
            events += [(name, *row) for row in rows]
        server.restart("--workers", str(workers), "--batch-rows", "7", kill=True)
        db = server.connect()
    db.execute("START QUERY backlog")
    assert by_id(db, "SELECT * FROM every") == linked(events, needs_all=True)
    for rows in "some", "backlog", "LINK(a | b | c)":
        assert by_id(db, f"SELECT * FROM {rows}") == linked(events, needs_all=False)


def start_link(db, ttl_ms):
    db.execute(f"""
        CREATE STREAM a (id INT, x INT); CREATE STREAM b (id INT, y INT);
        CREATE STREAM l AS SELECT * FROM LINK(a | b USING (id)) WITH ('state.ttl.millis' = {ttl_ms})
    """)


def link_with(db, key):
    """What an event of `b` finds of `a`."""
    db.execute("INSERT INTO b VALUES (%s, 0)", [key])
    found = db.execute("SELECT x FROM l WHERE id = %s AND y = 0 EMIT SNAPSHOT", [key])
    return found.fetchall()[-1][0]


def test_the_ttl_changes_while_the_query_runs_and_state_stays(server, db):
    start_link(db, HOUR_MS)
    db.execute("INSERT INTO a SELECT n, n FROM generate_series(1, 5000) n")
    db.execute("FLUSH")
    for key, ttl_ms in enumerate([2 * HOUR_MS, 0, HOUR_MS // 2], 1):
        db.execute(f"ALTER QUERY l SET ('state.ttl.millis' = {ttl_ms})")
        assert link_with(db, key) == key
    server.restart(kill=True)
    db = server.connect()
    assert link_with(db, 4) == 4

    full = state_bytes(db, "l")
    db.execute("ALTER QUERY l SET ('state.ttl.millis' = 1)")
    wait_until(lambda: state_bytes(db, "l") < full / 10, "expired ids to be freed, with no event")
    assert link_with(db, 5) is None
    db.execute("FLUSH")
    db.execute(f"ALTER QUERY l SET ('state.ttl.millis' = {HOUR_MS})")
    server.restart(kill=True)
    assert link_with(server.connect(), 6) is None


def test_a_replaced_link_keeps_its_state_under_a_new_ttl(db):
    start_link(db, HOUR_MS)
    db.execute("INSERT INTO a VALUES (1, 1)")
    db.execute("FLUSH")
    db.execute("CREATE OR REPLACE STREAM l AS SELECT * FROM LINK(a | b USING (id))")
    assert link_with(db, 1) == 1


def test_each_event_restarts_the_ttl_of_its_id(db):
    start_link(db, HOUR_MS)
    for ttl_s in 0.3, 2, 8, 32:  # A longer one is for a machine too busy to tell a shorter one.
        db.execute(f"ALTER QUERY l SET ('state.ttl.millis' = {HOUR_MS})")
        db.execute("INSERT INTO a VALUES (1, 1), (2, 2)")
        db.execute("FLUSH")
        aged = time.monotonic() + ttl_s
        wait_until(lambda aged=aged: time.monotonic() > aged, "both ids to be older than the TTL")
        db.execute("INSERT INTO b VALUES (1, 7)")
        db.execute("FLUSH")
        db.execute(f"ALTER QUERY l SET ('state.ttl.millis' = {int(ttl_s * 1000)})")
        found = link_with(db, 1), link_with(db, 2)
        if time.monotonic() < aged + ttl_s:
            break
    assert found == (1, None)


def test_the_benchmark_finds_its_answers_right():
    finished = run(ROOT / "contrib/pipelines/run", "link", "--rows", "1000")
    assert finished.returncode == 0, finished.stderr
    assert finished.stdout.count("| rows/s |") == 3
