"""Window functions and top-N: against PostgreSQL under seeded changes, and by the watermark."""

import random
from collections import Counter
from datetime import datetime, timedelta

import pytest

from harness import describe_query, state_bytes, wait_until
from postgres import postgres

EPOCH = datetime(1969, 12, 31, 23, 58)
COLUMNS = "id BIGINT, k INTEGER, o INTEGER, ts TIMESTAMP, d DECIMAL, v BIGINT, s VARCHAR"
DIRECTIONS = ["", " DESC", " NULLS FIRST", " DESC NULLS LAST"]
# Their results do not depend on the order of peers.
SYMMETRIC = [
    "sum(v)",
    "count(*)",
    "count(s) FILTER (WHERE v > 0)",
    "min(v)",
    "max(s)",
    "sum(d)",
    "bool_or(v > 3)",
]
POSITIONAL = [
    "first_value(s)",
    "last_value(v)",
    "nth_value(v, 3)",
    "nth_value(s, (id % 3 + 1)::int)",
    "string_agg(s, ',')",
    "array_agg(v) FILTER (WHERE v <> 2)",
]
SHIFTS = ["row_number()", "lag(v)", "lag(s, 3, 'none')", "lead(v, 2)", "lag(v, -1, id)"]
WHOLE = ["ntile(4)", "lead(v, (id % 3)::int)"]
RANKS = ["rank()", "dense_rank()", "percent_rank()", "cume_dist()"]
OFFSETS = {
    "o": ["0", "1", "4"],
    "d": ["0.5", "2"],
    "o::float8": ["1.5"],
    "ts": ["INTERVAL '7 seconds'", "INTERVAL '1 minute'", "INTERVAL '1 month'"],
}


@pytest.fixture(scope="module")
def oracle():
    with postgres() as connection:
        yield connection


def read(connection, sql):
    """As text, since the two may choose different types."""
    result = connection.execute(sql).pgresult
    return Counter(
        tuple(result.get_value(row, column) for column in range(result.nfields))
        for row in range(result.ntuples)
    )


def frame(rng, unit, offsets, ahead=True):
    bounds = ["UNBOUNDED PRECEDING", "{} PRECEDING", "CURRENT ROW"]
    bounds += ["{} FOLLOWING", "UNBOUNDED FOLLOWING"] * ahead
    start = rng.choice([0, 1, 1, 2, 3][: 4 + ahead])
    end = rng.randrange(max(start, 1), len(bounds))
    first, last = (bounds[at].format(rng.choice(offsets)) for at in (start, end))
    return f"{unit} BETWEEN {first} AND {last}"


def calls_over_one_window(rng):
    key = rng.choice(list(OFFSETS))
    window = f"{rng.choice(['', 'PARTITION BY k'])} ORDER BY {key}{rng.choice(DIRECTIONS)}"
    is_total = rng.random() < 0.5
    calls = []
    for _ in range(rng.choice([1, 1, 2, 3])):
        if is_total:
            function = rng.choice(SYMMETRIC + POSITIONAL + SHIFTS + WHOLE)
            bounds = frame(rng, "ROWS", ["0", "1", "2", "9"])
        else:
            function = rng.choice(SYMMETRIC * 2 + RANKS)
            units = [frame(rng, "RANGE", OFFSETS[key]), frame(rng, "GROUPS", ["0", "1", "3"]), ""]
            bounds = rng.choice(units)
        calls.append(f"{function} OVER ({window}{', id' * is_total} {bounds})")
    return calls


def window_query(rng, source):
    calls = [call for _ in range(rng.choice([1, 1, 2])) for call in calls_over_one_window(rng)]
    named = ", ".join(f"{call} AS c{at}" for at, call in enumerate(calls))
    return f"SELECT {rng.choice(['id', 'k, id'])}, {named} FROM {source}"


