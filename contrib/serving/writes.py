"""Durable writes. Millrace has a view attached; PostgreSQL writes a plain table."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from bench import RUNS, Bench, Figure, Target, check, seconds_of

_COUNTED = "SELECT sum(n), sum(total) FROM totals"
_STORED = "SELECT count(*), sum(amount) FROM events"


def _copy_seconds(target: Target, csv: Path, read: str) -> tuple[float, float]:
    """Until the COPY is acknowledged, and until a read that follows it is answered."""
    acknowledged = seconds_of(partial(target.load, csv))
    readable = acknowledged + seconds_of(partial(target.rows, read))
    target.settle()
    return acknowledged, readable


def copy(bench: Bench) -> Iterator[Figure]:
    with bench.both(filled=False) as (ours, theirs):
        point = "SELECT n FROM totals WHERE id = 1"
        our_runs = [_copy_seconds(ours, bench.csv, point) for _ in range(RUNS)]
        beside_s = median(_copy_seconds(theirs, bench.csv, "SELECT 1")[0] for _ in range(RUNS))
        check("COPY", ours.rows(_COUNTED), theirs.rows(_STORED))
    ends = "it is acknowledged", "the view has it"
    for end, seconds in zip(ends, zip(*our_runs, strict=True), strict=True):
        rates = bench.rows / median(seconds), bench.rows / beside_s
        yield Figure(f"COPY, until {end}", "rows/s", *rates)


def inserts(bench: Bench) -> Iterator[Figure]:
    script = f"\\set id random(1, {bench.rows})\nINSERT INTO events VALUES (:id, 1, 'name', 1);"
    rates = []
    with bench.both(filled=False) as targets:
        for target, counting in zip(targets, (_COUNTED, _STORED), strict=True):
            rate, count = target.pgbench(script, 16, bench.seconds)
            check("INSERT", target.rows(counting), [(count, count)])
            target.settle()
            rates.append(rate)
    yield Figure("Single-row INSERT, 16 clients", "per s", *rates)


def _change_rate(target: Target, sql: str, count: int) -> float:
    cursor = target.db.cursor()
    seconds = seconds_of(partial(cursor.execute, sql))
    check(sql, cursor.rowcount, count)
    target.settle()
    return count / seconds


def changes(bench: Bench) -> Iterator[Figure]:
    update = "UPDATE accounts SET total = total + 1"
    script = f"\\set id random(1, {bench.rows})\n{update} WHERE id = :id;"
    bulk = {
        "UPDATE": (f"{update} WHERE id % 2 = 0", bench.rows // 2),
        "DELETE": ("DELETE FROM accounts", bench.rows),
    }
    total = "SELECT count(*), sum(total) FROM accounts"
    with bench.both(filled=False) as targets:
        rates = []
        for target in targets:
            target.db.execute("CREATE TABLE accounts (id BIGINT PRIMARY KEY, total BIGINT)")
            series = f"SELECT n, 0 FROM generate_series(1, {bench.rows}) AS numbers (n)"
            target.db.execute(f"INSERT INTO accounts {series}")
            target.settle()
            rate, count = target.pgbench(script, 16, bench.seconds)
            check("UPDATE", target.rows(total), [(bench.rows, count)])
            target.settle()
            rates.append(rate)
        yield Figure("Single-row UPDATE of a table, 16 clients", "per s", *rates)
        for work, (sql, count) in bulk.items():
            rates = [_change_rate(target, sql, count) for target in targets]
            yield Figure(f"Bulk {work} of a table", "rows/s", *rates)
        targets[1].db.execute("DROP TABLE accounts")
