"""The two servers, the data that both are given, and the clients that load them."""

import random
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import psycopg

from harness import Connection, Server, clean_environment
from postgres import postgres

EVENTS = "events (id BIGINT, region INTEGER, name VARCHAR, amount BIGINT)"
TOTALS = """SELECT id, max(region) AS region, max(name) AS name, count(*) AS n,
    sum(amount)::BIGINT AS total FROM events GROUP BY id"""
TIMEOUT_S = 600
RUNS = 5


@dataclass(frozen=True)
class Figure:
    work: str
    unit: str
    ours: float
    beside: float | None = None

    def markdown(self) -> str:
        def show(number: float) -> str:
            return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"

        rest = f"{show(self.beside)} | {self.ours / self.beside:.2g}x" if self.beside else " | "
        return f"| {self.work} | {self.unit} | {show(self.ours)} | {rest} |"


def check(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise SystemExit(f"{what}: found {found}, expected {expected}")


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median_seconds(work: Callable[[], object]) -> float:
    return median(seconds_of(work) for _ in range(RUNS))


class Target:
    """Either server, reached over loopback TCP without TLS."""

    def __init__(self, parameters: dict[str, Any], folder: Path) -> None:
        self._parameters = parameters | {"sslmode": "disable", "gssencmode": "disable"}
        self._folder = folder
        self.db = self.connect()

    def connect(self) -> Connection:
        return psycopg.connect(**self._parameters, autocommit=True)

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self.db.execute(sql).fetchall()

    def run(self, program: str, *arguments: str) -> str:
        address = psycopg.conninfo.make_conninfo(**self._parameters)
        return subprocess.check_output(
            [program, *arguments, address], env=clean_environment(), text=True, timeout=TIMEOUT_S
        )

    def psql(self, *arguments: str) -> str:
        return self.run("psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", *arguments)

    def load(self, csv: Path) -> None:
        self.psql("-c", f"\\copy events FROM '{csv}' WITH (FORMAT csv)")

    def settle(self) -> None:
        """Finishes what writes have left to do, lest it slow whatever is timed next."""
        is_ours = self.db.info.dbname == "millrace"
        self.db.execute("FLUSH" if is_ours else "CHECKPOINT")

    def pgbench(self, script: str, clients: int, seconds: int) -> tuple[float, int]:
        """Transactions a second, and in all."""
        path = self._folder / "pgbench.sql"
        path.write_text(script)
        flags = ["-n", "-M", "prepared", "-c", str(clients), "-j", "2", "-T", str(seconds)]
        report = self.run("pgbench", *flags, "-f", str(path))
        (rate,) = re.findall(r"tps = ([\d.]+)", report)
        (count,) = re.findall(r"actually processed: (\d+)", report)
        return float(rate), int(count)


class Bench:
    def __init__(self, folder: Path, rows: int, seconds: int, theirs: Target) -> None:
        self.folder, self.rows, self.seconds = folder, rows, seconds
        self._theirs = theirs
        self.csv = folder / "events.csv"
        chance = random.Random(1)
        with self.csv.open("w") as file:
            for n in chance.sample(range(1, rows + 1), rows):
                file.write(f"{n},{n % 97},customer {n},{chance.randrange(10**6)}\n")

    @classmethod
    @contextmanager
    def open(cls, rows: int, seconds: int) -> Iterator["Bench"]:
        with tempfile.TemporaryDirectory() as folder, postgres(for_timing=True) as connection:
            info = connection.info
            parameters = {"host": "127.0.0.1", "port": info.port, "user": info.user}
            theirs = Target(parameters | {"dbname": info.dbname}, Path(folder))
            yield cls(Path(folder), rows, seconds, theirs)

    @contextmanager
    def millrace(self, *statements: str) -> Iterator[tuple[Server, Target]]:
        """A new server with stream `events`."""
        with tempfile.TemporaryDirectory(dir=self.folder) as folder, Server(Path(folder)) as server:
            server.start()
            target = Target(server.parameters(), self.folder)
            for statement in f"CREATE STREAM {EVENTS}", *statements:
                target.db.execute(statement)
            yield server, target
            target.db.close()

    @contextmanager
    def both(self, *, filled: bool) -> Iterator[tuple[Target, Target]]:
        """Millrace has view `totals`; PostgreSQL has its rows in an indexed table, if any."""
        theirs = self._theirs
        theirs.db.execute(f"CREATE TABLE {EVENTS}")
        with self.millrace(f"CREATE MATERIALIZED VIEW totals AS {TOTALS}") as (_, ours):
            if filled:
                for target in ours, theirs:
                    target.load(self.csv)
                theirs.db.execute(f"CREATE TABLE totals AS {TOTALS}")
                theirs.db.execute("ALTER TABLE totals ADD PRIMARY KEY (id)")
                theirs.db.execute("VACUUM ANALYZE")
                theirs.settle()
                ours.settle()
            yield ours, theirs
        theirs.db.execute("DROP TABLE IF EXISTS events, totals")