def top_query(rng, source):
    order = f"{rng.choice(['o', 's', 'd'])}{rng.choice(DIRECTIONS)}"
    if rng.random() < 0.2:
        bounds = rng.choice(["LIMIT 1", "LIMIT 5 OFFSET 3", "OFFSET 4", "LIMIT 70", "LIMIT 0"])
        return f"SELECT id, v FROM {source} ORDER BY {order}, id {bounds}"
    if rng.random() < 0.15:
        return f"SELECT DISTINCT ON (k) k, id FROM {source} ORDER BY k, {order}, id"
    function = rng.choice(["row_number", "row_number", "rank", "dense_rank"])
    order += ", id" * (function == "row_number")
    test = rng.choice(
        ["n = 1", "n <= 3", "n < 3", "n BETWEEN 2 AND 5", "4 > n", "n = 2", "n <= 70"]
    )
    return (
        f"SELECT {rng.choice(['k, id, n', 'id'])} FROM (SELECT *, {function}() OVER"
        f" ({rng.choice(['', 'PARTITION BY k'])} ORDER BY {order}) AS n FROM {source}) AS ranked"
        f" WHERE {test}"
    )


def duplicate_queries(source):
    """Rows that are the same in every column that the query reads."""
    return [
        f"SELECT k, row_number() OVER (PARTITION BY k) FROM {source}",
        f"SELECT o, sum(o) OVER (ORDER BY o ROWS 2 PRECEDING) FROM {source}",
        f"SELECT k, sum(count(*)) OVER (ORDER BY k), rank() OVER (ORDER BY max(v)) FROM {source}"
        " GROUP BY k",
        f"SELECT k, o FROM {source} ORDER BY k, o LIMIT 9",
    ]


def random_row(rng, number, second=None):
    def nullable(value):
        return "NULL" if rng.random() < 0.1 else value

    time = f"'{EPOCH + timedelta(seconds=rng.randrange(200) if second is None else second)}'"
    values = [
        number,
        nullable(rng.randrange(3)),
        nullable(rng.randrange(-10, 25)),
        nullable(time) if second is None else time,
        nullable(f"{rng.randrange(60) / 4:.2f}"),
        nullable(rng.randrange(-5, 9)),
        nullable(f"'{rng.choice('abcdefgh') * rng.randrange(1, 4)}'"),
    ]
    return f"({', '.join(map(str, values))})"


def random_change(rng, turn, retracts):
    if retracts and turn % 3 == 1:
        return f"DELETE FROM t WHERE id % {rng.choice([5, 17, 60])} = {rng.randrange(5)}"
    if retracts and turn % 3 == 2:
        column = rng.choice(["k = (k + 1) % 3", "o = o + 3", "v = v - 1", "d = d + 1"])
        return f"UPDATE t SET {column} WHERE id % {rng.choice([7, 50])} = {rng.randrange(7)}"
    count = 90 if turn == 0 else rng.choice([1, 2, 15])
    rows = (random_row(rng, turn * 100 + at) for at in range(count))
    return f"INSERT INTO t VALUES {', '.join(rows)}"


@pytest.mark.parametrize("seed", range(4))
def test_views_and_snapshots_match_postgresql(make_server, oracle, seed):
    rng = random.Random(seed)
    retracts = seed % 4 != 3
    server = make_server("--workers", "3", "--batch-rows", str(rng.choice([2, 1024])))
    db = server.connect()
    oracle.execute(f"DROP TABLE IF EXISTS t; CREATE TABLE t ({COLUMNS})")
    db.execute(
        f"CREATE TABLE t ({COLUMNS}, PRIMARY KEY (id))"
        if retracts
        else f"CREATE STREAM t ({COLUMNS})"
    )
    queries = [window_query(rng, "t") for _ in range(24)] + [top_query(rng, "t") for _ in range(12)]
    queries += duplicate_queries("t")
    for at, query in enumerate(queries):
        db.execute(f"CREATE MATERIALIZED VIEW v{at} AS {query}")
    for turn in range(12):
        change = random_change(rng, turn, retracts)
        oracle.execute(change)
        db.execute(change)
        if turn == 6:
            db.execute("FLUSH")
            server.restart("--workers", "2", kill=True)
            db = server.connect()
        for at, query in enumerate(queries):
            expected = read(oracle, query)
            assert read(db, f"SELECT * FROM v{at}") == expected, query
            if turn % 5 == 0:
                assert read(db, f"{query} EMIT SNAPSHOT") == expected, query


