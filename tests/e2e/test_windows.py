"""Every kind of window against a plain reference, on seeded input that is out of order."""

import random
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import datetime, timedelta

import psycopg
import pytest

from harness import await_state, describe_query, state_bytes, wait_until

EPOCH = datetime(1970, 1, 1)
LATENCY = 12
GAP = 7
WINDOWS = {
    "tumble": "TUMBLE({}, SIZE 10 SECONDS)",
    "hop": "HOP({}, SIZE 25 SECONDS, ADVANCE BY 10 SECONDS)",
    "cumulate": "CUMULATE({}, SIZE 20 SECONDS, STEP 5 SECONDS)",
    "session": f"SESSION({{}}, GAP {GAP} SECONDS, PARTITION BY k)",
}
SUMMARY = (
    "SELECT k, window_start, window_end, count(*) AS n, count(DISTINCT v) AS kinds, max(v), "
    "last_value(v), listagg(v) FROM {} GROUP BY k, window_start, window_end"
)
# The first columns of SUMMARY. They need only accumulators, so final windows sum slices of time.
COUNTS = "SELECT k, window_start, window_end, count(*) FROM {} GROUP BY window_end, k, window_start"
STREAM = (
    "CREATE STREAM s (k INT, ts TIMESTAMP, v VARCHAR) "
    f"WITH ('timestamp' = 'ts', 'source.allow.latency.millis' = {LATENCY * 1000})"
)


def moment(seconds):
    return EPOCH + timedelta(seconds=seconds)


