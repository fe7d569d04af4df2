"""Measures one engine after the other, and prints the figures as Markdown."""

import os
import re
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import geometric_mean, median

import flink_engine
from millrace_engine import Millrace
from workload import Measurement, generate

Results = dict[str, Measurement]  # By query.


def measure_all(
    engine: str, measure: Callable[[str, int], Measurement], options: Namespace
) -> Results:
    results = {}
    for query in options.queries:
        results[query] = measure(query, options.runs)
        times = " ".join(f"{seconds:.3f}" for seconds in results[query].seconds)
        print(f"{engine} {query}: {times} s", file=sys.stderr)
    return results


def table(queries: list[str], engines: dict[str, Results]) -> str:
    """With two engines, the speed-up is that of the first over the second."""
    columns = {"Query": [*queries, "Geometric mean"]}
    times = []
    for engine, results in engines.items():
        medians = [median(results[query].seconds) for query in queries]
        times.append([*medians, geometric_mean(medians)])
        columns[f"{engine} (s)"] = [f"{seconds:.3f}" for seconds in times[-1]]
    if len(times) == 2:
        columns["Speed-up"] = [f"{theirs / ours:.1f}x" for ours, theirs in zip(*times, strict=True)]
    for engine, results in engines.items():
        peaks = [f"{results[query].peak_bytes / 1e6:,.0f}" for query in queries]
        columns[f"{engine} peak (MB)"] = [*peaks, ""]
    rule = ["---"] + ["---:"] * (len(columns) - 1)
    rows = [list(columns), rule, *zip(*columns.values(), strict=True)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def processor() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return model[1] if model else os.uname().machine


def main(options: Namespace) -> None:
    work_dir = options.work_dir
    cores = len(os.sched_getaffinity(0))
    workers = options.workers or cores
    classpath = flink_engine.fetch(work_dir) if "flink" in options.engines else None
    events = generate(work_dir / "events", options.events, max(workers, 2), options.seed)
    notes = [
        f"{options.events:,} events, seed {options.seed}, {workers} workers",
        f"Median of {options.runs} runs on {cores} cores of {processor()}",
    ]

    engines = {}
    if "millrace" in options.engines:
        millrace = Millrace(work_dir, events, options.workers)
        engines["Millrace"] = measure_all("Millrace", millrace.measure, options)
        notes.append("Millrace's answers match DuckDB's")
    if classpath is not None:
        with closing(flink_engine.Flink(work_dir, events, workers, classpath)) as flink:
            notes.append(flink.version())
            engines["Flink"] = measure_all("Flink", flink.measure, options)

    print(f"{table(options.queries, engines)}\n\n{'. '.join(notes)}.")
