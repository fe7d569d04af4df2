"""Final windows that overlap and count distinct values, against a plain reference."""

import random
from collections import defaultdict
from datetime import datetime, timedelta

import pytest

from harness import describe_query

EPOCH = datetime(1970, 1, 1)
LATENCY = 5
STREAM = (
    "CREATE STREAM s (ts TIMESTAMP, k INT, v INT) "
    f"WITH ('timestamp' = 'ts', 'source.allow.latency.millis' = {LATENCY * 1000})"
)
# Each with the ends of a time's windows.
WINDOWS = {
    "HOP(s, SIZE 45 SECONDS, ADVANCE BY 10 SECONDS)": lambda time: [
        start + 45 for start in range(time - 44, time + 1) if start % 10 == 0
    ],
    "CUMULATE(s, SIZE 40 SECONDS, STEP 10 SECONDS)": lambda time: range(
        time // 10 * 10 + 10, time // 40 * 40 + 41, 10
    ),
}
CALLS = (
    "count(*) AS n, count(DISTINCT v), sum(DISTINCT v) FILTER (WHERE v % 3 = 0), max(v), "
    "count(DISTINCT 'item ' || v / 2) AS halves"
)


def results(values):
    kinds = set(values) - {None}
    thirds = [value for value in kinds if value % 3 == 0]
    halves = {value // 2 for value in kinds}
    return (
        len(values),
        len(kinds),
        sum(thirds) if thirds else None,
        max(kinds, default=None),
        len(halves),
    )


def feed(db, rows):
    with db.cursor().copy("COPY s FROM STDIN") as copy:
        for time, key, value in rows:
            copy.write_row((EPOCH + timedelta(seconds=time), key, value))
    db.execute("FLUSH")


@pytest.mark.parametrize("window", WINDOWS)
def test_rows_out_of_order_and_partly_late(server, db, window):
    rng = random.Random(1)
    db.execute(STREAM)
    select = f"SELECT window_end, k, {CALLS} FROM {window} GROUP BY window_end, k"
    assert "of panes" in str(db.execute(f"EXPLAIN {select}").fetchall())
    db.execute(f"CREATE STREAM sums AS {select}")

    groups, late, watermark = defaultdict(list), 0, float("-inf")
    for now in [*range(-60, 60, 7), *range(200, 300, 25), 1000]:
        rows = [
            (
                now - int(rng.expovariate(1 / 15)),
                rng.choice([1, 1, 1, None, rng.randrange(50)]),
                rng.choice([None, rng.randrange(9), *[rng.randrange(900)] * 4]),
            )
            for _ in range(rng.choice([1, 20, 600]))
        ]
        feed(db, rows)
        for time, key, value in rows:
            ends = [end for end in WINDOWS[window](time) if end > watermark]
            late += not ends
            for end in ends:
                groups[end, key].append(value)
        watermark = max(watermark, max(row[0] for row in rows) - LATENCY)
        if now in (-4, 225):
            server.restart("--workers", "3", kill=now < 0)
            db = server.connect()

    given = db.execute("SELECT * FROM sums EMIT SNAPSHOT").fetchall()
    expected = [
        (EPOCH + timedelta(seconds=end), key, *results(values))
        for (end, key), values in groups.items()
        if end <= watermark
    ]
    assert sorted(given, key=str) == sorted(expected, key=str)
    assert [row[0] for row in given] == sorted(row[0] for row in given)
    assert int(describe_query(db, "sums")["late"]) == late > 0


def test_state_grows_neither_with_overlap_nor_with_time(db):
    db.execute(STREAM)
    for seconds in 50, 5:
        db.execute(
            f"CREATE STREAM every_{seconds} AS SELECT window_end, count(DISTINCT v) "
            f"FROM HOP(s, SIZE 100 SECONDS, ADVANCE BY {seconds} SECONDS) GROUP BY window_end"
        )
    sizes = defaultdict(list)
    for turn in range(8):
        feed(db, [(n // 40, 0, n) for n in range(turn * 4000, (turn + 1) * 4000)])
        for seconds in 50, 5:
            sizes[seconds].append(int(describe_query(db, f"every_{seconds}")["state_bytes"]))
    assert 0 < max(sizes[5]) < 3 * max(sizes[50])
    assert max(sizes[5][4:]) < 1.5 * max(sizes[5][:4])
