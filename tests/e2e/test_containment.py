"""A slow client, a failing query or a full disk harms nobody else, and loses nothing."""

import itertools
import os
import resource
import shutil

import psycopg
import pytest

from harness import await_state, describe_query, wait_until

MIB = 1 << 20


def test_a_client_that_stops_reading_holds_little_memory_and_delays_nobody(make_server):
    server = make_server(start=False)
    # AddressSanitizer would otherwise keep hundreds of megabytes that have been freed.
    options = server.environment.get("ASAN_OPTIONS", "")
    server.environment["ASAN_OPTIONS"] = f"{options}:quarantine_size_mb=1"
    server.start()
    db = server.connect()
    db.execute("CREATE STREAM wide (n BIGINT)")
    db.execute("CREATE MATERIALIZED VIEW total AS SELECT count(*) FROM wide")
    db.execute("INSERT INTO wide VALUES (0)")
    # Each row takes 4 kB on the wire, so the whole result is 800 MB.
    stalled = (
        server.connect().cursor().stream("SELECT n, repeat('x', 4000 + (n % 2)::int) FROM wide")
    )
    assert next(stalled)[0] == 0
    before = server.memory_bytes()

    for first in range(1, 200_000, 20_000):
        db.execute(f"INSERT INTO wide SELECT * FROM generate_series({first}, {first + 19_999})")
        assert db.execute("SELECT * FROM total").fetchone() == (first + 20_000,)
    db.execute("FLUSH")
    shadowed = "thread" in os.environ.get("MILLRACE_SANITIZERS", "")  # Each byte takes five.
    assert server.memory_bytes() - before < 64 * MIB * (5 if shadowed else 1)

    # It was paused, not dropped: it goes on where it stopped.
    assert [row[0] for row in itertools.islice(stalled, 30_000)] == list(range(1, 30_001))
    stalled.close()


def test_a_follower_of_a_view_that_falls_far_behind_is_told_so(server, db):
    db.execute("CREATE STREAM s (n BIGINT)")
    db.execute("CREATE MATERIALIZED VIEW v AS SELECT n % 1000 AS k, max(n) AS n FROM s GROUP BY 1")
    db.execute("INSERT INTO s VALUES (0)")
    sql = "SELECT repeat('x', 4000) || n FROM v EMIT CHANGES"
    stalled = server.connect().cursor().stream(sql)
    next(stalled)
    for first in range(0, 20_000, 1000):
        db.execute(f"INSERT INTO s SELECT * FROM generate_series({first}, {first + 999})")
        assert db.execute("SELECT max(n) FROM v").fetchone() == (first + 999,)
    with pytest.raises(psycopg.errors.OutOfMemory, match="too far behind"):
        for _ in stalled:
            pass


def test_an_endless_computation_shares_the_workers(server, db):
    db.execute("CREATE STREAM s (n BIGINT)")
    db.execute("CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM s")
    busy = server.connect()
    busy.pgconn.send_query(b"SELECT count(*) FROM generate_series(1, 1000000000000000)")
    for n in range(1, 6):
        db.execute("INSERT INTO s VALUES (1)")
        assert db.execute("SELECT * FROM total").fetchone() == (n,)
    busy.cancel()
    assert b"cancel" in busy.pgconn.get_result().error_message


def test_a_query_that_outgrows_the_memory_limit_stops_and_can_go_on(make_server):
    server = make_server("--memory-limit", "16MB")
    db = server.connect()
    db.execute("CREATE STREAM s (n BIGINT)")
    db.execute("CREATE MATERIALIZED VIEW large AS SELECT n, count(*) FROM s GROUP BY n")
    db.execute("CREATE MATERIALIZED VIEW small AS SELECT count(*) FROM s")
    db.execute("INSERT INTO s SELECT * FROM generate_series(1, 200000)")
    with pytest.raises(psycopg.Error, match="memory limit"):
        db.execute("SELECT count(*) FROM large")
    assert db.execute("SELECT * FROM small").fetchone() == (200_000,)

    server.restart("--memory-limit", "1GB")
    db = server.connect()
    db.execute("RESTART QUERY large")
    assert db.execute("SELECT count(*) FROM large").fetchone() == (200_000,)


def test_a_checkpoint_that_cannot_be_written_is_retried(server, db):
    db.execute("CREATE STREAM s (n BIGINT)")
    db.execute("CREATE STREAM padded AS SELECT n, repeat('x', 100000) AS padding FROM s")
    db.execute("FLUSH")
    unlimited = resource.RLIM_INFINITY
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (8 * MIB, unlimited))
    db.execute("INSERT INTO s SELECT * FROM generate_series(1, 100)")
    await_state(db, "padded", "RESTARTING")
    with pytest.raises(psycopg.Error, match="padded"):
        db.execute("SELECT count(*) FROM padded EMIT SNAPSHOT")

    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    await_state(db, "padded", "RUNNING")
    assert db.execute("SELECT count(*), sum(n) FROM padded EMIT SNAPSHOT").fetchone() == (100, 5050)
    wait_until(lambda: describe_query(db, "padded")["restarts"] == "1", "the restart's record")


def test_a_source_that_is_away_at_the_start_is_waited_for(server, db):
    server.write_file("in/a.jsonl", '{"n": 1}\n')
    db.execute("CREATE STORE files WITH ('type' = 'FILE')")
    db.execute("CREATE STREAM s (n BIGINT) WITH ('store' = 'files', 'topic' = 'in')")
    db.execute("CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM s")
    db.execute("FLUSH")
    server.stop()
    away = server.files_dir.with_name("away")
    shutil.move(server.files_dir / "in", away)
    server.start()
    db = server.connect()
    assert db.execute("SELECT * FROM total").fetchone() == (1,)

    with (away / "a.jsonl").open("a") as file:
        file.write('{"n": 2}\n')
    shutil.move(away, server.files_dir / "in")
    db.execute("FLUSH")
    assert db.execute("SELECT * FROM total").fetchone() == (3,)


def test_a_checkpoint_that_cannot_be_rebuilt_fails_only_its_readers(server, db):
    db.execute("CREATE STREAM s (n BIGINT); INSERT INTO s VALUES (1)")
    db.execute("""CREATE MATERIALIZED VIEW damaged WITH ('retention.millis' = 86400000)
                  AS SELECT sum(n) FROM s""")
    db.execute("CREATE MATERIALIZED VIEW reader AS SELECT * FROM damaged")
    db.execute("CREATE MATERIALIZED VIEW sound AS SELECT count(*) FROM s; FLUSH")
    query_id = describe_query(db, "damaged")["id"]
    server.stop()
    (path,) = (server.data_dir / "checkpoints").glob(f"{query_id}.*")
    good = path.read_bytes()
    path.write_bytes(good[:-1] + bytes([good[-1] ^ 1]))

    server.start()
    db = server.connect()
    db.execute("SET read_consistency = available")
    with pytest.raises(psycopg.Error, match=path.name):
        db.execute("SELECT * FROM damaged")
    assert db.execute("SELECT * FROM sound").fetchone() == (1,)

    path.write_bytes(good)
    db.execute("RESET read_consistency; RESTART QUERY damaged; RESTART QUERY reader")
    assert db.execute("SELECT * FROM reader").fetchone() == (1,)
