"""Damage to a stored file is named and never read as good; a checkpoint is rebuilt if it can be."""

import os
import random
from collections import Counter

import psycopg
import pytest

from fault_workload import SEED, fresh_workload
from folders import maintain
from harness import ServerError, await_state, describe_query, wait_until
from power_loss import Disk, keep_inodes, materialise

FLIPS_PER_KIND = 25 if "MILLRACE_THOROUGH" in os.environ else 1
KINDS = ["catalog.db", "catalog.db-wal", "log/commits", "log/*/*.log", "log/*/*.index"]
KINDS += ["checkpoints/commits", "checkpoints/*.*", "../files/*/.*.millrace"]


@pytest.fixture
def work():
    with fresh_workload() as workload:
        workload.start()
        workload.complete_schema()
        workload.create_copy()
        for _ in range(14):
            workload.insert()
        workload.check()
        yield workload


def flip(path, at=-1, bit=0):
    content = bytearray(path.read_bytes())
    content[at] ^= 1 << bit
    path.write_bytes(content)


def complaints_when_served(work):
    """Every answer that it gives is right."""
    try:
        work.start()
    except ServerError as error:
        assert "ended with status 1 " in str(error)
        return str(error)
    complaint = ""
    try:
        work.insert()
        work.settle()
        work.check()
    except psycopg.Error as error:
        complaint = str(error)
    work.server.kill()
    return complaint + work.server.log()


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_a_flipped_bit_is_named_or_harmless(work, ending):
    getattr(work.server, ending)()
    root, folder, chance = work.disk.root, work.server.data_dir, random.Random(SEED)
    keep_inodes(root)
    image, present = Disk(root).image(chance, 1), work.present
    for kind in KINDS:
        materialise(image, root)
        paths = sorted(folder.glob(kind))
        assert paths or (kind, ending) == ("catalog.db-wal", "stop")
        for path in chance.choices(paths, k=FLIPS_PER_KIND) if paths else []:
            materialise(image, root)
            work.present = set(present)
            at = chance.choice([at for at, byte in enumerate(path.read_bytes()) if byte])
            flip(path, at, chance.randrange(8))
            # A server reads only what it needs, so the rest is for `millrace check` to find.
            is_checked = ending == "stop" and not kind.startswith("..")
            if is_checked:
                assert path.name in maintain("check", work.server, status=1).stdout, (path, at)
            complaints = complaints_when_served(work)
            is_quiet = "ERROR" not in complaints and "WARNING" not in complaints
            is_named = path.name in complaints or "could not use the catalog" in complaints
            assert is_named or is_quiet, (path, at, complaints)
            assert is_named or kind not in ("checkpoints/*.*", "log/commits"), (path, at)


def state_files(server, db, query):
    return list((server.data_dir / "checkpoints").glob(f"{describe_query(db, query)['id']}.*"))


def changelog_lengths(db):
    names = ["sizes", "counted"]
    for name in names:
        db.execute(f"CREATE STREAM IF NOT EXISTS raw_{name} (n BIGINT) WITH ('topic' = '{name}')")
    return [db.execute(f"SELECT * FROM raw_{name} EMIT SNAPSHOT").rowcount for name in names]


@pytest.mark.concurrency
@pytest.mark.parametrize(
    ("queries", "damage"),
    [(["per_batch", "joined", "seconds", "bulky", "branches"], flip), (["sizes"], os.remove)],
)
def test_a_damaged_checkpoint_is_rebuilt_and_nothing_is_written_twice(work, queries, damage):
    paths = [path for query in queries for path in state_files(work.server, work.db, query)]
    assert len(paths) == len(queries)
    records = changelog_lengths(work.db)
    work.server.stop()
    for path in paths:
        damage(path)
    work.start()
    work.settle()
    work.check()
    assert all(path.name in work.server.log() for path in paths)
    assert changelog_lengths(work.db) == records

    for _ in range(4):  # The open window closes, and groups that were counted before change.
        work.insert()
    work.check()
    assert {describe_query(work.db, query)["state"] for query in queries} == {"RUNNING"}
    work.server.kill()
    work.start()
    work.check()
    assert "rebuilding" not in work.server.log()


def restart_damaged(server, db, query):
    db.execute("FLUSH")
    (path,) = state_files(server, db, query)
    server.stop()
    flip(path)
    server.start()
    return server.connect(), path


def test_a_rebuild_stops_where_the_checkpoint_was_and_keeps_dead_letters_single(server, db):
    db.execute("""
        CREATE STREAM s (n BIGINT) WITH ('topic.partitions' = 3);
        INSERT INTO s VALUES (1000);
        CREATE CHANGELOG sums AS SELECT n % 2 AS k, sum(100 / n) AS total
            FROM s WITH ('starting.position' = 'latest',
                         'source.deserialization.error.handling' = 'IGNORE_AND_LOG')
            GROUP BY 1;
        CREATE STREAM raw (k BIGINT, total BIGINT) WITH ('topic' = 'sums');
        INSERT INTO s VALUES (0), (1), (2);
        FLUSH; STOP QUERY sums; INSERT INTO s VALUES (0), (4)""")
    db, _ = restart_damaged(server, db, "sums")
    db.execute("START QUERY sums; FLUSH")
    assert sorted(db.execute("SELECT * FROM raw EMIT SNAPSHOT")) == [(0, 50), (0, 75), (1, 100)]
    assert db.execute("SELECT count(*) FROM sys.dead_letters").fetchall() == [(2,)]


def test_a_table_is_rebuilt(server, db):
    db.execute("CREATE TABLE t (k INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 1), (2, 2)")
    db.execute("DELETE FROM t WHERE k = 1; FLUSH")
    server.stop()
    (path,) = (server.data_dir / "checkpoints").glob("*.*")
    flip(path)
    server.start()
    assert server.connect().execute("SELECT * FROM t").fetchall() == [(2, 2)]