LATENCY_S = 10
STREAM = (
    f"CREATE STREAM t ({COLUMNS})"
    f" WITH ('timestamp' = 'ts', 'source.allow.latency.millis' = {LATENCY_S * 1000})"
)


def streaming_query(rng):
    is_total = rng.random() < 0.5
    calls = []
    for _ in range(rng.choice([1, 2, 3])):
        if is_total:
            function = rng.choice(SYMMETRIC + POSITIONAL + SHIFTS[:3])
            bounds = frame(rng, "ROWS", ["0", "1", "20"], ahead=False)
        else:
            function = rng.choice(SYMMETRIC * 2 + RANKS[:2])
            unit, offsets = rng.choice([("RANGE", OFFSETS["ts"])] * 2 + [("GROUPS", ["0", "2"])])
            bounds = frame(rng, unit, offsets, ahead=False)
        calls.append(f"{function} OVER (PARTITION BY k ORDER BY ts{', id' * is_total} {bounds})")
    named = ", ".join(f"({call})::varchar AS c{at}" for at, call in enumerate(calls))
    return f"SELECT id, ts, {named} FROM t"


def ranked(function, window, test, source="t", columns="id, ts"):
    return (
        f"SELECT {columns}, n FROM (SELECT *, {function} OVER ({window}) AS n FROM {source}) AS r"
        f" WHERE {test}"
    )


