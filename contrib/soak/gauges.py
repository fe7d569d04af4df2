"""What the server holds, and whether that grows."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from harness import Server

Sample = dict[str, float]


def _entries(server: Server, folder: str) -> float:
    assert server.process is not None
    return len(list(Path(f"/proc/{server.process.pid}/{folder}").iterdir()))


def _sizes(server: Server, pattern: str) -> list[int]:
    """Of the data folder's files and folders, which come and go meanwhile."""
    sizes = []
    for folder, folders, files in os.walk(server.data_dir):
        for path in (Path(folder, name) for name in folders + files):
            if re.match(pattern, str(path.relative_to(server.data_dir))):
                with suppress(FileNotFoundError):
                    sizes.append(path.stat().st_size)
    return sizes


def _disk_mb(pattern: str) -> Callable[[Server], float]:
    return lambda server: sum(_sizes(server, pattern)) / 1e6


@dataclass(frozen=True)
class Gauge:
    name: str
    read: Callable[[Server], float]
    allowance: float  # It wavers by less than this when nothing leaks.
    # What fills up and is then cut back is judged by its peak, which may reach this.
    full: float | None = None

    def level(self, samples: Sequence[Sample]) -> float:
        values = [sample[self.name] for sample in samples]
        return median(values) if self.full is None else max(values)

    def most(self, earlier: Sequence[Sample]) -> float:
        """The highest level that is no growth."""
        return max(self.level(earlier), self.full or 0) + self.allowance


GAUGES = (
    Gauge("Resident MB, median", lambda server: server.memory_bytes() / 1e6, 4),
    Gauge("Descriptors, median", lambda server: _entries(server, "fd"), 5),
    Gauge("Threads, median", lambda server: _entries(server, "task"), 0),
    Gauge("Files, median", lambda server: len(_sizes(server, "")), 10),
    Gauge("Topics, peak MB", _disk_mb("log/"), 3, full=41),
    Gauge("Commit log, peak MB", _disk_mb("checkpoints/commits"), 1, full=34),
    Gauge("State files, peak MB", _disk_mb("checkpoints/(?!commits)"), 4, full=36),
    Gauge("Catalog and the rest, median MB", _disk_mb("(?!log/|checkpoints/)"), 0.3),
)


def sample(server: Server) -> Sample:
    return {gauge.name: gauge.read(server) for gauge in GAUGES}
