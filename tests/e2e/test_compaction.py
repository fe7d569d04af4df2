"""The topics of changelogs shrink to their rows, and no reader can tell."""

import pytest

from harness import wait_until

pytestmark = pytest.mark.concurrency

KEYS, ROUNDS, PARTITIONS = 50, 40, 3
SMALL = f"'topic.segment.bytes' = 4096, 'topic.partitions' = {PARTITIONS}"


def fill(db, *relations):
    """Every state has a sum of zero."""
    for number in range(1, ROUNDS + 1):
        with db.transaction():
            for relation in relations:
                db.execute(
                    f"""INSERT INTO {relation} SELECT k, {number} * (k % 2 * 2 - 1)
                        FROM generate_series(1, {KEYS}) AS k"""
                )
    for relation in relations:
        db.execute(f"DELETE FROM {relation} WHERE k <= 10")


def segments(server):
    """How many full segments each topic has, in order of creation, after the dead letters'."""
    folders = sorted((server.data_dir / "log").glob("[0-9]*"), key=lambda path: int(path.name))
    return [len(list(folder.glob("*.index"))) for folder in folders[1:]]


def test_a_changelog_shrinks_once_its_readers_have_passed(server, db):
    db.execute(
        f"""CREATE CHANGELOG c (k INT PRIMARY KEY, n INT) WITH ({SMALL});
            CREATE CHANGELOG held (k INT PRIMARY KEY, n INT) WITH ({SMALL});
            CREATE CHANGELOG shared (k INT PRIMARY KEY, n INT) WITH ({SMALL});
            CREATE STREAM history (k INT, n INT) WITH ('topic' = 'shared');
            CREATE MATERIALIZED VIEW behind AS SELECT count(*), max(n) FROM held;
            STOP QUERY behind"""
    )
    fill(db, "c", "held", "shared")
    wait_until(lambda: segments(server)[0] <= PARTITIONS, "compaction")
    assert min(segments(server)[1:]) > 4 * PARTITIONS

    db.execute("START QUERY behind")
    wait_until(lambda: segments(server)[1] <= PARTITIONS, "compaction")
    server.restart("--batch-rows", "1", kill=True)
    db = server.connect()
    db.execute(
        """CREATE CHANGELOG seen AS SELECT 1 AS k, sum(n) AS total, count(*) AS n
               FROM (SELECT n FROM c UNION ALL SELECT -n FROM shared) AS both_ GROUP BY 1;
           CREATE STREAM states (total BIGINT, n BIGINT) WITH ('topic' = 'seen')"""
    )
    expected = [(KEYS - 10, ROUNDS)]
    assert db.execute("SELECT * FROM behind").fetchall() == expected
    assert db.execute("SELECT count(*), max(n) FROM c EMIT SNAPSHOT").fetchall() == expected
    assert db.execute("SELECT DISTINCT total FROM states EMIT SNAPSHOT").fetchall() == [(0,)]
