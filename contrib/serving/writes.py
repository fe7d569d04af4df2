"""Durable writes. Millrace has a view attached; PostgreSQL writes a plain table."""

from collections.abc import Iterator
from functools import partial

from bench import Bench, Figure, check, median_seconds, seconds_of

_COUNTED = "SELECT sum(n), sum(total) FROM totals"
_STORED = "SELECT count(*), sum(amount) FROM events"


def copy(bench: Bench) -> Iterator[Figure]:
    with bench.both(filled=False) as (ours, theirs):
        fresh = partial(ours.rows, "SELECT n FROM totals WHERE id = 1")  # Waits for the view.
        seconds = [
            median_seconds(lambda: (ours.load(bench.csv), fresh())),
            median_seconds(partial(theirs.load, bench.csv)),
        ]
        check("COPY", ours.rows(_COUNTED), theirs.rows(_STORED))
        yield Figure("COPY, until the view has it", "rows/s", *(bench.rows / s for s in seconds))
        acknowledged = []
        for _ in range(3):
            acknowledged.append(seconds_of(partial(ours.load, bench.csv)))
            fresh()
        rates = bench.rows / sorted(acknowledged)[1], bench.rows / seconds[1]
        yield Figure("COPY, until it is acknowledged", "rows/s", *rates)


def inserts(bench: Bench) -> Iterator[Figure]:
    script = f"\\set id random(1, {bench.rows})\nINSERT INTO events VALUES (:id, 1, 'name', 1);"
    rates = []
    with bench.both(filled=False) as targets:
        for target, counting in zip(targets, (_COUNTED, _STORED), strict=True):
            rate, count = target.pgbench(script, 16, bench.seconds)
            check("INSERT", target.rows(counting), [(count, count)])
            rates.append(rate)
    yield Figure("Single-row INSERT, 16 clients", "per s", *rates)


def changes(bench: Bench) -> Iterator[Figure]:
    update = "UPDATE accounts SET total = total + 1"
    script = f"\\set id random(1, {bench.rows})\n{update} WHERE id = :id;"
    statements = {"UPDATE": f"{update} WHERE id % 2 = 0", "DELETE": "DELETE FROM accounts"}
    total = "SELECT count(*), sum(total) FROM accounts"
    with bench.both(filled=False) as targets:
        rates = []
        for target in targets:
            target.db.execute("CREATE TABLE accounts (id BIGINT PRIMARY KEY, total BIGINT)")
            series = f"SELECT n, 0 FROM generate_series(1, {bench.rows}) AS numbers (n)"
            target.db.execute(f"INSERT INTO accounts {series}")
            rate, count = target.pgbench(script, 16, bench.seconds)
            check("UPDATE", target.rows(total), [(bench.rows, count)])
            rates.append(rate)
        yield Figure("Single-row UPDATE of a table, 16 clients", "per s", *rates)
        for (work, sql), count in zip(
            statements.items(), (bench.rows // 2, bench.rows), strict=True
        ):
            cursors = [target.db.cursor() for target in targets]
            rates = [count / seconds_of(partial(cursor.execute, sql)) for cursor in cursors]
            check(sql, [cursor.rowcount for cursor in cursors], [count, count])
            yield Figure(f"Bulk {work} of a table", "rows/s", *rates)
        targets[1].db.execute("DROP TABLE accounts")
