"""Seeded queries over seeded changes: view = snapshot = changelog replica = PostgreSQL.

MILLRACE_ORACLE_SEEDS says how many seeds to try, each with 40 queries, and after a colon which is
the first: `250:1000` tries 1000 to 1249.
"""

import os

import pytest

from oracle import Trial
from postgres import postgres
from wire import Wire

COUNT, _, FIRST = os.environ.get("MILLRACE_ORACLE_SEEDS", "25").partition(":")
SEEDS = range(int(FIRST or 0), int(FIRST or 0) + int(COUNT))


@pytest.fixture(scope="module")
def theirs():
    with postgres() as connection:
        yield Wire(connection)


@pytest.mark.parametrize("seed", SEEDS)
def test_every_form_of_a_query_gives_the_oracles_answer(make_server, theirs, seed):
    trial = Trial(make_server(start=False), theirs, seed)
    trial.run()
    if trial.failures:
        shortest = min(trial.failures, key=len)
        pytest.fail(f"{len(trial.failures)} queries failed; one is:\n{shortest}", pytrace=False)


def test_float_sums_are_exact_after_a_delete(db):
    """PostgreSQL cannot judge these: its sums depend on the order of the rows."""
    db.execute("CREATE TABLE t (id INTEGER PRIMARY KEY, f DOUBLE)")
    queries = ["SELECT sum(f) FROM t", "SELECT DISTINCT sum(f) OVER () FROM t"]
    for number, sql in enumerate(queries):
        db.execute(f"CREATE MATERIALIZED VIEW v{number} AS {sql}")
    for statement, total in [
        ("INSERT INTO t VALUES (1, 1e100), (2, 1), (3, -1e100)", 1),
        ("DELETE FROM t WHERE id = 3", 1e100),
        ("INSERT INTO t VALUES (4, 'Infinity')", float("inf")),
        ("DELETE FROM t WHERE id IN (1, 4)", 1),
    ]:
        db.execute(statement)
        for sql in *queries, "SELECT * FROM v0", "SELECT * FROM v1":
            assert db.execute(sql).fetchall() == [(total,)], (statement, sql)