def test_a_view_of_kafka_is_rebuilt(server, db, kafka):
    db.execute(f"""{kafka.create_store("k")};
        CREATE STREAM s (n BIGINT) WITH ('store' = 'k', 'topic' = '{kafka.topic()}');
        CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM s; INSERT INTO s VALUES (1), (2)""")
    db, _ = restart_damaged(server, db, "v")
    db.execute("INSERT INTO s VALUES (4)")
    db.execute("FLUSH")
    assert db.execute("SELECT * FROM v").fetchall() == [(7,)]


def test_state_that_depends_on_the_clock_is_not_rebuilt(server, db):
    db.execute("CREATE STREAM s (n BIGINT); INSERT INTO s VALUES (1)")
    db.execute("CREATE MATERIALIZED VIEW v AS SELECT n, now() AS seen FROM s")
    db, path = restart_damaged(server, db, "v")
    error = await_state(db, "v", "ERRORED")
    assert path.name in error and "depends on more than its records" in error
    with pytest.raises(psycopg.Error, match="is damaged"):
        db.execute("SET read_consistency = available; SELECT * FROM v")
    db.execute("FLUSH")


def test_state_is_not_rebuilt_from_a_topic_that_retention_has_cut(server, db):
    db.execute("""
        CREATE STREAM s (n BIGINT) WITH ('topic.retention.bytes' = 1, 'topic.segment.bytes' = 1024);
        CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM s;
        INSERT INTO s SELECT * FROM generate_series(1, 100); FLUSH""")
    count = "SELECT count(*) FROM s EMIT SNAPSHOT"
    wait_until(lambda: db.execute(count).fetchall() == [(0,)], "retention")
    db, path = restart_damaged(server, db, "v")
    error = await_state(db, "v", "ERRORED")
    assert path.name in error and "could not rebuild it" in error
    with pytest.raises(psycopg.Error, match="is damaged"):
        db.execute("SET read_consistency = available; SELECT * FROM v")


def test_state_is_not_rebuilt_from_a_file_that_was_replaced(server, db):
    server.write_file("s/a.jsonl", '{"n": 1}\n')
    db.execute("""CREATE STORE f WITH ('type' = 'FILE');
                  CREATE STREAM s (n INT) WITH ('store' = 'f');
                  CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM s; FLUSH""")
    db, _ = restart_damaged(server, db, "v")
    db.execute("FLUSH")
    assert db.execute("SELECT * FROM v").fetchall() == [(1,)]
    (path,) = state_files(server, db, "v")
    server.stop()
    flip(path)
    server.write_file("s/a.jsonl", '{"n": 2}\n')
    server.start()
    assert "was replaced" in await_state(server.connect(), "v", "ERRORED")


def test_a_flipped_bit_in_a_kafka_ledger_is_named(server, db, kafka):
    db.execute(f"""{kafka.create_store("k")};
        CREATE STREAM s (n BIGINT) WITH ('store' = 'k', 'topic' = '{kafka.topic()}');
        INSERT INTO s VALUES (1)""")
    server.stop()
    (path,) = (server.data_dir / "kafka").iterdir()
    flip(path, path.read_bytes().rindex(b"settled"))  # In its last entry.
    server.start()
    with pytest.raises(psycopg.Error, match=f'kafka/{path.name}" is damaged'):
        server.connect().execute("INSERT INTO s VALUES (2)")


def test_readers_of_a_rebuilt_view_pass_on_nothing_twice(server, db):
    db.execute("""
        CREATE STREAM s (n BIGINT) WITH ('topic.partitions' = 2);
        CREATE MATERIALIZED VIEW v AS SELECT n FROM s;
        CREATE STREAM copied AS SELECT n FROM v;
        INSERT INTO s SELECT * FROM generate_series(1, 5000)""")
    db.execute("INSERT INTO s VALUES (1)")
    db, _ = restart_damaged(server, db, "v")
    db.execute("INSERT INTO s VALUES (0)")
    db.execute("FLUSH")
    assert db.execute("SELECT count(*) FROM copied EMIT SNAPSHOT").fetchall() == [(5002,)]


@pytest.mark.parametrize(
    "select",
    [
        "count(*) AS n FROM HOP(s, SIZE 9 SECONDS, ADVANCE BY 3 SECONDS) GROUP BY window_end",
        """sum(ms) AS n FROM SESSION(s, GAP 45 MILLISECONDS, PARTITION BY k)
           GROUP BY k, window_start, window_end""",
        """a.ms, b.ms AS other FROM s AS a LEFT JOIN s AS b WITHIN 1 SECOND ON a.ms = b.ms + b.k""",
    ],
)
def test_a_rebuild_of_many_steps_gives_what_an_undamaged_twin_does(server, db, select):
    def insert(first):
        db.execute(f"""INSERT INTO s SELECT n % 7, n * 5 + n / 90 * 20
                       FROM generate_series({first}, {first + 999}) AS n""")

    db.execute("CREATE STREAM s (k BIGINT, ms BIGINT) WITH ('timestamp' = 'ms')")
    db.execute(f"CREATE STREAM damaged AS SELECT {select}; CREATE STREAM twin AS SELECT {select}")
    for first in range(0, 5000, 1000):
        insert(first)
    db, _ = restart_damaged(server, db, "damaged")
    for first in range(5000, 8000, 1000):
        insert(first)
    expected = Counter(db.execute("SELECT * FROM twin EMIT SNAPSHOT"))
    assert Counter(db.execute("SELECT * FROM damaged EMIT SNAPSHOT")) == expected != Counter()
    assert "has rebuilt" in server.log()
