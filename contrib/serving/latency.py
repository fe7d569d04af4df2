"""From sending an INSERT to another client's receiving the row."""

import multiprocessing
import time
from collections.abc import Callable, Iterator
from itertools import islice
from multiprocessing.connection import Connection as Pipe
from statistics import quantiles

from bench import TIMEOUT_S, Bench, Figure, Target, check
from harness import Connection

_RATE = 1000
_WARM_UP = 200
Listen = Callable[[Connection], Iterator[int]]


def _notifications(db: Connection) -> Iterator[int]:
    db.execute("LISTEN rows")
    return (int(notice.payload) for notice in db.notifies())


def _rows_of(relation: str) -> Listen:
    return lambda db: (row[0] for row in db.cursor().stream(f"SELECT amount FROM {relation}"))


def _receive(target: Target, listen: Listen, count: int, pipe: Pipe) -> None:
    stamps = listen(target.connect())
    pipe.send(None)
    pipe.send([time.monotonic_ns() - stamp for stamp in islice(stamps, count)])


def _p99_ms(target: Target, insert: str, listen: Listen, seconds: int) -> float:
    """Each row carries the time at which it was sent. The receiver is a process of its own."""
    count = _WARM_UP + _RATE * seconds
    ours, theirs = multiprocessing.Pipe()
    receiver = multiprocessing.Process(target=_receive, args=(target, listen, count, theirs))
    receiver.daemon = True
    receiver.start()
    ours.recv()
    start = time.monotonic()
    for n in range(count):
        time.sleep(max(start + n / _RATE - time.monotonic(), 0))
        target.db.execute(insert, [time.monotonic_ns()], prepare=True)
    check("every row has come", ours.poll(TIMEOUT_S), True)
    delays: list[int] = ours.recv()
    receiver.join()
    return quantiles(delays[_WARM_UP:], n=100)[-1] / 1e6


def latency(bench: Bench) -> Iterator[Figure]:
    insert = "INSERT INTO events VALUES (1, 1, 'name', %s)"
    notify = (
        f"WITH new AS ({insert} RETURNING amount) SELECT pg_notify('rows', amount::text) FROM new"
    )
    with bench.both(filled=False) as (_, theirs):
        beside = _p99_ms(theirs, notify, _notifications, bench.seconds)
    with bench.millrace() as (_, ours):
        direct = _p99_ms(ours, insert, _rows_of("events"), bench.seconds)
    yield Figure("INSERT to a continuous client, beside NOTIFY", "ms, p99", direct, beside)
    with bench.millrace("CREATE STREAM copied AS SELECT * FROM events WHERE id > 0") as (_, ours):
        chained = _p99_ms(ours, insert, _rows_of("copied"), bench.seconds)
    yield Figure("The same, through a persistent query", "ms, p99", chained, beside)
