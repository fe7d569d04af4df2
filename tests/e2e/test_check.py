"""`millrace check`."""

import shutil
from contextlib import contextmanager

import pytest

from folders import contents_of, maintain


@pytest.fixture
def used(server, db, registry):
    """A running server with files of most kinds."""
    db.execute(f"""
        CREATE SCHEMA_REGISTRY r WITH ('type' = CONFLUENT, 'uris' = '{registry.url}',
            'confluent.username' = 'me', 'confluent.password' = 'hush');
        CREATE STREAM s (n BIGINT) WITH ('topic.segment.bytes' = 1024);
        CREATE TABLE t (n BIGINT PRIMARY KEY);
        CREATE MATERIALIZED VIEW v AS SELECT n, count(*) FROM s GROUP BY n""")
    for n in range(3):
        db.execute(f"INSERT INTO s SELECT generate_series(1, 50); INSERT INTO t VALUES ({n})")
    db.execute("FLUSH")
    return server


@contextmanager
def spoiled(path, contents):
    """None removes the file."""
    original = path.read_bytes()
    if contents is None:
        path.unlink()
    else:
        path.write_bytes(contents)
    yield
    path.write_bytes(original)


def flipped(path, at):
    contents = bytearray(path.read_bytes())
    contents[at] ^= 0x10
    return contents


def assert_named(server, path):
    found = maintain("check", server, status=1)
    assert path.name in found.stdout, found.stdout + found.stderr


def stored_files(server):
    found = [*server.data_dir.glob("log/**/*"), *server.data_dir.glob("checkpoints/*")]
    return [path for path in found if path.is_file()]


def test_a_flipped_byte_is_named_in_any_file(used):
    used.stop()
    before = contents_of(used.data_dir)
    assert "No fault" in maintain("check", used).stdout
    assert contents_of(used.data_dir) == before

    files = [*stored_files(used), used.data_dir / "secrets.key"]
    assert {path.suffix for path in files} >= {".log", ".index", ".0", "", ".key"}
    for path in files:
        size = path.stat().st_size
        for at in (0, size // 3, size - 1):
            with spoiled(path, flipped(path, at)):
                assert_named(used, path)
    text = (used.data_dir / "catalog.db").read_bytes().index(b"GROUP BY n")
    for name, at in [("catalog.db", 3), ("catalog.db", text), ("server.key", 3), ("server.crt", 3)]:
        with spoiled(used.data_dir / name, flipped(used.data_dir / name, at)):
            assert_named(used, used.data_dir / name)


def test_missing_and_shortened_files_are_named(used):
    used.stop()
    for path in stored_files(used):
        if path.suffix != ".index" and not (path.name == "0-0000000000.log" and is_full(path)):
            with spoiled(path, None):
                assert_named(used, path)
        if path.suffix == ".0" or is_full(path):
            with spoiled(path, path.read_bytes()[:-1]):
                assert_named(used, path)
    topic = stored_files(used)[0].parent
    shutil.rmtree(topic if topic.name != "log" else topic / "1")
    assert "is missing" in maintain("check", used, status=1).stdout


def is_full(path):
    return path.suffix == ".log" and path.with_suffix(".index").exists()


def test_one_fault_hides_no_other(used):
    used.stop()
    files = [path for path in stored_files(used) if path.suffix in (".log", ".0")]
    for path in files:
        path.write_bytes(flipped(path, 20))
    found = maintain("check", used, status=1)
    assert all(str(path) in found.stdout for path in files)
    assert f"has {len(files)} faults" in found.stderr


def test_what_a_crash_leaves_is_no_fault(used):
    assert "in use" in maintain("check", used, status=1).stderr
    used.kill()
    tails = [path for path in stored_files(used) if path.suffix == ".log" and not is_full(path)]
    for path in (tails[0], used.data_dir / "checkpoints/commits"):
        path.write_bytes(path.read_bytes() + b"half a write")
    before = contents_of(used.data_dir)
    assert maintain("check", used).stdout.count("unfinished write") >= 2
    assert contents_of(used.data_dir) == before


def test_a_kafka_ledger_is_verified(server, db, kafka):
    db.execute(kafka.create_store("k"))
    db.execute(f"CREATE STREAM s (n BIGINT) WITH ('store' = 'k', 'topic' = '{kafka.topic()}')")
    db.execute("INSERT INTO s VALUES (1)")
    server.stop()
    maintain("check", server)
    (ledger,) = server.data_dir.glob("kafka/*")
    ledger.write_bytes(flipped(ledger, 40))
    assert str(ledger) in maintain("check", server, status=1).stdout
