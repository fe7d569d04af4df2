"""A backlog through `cat`, beside a filter that passes the same rows to the same kind of sink."""

from collections.abc import Iterator
from pathlib import Path

from side_by_side import Comparison, seconds_to_flush, take_turns

from bench import EVENTS, check
from harness import ROOT, Connection, Server

GOAL = 0.25
TRANSACTION_ROWS = 10_000
DIGEST = "SELECT count(*), sum(id * amount + region + length(name)) FROM {} EMIT SNAPSHOT"
FIRST_IDS = "SELECT id FROM sink LIMIT 100000 EMIT SNAPSHOT"


def compare_into(db: Connection, rows: int, store: str) -> Comparison:
    expected = db.execute(DIGEST.format("events")).fetchall()

    def run(source: str) -> float:
        create = f"CREATE STREAM sink WITH ('store' = '{store}') AS SELECT * FROM {source}"
        seconds = seconds_to_flush(db, create)
        written = db.execute("SELECT records_out FROM sys.queries WHERE state = 'RUNNING'")
        check("the rows written", written.fetchall(), [(rows,)])
        if store == "local":
            check("the sink's digest", db.execute(DIGEST.format("sink")).fetchall(), expected)
            ids = [row[0] for row in db.execute(FIRST_IDS)]
            check("whether the rows are in order", ids == list(range(len(ids))), True)
        db.execute("DROP STREAM sink")
        return seconds

    sink = "a stream" if store == "local" else "a BLACKHOLE"
    figure = take_turns(
        f"`cat` processor into {sink}, beside a filter",
        rows,
        lambda: run("cat(TABLE events)"),
        lambda: run("events WHERE amount >= 0"),
    )
    # Into a BLACKHOLE the filter encodes nothing, so that shows the processor's own cost.
    return Comparison(figure, GOAL if store == "local" else None)


def compare(folder: Path, rows: int) -> Iterator[Comparison]:
    with Server(folder, "--processors-dir", str(ROOT / "contrib/processors")) as server:
        server.start()
        db = server.connect()
        columns = EVENTS.removeprefix("events")
        db.execute(f"CREATE STREAM {EVENTS}; CREATE STORE bin WITH ('type' = BLACKHOLE)")
        db.execute(f"CREATE PROCESSOR cat RETURNS {columns} WITH ('program' = 'cat.sh')")
        for first in range(0, rows, TRANSACTION_ROWS):
            db.execute(
                "INSERT INTO events SELECT n, n % 97, 'customer ' || n, n * 7919::BIGINT % 1000000"
                f" FROM generate_series({first}, {min(first + TRANSACTION_ROWS, rows) - 1}) n"
            )
        for store in "local", "bin":
            yield compare_into(db, rows, store)
