"""The events and the SQL that all engines share."""

import json
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness import PROGRAM

HERE = Path(__file__).resolve().parent
GENERATOR = PROGRAM.parent / "contrib/nexmark/generate"
RUN_TIMEOUT_S = 3600
SIDE_ROWS = 10_000


@dataclass(frozen=True)
class Events:
    folder: Path
    counts: dict[str, int]  # By kind: person, auction, bid, side.


@dataclass(frozen=True)
class Measurement:
    seconds: list[float]  # For each run.
    cpu_seconds: list[float]
    peak_bytes: int

    @staticmethod
    def of_all(parts: list["Measurement"]) -> "Measurement":
        return Measurement(
            [seconds for part in parts for seconds in part.seconds],
            [seconds for part in parts for seconds in part.cpu_seconds],
            max(part.peak_bytes for part in parts),
        )


def _write_side_input(folder: Path) -> None:
    folder.mkdir()
    rows = ({"id": n, "label": str(n), "since": "2000-01-01 00:00:00"} for n in range(SIDE_ROWS))
    (folder / "000.json").write_text("".join(f"{json.dumps(row)}\n" for row in rows))


def generate(folder: Path, events: int, files: int, seed: int, *, skewed: bool = False) -> Events:
    if folder.exists():
        shutil.rmtree(folder)
    command = [str(part) for part in (GENERATOR, folder, events, files, seed)]
    lines = subprocess.check_output(command + ["skewed"] * skewed, text=True).splitlines()
    _write_side_input(folder / "side")
    counts = {kind: int(count) for kind, count in map(str.split, lines)}
    return Events(folder, counts | {"side": SIDE_ROWS})


def has_query(engine: str, name: str) -> bool:
    return (HERE / "queries" / engine / f"{name}.sql").exists()


def statements(engine: str, name: str, events: Events, **values: str) -> list[str]:
    """The statements in queries/<engine>/<name>.sql, less comment lines, with $EVENTS and the other
    names filled in."""
    lines = (HERE / "queries" / engine / f"{name}.sql").read_text(encoding="utf-8").splitlines()
    text = "".join(f"{line}\n" for line in lines if not line.startswith("--"))
    parts = [part.strip() for part in text.split(";\n") if part.strip()]
    for key, value in (values | {"EVENTS": str(events.folder)}).items():
        parts = [part.replace(f"${key}", value.replace("'", "''")) for part in parts]
    return parts
