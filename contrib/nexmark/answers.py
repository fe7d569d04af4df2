"""Compares a result with DuckDB's answer over the same files, in any row order."""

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


def _fingerprint(db: duckdb.DuckDBPyConnection, source: str, types: dict[str, str]) -> Fingerprint:
    floating = [name for name, kind in types.items() if kind in ("FLOAT", "DOUBLE")]
    digest = f"hash({', '.join(name for name in types if name not in floating)})"
    sums = "".join(f", fsum({name} * ({digest} % 1000 + 1))" for name in floating)
    query = f"SELECT count(*), sum({digest}){sums} FROM {source} AS result({', '.join(types)})"
    rows, exact, *rounded = db.execute(query).fetchall()[0]
    return Fingerprint(rows, exact or 0, [total or 0.0 for total in rounded])


def check(query: str, events: Events, csv: Path) -> int:
    """Ends the program unless the CSV file holds the query's answer. Returns the row count."""
    with duckdb.connect() as db:
        for statement in statements("duckdb", "schema", events):
            db.execute(statement)
        (select,) = statements("duckdb", query, events)
        types = {f"c{index}": str(kind) for index, kind in enumerate(db.sql(select).types)}
        expected = _fingerprint(db, f"({select})", types)
        options = f"columns = {types}, header = false, auto_detect = false"
        path = str(csv).replace("'", "''")
        source = f"read_csv('{path}', {options}, allow_quoted_nulls = false)"
        actual = _fingerprint(db, source, types)
    if not actual.matches(expected):
        raise SystemExit(f"{query}: wrong answer in {csv}\n  got {actual}\n  not {expected}")
    return expected.rows
