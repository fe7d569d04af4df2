"""A tenfold burst into a processor that takes 5 ms a record: how soon its pool is large enough to
keep up, and how soon it is small again. The processes are counted in /proc."""

import itertools
import time
from collections.abc import Iterator
from pathlib import Path

from side_by_side import Comparison

from bench import Figure, check
from harness import Server
from processors import Theatre

USUAL_RATE, BURST_RATE = 100, 1000
NEEDED = 6  # Five processes would be just too few, as a record takes a little over 5 ms.
GOAL_S = 5
WRITE_INTERVAL_S = 0.05


def compare(folder: Path, _rows: int) -> Iterator[Comparison]:
    with Server(folder) as server:
        theatre = Theatre(server)
        theatre.define("'max.instances' = 32")
        theatre.pipe()
        written = 0

        def write(rate: int, seconds: int) -> list[tuple[float, int]]:
            """Gives the times since its start, with the size of the pool at each."""
            nonlocal written
            start, before, sizes = time.monotonic(), written, []
            while (elapsed := time.monotonic() - start) < seconds:
                due = before + int(elapsed * rate)
                theatre.feed(written + 1, due, {0: "slow"})
                written = due
                sizes.append((time.monotonic() - start, len(theatre.children())))
                time.sleep(WRITE_INTERVAL_S)
            return sizes

        usual, burst, after = write(USUAL_RATE, 3), write(BURST_RATE, 8), write(USUAL_RATE, 16)
        in_order = theatre.output() == list(range(1, written + 1))
        check("whether every row came out once and in order", in_order, True)

    sizes = [size for size, _ in itertools.groupby(size for _, size in usual + burst + after)]
    peak = sizes.index(max(sizes))
    expected = sorted(sizes[:peak]) + sorted(sizes[peak:], reverse=True)
    check("the pool's sizes, which should rise and then fall", sizes, expected)
    grown_s = next((at for at, size in burst if size >= NEEDED), float("inf"))
    shrunk_s = next((at for at, size in after if size <= usual[-1][1] + 1), float("inf"))
    verdict = f"goal {GOAL_S} s, {'met' if grown_s <= GOAL_S else 'missed'}"
    yield Comparison(Figure(f"Tenfold burst: until {NEEDED} processes ({verdict})", "s", grown_s))
    yield Comparison(Figure("Tenfold burst: the largest pool", "processes", max(sizes)))
    yield Comparison(Figure("Tenfold burst: from its end until the pool is small", "s", shrunk_s))
