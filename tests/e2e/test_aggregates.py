"""Aggregates in a view and in a snapshot against PostgreSQL, as seeded changes reach a table."""

import random

import pytest

from harness import await_state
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


# More than can share one set, of values that are short, long, and equal yet printed differently.
DISTINCTS = [
    *(f"count(DISTINCT n) FILTER (WHERE id % 10 > {i})" for i in range(9)),
    "sum(DISTINCT n)",
    "count(DISTINCT s)",
    "count(DISTINCT repeat(s, n % 200)) FILTER (WHERE b)",
    "count(DISTINCT round(n / 7, id % 3))",
    "sum(DISTINCT (n / 3)::numeric(9, 1))",
    "count(DISTINCT b)",
    "max(s)",
    "min(s) FILTER (WHERE b)",
    "string_agg(DISTINCT b::text, '' ORDER BY b::text)",
    "max(s || id)",
]


def many_rows(turn):
    return (
        "INSERT INTO t SELECT i, nullif(i % 7 / 3, 2), nullif(i * 7919 % 3001, 5) - 900, "
        "i % 3 = 0, nullif(i * 31 % 1777, 0)::text "
        f"FROM generate_series({turn * 900}, {turn * 900 + 899}) AS g (i)"
    )


@pytest.mark.parametrize("kind", ["STREAM", "TABLE"])
def test_large_sets_match_postgres(server, db, kind):
    """Sets grow by splitting; a table's shrink too. Each outlasts a failed step and a restart."""
    query, columns = select(DISTINCTS), "id INT, k INT, n INT, b BOOL, s TEXT"
    db.execute(f"CREATE {kind} t ({columns})")
    db.execute(f"CREATE MATERIALIZED VIEW v AS {query} HAVING 1 / (max(id) - 2697) < 2")
    with postgres() as oracle:
        oracle.execute(f"CREATE TABLE t ({columns})")
        for turn in range(6):
            statements = [many_rows(turn)]
            if kind == "TABLE" and turn > 2:
                statements.append(f"DELETE FROM t WHERE id % 4 <> {turn % 4} OR k = {turn - 4}")
            for statement in statements:
                db.execute(statement)
                oracle.execute(statement)
            if turn == 2:
                await_state(db, "v", "ERRORED")
                db.execute("ALTER QUERY v SET ('source.deserialization.error.handling' = 'IGNORE')")
                db.execute("RESTART QUERY v")
                continue
            if turn == 3:
                db.execute("FLUSH")
                server.restart("--workers", "3")
                db = server.connect()
            expected = oracle.execute(f"{query} ORDER BY k").fetchall()
            assert db.execute("SELECT * FROM v ORDER BY k").fetchall() == expected
