"""Aggregates in a view and in a snapshot against PostgreSQL, as seeded changes reach a table."""

import random

from postgres import postgres

# Each as Millrace orders it unasked, and as PostgreSQL must be told to.
CALLS = {
    "bit_and(n)": None,
    "bit_or(n) FILTER (WHERE b)": None,
    "bit_xor(DISTINCT n)": None,
    "count(DISTINCT n)": None,
    "count(DISTINCT n) FILTER (WHERE b)": None,
    "count(DISTINCT n) FILTER (WHERE s > 'a')": None,
    "sum(DISTINCT n) FILTER (WHERE NOT b)": None,
    "sum(CASE WHEN b THEN 2 END)": None,
    "min(s) FILTER (WHERE b)": None,
    "max(ARRAY[n, id % 2])": None,
    "string_agg(s, '-')": "string_agg(s, '-' ORDER BY s)",
    "string_agg(DISTINCT s, '-' ORDER BY s DESC)": None,
    "string_agg(s, n::text ORDER BY b NULLS FIRST, id DESC) FILTER (WHERE n <> 1)": None,
    "array_agg(n) FILTER (WHERE b)": "array_agg(n ORDER BY n) FILTER (WHERE b)",
    "array_agg(CASE WHEN b THEN n END ORDER BY id)": None,
    "array_agg(DISTINCT s)": None,
    "json_agg(s ORDER BY id)": None,
    "first_value(s ORDER BY n)": "(array_agg(s ORDER BY n, s) FILTER (WHERE s IS NOT NULL))[1]",
    "last_value(s ORDER BY n)": (
        "(array_agg(s ORDER BY n DESC, s DESC) FILTER (WHERE s IS NOT NULL))[1]"
    ),
}


def select(calls):
    items = ", ".join(f"({call})::text AS c{i}" for i, call in enumerate(calls))
    return f"SELECT k, {items} FROM t GROUP BY k"


def change(rng):
    def pick(*values):
        return rng.choice([*values, "NULL"])

    if rng.random() < 0.3:
        return f"DELETE FROM t WHERE id % 5 = {rng.randrange(5)}"
    rows = ", ".join(
        f"({i}, {pick(1, 2)}, {pick(-3, 1, 6)}, {pick('true', 'false')}, {pick(*map(repr, 'abc'))})"
        for i in rng.sample(range(30), rng.randint(1, 8))
    )
    return (
        f"INSERT INTO t VALUES {rows} ON CONFLICT (id) "
        "DO UPDATE SET k = excluded.k, n = excluded.n, b = excluded.b"
    )


def test_aggregates_match_postgres(db):
    rng = random.Random(1)
    ours, theirs = select(CALLS), select(told or call for call, told in CALLS.items())
    with postgres() as oracle:
        for connection in (db, oracle):
            connection.execute("CREATE TABLE t (id INT PRIMARY KEY, k INT, n INT, b BOOL, s TEXT)")
        db.execute(f"CREATE MATERIALIZED VIEW v AS {ours}")
        for _ in range(100):
            statement = change(rng)
            for connection in (db, oracle):
                connection.execute(statement)
            expected = oracle.execute(f"{theirs} ORDER BY k").fetchall()
            assert db.execute(f"{ours} ORDER BY k").fetchall() == expected
            assert db.execute("SELECT * FROM v ORDER BY k").fetchall() == expected
