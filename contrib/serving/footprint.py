"""What many queries, an idle server and a restart cost."""

import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from bench import EVENTS, Bench, Figure, check, median_seconds, seconds_of
from harness import Server, describe_query

_COPIES = 10


def _filter(n: int) -> str:
    return f"SELECT * FROM events WHERE amount % 1000 = {n}"


def _filters_cpu_seconds(bench: Bench, count: int, records: Path, *, backlog: bool) -> float:
    """With `backlog`, the records are there first, and creating the queries counts too."""
    with bench.millrace(
        "CREATE STORE files WITH ('type' = FILE)",
        "CREATE STORE nowhere WITH ('type' = BLACKHOLE)",
        "DROP STREAM events",
        f"CREATE STREAM {EVENTS} WITH ('store' = 'files')",
    ) as (server, ours):
        before = server.cpu_seconds()
        if backlog:
            (server.files_dir / "events").hardlink_to(records)
        for n in range(count):
            ours.db.execute(f"CREATE STREAM f{n} WITH ('store' = 'nowhere') AS {_filter(n)}")
        if not backlog:
            ours.settle()
            before = server.cpu_seconds()
            (server.files_dir / "events").hardlink_to(records)
        ours.db.execute("FLUSH")
        used = server.cpu_seconds() - before
        found = describe_query(ours.db, f"f{count - 1}")["records_out"]
    check("filter", found, str(_COPIES * len(range(count - 1, bench.rows, 1000))))
    return used


def filters(bench: Bench) -> Iterator[Figure]:
    records = bench.folder / "events.jsonl"
    rows = (
        {"id": n, "region": n % 97, "name": f"customer {n}", "amount": n} for n in range(bench.rows)
    )
    records.write_text("".join(f"{json.dumps(row)}\n" for row in rows) * _COPIES)
    for backlog, work in (False, "on one topic"), (True, "created one by one on its backlog"):
        figures = [_filters_cpu_seconds(bench, n, records, backlog=backlog) for n in (100, 1)]
        yield Figure(f"100 filters {work}, beside one", "CPU s", *figures)
    records.unlink()


def _start_ms(server: Server) -> float:
    seconds = seconds_of(server.start)
    server.stop()
    return seconds * 1000


def idle(bench: Bench) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory(dir=bench.folder) as folder, Server(Path(folder)) as server:
        yield Figure("First start, until it listens", "ms", _start_ms(server))
        yield Figure("Later start", "ms", median(_start_ms(server) for _ in range(5)))
    count = min(max(bench.rows // 1000, 3), 1000)
    with bench.millrace() as (server, ours):
        yield Figure("Idle memory", "MB", server.memory_bytes() / 1e6)
        for n in range(count):
            kind = "STREAM" if n % 2 else "MATERIALIZED VIEW"
            ours.db.execute(f"CREATE {kind} q{n} AS {_filter(n)}")
        series = f"generate_series(1, {count}) AS numbers (n)"
        ours.db.execute(f"INSERT INTO events SELECT n, 1, 'name', n FROM {series}")
        ours.db.execute("FLUSH")
        check("idle view", ours.rows("SELECT amount FROM q2"), [(2,)])
        time.sleep(2)
        before = server.cpu_seconds()
        time.sleep(bench.seconds)
        share = (server.cpu_seconds() - before) / bench.seconds
        yield Figure(f"{count:,} idle queries", "MB", server.memory_bytes() / 1e6)
        yield Figure(f"{count:,} idle queries", "% of a core", 100 * share)
        server.stop()
        yield Figure("Start with those queries", "ms", _start_ms(server))


def restart(bench: Bench) -> Iterator[Figure]:
    view = """CREATE MATERIALIZED VIEW totals AS
        SELECT id + copy::BIGINT * 1000000000 AS id, name, count(*) AS n, sum(amount) AS total
        FROM events, generate_series(0, 3) AS copies (copy) GROUP BY 1, 2"""
    sample = "SELECT * FROM totals ORDER BY total DESC, id LIMIT 5"
    with bench.millrace(view) as (server, ours):
        ours.load(bench.csv)
        expected = ours.rows(sample)
        size = int(describe_query(ours.db, "totals")["state_bytes"] or 0)
        server.stop()
        files = list((server.data_dir / "checkpoints").iterdir())
        checksum_s = median_seconds(
            lambda: subprocess.run(["xxhsum", "-H3", *files], capture_output=True, check=True)
        )
        first = f"SELECT * FROM totals WHERE id = {expected[0][0]} AND name = '{expected[0][1]}'"
        seconds = seconds_of(server.start) + seconds_of(lambda: server.connect().execute(first))
        scanned_s = seconds + seconds_of(
            lambda: check("restart", server.connect().execute(sample).fetchall(), expected)
        )
    work = f"Restart with {size / 1e6:,.0f} MB of state, beside reading and checksumming it"
    yield Figure(work, "s", seconds, checksum_s)
    yield Figure("The same, until a scan of the whole view is answered", "s", scanned_s, checksum_s)
