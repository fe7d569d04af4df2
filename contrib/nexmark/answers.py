"""Compares a result with DuckDB's answer over the same files, in any row order.

A query's file begins with the SELECT that gives the right rows. Where several results are right, a
second SELECT takes from the view `answer` what must equal those rows, and any further ones look for
rows of `answer` that are wrong.
"""

import math
from dataclasses import dataclass
from pathlib import Path

import duckdb

from workload import Events, statements


@dataclass(frozen=True)
class Fingerprint:
    rows: int
    exact: int  # The sum of the rows' hashes, over all but the floating-point columns.
    rounded: list[float]  # Each such column's sum, weighted by that hash to tie values to rows.

    def matches(self, other: "Fingerprint") -> bool:
        pairs = zip(self.rounded, other.rounded, strict=True)
        close = all(math.isclose(ours, theirs, rel_tol=1e-10) for ours, theirs in pairs)
        return (self.rows, self.exact) == (other.rows, other.exact) and close


def _fingerprint(db: duckdb.DuckDBPyConnection, select: str, types: dict[str, str]) -> Fingerprint:
    floating = [name for name, kind in types.items() if kind in ("FLOAT", "DOUBLE")]
    digest = f"hash({', '.join(name for name in types if name not in floating)})"
    sums = "".join(f", fsum({name} * ({digest} % 1000 + 1))" for name in floating)
    casts = ", ".join(f"{name}::{kind} AS {name}" for name, kind in types.items())
    source = f"SELECT {casts} FROM ({select}) AS result({', '.join(types)})"
    query = f"SELECT count(*), sum({digest}){sums} FROM ({source})"
    rows, exact, *rounded = db.execute(query).fetchall()[0]
    return Fingerprint(rows, exact or 0, [total or 0.0 for total in rounded])


def _load(db: duckdb.DuckDBPyConnection, columns: str, csv: Path) -> None:
    db.execute(f"CREATE TABLE shape ({columns})")
    types = {name: kind for name, kind, *_ in db.execute("DESCRIBE shape").fetchall()}
    options = f"columns = {types}, header = false, auto_detect = false, allow_quoted_nulls = false"
    path = str(csv).replace("'", "''")
    db.execute(f"CREATE VIEW answer AS FROM read_csv('{path}', {options})")


def check(query: str, events: Events, columns: str, csv: Path) -> int:
    """Ends the program unless the CSV file, with these SQL columns, holds the query's answer.

    Returns its row count.
    """
    expected_sql, *rest = statements("duckdb", query, events)
    actual_sql, *faults = rest or ["FROM answer"]
    with duckdb.connect() as db:
        for statement in statements("duckdb", "schema", events):
            db.execute(statement)
        _load(db, columns, csv)
        types = {f"c{index}": str(kind) for index, kind in enumerate(db.sql(expected_sql).types)}
        expected = _fingerprint(db, expected_sql, types)
        actual = _fingerprint(db, actual_sql, types)
        if not actual.matches(expected):
            raise SystemExit(f"{query}: wrong answer in {csv}\n  got {actual}\n  not {expected}")
        for fault in faults:
            if rows := db.sql(fault).limit(1).fetchall():
                raise SystemExit(f"{query}: wrong row in {csv}\n  {rows[0]}")
        return int(db.sql("SELECT count(*) FROM answer").fetchall()[0][0])
