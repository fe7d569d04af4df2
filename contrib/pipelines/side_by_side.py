"""What the parts share: taking turns, timing a query, and the row that reports it."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

from bench import RUNS, Figure, seconds_of
from harness import Connection


@dataclass(frozen=True)
class Comparison:
    figure: Figure
    goal: float | None = None  # The ratio to reach.

    def markdown(self) -> str:
        if self.goal is None or self.figure.beside is None:
            return f"{self.figure.markdown()} |"
        is_met = self.figure.ours >= self.goal * self.figure.beside
        return f"{self.figure.markdown()} {self.goal:g}x, {'met' if is_met else 'missed'} |"


def take_turns(
    work: str, rows: int, ours: Callable[[], float], beside: Callable[[], float]
) -> Figure:
    """Median rates of two runs that each give their seconds. Turns spread any drift over both."""
    our_times, their_times = zip(*((ours(), beside()) for _ in range(RUNS)), strict=True)
    return Figure(work, "rows/s", rows / median(our_times), rows / median(their_times))


def seconds_to_flush(db: Connection, create: str) -> float:
    """From starting a query until it has committed all that its sources hold."""
    return seconds_of(lambda: (db.execute(create), db.execute("FLUSH")))
