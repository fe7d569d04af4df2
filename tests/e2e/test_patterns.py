"""MATCH_RECOGNIZE against a backtracking matcher, on seeded patterns and rows out of order."""

import os
import random
from collections import Counter, namedtuple
from dataclasses import dataclass

import psycopg
import pytest

from harness import describe_query

SEEDS = int(os.environ.get("MILLRACE_PATTERN_SEEDS", "4"))
LATENCY_MS = 8
Row = namedtuple("Row", "t k id v")


@dataclass
class Path:
    """A partition's rows, and the variables that those from `start` on are mapped to."""

    rows: list
    start: int
    labels: str

    def places(self, variable):
        return [self.start + i for i, label in enumerate(self.labels) if variable in (label, None)]

    def values(self, variable=None):
        return [v for i in self.places(variable) if (v := self.rows[i].v) is not None]

    def first(self, variable=None, offset=0, lag=0):
        return self.pick(self.places(variable), offset, lag)

    def last(self, variable=None, offset=0, lag=0):
        return self.pick(self.places(variable)[::-1], offset, lag)

    def pick(self, places, offset, lag):
        if offset >= len(places) or places[offset] < lag:
            return None
        return self.rows[places[offset] - lag].v

    def total(self, variable=None):
        return sum(self.values(variable)) if self.values(variable) else None


def less(left, right):
    return left is not None and right is not None and left < right


# X stands for the variable that is being defined.
CONDITIONS = {
    "v < 3": lambda p, x: less(p.last(), 3),
    "X.v > 1": lambda p, x: less(1, p.last()),
    "v IS DISTINCT FROM 2": lambda p, x: p.last() != 2,
    "X.v > PREV(X.v)": lambda p, x: less(p.last(lag=1), p.last()),
    "v > 0 AND v < PREV(v, 2)": lambda p, x: less(0, p.last()) and less(p.last(), p.last(lag=2)),
    "v > a.v": lambda p, x: less(p.last("a"), p.last()),
    "v < FIRST(v, 1) OR v = 0": lambda p, x: less(p.last(), p.first(offset=1)) or p.last() == 0,
    "X.v IS DISTINCT FROM LAST(X.v, 1)": lambda p, x: p.last() != p.last(x, 1),
    "sum(X.v) < 7": lambda p, x: less(p.total(x), 7),
    "count(a.*) < 3": lambda p, x: len(p.places("a")) < 3,
    "count(DISTINCT v) < 4": lambda p, x: len(set(p.values())) < 4,
}
MEASURES = {
    "FIRST(id)": lambda p: p.rows[p.start].id if p.labels else None,
    "coalesce(string_agg(CLASSIFIER(), ''), '')": lambda p: p.labels,
    "a.v": lambda p: p.last("a"),
    "FIRST(a.v, 1)": lambda p: p.first("a", 1),
    "LAST(v, 2)": lambda p: p.last(offset=2),
    "sum(a.v)": lambda p: p.total("a"),
    "max(v::text)": lambda p: max(map(str, p.values()), default=None),
}
LOOKING_BACK = {"PREV(FIRST(a.v), 1)": lambda p: p.first("a", lag=1)}
QUANTIFIERS = {
    "*": (0, None),
    "+": (1, None),
    "?": (0, 1),
    "{2}": (2, 2),
    "{2,}": (2, None),
    "{1,3}": (1, 3),
    "{,2}": (0, 2),
}


# A pattern is its text and a function that yields each way to extend a path, the preferred first.
def variable(name):
    def ways(labels, fits):
        if fits(labels + name):
            yield labels + name

    return name, ways


def sequence(first, second):
    def ways(labels, fits):
        for middle in first[1](labels, fits):
            yield from second[1](middle, fits)

    return f"{first[0]} {second[0]}", ways


def alternation(first, second):
    def ways(labels, fits):
        yield from first[1](labels, fits)
        yield from second[1](labels, fits)

    return f"({first[0]} | {second[0]})", ways


