"""Reads of a large view."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event

from bench import Bench, Figure, Target, check, median_seconds, seconds_of

SNAPSHOTS = {
    "Scan with a filter": "SELECT count(*), max(total) FROM totals WHERE total % 10 < 3",
    "GROUP BY": "SELECT region, count(*), max(total) FROM totals GROUP BY region ORDER BY region",
    "Top 10": "SELECT id, name, total FROM totals ORDER BY total DESC, id LIMIT 10",
}
_INGEST_PARTS = 100


def _ingest(target: Target, parts: list[bytes], period_s: float, stop: Event) -> float:
    """Copies a part in each period, or as soon as it can. Returns the parts it copied a second."""
    start, count = time.perf_counter(), 0
    with target.connect() as db:
        while not stop.wait(start + count * period_s - time.perf_counter()):
            with db.cursor().copy("COPY events FROM STDIN WITH (FORMAT csv)") as copy:
                copy.write(parts[count % len(parts)])
            count += 1
    return count / (time.perf_counter() - start)


def points(bench: Bench) -> Iterator[Figure]:
    select = "SELECT id, name, n, total FROM totals WHERE id = "
    script = f"\\set id random(1, {bench.rows})\n{select}:id;"
    lines = bench.csv.read_bytes().splitlines(keepends=True)
    parts = [b"".join(lines[n::_INGEST_PARTS]) for n in range(_INGEST_PARTS)]
    with bench.both(filled=True) as (ours, theirs):
        for key in range(1, bench.rows, bench.rows // 50):
            check(select, ours.rows(f"{select}{key}"), theirs.rows(f"{select}{key}"))
        rates = [target.pgbench(script, 8, bench.seconds)[0] for target in (ours, theirs)]
        yield Figure("Point SELECT, 8 clients", "per s", *rates)

        peak_s = seconds_of(partial(ours.load, bench.csv))
        peak_s += seconds_of(partial(ours.rows, f"{select}1"))  # Waits for the view.
        ours.settle()
        stop = Event()
        with ThreadPoolExecutor() as pool:
            ingest = pool.submit(_ingest, ours, parts, 2 * peak_s / _INGEST_PARTS, stop)
            try:
                rate, _ = ours.pgbench(script, 8, bench.seconds)
            finally:
                stop.set()
        yield Figure("The same, with Millrace alone under ingest", "per s", rate, rates[1])
        ingested = ingest.result() * bench.rows / _INGEST_PARTS
        yield Figure("That ingest, beside its own peak", "rows/s", ingested, bench.rows / peak_s)


def scans(bench: Bench) -> Iterator[Figure]:
    with bench.both(filled=True) as targets:
        first = next(iter(SNAPSHOTS.values()))
        rates = [1 / seconds_of(partial(target.rows, first)) for target in targets]
        yield Figure("The first scan, with a filter", "per s", *rates)
        for work, sql in SNAPSHOTS.items():
            check(sql, *(target.rows(sql) for target in targets))
            rates = [1 / median_seconds(partial(target.rows, sql)) for target in targets]
            yield Figure(work, "per s", *rates)


def streaming(bench: Bench) -> Iterator[Figure]:
    copy = f"COPY (SELECT * FROM events LIMIT {bench.rows}) TO STDOUT WITH (FORMAT csv)"
    received = bench.folder / "received.csv"
    rates = []
    with bench.both(filled=True) as targets:
        for target in targets:
            seconds = median_seconds(partial(target.psql, "-q", "-o", str(received), "-c", copy))
            check(copy, received.read_bytes() == bench.csv.read_bytes(), True)
            rates.append(bench.rows / seconds)
    yield Figure("Continuous rows to one client, beside a table scan", "rows/s", *rates)
