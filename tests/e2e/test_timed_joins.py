"""Interval and temporal joins against plain references, and the state that joins keep."""

import random
from collections import Counter
from datetime import datetime, timedelta

import pytest

from harness import describe_query, wait_until

LATENCY = 5  # Like all times here, in seconds.
OPTIONS = (
    f"WITH ('timestamp' = 'ts', 'source.allow.latency.millis' = {LATENCY * 1000},"
    " 'source.idle.timeout.millis' = 3600000)"
)
COLUMNS = "id BIGINT, k INTEGER, ts TIMESTAMP"
NEVER = float("-inf")


def insert(db, relation, rows):
    """Rows are (id, key, time). The queries have taken them in when this returns."""
    with db.cursor().copy(f"COPY {relation} FROM STDIN") as copy:
        for number, key, time in rows:
            copy.write_row((number, key, datetime(1970, 1, 1) + timedelta(seconds=time)))
    db.execute("FLUSH")


def result(db):
    return Counter(db.execute("SELECT * FROM joined EMIT SNAPSHOT").fetchall())


def figure(db, name):
    return int(describe_query(db, "joined")[name])


class Run:
    """A server that restarts now and then, and a clock that starts before 1970."""

    def __init__(self, make_server, seed):
        self.chance = random.Random(seed)
        self.server = make_server("--batch-rows", str(self.chance.choice([1, 3, 1024])))
        self.db = self.server.connect()
        self.now = -40
        self.count = 0

    def rows(self, keys):
        """Out of order, a few of them by more than the latency, and some twice."""
        self.now += self.chance.randrange(4)
        rows = []
        for _ in range(self.chance.randint(1, 6)):
            self.count += 1
            time = self.now - self.chance.randrange(LATENCY + 4)
            rows += [(self.count, self.chance.choice(keys), time)] * self.chance.choice([1, 1, 2])
        return rows

    def maybe_restart(self):
        if self.chance.random() < 0.1:
            workers = str(self.chance.randint(1, 4))
            self.server.restart("--workers", workers, kill=self.chance.random() < 0.5)
            self.db = self.server.connect()


def interval_answer(sides, watermarks, kind, lower, upper, holds):
    pairs = [
        (left, right)
        for left in sides[0]
        for right in sides[1]
        if lower <= right[2] - left[2] <= upper and holds(left, right)
    ]
    answer = Counter((left[0], right[0]) for left, right in pairs)
    for side in range({"INNER": 0, "LEFT": 1, "FULL": 2}[kind]):
        matched = {pair[side] for pair in pairs}
        reach = upper if side == 0 else -lower
        for row in sides[side]:
            if row not in matched and (row[1] is None or row[2] + reach < watermarks[1 - side]):
                answer[(row[0], None) if side == 0 else (None, row[0])] += 1
    return answer


def same_key(left, right):
    return left[1] is not None and left[1] == right[1]


INTERVALS = [
    ("WITHIN 3 SECONDS ON a.k = b.k", -3, 3, same_key),
    (
        "WITHIN 6 SECONDS ON a.k = b.k AND (a.id + b.id) % 3 = 0",
        -6,
        6,
        lambda left, right: same_key(left, right) and (left[0] + right[0]) % 3 == 0,
    ),
    (
        "ON a.k = b.k AND b.ts BETWEEN a.ts + INTERVAL '1 second' AND a.ts + INTERVAL '4 seconds'",
        1,
        4,
        same_key,
    ),
]


@pytest.mark.parametrize("shape", range(len(INTERVALS)))
@pytest.mark.parametrize("kind", ["INNER", "LEFT", "FULL"])
def test_an_interval_join_gives_each_row_once_it_is_known(make_server, kind, shape):
    clause, lower, upper, holds = INTERVALS[shape]
    run = Run(make_server, f"{kind} {shape}")
    for name in "ab":
        run.db.execute(f"CREATE STREAM {name} ({COLUMNS}) {OPTIONS}")
    run.db.execute(
        f"CREATE STREAM joined AS SELECT a.id AS l, b.id AS r FROM a {kind} JOIN b {clause}"
    )
    sides, watermarks, late = ([], []), [NEVER, NEVER], 0
    for _ in range(40):
        side, rows = run.chance.randrange(2), run.rows([None, 1, 1, 2, 3])
        insert(run.db, "ab"[side], rows)
        sides[side].extend(row for row in rows if row[2] >= watermarks[side])
        # The plan may filter out a row whose key is NULL before it can be late.
        late += sum(row[2] < watermarks[side] and row[1] is not None for row in rows)
        watermarks[side] = max(watermarks[side], *(row[2] - LATENCY for row in rows))
        assert result(run.db) == interval_answer(sides, watermarks, kind, lower, upper, holds)
        run.maybe_restart()
    assert figure(run.db, "late") >= late > 0


WINDOW_JOINS = {
    "rows": ("a", "l.ts BETWEEN r.window_end - INTERVAL '6 seconds' AND r.window_end", 0, 6),
    "windows": ("({a})", "l.window_end = r.window_end", 0, 0),
}