def repeat(body, quantifier, reluctant):
    least, most = QUANTIFIERS[quantifier]

    def ways(labels, fits, done=0):
        if reluctant and done >= least:
            yield labels
        for longer in body[1](labels, fits) if done != most else ():
            if longer == labels and done >= least:
                yield labels
            else:
                yield from ways(longer, fits, done + 1)
        if not reluctant and done >= least:
            yield labels

    operand = body[0] if len(body[0]) == 1 else f"({body[0]})"
    return operand + quantifier + "?" * reluctant, ways


def make_pattern(chance, depth):
    if depth == 0:
        pattern = variable(chance.choice("abc"))
    else:
        combine = chance.choice([sequence, sequence, alternation])
        pattern = combine(make_pattern(chance, depth - 1), make_pattern(chance, 0))
    if chance.random() < 0.5:
        return repeat(pattern, chance.choice(list(QUANTIFIERS)), chance.random() < 0.3)
    return pattern


class TooHardError(Exception):
    """Backtracking would take too long."""


class Query:
    def __init__(self, chance):
        self.skip = chance.choice(["PAST LAST ROW", "TO NEXT ROW", "TO FIRST a", "TO LAST a"])
        parts = [make_pattern(chance, chance.randrange(3)), variable("a")]
        if self.skip.endswith(" a"):  # There must be an a, but not at the first row.
            parts = [variable("s"), *parts, make_pattern(chance, 0)]
        elif chance.random() < 0.7:
            parts[1] = repeat(parts[1], chance.choice(list(QUANTIFIERS)), chance.random() < 0.3)
            chance.shuffle(parts)
        self.pattern = parts[0]
        for part in parts[1:]:
            self.pattern = sequence(self.pattern, part)
        names = [name for name in "abc" if name in self.pattern[0]]
        defined = chance.sample(names, max(1, len(names) - (chance.random() < 0.2)))
        self.conditions = {name: chance.choice(list(CONDITIONS)) for name in defined}
        self.measures = MEASURES | (LOOKING_BACK if chance.random() < 0.3 else {})
        self.within_ms = chance.choice([None, 4, 12])

    def sql(self):
        measures = ", ".join(f"{text} AS m{n}" for n, text in enumerate(self.measures))
        within = f"WITHIN {self.within_ms} MILLISECONDS" if self.within_ms else ""
        define = ", ".join(f"{x} AS {text.replace('X', x)}" for x, text in self.conditions.items())
        return (
            f"SELECT * FROM events MATCH_RECOGNIZE (PARTITION BY k ORDER BY t, id DESC"
            f" MEASURES {measures} AFTER MATCH SKIP {self.skip}"
            f" PATTERN ({self.pattern[0]}) {within} DEFINE {define})"
        )

    def match_at(self, rows, start):
        tries = 0

        def fits(labels):
            nonlocal tries
            if (tries := tries + 1) > 2000:
                raise TooHardError
            at, name = start + len(labels) - 1, labels[-1]
            if at == len(rows) or (self.within_ms and rows[at].t - rows[start].t > self.within_ms):
                return False
            condition = CONDITIONS.get(self.conditions.get(name))
            return condition is None or condition(Path(rows, start, labels), name)

        labels = next(self.pattern[1]("", fits), None)
        return None if labels is None else Path(rows, start, labels)

    def matches(self, rows):
        start = 0
        while start < len(rows):
            path = self.match_at(rows, start)
            if path is not None:
                yield (rows[0].k, *(measure(path) for measure in self.measures.values()))
            if path is None or not path.labels or self.skip == "TO NEXT ROW":
                start += 1
            elif self.skip == "PAST LAST ROW":
                start += len(path.labels)
            else:
                start = path.places("a")[0 if "FIRST" in self.skip else -1]

    def answer(self, rows):
        """With WITHIN, PREV does not see across a longer silence."""
        runs = []
        for row in sorted(rows, key=lambda row: (row.k or 0, row.t, -row.id)):
            last = runs[-1][-1] if runs else None
            if not last or last.k != row.k or (self.within_ms and row.t - last.t > self.within_ms):
                runs.append([])
            runs[-1].append(row)
        return Counter(match for run in runs for match in self.matches(run))


