"""Measures one engine after the other, and prints the figures as Markdown."""

import os
import re
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing, nullcontext
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median

import chart
import flink_engine
import kafka_benchmark
import scaling
from millrace_engine import Millrace
from workload import Measurement, generate, has_query

Results = dict[str, Measurement]  # By query.
MEAN = "Geometric mean"


def measure_all(
    engine: str, measure: Callable[[str, int], Measurement], options: Namespace
) -> Results:
    results = {}
    for query in options.queries:
        if not has_query(engine.lower(), query):
            continue
        results[query] = measure(query, options.runs)
        times = " ".join(f"{seconds:.3f}" for seconds in results[query].seconds)
        cpu = " ".join(f"{seconds:.2f}" for seconds in results[query].cpu_seconds)
        print(f"{engine} {query}: {times} s; CPU {cpu} s", file=sys.stderr)
    return results


def _medians(results: Results, shared: list[str]) -> dict[str, float]:
    times = {query: median(result.seconds) for query, result in results.items()}
    return times | ({MEAN: geometric_mean(times[query] for query in shared)} if shared else {})


def table(queries: list[str], engines: dict[str, Results], chart_path: Path | None) -> str:
    """With two engines, the speed-up is that of the first over the second.

    The means are over the queries that all engines ran.
    """
    shared = [query for query in queries if all(query in results for results in engines.values())]
    names = [*queries, MEAN]
    columns = {"Query": names}

    def add(title: str, figures: dict[str, float], form: str) -> None:
        columns[title] = [form.format(figures[name]) if name in figures else "" for name in names]

    times = {engine: _medians(results, shared) for engine, results in engines.items()}
    for engine, seconds in times.items():
        add(f"{engine} (s)", seconds, "{:.3f}")
    if len(times) == 2:
        ours, theirs = times.values()
        ratios = {name: theirs[name] / ours[name] for name in theirs}
        add("Speed-up", ratios, "{:.1f}x")
        if chart_path:
            bars = {name.replace(MEAN, "mean"): ratio for name, ratio in ratios.items()}
            chart_path.write_text(chart.svg("Nexmark: Millrace's speed over Flink's", bars))
    for engine, results in engines.items():
        peaks = {query: result.peak_bytes / 1e6 for query, result in results.items()}
        add(f"{engine} peak (MB)", peaks, "{:,.0f}")
    return _markdown(columns)


def cpu_table(queries: list[str], engines: dict[str, Results]) -> str:
    """With two engines, the share is the first's CPU time over the second's."""
    columns = {"Query": [kafka_benchmark.QUERIES[query] for query in queries]}
    cpu = {
        engine: [median(results[query].cpu_seconds) for query in queries]
        for engine, results in engines.items()
    }
    for engine, seconds in cpu.items():
        columns[f"{engine} CPU (s)"] = [f"{figure:.2f}" for figure in seconds]
    if len(cpu) == 2:
        columns["Share"] = [
            f"{ours / theirs:.2f}" for ours, theirs in zip(*cpu.values(), strict=True)
        ]
    for engine, results in engines.items():
        columns[f"{engine} (s)"] = [f"{median(results[query].seconds):.2f}" for query in queries]
    return _markdown(columns)


def _markdown(columns: dict[str, list[str]]) -> str:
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
    notes = [
        f"{options.events:,} events, seed {options.seed}, {workers} workers",
        f"Median of {options.runs} runs on {cores} cores of {processor()}",
    ]
    if options.scaling:
        figures = _markdown({"Query": [*options.queries, MEAN]} | scaling.columns(options, workers))
        print(f"{figures}\n\n{'. '.join(notes)}.")
        return

    classpath = flink_engine.fetch(work_dir) if "flink" in options.engines else None
    events = generate(work_dir / "events", options.events, workers, options.seed)
    engines = {}
    measure: Callable[[str, int], Measurement]
    with kafka_benchmark.bench(work_dir, events) if options.kafka else nullcontext() as kafka:
        if "millrace" in options.engines:
            measure = Millrace(work_dir, events, options.workers).measure
            if kafka:
                measure = partial(kafka.measure_millrace, options.workers)
            engines["Millrace"] = measure_all("Millrace", measure, options)
            notes.append("Millrace's answers match DuckDB's")
            if kafka:
                notes.append(kafka.latency(options.workers, options.runs, options.seed))
        if classpath is not None:
            with closing(
                flink_engine.Flink(work_dir, events, workers, classpath, options.warm_ups)
            ) as flink:
                notes.append(flink.version())
                measure = partial(kafka.measure_flink, flink) if kafka else flink.measure
                engines["Flink"] = measure_all("Flink", measure, options)

    if options.kafka:
        figures = cpu_table(options.queries, engines)
    else:
        figures = table(options.queries, engines, options.chart)
    print(f"{figures}\n\n{'. '.join(notes)}.")
