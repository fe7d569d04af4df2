"""Short texts that stand for huge trees are refused before any pass walks those."""

import psycopg
import pytest


def nested(form, core):
    for _ in range(40):
        core = form.format(core)
    return core


HUGE = nested("({} BETWEEN true AND true)", "true")
REPEATED_KEY = f"({', '.join(['1'] * 200)})"
MULTIPLYING = {
    "a separator": f"SELECT string_agg('a', {HUGE}::text)",
    "a window's offset": f"SELECT lag(1, {HUGE}::int) OVER ()",
    "a function in FROM": f"SELECT * FROM generate_series(1, {HUGE}::int)",
    "a function's body": f"CREATE FUNCTION f() RETURNS ARRAY<BOOLEAN> RETURN ARRAY[{HUGE}]",
    "named windows": "WITH c AS (SELECT 1) "
    + nested("SELECT rank() OVER w + rank() OVER w WINDOW w AS (ORDER BY ({}))", "SELECT 1"),
    "grouping sets": f"SELECT 1 GROUP BY CUBE ({', '.join([REPEATED_KEY] * 12)})",
}


def test_each_is_too_complex(server):
    db = server.connect()
    for sql in MULTIPLYING.values():
        with pytest.raises(psycopg.errors.StatementTooComplex, match=r"too complex|at most 500"):
            db.execute(sql)
