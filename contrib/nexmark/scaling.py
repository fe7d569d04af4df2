"""How Millrace's time and memory follow its workers, a skewed key, and the size of its input."""

from argparse import Namespace
from statistics import geometric_mean, median

from millrace_engine import Millrace
from workload import Events, Measurement, generate


def _measure(options: Namespace, events: Events, workers: int, *, check: bool) -> list[Measurement]:
    millrace = Millrace(options.work_dir, events, workers)
    measure = millrace.measure if check else millrace.measure_unchecked
    return [measure(query, options.runs) for query in options.queries]


def _ratios(above: list[Measurement], below: list[Measurement]) -> list[str]:
    ratios = [median(a.seconds) / median(b.seconds) for a, b in zip(above, below, strict=True)]
    return [f"{ratio:.2f}x" for ratio in [*ratios, geometric_mean(ratios)]]


def columns(options: Namespace, workers: int) -> dict[str, list[str]]:
    """Answers are checked at a tenth of the events, skewed and not."""

    def events(count: int, *, skewed: bool) -> Events:
        return generate(options.work_dir / "events", count, workers, options.seed, skewed=skewed)

    _measure(options, events(options.events // 10, skewed=True), workers, check=True)
    small = _measure(options, events(options.events // 10, skewed=False), workers, check=True)
    runs = {}
    for skewed in False, True:
        full = events(options.events, skewed=skewed)
        runs[skewed] = [_measure(options, full, count, check=False) for count in (1, workers)]
    large = runs[False][1]
    peaks = zip(small, large, strict=True)
    return {
        f"{workers} workers against 1": _ratios(*runs[False]),
        "The same, skewed": _ratios(*runs[True]),
        "Time for 10x the events": _ratios(large, small),
        "Peak (MB)": [f"{a.peak_bytes / 1e6:,.0f} to {b.peak_bytes / 1e6:,.0f}" for a, b in peaks]
        + [""],
    }