def make_rows(chance, count):
    """In order of arrival, with none late."""
    values = [None, *range(5), *range(5)]
    rows = [
        Row(chance.randrange(-40, 40), chance.choice([None, 1, 2, 3]), n, chance.choice(values))
        for n in range(count)
    ]
    return sorted(rows, key=lambda row: row.t + chance.uniform(0, LATENCY_MS))


def create_events(db):
    db.execute(
        "CREATE STREAM events (t BIGINT, k INTEGER, id INTEGER, v INTEGER)"
        f" WITH ('timestamp' = 't', 'source.allow.latency.millis' = {LATENCY_MS})"
    )


def insert(db, rows):
    with db.cursor().copy("COPY events FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


def make_cases(chance, rows, count):
    cases = []
    while len(cases) < count:
        query = Query(chance)
        try:
            cases.append((query, query.answer(rows)))
        except TooHardError:
            continue
    return cases


@pytest.mark.parametrize("seed", range(SEEDS))
def test_matches_are_those_of_a_backtracking_matcher(make_server, seed):
    chance = random.Random(seed)
    server = make_server("--workers", str(1 + seed % 3), "--batch-rows", str([1024, 1][seed % 2]))
    db = server.connect()
    create_events(db)
    rows = make_rows(chance, 80)
    cases = make_cases(chance, rows, 20)
    for n, (query, _) in enumerate(cases):
        db.execute(f"CREATE STREAM found{n} AS {query.sql()}")

    for at in range(0, len(rows), 8):
        insert(db, rows[at : at + 8])
        if chance.random() < 0.7:
            db.execute("FLUSH")
        if chance.random() < 0.3:
            server.restart("--workers", str(chance.randint(1, 3)), kill=chance.random() < 0.5)
            db = server.connect()
    for query, expected in cases:
        snapshot = db.execute(f"{query.sql()} EMIT SNAPSHOT").fetchall()
        assert Counter(snapshot) == expected, query.sql()

    insert(db, [Row(1000, 9, -1, 0)])  # Moves the watermark past all other rows.
    db.execute("FLUSH")
    for n, (query, expected) in enumerate(cases):
        found = Counter(db.execute(f"SELECT * FROM found{n} EMIT SNAPSHOT").fetchall())
        # Without WITHIN, the matches that a later row could still change are yet to come.
        assert found == expected if query.within_ms else found <= expected, query.sql()
        assert describe_query(db, f"found{n}")["late"] == "0"


def test_state_is_flat_with_within(db):
    create_events(db)
    db.execute(
        "CREATE STREAM found AS SELECT * FROM events MATCH_RECOGNIZE (PARTITION BY k ORDER BY t"
        " MEASURES count(*) AS n PATTERN (a b+ c?) WITHIN 5 MILLISECONDS"
        " DEFINE a AS v <> PREV(v), b AS v >= a.v, c AS v < 0)"
    )
    sizes = []
    for at in range(0, 200, 20):  # Every 10 ms, 200 new partitions take the place of the old.
        times = range(at, at + 20)
        insert(db, [Row(t, t // 10 * 200 + k, 0, t % 5) for t in times for k in range(200)])
        db.execute("FLUSH")
        sizes.append(int(describe_query(db, "found")["state_bytes"]))
    assert int(describe_query(db, "found")["records_out"]) > 3000
    assert 0 < max(sizes[5:]) <= 1.1 * max(sizes[:5])


def count_matches(db, rows, rest):
    return db.execute(
        f"SELECT * FROM generate_series(1::bigint, {rows}) AS numbers (t)"
        f" MATCH_RECOGNIZE (ORDER BY t MEASURES count(*) AS n, count(DISTINCT t) AS m {rest})"
    ).fetchall()


def test_equivalent_paths_are_merged(db):
    rest = "PATTERN ((a | b)* c) DEFINE a AS t > PREV(t) OR t = 1, c AS t = 50000"
    assert count_matches(db, 50_000, rest) == [(50_000, 50_000)]


def test_paths_that_differ_are_limited(db):
    with pytest.raises(psycopg.errors.ProgramLimitExceeded, match="open partial matches"):
        count_matches(db, 100, "PATTERN ((a | b)* c) DEFINE c AS sum(a.t * a.t * a.t) < 0")
