"""Seeded queries over seeded changes: view = snapshot = changelog replica = PostgreSQL."""

import os
import random
from collections import Counter
from datetime import datetime, timedelta
from decimal import Decimal

import pytest

from postgres import postgres

SEEDS = int(os.environ.get("MILLRACE_ORACLE_SEEDS", "6"))
COLUMNS = "id BIGINT, k INTEGER, s VARCHAR, d DECIMAL, f DOUBLE PRECISION, b BOOLEAN, t TIMESTAMP"
CHOICES = [
    [None, -3, 0, 1, 2, 7],
    [None, "", "a", "A", "ab", "é"],
    [None, Decimal("1.0"), Decimal("1.00"), Decimal("-2.5"), Decimal("0"), Decimal("1e20")],
    [None, 0.0, -0.0, 0.5, -1.25, 1024.0],
    [None, True, False],
    [None, *(datetime(1970, 1, 1) + timedelta(hours=h) for h in (-30, -1, 0, 50))],
]
KEYS = ["k", "s", "d", "f", "b", "t", "k % 2", "length(s)", "t::date", "coalesce(s, 'a')"]
FILTERS = ["k > 0", "s LIKE 'a%'", "b", "NOT b OR k IS NULL", "k NOT IN (1, 7)", "d <> 1", "true"]
CALLS = [
    "count(*)",
    "sum(k)",
    "sum(d)",
    "sum(f)",
    "bool_and(b)",
    "count(DISTINCT d)",
    "sum(DISTINCT k)",
    "count(DISTINCT s)",
    *(f"{function}({column})" for function in ("min", "max", "count") for column in "ksdft"),
]


def make_call(chance):
    filtered = f" FILTER (WHERE {chance.choice(FILTERS)})" if chance.random() < 0.3 else ""
    return chance.choice(CALLS) + filtered


def make_query(chance, source):
    """Its columns are c0, c1, ... and `n`, a number."""
    where = f"WHERE {chance.choice(FILTERS)}"
    keys = chance.sample(KEYS, chance.randrange(3))
    if chance.random() < 0.25:
        items, rest = [*keys, "s"], where
        head, last = chance.choice(["SELECT", "SELECT DISTINCT"]), "CASE WHEN k <> 0 THEN 9 / k END"
    else:
        items = keys + [make_call(chance) for _ in range(chance.randint(1, 4))]
        grouping = f" GROUP BY {', '.join(keys)}" if keys else ""
        rest = where + grouping + chance.choice(["", "", " HAVING count(*) % 3 <> 0"])
        head, last = "SELECT", "count(k)"
    listed = ", ".join(f"{item} AS c{n}" for n, item in enumerate(items))
    return f"{head} {listed}, {last} AS n FROM {source} {rest}"


@pytest.fixture(scope="module")
def oracle():
    with postgres() as connection:
        yield connection


def define(db, oracle, chance):
    """Returns pairs of a query here and the same one there."""
    db.execute(f"CREATE STREAM events ({COLUMNS}) WITH ('topic.partitions' = 2)")
    db.execute(f"CREATE CHANGELOG latest ({COLUMNS}, PRIMARY KEY (id))")
    db.execute("CREATE CHANGELOG alive AS SELECT * FROM latest WHERE k IS DISTINCT FROM 7")
    oracle.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    oracle.execute(f"CREATE TABLE events ({COLUMNS}); CREATE TABLE latest ({COLUMNS})")
    oracle.execute("CREATE VIEW alive AS SELECT * FROM latest WHERE k IS DISTINCT FROM 7")
    pairs = []
    for n in range(15):
        sql = make_query(chance, chance.choice(["events", "latest", "alive"]))
        above = f"SELECT n, count(*) AS rows, count(DISTINCT c0) AS kinds FROM v{n} GROUP BY n"
        oracle.execute(f"CREATE VIEW v{n} AS {sql}")
        db.execute(f"CREATE MATERIALIZED VIEW v{n} AS {sql}")
        db.execute(f"CREATE MATERIALIZED VIEW above{n} AS {above}")
        db.execute(f"CREATE CHANGELOG log{n} AS {above}")
        pairs += [(f"SELECT * FROM v{n}", sql), (f"{sql} EMIT SNAPSHOT", sql)]
        pairs += [
            (f"SELECT * FROM above{n}", above),
            (f"SELECT * FROM log{n} EMIT SNAPSHOT", above),
        ]
    return pairs


def change(db, oracle, chance):
    for _ in range(chance.randint(1, 25)):
        row = [chance.randrange(12), *map(chance.choice, CHOICES)]
        relation = chance.choice(["events", "latest", "latest"])
        if relation == "latest":
            oracle.execute("DELETE FROM latest WHERE id = %s", row[:1])
        for connection in db, oracle:
            connection.execute(f"INSERT INTO {relation} VALUES (%s, %s, %s, %s, %s, %s, %s)", row)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_every_form_of_a_query_gives_the_oracles_answer(make_server, oracle, seed):
    chance = random.Random(seed)
    server = make_server("--batch-rows", str(chance.choice([1, 3, 1024])))
    db = server.connect()
    pairs = define(db, oracle, chance)
    for _ in range(10):
        paused = chance.choice(["v", "above", "log"]) + str(chance.randrange(15))
        db.execute(f"STOP QUERY {paused}")
        change(db, oracle, chance)
        if chance.random() < 0.3:
            server.restart("--workers", str(chance.randint(1, 4)), kill=chance.random() < 0.5)
            db = server.connect()
        db.execute(f"START QUERY {paused}")
        for ours, theirs in pairs:
            expected = Counter(oracle.execute(theirs).fetchall())
            assert Counter(db.execute(ours).fetchall()) == expected, ours
        ordered = f"SELECT id, k, s FROM events ORDER BY {chance.choice(KEYS)} DESC, 1, 2, 3"
        ordered += chance.choice(["", " LIMIT 3", " LIMIT 7 OFFSET 2"])
        expected = oracle.execute(ordered).fetchall()
        assert db.execute(f"{ordered} EMIT SNAPSHOT").fetchall() == expected, ordered
