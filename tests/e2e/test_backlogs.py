"""Queries that start one after another on a backlog wait for each other, to read it together."""

import pytest

pytestmark = pytest.mark.concurrency

COMMITS, ROWS, VIEWS = 3, 20_000, 5


@pytest.mark.parametrize("partitions", [1, 3])
def test_each_reads_every_record_once_and_shows_whole_transactions(db, partitions):
    db.execute(f"CREATE STREAM s (n INTEGER) WITH ('topic.partitions' = {partitions})")
    for _ in range(COMMITS):
        db.execute(f"INSERT INTO s SELECT * FROM generate_series(1, {ROWS})")
    db.execute("SET read_consistency = available")
    for i in range(VIEWS):
        db.execute(f"CREATE MATERIALIZED VIEW v{i} AS SELECT count(*) AS c, sum(n) AS s FROM s")
    totals = [(k * ROWS, k * ROWS * (ROWS + 1) // 2 or None) for k in range(COMMITS + 1)]
    seen = []
    while seen != [totals[-1]] * VIEWS:
        seen = [db.execute(f"SELECT * FROM v{i}").fetchone() for i in range(VIEWS)]
        assert set(seen) <= set(totals)