@pytest.mark.parametrize("shape", WINDOW_JOINS)
@pytest.mark.parametrize("kind", ["INNER", "LEFT", "FULL"])
def test_a_join_with_final_windows(make_server, kind, shape):
    left, bounds, lower, upper = WINDOW_JOINS[shape]
    run = Run(make_server, f"{kind} {shape}")
    sums = "SELECT sum(id::int) AS id, k, window_end FROM TUMBLE({}, SIZE 4 SECONDS) GROUP BY 2, 3"
    for name in "ab":
        run.db.execute(f"CREATE STREAM {name} ({COLUMNS}) {OPTIONS}")
    left = left.format(a=sums.format("a"))
    run.db.execute(
        f"CREATE STREAM joined AS SELECT l.id AS x, r.id AS y FROM {left} l {kind} JOIN "
        f"({sums.format('b')}) r ON l.k = r.k AND {bounds} AND (l.id + r.id) % 4 > 0"
    )

    def closed(rows):
        windows = Counter()
        for number, key, time in rows:
            windows[key, time // 4 * 4 + 4] += number
        return [(total, key, end) for (key, end), total in windows.items()]

    def holds(left, right):
        return same_key(left, right) and (left[0] + right[0]) % 4 > 0

    sides, watermarks = ([], []), [NEVER, NEVER]
    for turn in range(42):
        side = run.chance.randrange(2) if turn < 40 else turn % 2
        rows = [row for row in run.rows([None, 1, 1, 2, 3]) if row[2] >= watermarks[side]]
        rows = rows if turn < 40 else [(0, 9, 1000)]
        insert(run.db, "ab"[side], rows)
        sides[side].extend(rows if turn < 40 else [])
        watermarks[side] = max([watermarks[side], *(row[2] - LATENCY for row in rows)])
        run.maybe_restart()
    given = (closed(sides[0]) if shape == "windows" else sides[0], closed(sides[1]))
    assert result(run.db) == interval_answer(given, watermarks, kind, lower, upper, holds)


def version_at(versions, row, watermark):
    """The id of the version that a row meets; None if there is none, or "late" if it is gone."""
    history = versions.get(row[1], {})
    held_from = max((time for time in history if time <= row[2]), default=None)
    if held_from is not None and any(held_from < time <= watermark for time in history):
        return "late"
    return history.get(held_from)


@pytest.mark.parametrize("condition", ["", "AND (a.id + b.id) % 3 <> 0"])
@pytest.mark.parametrize("kind", ["INNER", "LEFT"])
def test_a_temporal_join_meets_the_version_of_the_rows_time(make_server, kind, condition):
    run = Run(make_server, f"{kind} {condition}")
    run.db.execute(f"CREATE STREAM a ({COLUMNS}) {OPTIONS}")
    run.db.execute(f"CREATE CHANGELOG b ({COLUMNS}, PRIMARY KEY (k)) {OPTIONS}")
    run.db.execute(
        "CREATE STREAM joined AS SELECT a.id AS l, b.id AS r, a.k"
        f" FROM a {kind} JOIN b ON a.k = b.k {condition}"
    )
    versions, watermark, expected, late = {}, NEVER, [], 0
    for _ in range(40):
        rows = run.rows([1, 2, 3])
        insert(run.db, "b", rows)
        for number, key, time in rows:
            versions.setdefault(key, {})[time] = number
        run.maybe_restart()
        rows = [*run.rows([None, 1, 2, 3, 4]), (0, 1, run.now - 2 * LATENCY)]
        insert(run.db, "a", rows)
        for row in rows:
            met = version_at(versions, row, watermark)
            late += met == "late"
            if condition and isinstance(met, int) and (row[0] + met) % 3 == 0:
                met = None
            if met != "late" and (met is not None or kind == "LEFT"):
                expected.append((row[0], met, row[1]))
        watermark = max(watermark, *(row[2] - LATENCY for row in rows))

    got = run.db.execute("SELECT * FROM joined EMIT SNAPSHOT").fetchall()
    for key in None, 1, 2, 3, 4:
        assert [row for row in got if row[2] == key] == [row for row in expected if row[2] == key]
    assert figure(run.db, "late") == late > 0


def test_without_a_timestamp_a_row_meets_the_current_version(db):
    db.execute(f"CREATE STREAM a ({COLUMNS}) {OPTIONS}")
    db.execute(f"CREATE CHANGELOG b ({COLUMNS}, PRIMARY KEY (k))")
    db.execute(
        "CREATE STREAM joined AS SELECT a.id AS l, b.id AS r FROM a LEFT JOIN b ON a.k = b.k"
    )
    insert(db, "a", [(1, 7, 0)])
    insert(db, "b", [(10, 7, 100), (11, 7, 50)])
    insert(db, "a", [(2, 7, 0)])
    db.execute("DELETE FROM b WHERE k = 7")
    db.execute("FLUSH")
    insert(db, "a", [(3, 7, 0)])
    assert result(db) == Counter([(1, None), (2, 11), (3, None)])


def test_a_backlog_waits_in_order_for_its_changelog(db):
    """The changelog is far longer than the stream, so that it takes several steps to read."""
    chance = random.Random(0)
    db.execute(f"CREATE STREAM a ({COLUMNS}) {OPTIONS}")
    db.execute(f"CREATE CHANGELOG b ({COLUMNS}, PRIMARY KEY (k)) {OPTIONS}")
    db.execute("CREATE STREAM joined AS SELECT a.id AS l, b.id AS r FROM a JOIN b ON a.k = b.k")
    db.execute("STOP QUERY joined")
    rows = [(n, n % 3, max(n // 10 - chance.randrange(LATENCY), 0)) for n in range(2000)]
    insert(db, "a", rows)
    for start in range(0, 200, 5):
        insert(db, "b", [(t, key, t) for t in range(start, start + 5) for key in range(300)])
    db.execute("START QUERY joined")
    db.execute("FLUSH")
    got = db.execute("SELECT * FROM joined EMIT SNAPSHOT").fetchall()
    expected = [(number, time) for number, _, time in sorted(rows, key=lambda row: row[1])]
    assert sorted(got, key=lambda row: row[0] % 3) == expected


@pytest.mark.parametrize(
    ("right", "join"),
    [
        (f"STREAM b ({COLUMNS})", "FULL JOIN b WITHIN 10 SECONDS ON a.id = b.id AND a.k > 20"),
        (f"STREAM b ({COLUMNS})", "JOIN b WITHIN 10 SECONDS ON a.k = b.k"),
        (f"CHANGELOG b ({COLUMNS}, PRIMARY KEY (k))", "LEFT JOIN b ON a.k = b.k"),
    ],
)
def test_state_stays_flat_on_a_long_stream(db, right, join):
    db.execute(f"CREATE STREAM a ({COLUMNS}) {OPTIONS}")
    db.execute(f"CREATE {right} {OPTIONS}")
    db.execute(f"CREATE STREAM joined AS SELECT a.id AS l, b.id AS r FROM a {join}")
    sizes = []
    for start in range(0, 20_000, 1000):
        for name in "ba":
            insert(db, name, [(n, n % 50, n // 10) for n in range(start, start + 1000)])
        sizes.append(figure(db, "state_bytes"))
    assert 0 < max(sizes[10:]) <= 1.5 * max(sizes[:5])
    assert figure(db, "late") == 0
    assert len(result(db)) >= 19_000


def test_a_ttl_frees_a_joins_rows_without_further_input(db):
    for name in "ab":
        db.execute(f"CREATE STREAM {name} ({COLUMNS}) {OPTIONS}")
    db.execute(
        "CREATE STREAM joined AS SELECT a.id AS l, b.id AS r FROM a JOIN b ON a.k = b.k"
        " QUERY WITH ('state.ttl.millis' = 200)"
    )
    with db.transaction():  # One step takes both, so neither expires before the other has come.
        db.execute("INSERT INTO a VALUES (1, 1, '1970-01-01')")
        db.execute("INSERT INTO b VALUES (0, 1, '1970-01-01')")
    db.execute("INSERT INTO a SELECT n, n, '1970-01-01' FROM generate_series(2, 5000) AS s (n)")
    db.execute("FLUSH")
    wait_until(lambda: figure(db, "state_bytes") < 50_000, "the rows to expire")
    insert(db, "b", [(-1, 2, 0)])
    assert result(db) == Counter([(1, 0)])


@pytest.mark.parametrize("condition", ["", "AND a.id % 7 <> b.id"])
def test_a_key_with_many_rows_stays_exact_under_retraction(make_server, condition):
    run = Run(make_server, condition)
    run.db.execute("CREATE TABLE a (id INTEGER, k INTEGER); CREATE TABLE b (id INTEGER, k INTEGER)")
    run.db.execute(
        "CREATE MATERIALIZED VIEW joined AS SELECT a.id AS l, b.id AS r"
        f" FROM a LEFT JOIN b ON a.k = b.k {condition}"
    )
    left, right = [], []
    for _ in range(40):
        added = [run.chance.randrange(600) for _ in range(run.chance.randrange(150))]
        run.db.execute(f"INSERT INTO a VALUES {', '.join(f'({n}, 1)' for n in [0, *added])}")
        divisor = run.chance.choice([1, 2, 2, 3, 3, 5, 5, 11, 11, 11])
        run.db.execute(f"DELETE FROM a WHERE id % {divisor} = 0")
        left = [n for n in left + added if n % divisor != 0]
        right = run.chance.sample(range(7), run.chance.randrange(3))
        run.db.execute("DELETE FROM b")
        for number in right:
            run.db.execute(f"INSERT INTO b VALUES ({number}, 1)")
        run.maybe_restart()
        partners = {n: [r for r in right if not condition or n % 7 != r] or [None] for n in left}
        assert result(run.db) == Counter((n, r) for n in left for r in partners[n])
