"""LINK beside a plain filter over the same two streams, and that filter with and without ids.

Each order has one delivery, up to 50,000 events later, and no id expires. The filter keeps every
row, so both read and write every value once. The time runs until the last checkpoint, and LINK's
checkpoints hold every row once more."""

import random
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from side_by_side import Comparison, seconds_to_flush, take_turns

from bench import check
from harness import Connection, Server, describe_query

SCHEMA = """
CREATE STORE nowhere WITH ('type' = 'BLACKHOLE');
CREATE DOMAIN order_id AS BIGINT;
CREATE STREAM placed (id order_id KEY, customer BIGINT, item VARCHAR, cents BIGINT, at TIMESTAMP);
CREATE STREAM delivery (order_ref order_id, courier BIGINT, address VARCHAR, due TIMESTAMP)
"""
LINK = ["SELECT * FROM LINK(placed & delivery)"]
FILTER = ["SELECT * FROM placed WHERE cents >= 0", "SELECT * FROM delivery WHERE courier >= 0"]
STREAM, NO_SINK = "'event.keep.ids' = false", "'store' = 'nowhere'"
WITH_IDS = "'event.keep.ids' = true"
GOAL = 0.5
ORDERS_PER_WRITE = 25_000


def load(db: Connection, orders: int) -> None:
    chance = random.Random(1)

    def write(stream: str, lines: Iterator[str]) -> None:
        with db.cursor().copy(f"COPY {stream} FROM STDIN") as copy:
            copy.write("".join(lines))

    for first in range(0, orders, ORDERS_PER_WRITE):
        ids = list(range(first, min(first + ORDERS_PER_WRITE, orders)))
        at = "2026-01-01 10:00:00"
        write(
            "placed", (f"{n}\t{n % 9973}\tarticle number {n % 5000}\t{n * 7}\t{at}\n" for n in ids)
        )
        chance.shuffle(ids)
        write("delivery", (f"{n}\t{n % 97}\t{n} Long Lane, Northtown\t{at}\n" for n in ids))


def run(db: Connection, orders: int, sink: str, selects: list[str]) -> float:
    names = [f"answer{number}" for number in range(len(selects))]
    creates = [
        f"CREATE STREAM {name} WITH ({sink}) AS {select}"
        for name, select in zip(names, selects, strict=True)
    ]
    seconds = seconds_to_flush(db, ";".join(creates))
    written = sum(int(str(describe_query(db, name)["records_out"])) for name in names)
    check(f"rows of {selects[0]}", written, orders * len(selects))
    if sink == STREAM and selects is LINK:
        right = "cents = id * 7 AND address = id || ' Long Lane, Northtown'"
        found = db.execute(f"SELECT count(DISTINCT id) FROM answer0 WHERE {right} EMIT SNAPSHOT")
        check("orders with their own delivery", found.fetchall(), [(orders,)])
    db.execute(f"DROP STREAM {', '.join(names)}")
    return seconds


def compare(folder: Path, rows: int) -> Iterator[Comparison]:
    orders = rows // 4 * 2
    with Server(folder) as server:
        server.start()
        db = server.connect()
        db.execute(SCHEMA)
        load(db, orders)
        for name, sink in ("into a stream", STREAM), ("into BLACKHOLE", NO_SINK):
            link, plain = (partial(run, db, orders, sink, selects) for selects in (LINK, FILTER))
            work = f"LINK {name}, beside a filter"
            yield Comparison(take_turns(work, 2 * orders, link, plain), GOAL)
        kept, plain = (partial(run, db, orders, sink, FILTER) for sink in (WITH_IDS, STREAM))
        work = "A filter that keeps ids, beside one that does not"
        yield Comparison(take_turns(work, 2 * orders, kept, plain))
