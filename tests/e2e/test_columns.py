"""Kernels over whole columns agree with PostgreSQL: with text of every length around the strides of
the wide loops, NULLs in between, and rows that a CASE or an OR passes over."""

import random
from decimal import Decimal

from postgres import postgres
from wire import Wire

COLUMNS = "id int, a text, b text, n bigint, d numeric(20, 3), e numeric"
# Their other characters have no case, or lie just outside the letters.
ALPHABETS = ["ab/", "aAzZ@[`{ /", "abcdefghijklmnopqrstuvwxyzABC/", "abAB/ €→"]
EXPRESSIONS = [
    *("length(a)", "lower(a)", "upper(a)", "reverse(a)", "left(a, n::int)", "right(a, n::int)"),
    *("substr(a, 17, 20)", "btrim(a, b)", "translate(a, 'aa€/', 'x→y')", "translate(a, b, 'q')"),
    *("split_part(a, '/', 4)", "split_part(a, '/', -2)", "split_part(a, b, 2)"),
    *("replace(a, '/', '')", "replace(a, b, '<>')", "strpos(a, b)", "strpos(a, right(a, n::int))"),
    *("a LIKE '%b/a%'", "a ILIKE '%aB%'", "b = 'a'", "left(a, 2) <> b", "b IN ('a', '', 'ab')"),
    *("n IN (1, 2, id % 9)", "n NOT IN (3, NULL)", "n IN (id % 5, length(b))", "d IN (0, e)"),
    *("d + e", "e - d", "d < e", "d = e", "e >= 1", "e::numeric(30, 2)", "(d * 2)::numeric(25, 3)"),
    "CASE lower(b) WHEN 'a' THEN a WHEN 'b' THEN NULL WHEN '/' THEN 'slash' ELSE upper(a) END",
    "CASE WHEN n > 0 THEN 100 / n IN (2, 3, 4) WHEN id % 2 = 0 THEN b IN ('a', 'b') END",
    "coalesce(nullif(b, 'a'), a, 'none')",
    "(n * 2 > 10 AND n * 2 < 50) OR n * 2 = 0 OR length(a) = n",
]


def random_row(rng, number):
    alphabet = rng.choice(ALPHABETS)
    values = [
        "".join(rng.choices(alphabet, k=number % 150)),
        "".join(rng.choices(alphabet, k=rng.randrange(4))),
        rng.randrange(-3, 40),
        Decimal(rng.randrange(-9, 10) * 10 ** rng.randrange(20)).scaleb(-3),
        Decimal(rng.choice([0, 1, -7, 2**63 - 1, -(2**63), 2**63])).scaleb(-rng.randrange(21)),
    ]
    return [number, *(None if rng.random() < 0.1 else value for value in values)]


def answers(connection, rows):
    connection.execute(f"CREATE TABLE samples ({COLUMNS})")
    with connection.cursor().copy("COPY samples FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)
    wire = Wire(connection)
    return {sql: wire.execute(f"SELECT {sql} FROM samples ORDER BY id").rows for sql in EXPRESSIONS}


def test_columns_agree_with_postgres(db):
    rng = random.Random(1)
    rows = [random_row(rng, number) for number in range(3000)]
    with postgres() as oracle:
        ours, theirs = answers(db, rows), answers(oracle, rows)
    for sql in EXPRESSIONS:
        for row, got, wanted in zip(rows, ours[sql], theirs[sql], strict=True):
            assert got == wanted, f"{sql} of {row}"