def windows_of(kind, row, rows):
    key, time, _ = row
    if kind == "tumble":
        return [(time // 10 * 10, time // 10 * 10 + 10)]
    if kind == "hop":
        return [(start, start + 25) for start in range(time - 24, time + 1) if start % 10 == 0]
    if kind == "cumulate":
        start = time // 20 * 20
        return [(start, end) for end in range(start + 5, start + 21, 5) if end > time]
    times = sorted(t for k, t, _ in rows if k == key)
    first = last = time
    for other in times:
        last = other if last < other < last + GAP else last
    for other in reversed(times):
        first = other if first - GAP < other < first else first
    return [(first, last + GAP)]


def place(kind, rows):
    return [(row, window) for row in rows for window in windows_of(kind, row, rows)]


def summarize(placed):
    groups = defaultdict(list)
    for (key, time, value), (start, end) in placed:
        groups[key, moment(start), moment(end)].append((time, value))
    summaries = Counter()
    for group, members in groups.items():
        values = sorted(value for _, value in members)
        results = len(values), len(set(values)), values[-1], max(members)[1], ",".join(values)
        summaries[group + results] += 1
    return summaries


def close(kind, arrivals, watermark):
    """The final windows and the number of late rows, given each row and the watermark it met."""
    if kind == "session":
        on_time = [row for row, met in arrivals if row[1] >= met]
        placed, late = place(kind, on_time), len(arrivals) - len(on_time)
    else:
        still_open = [
            [(row, window) for window in windows_of(kind, row, []) if window[1] > met]
            for row, met in arrivals
        ]
        placed, late = [pair for pairs in still_open for pair in pairs], still_open.count([])
    return summarize(pair for pair in placed if pair[1][1] <= watermark), late


def insert(db, relation, rows):
    marks = ", ".join(["(" + ", ".join(["%s"] * len(rows[0])) + ")"] * len(rows))
    cells = [cell for *first, time, value in rows for cell in (*first, moment(time), value)]
    db.execute(f"INSERT INTO {relation} VALUES {marks}", cells)


def read(db, query):
    return Counter(db.execute(f"{query} EMIT SNAPSHOT"))


def restart(server, rng):
    flags = ["--workers", rng.choice("123"), "--batch-rows", rng.choice(["1", "1024"])]
    server.restart(*flags, kill=rng.random() < 0.5)
    return server.connect()


@pytest.mark.parametrize("seed", range(2))
def test_windows_over_a_stream(server, db, seed):
    rng = random.Random(seed)
    db.execute(STREAM)
    queries = {kind: SUMMARY.format(window.format("s")) for kind, window in WINDOWS.items()}
    for kind, query in queries.items():
        db.execute(f"CREATE MATERIALIZED VIEW open_{kind} AS {query}")
        db.execute(f"CREATE CHANGELOG changes_{kind} AS {query} EMIT CHANGES")
        db.execute(f"CREATE STREAM final_{kind} AS {query}")
        db.execute(f"CREATE STREAM counts_{kind} AS {COUNTS.format(WINDOWS[kind].format('s'))}")

    arrivals, watermark = [], float("-inf")
    for now in range(-150, 150, 10):
        batch = [
            (rng.choice([1, 2, None]), now - int(rng.expovariate(1 / 15)), rng.choice("abcd"))
            for _ in range(rng.randint(1, 8))
        ]
        insert(db, "s", batch)
        db.execute("FLUSH")
        arrivals += [(row, watermark) for row in batch]
        watermark = max(row[1] for row, _ in arrivals) - LATENCY
        if rng.random() < 0.15:
            db = restart(server, rng)
        for kind, query in queries.items():
            everything = summarize(place(kind, [row for row, _ in arrivals]))
            assert read(db, f"SELECT * FROM open_{kind}") == everything
            assert read(db, f"SELECT * FROM changes_{kind}") == everything
            assert read(db, query) == everything
            closed = close(kind, arrivals, watermark)[0]
            assert read(db, f"SELECT * FROM final_{kind}") == closed
            assert read(db, f"SELECT * FROM counts_{kind}") == Counter(row[:4] for row in closed)

    letters = Counter(
        str(row[0])
        for row in db.execute(
            "SELECT query_id FROM sys.dead_letters WHERE reason = 'late' EMIT SNAPSHOT"
        )
    )
    for kind in WINDOWS:
        late = close(kind, arrivals, watermark)[1]
        for described in (describe_query(db, f"{name}_{kind}") for name in ("final", "counts")):
            assert int(described["late"]) == letters[described["id"]] == late > 0


@pytest.mark.parametrize("kind", WINDOWS)
def test_final_windows_outlast_a_failed_step(server, db, kind):
    """Many steps fall in each window. One fails above the aggregate, and is then taken again."""
    rng = random.Random(1)
    db.execute(STREAM)
    counts = COUNTS.format(WINDOWS[kind].format("s"))
    db.execute(f"CREATE STREAM sums AS SELECT *, 1 / (k - 9) AS x FROM ({counts}) AS c")
    rows = [(9, 40, "a")]
    insert(db, "s", [(0, 0, "a")])
    for now in range(100):
        batch = [(rng.randrange(6), now + rng.randrange(4), "a") for _ in range(rng.randint(1, 3))]
        insert(db, "s", batch + rows[:1] * (now == 40))
        rows += batch
        with suppress(psycopg.Error):
            db.execute("FLUSH")
    insert(db, "s", [(0, 1000, "a")])
    await_state(db, "sums", "ERRORED")
    db.execute("ALTER QUERY sums SET ('source.deserialization.error.handling' = 'IGNORE')")
    db.execute("RESTART QUERY sums")
    db.execute("FLUSH")

    given = restart(server, rng).execute("SELECT * FROM sums EMIT SNAPSHOT").fetchall()
    expected = summarize(place(kind, [(0, 0, "a"), *rows[1:]]))
    assert Counter(row[:4] for row in given) == Counter(row[:4] for row in expected)
    assert [row[2] for row in given] == sorted(row[2] for row in given)


@pytest.mark.parametrize("seed", range(2))
def test_windows_over_rows_that_move(server, db, seed):
    rng = random.Random(seed)
    db.execute(
        "CREATE CHANGELOG c (id INT, k INT, ts TIMESTAMP, v VARCHAR, PRIMARY KEY (id)) "
        "WITH ('timestamp' = 'ts')"
    )
    for kind, window in WINDOWS.items():
        source = window.format("c")
        db.execute(f"CREATE MATERIALIZED VIEW sums_{kind} AS {SUMMARY.format(source)}")
        db.execute(
            f"CREATE MATERIALIZED VIEW rows_{kind} AS "
            f"SELECT k, ts, window_start, window_end FROM {source}"
        )

    rows = {}
    for _ in range(60):
        batch = [
            (rng.randrange(40), rng.choice([1, None]), rng.randint(-40, 40), rng.choice("ab"))
            for _ in range(rng.choice([1, 3, 30]))
        ]
        insert(db, "c", batch)
        rows |= {row[0]: row[1:] for row in batch}
        if rng.random() < 0.05:
            db = restart(server, rng)
        for kind in WINDOWS:
            placed = place(kind, list(rows.values()))
            assert read(db, f"SELECT * FROM sums_{kind}") == summarize(placed)
            assert read(db, f"SELECT * FROM rows_{kind}") == Counter(
                (key, moment(time), moment(start), moment(end))
                for (key, time, _), (start, end) in placed
            )


def feed(db, first, count):
    """A row a second, whose key and value never come back."""
    db.execute(
        "INSERT INTO s SELECT i / 50, TIMESTAMP '2000-01-01' + i * INTERVAL '1 second', i::text "
        f"FROM generate_series({first}, {first + count - 1}) AS t (i)"
    )
    db.execute("FLUSH")


def test_final_windows_keep_their_state_flat(db):
    db.execute(STREAM)
    queries = {
        f"{name}_{kind}": query.format(window.format("s"))
        for name, query in (("final", SUMMARY), ("counts", COUNTS))
        for kind, window in WINDOWS.items()
    }
    for name, query in queries.items():
        db.execute(f"CREATE STREAM {name} AS {query}")
    sizes = defaultdict(list)
    for turn in range(16):
        feed(db, turn * 2000, 2000)
        for name in queries:
            sizes[name].append(state_bytes(db, name))
    for name in queries:
        assert 0 < max(sizes[name][8:]) < 1.5 * max(sizes[name][:4])


def test_an_open_window_grows_with_its_groups_not_its_rows(db):
    db.execute(STREAM)
    db.execute(f"CREATE STREAM counts AS {COUNTS.format('TUMBLE(s, SIZE 1 DAY)')}")
    sizes = []
    for _ in range(40):
        db.execute("INSERT INTO s SELECT i, '2000-01-01', '' FROM generate_series(1, 500) AS t (i)")
        db.execute("FLUSH")
        sizes.append(state_bytes(db, "counts"))
    assert max(sizes) < 4 * sizes[0]


def test_expiry_frees_state(db):
    db.execute(STREAM)
    grouped = "SELECT v, count(DISTINCT k), listagg(v) FROM s GROUP BY v"
    db.execute(f"CREATE MATERIALIZED VIEW kept AS {grouped}")
    db.execute(f"CREATE MATERIALIZED VIEW brief AS {grouped} QUERY WITH ('state.ttl.millis' = 100)")
    db.execute(
        "CREATE MATERIALIZED VIEW retained WITH ('retention.millis' = 100) AS SELECT * FROM s"
    )
    feed(db, 0, 20000)
    limit = state_bytes(db, "kept") / 20
    for view in ("brief", "retained"):
        wait_until(lambda view=view: state_bytes(db, view) < limit, f"{view} to shrink")
        wait_until(lambda view=view: not read(db, f"SELECT * FROM {view}"), f"{view} to empty")
