"""A query that writes a backlog to PostgreSQL, beside psql's \\copy of the same rows into the same
table. Both commit durably, over loopback TCP."""

from collections.abc import Iterator
from pathlib import Path

from side_by_side import Comparison, seconds_to_flush, take_turns

from bench import EVENTS, Bench, Target, check, seconds_of
from postgres import postgres_for_stores

GOAL = 0.5
DIGEST = "SELECT count(*), sum(hashtext(events::text)) FROM events"


def compare_into(bench: Bench, ours: Target, theirs: Target, key: str) -> Iterator[Comparison]:
    theirs.db.execute(f"CREATE TABLE {EVENTS.removesuffix(')')}{key})")
    ours.db.execute("CREATE TABLE sink WITH ('store' = 'pg', 'postgresql.table.name' = 'events')")
    theirs.load(bench.csv)
    expected = theirs.rows(DIGEST)

    def start_from(statement: str) -> None:
        theirs.db.execute(statement)
        theirs.settle()

    def copy() -> float:
        start_from("TRUNCATE events")
        return seconds_of(lambda: theirs.load(bench.csv))

    def write(before: str) -> float:
        start_from(before)
        seconds = seconds_to_flush(ours.db, "INSERT INTO sink SELECT * FROM events")
        ours.db.execute("TERMINATE QUERY sink")
        check("the table's digest", theirs.rows(DIGEST), expected)
        return seconds

    work = f"PostgreSQL sink, {'new keys' if key else 'no key'}, beside `\\copy`"
    yield Comparison(take_turns(work, bench.rows, lambda: write("TRUNCATE events"), copy), GOAL)
    if key:  # \copy cannot do this, so it has no goal.
        work = "PostgreSQL sink, every key there already, beside `\\copy` into the empty table"
        yield Comparison(take_turns(work, bench.rows, lambda: write("VACUUM events"), copy))
    ours.db.execute("DROP TABLE sink")
    theirs.db.execute("DROP TABLE events")


def compare(folder: Path, rows: int) -> Iterator[Comparison]:
    with postgres_for_stores(for_timing=True) as pg:
        login = {"host": "127.0.0.1", "port": pg.port, "user": "oracle", "dbname": "postgres"}
        theirs = Target(login, folder)
        bench = Bench(folder, rows, 0, theirs)
        with bench.millrace(pg.create_store()) as (_, ours):
            ours.load(bench.csv)
            for key in "", ", PRIMARY KEY (id)":
                yield from compare_into(bench, ours, theirs, key)