@pytest.mark.parametrize("seed", range(2))
def test_the_watermark_releases_rows_in_order(make_server, oracle, seed):
    """The reference: PostgreSQL over the rows that were on time, up to the watermark."""
    rng = random.Random(seed)
    server = make_server("--workers", "3")
    db = server.connect()
    db.execute(STREAM)
    oracle.execute(f"DROP TABLE IF EXISTS t; CREATE TABLE t ({COLUMNS})")
    queries = [streaming_query(rng) for _ in range(16)] + [
        ranked("row_number()", "PARTITION BY o ORDER BY ts, id", "n = 1"),
        ranked("row_number()", "PARTITION BY k ORDER BY ts, id", "n BETWEEN 3 AND 30"),
        ranked("rank()", "PARTITION BY s ORDER BY ts", "n <= 2"),
    ]
    for at, query in enumerate(queries):
        db.execute(f"CREATE STREAM out{at} AS {query}")

    highest, late = -1000, 0
    for turn in range(12):
        seconds = [turn * 15 + rng.randrange(-20, 15) for _ in range(rng.choice([1, 10, 40]))]
        rows = [random_row(rng, turn * 100 + at, second) for at, second in enumerate(seconds)]
        db.execute(f"INSERT INTO t VALUES {', '.join(rows)}")
        db.execute("FLUSH")
        for row, second in zip(rows, seconds, strict=True):
            if second < highest - LATENCY_S:
                late += 1
            else:
                oracle.execute(f"INSERT INTO t VALUES {row}")
        highest = max(highest, *seconds)
        if turn % 4 == 2:
            server.restart("--workers", str(turn // 4 + 1), kill=turn == 6)
            db = server.connect()
        watermark = EPOCH + timedelta(seconds=highest - LATENCY_S)
        for at, query in enumerate(queries if turn % 4 == 3 else []):
            expected = read(oracle, f"SELECT * FROM ({query}) AS q WHERE ts < '{watermark}'")
            assert read(db, f"SELECT * FROM out{at} EMIT SNAPSHOT") == expected, query
    times = [time for (time,) in db.execute("SELECT ts FROM out0 EMIT SNAPSHOT")]
    assert times == sorted(times)
    letters = db.execute("SELECT count(*) FROM sys.dead_letters WHERE reason = 'late'").fetchone()
    assert late > 0 and letters == (late * len(queries),)


def feed(db, first, count):
    """A row a second. `k` has few values; those of `o` never come back."""
    db.execute(
        "INSERT INTO t (id, k, o, ts, v) SELECT i, i % 3, i / 20, TIMESTAMP '2000-01-01' + i *"
        f" INTERVAL '1 second', i * 7919 % 1000 FROM generate_series({first}, {first + count - 1})"
        " AS numbers (i)"
    )
    db.execute("FLUSH")


def test_state_stays_flat(db):
    db.execute(STREAM)
    windows = "TUMBLE(t, SIZE 30 SECONDS)"
    streams = {
        "running": "SELECT sum(v) OVER w AS a, max(v) OVER w AS b, lag(v, 5) OVER w AS c FROM t"
        " WINDOW w AS (PARTITION BY k ORDER BY ts)",
        "sliding": "SELECT min(v) OVER (PARTITION BY k ORDER BY ts ROWS 30 PRECEDING) FROM t",
        "churning": "SELECT sum(v) OVER (PARTITION BY o ORDER BY ts RANGE 1 MINUTE PRECEDING)"
        " FROM t",
        "firsts": ranked("row_number()", "PARTITION BY k ORDER BY ts", "n = 1"),
        "best": ranked("row_number()", "PARTITION BY window_end ORDER BY v", "n <= 3", windows),
        "tied": ranked("rank()", "PARTITION BY window_start ORDER BY k", "n <= 3", windows),
        "shares": f"SELECT id, sum(v) OVER (PARTITION BY window_end, k) FROM {windows}",
    }
    changelogs = {
        "latest": ranked("row_number()", "PARTITION BY k ORDER BY ts DESC", "n = 1", columns="k"),
        "many": ranked("row_number()", "PARTITION BY k ORDER BY ts DESC", "n <= 80", columns="k"),
    }
    for kind, queries in (("STREAM", streams), ("CHANGELOG", changelogs)):
        for name, query in queries.items():
            db.execute(f"CREATE {kind} {name} AS {query}")
    sizes = {name: [] for name in streams | changelogs}
    for turn in range(16):
        feed(db, turn * 2000, 2000)
        for name, seen in sizes.items():
            seen.append(state_bytes(db, name))
    for name, seen in sizes.items():
        assert 0 < max(seen[10:]) < 1.5 * max(seen[:5]), name


def test_an_append_changes_only_the_rows_that_see_it(db):
    db.execute("CREATE CHANGELOG c (id BIGINT, v BIGINT, PRIMARY KEY (id))")
    db.execute(
        "CREATE CHANGELOG sums AS SELECT id, sum(v) OVER (ORDER BY id) AS total,"
        " lead(v) OVER (ORDER BY id) AS following FROM c"
    )
    db.execute("INSERT INTO c SELECT i, i FROM generate_series(1, 5000) AS numbers (i)")
    db.execute("FLUSH")
    before = int(describe_query(db, "sums")["records_out"])
    db.execute("INSERT INTO c VALUES (5001, 1)")
    db.execute("FLUSH")
    assert int(describe_query(db, "sums")["records_out"]) == before + 2
    last = db.execute("SELECT total FROM sums WHERE id = 5001 EMIT SNAPSHOT").fetchone()
    assert last == (5000 * 5001 // 2 + 1,)


def test_a_ttl_forgets_partitions(db):
    db.execute(STREAM)
    ttl = "QUERY WITH ('state.ttl.millis' = 100)"
    first = ranked("row_number()", "PARTITION BY id ORDER BY proctime()", "n = 1")
    db.execute(f"CREATE STREAM kept AS {first}")
    db.execute(f"CREATE STREAM brief AS {first} {ttl}")
    for function in ("row_number", "rank"):
        top = ranked(f"{function}()", "PARTITION BY o ORDER BY v", "n <= 2")
        db.execute(f"CREATE MATERIALIZED VIEW by_{function} AS {top} {ttl}")
    feed(db, 0, 1000)
    for view in ("by_row_number", "by_rank"):
        wait_until(lambda view=view: not read(db, f"SELECT * FROM {view}"), f"{view} to empty")
    wait_until(lambda: state_bytes(db, "brief") < state_bytes(db, "kept"), "the state to shrink")
    feed(db, 0, 1000)
    assert db.execute("SELECT count(*) FROM kept EMIT SNAPSHOT").fetchone() == (1000,)
    assert db.execute("SELECT count(*) FROM brief EMIT SNAPSHOT").fetchone() == (2000,)
