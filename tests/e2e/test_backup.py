"""`millrace backup` and `restore`."""

import itertools
import signal
import socket
import stat
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from folders import contents_of, maintain
from harness import PROGRAM, TIMEOUT_S, await_state, wait_until

CHAIN = """
CREATE STREAM ticks (writer INTEGER, n BIGINT, padding VARCHAR)
    WITH ('topic.partitions' = 2, 'topic.segment.bytes' = 4096);
CREATE TABLE last (writer INTEGER PRIMARY KEY, n BIGINT);
CREATE STREAM copied WITH ('topic.segment.bytes' = 4096) AS SELECT writer, n FROM ticks;
CREATE CHANGELOG counts WITH ('topic.segment.bytes' = 1024) AS
    SELECT writer, count(*) AS rows, sum(n) AS total FROM copied GROUP BY writer;
CREATE MATERIALIZED VIEW result AS SELECT * FROM counts;
"""
WRITERS = 2


def restored(make_server, backup):
    copy = make_server(start=False)
    maintain("restore", copy, backup)
    copy.start()
    return copy


def prefix_of(db, writer):
    """Checks that the whole chain holds the writer's first rows once each, and says how many."""
    mine = f"WHERE writer = {writer}"
    (count,) = db.execute(f"SELECT n FROM last {mine}").fetchone()
    assert db.execute(f"SELECT rows, total FROM result {mine}").fetchall() == [
        (count, count * (count + 1) // 2)
    ]
    for stream in ("ticks", "copied"):
        numbers = db.execute(f"SELECT n FROM {stream} {mine} EMIT SNAPSHOT").fetchall()
        assert sorted(n for (n,) in numbers) == list(range(1, count + 1))
    return count


def tick(db, writer, n):
    db.execute(
        f"INSERT INTO ticks VALUES ({writer}, {n}, repeat('x', 300));"
        f"INSERT INTO last VALUES ({writer}, {n}) ON CONFLICT (writer) DO UPDATE SET n = {n}"
    )


def test_backups_under_writes_and_ddl_hold_a_prefix_exactly_once(make_server, tmp_path):
    server = make_server()
    server.connect().execute(CHAIN)
    acknowledged = [0] * WRITERS
    done = threading.Event()

    def write(writer):
        db = server.connect()
        while not done.is_set():
            tick(db, writer, acknowledged[writer] + 1)
            acknowledged[writer] += 1

    def churn():
        db = server.connect()
        while not done.wait(0.02):
            db.execute("CREATE STREAM passing AS SELECT n FROM ticks WHERE n < 3")
            db.execute("DROP STREAM passing")

    bounds = []
    with ThreadPoolExecutor() as pool:
        jobs = [pool.submit(churn), *(pool.submit(write, writer) for writer in range(WRITERS))]
        try:
            for number in range(4):
                goal = min(acknowledged) + 10
                wait_until(lambda goal=goal: min(acknowledged) >= goal, "more writes")
                before = list(acknowledged)
                maintain("backup", server, tmp_path / str(number))
                bounds.append(list(zip(before, acknowledged, strict=True)))
        finally:
            done.set()
        for job in jobs:
            job.result()

    for number, bound in enumerate(bounds):
        copy = restored(make_server, tmp_path / str(number))
        db = copy.connect()
        for writer, (before, after) in enumerate(bound):
            count = prefix_of(db, writer)
            assert before <= count <= after + 1
            tick(db, writer, count + 1)
            assert prefix_of(db, writer) == count + 1
        copy.stop()
        maintain("check", copy)


@pytest.fixture
def stalled(server, db):
    """A backup of five ticks, whose reader has stopped before any of their files."""
    db.execute("CREATE STREAM bulk (noise VARCHAR)")
    db.execute(
        "INSERT INTO bulk SELECT md5(n::text) || md5((-n)::text) FROM generate_series(1, 50000) n"
    )
    db.execute(CHAIN)
    for n in range(1, 6):
        tick(db, 0, n)
    command = [PROGRAM, "backup", "--data-dir", server.data_dir, "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as backup:
        wait_until(lambda: "began a backup" in server.log(), "the backup to begin")
        yield backup
        backup.kill()


def test_a_stalled_backup_holds_nobody_up_and_keeps_its_instant(
    make_server, server, db, stalled, tmp_path
):
    for n in range(6, 40):
        tick(db, 0, n)
    db.execute("FLUSH; DROP STREAM bulk")
    assert prefix_of(db, 0) == 39
    assert "finished the backup" not in server.log()

    (tmp_path / "piped").write_bytes(stalled.communicate(timeout=TIMEOUT_S)[0])
    assert stalled.returncode == 0
    copy = restored(make_server, tmp_path / "piped").connect()
    assert prefix_of(copy, 0) == 5
    assert copy.execute("SELECT count(*) FROM bulk EMIT SNAPSHOT").fetchone() == (50000,)


def test_a_server_that_stops_breaks_its_backup_off(server, stalled):
    server.stop()
    assert b"cut short" in stalled.communicate(timeout=TIMEOUT_S)[1]
    assert stalled.returncode == 1


def test_a_client_that_dies_makes_way_for_the_next(server, stalled, tmp_path):
    stalled.send_signal(signal.SIGKILL)
    maintain("backup", server, tmp_path / "next")


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_a_folder_without_a_server_is_backed_up_too(make_server, server, db, tmp_path, ending):
    db.execute(CHAIN)
    tick(db, 0, 1)
    getattr(server, ending)()
    before = contents_of(server.data_dir)
    maintain("backup", server, tmp_path / "cold")
    assert contents_of(server.data_dir) == before
    assert stat.S_IMODE((tmp_path / "cold").stat().st_mode) == 0o600
    copy = restored(make_server, tmp_path / "cold")
    assert prefix_of(copy.connect(), 0) == 1
    assert not [path for path in copy.data_dir.rglob("*") if path.stat().st_mode & 0o077]


def test_the_socket_needs_the_key_in_the_data_folder(server):
    name, key = (server.data_dir / "backup-address").read_bytes().splitlines(keepends=True)

    def answer(offered):
        with socket.socket(socket.AF_UNIX) as client:
            client.connect((b"\0millrace-backup-" + name.strip()).ljust(108, b"\0"))
            client.sendall(offered)
            return client.recv(8)

    assert answer(name) == b""
    assert answer(key) == b"Millrace"


def test_a_damaged_backup_is_refused_and_leaves_nothing(make_server, server, tmp_path):
    good, bad = tmp_path / "good", tmp_path / "bad"
    maintain("backup", server, good)
    maintain("check", None, good)
    whole = good.read_bytes()
    flipped = [
        whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]
        for at in (0, 12, 16, 20, 24, 33, len(whole) // 2, len(whole) - 1)
    ]
    copy = make_server(start=False)
    for spoiled in itertools.chain(flipped, [b"", whole[:-16], whole[: len(whole) // 2]]):
        bad.write_bytes(spoiled)
        assert str(bad) in maintain("restore", copy, bad, status=1).stderr
        assert list(copy.data_dir.iterdir()) == []
    maintain("check", None, bad, status=1)


def test_nothing_is_overwritten(make_server, server, tmp_path):
    backup = tmp_path / "backup"
    maintain("backup", server, backup)
    assert "exists" in maintain("backup", server, backup, status=1).stderr
    assert "inside" in maintain("backup", server, server.data_dir / "log/b", status=1).stderr
    assert "not empty" in maintain("restore", server, backup, status=1).stderr
    nothing = make_server(start=False)
    assert "not a data folder" in maintain("backup", nothing, tmp_path / "b", status=1).stderr
    assert "no file" in maintain("backup", server, status=2).stderr
    assert list(tmp_path.iterdir()) == [backup]


def test_half_a_restore_is_not_served(make_server, server, tmp_path):
    maintain("backup", server, tmp_path / "whole")
    copy = make_server(start=False)
    command = [PROGRAM, "restore", "--data-dir", copy.data_dir, "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as restore:
        restore.stdin.write((tmp_path / "whole").read_bytes()[:-16])
        restore.stdin.flush()
        wait_until((copy.data_dir / "catalog.db").exists, "the first file")
        restore.kill()
    assert "did not finish" in maintain("serve", copy, "--port=0", status=1).stderr


def test_a_restored_query_does_not_write_to_a_file_that_has_moved_on(make_server, tmp_path):
    server = make_server()
    db = server.connect()
    db.execute("""
        CREATE STORE files WITH ('type' = FILE);
        CREATE STREAM s (n BIGINT);
        CREATE STREAM out WITH ('store' = 'files', 'topic' = 'out.json') AS SELECT * FROM s;
        INSERT INTO s VALUES (1); FLUSH""")
    maintain("backup", server, tmp_path / "backup")
    db.execute("INSERT INTO s VALUES (2); FLUSH")
    server.stop()

    copy = make_server("--files-dir", str(server.files_dir), start=False)
    maintain("restore", copy, tmp_path / "backup")
    copy.start()
    db = copy.connect()
    db.execute("INSERT INTO s VALUES (3)")
    assert "another copy of this data folder" in await_state(db, "out", "ERRORED")
    (sidecar,) = server.files_dir.glob(".out.json*")
    sidecar.unlink()
    db.execute("RESTART QUERY out; FLUSH")
    assert (server.files_dir / "out.json").read_text().split()[-2:] == ['{"n":1}', '{"n":3}']
