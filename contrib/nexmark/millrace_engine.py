"""Runs each query on fresh Millrace servers, and checks what they did."""

import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import answers
from harness import Connection, Server, describe_query
from workload import RUN_TIMEOUT_S, Events, Measurement, statements

_INSERT = "INSERT INTO sink"
_ENDED_WELL = {"state": "COMPLETED", "late": "0"}
_SOURCE = re.compile(r"(?:FROM|JOIN|(?:TUMBLE|HOP|SESSION)\()\s*(person|auction|bid|side)\b")
_SINK = re.compile(r"CREATE (\w+) sink \((.*?)(?:,\s*PRIMARY KEY.*)?\)\s+WITH", re.DOTALL)


class Millrace:
    def __init__(
        self, work_dir: Path, events: Events, workers: int | None, schema: list[str] | None = None
    ) -> None:
        self._schema = schema or statements("millrace", "schema", events)
        self._work_dir = work_dir
        self._events = events
        self._flags = ["--files-dir", str(events.folder)]
        if workers is not None:
            self._flags += ["--workers", str(workers)]

    def measure(self, query: str, runs: int) -> Measurement:
        *setup, insert = statements("millrace", query, self._events)
        select = insert.removeprefix(_INSERT)
        ((kind, columns),) = _SINK.findall(setup[-1])
        updates = kind == "CHANGELOG"
        csv = self._write_answer(setup, select, updates=updates)
        rows = answers.check(query, self._events, columns, csv)
        csv.unlink()
        expected = dict(_ENDED_WELL)
        if not updates and "proctime()" not in select:
            expected["records_out"] = str(rows)
        return Measurement.of_all([self.time(setup, insert, expected) for _ in range(runs)])

    def measure_unchecked(self, query: str, runs: int) -> Measurement:
        *setup, insert = statements("millrace", query, self._events)
        return Measurement.of_all([self.time(setup, insert, _ENDED_WELL) for _ in range(runs)])

    @contextmanager
    def fresh_server(self, setup: list[str]) -> Iterator[tuple[Server, Connection]]:
        with (
            tempfile.TemporaryDirectory(dir=self._work_dir) as folder,
            Server(Path(folder), *self._flags) as server,
        ):
            server.start()
            db = server.connect()
            for statement in self._schema + setup:
                db.execute(statement)
            yield server, db

    def _write_answer(self, setup: list[str], select: str, *, updates: bool) -> Path:
        csv = self._work_dir / "answer.csv"
        with self.fresh_server(setup) as (server, db), csv.open("wb") as file:
            if updates:
                db.execute(f"CREATE MATERIALIZED VIEW answer AS {select}")
                db.execute("FLUSH")
            result = "SELECT * FROM answer" if updates else select
            copy = f"COPY ({result}) TO STDOUT WITH (FORMAT csv)"
            subprocess.run(
                ["psql", "--no-psqlrc", "--quiet", "--command", copy],
                env=server.client_environment(),
                stdout=file,
                timeout=RUN_TIMEOUT_S,
                check=True,
            )
        return csv

    def time(self, setup: list[str], insert: str, expected: dict[str, str]) -> Measurement:
        with self.fresh_server(setup) as (server, db):
            assert server.process
            start, cpu_start = time.perf_counter(), server.cpu_seconds()
            db.execute(insert)
            db.execute("FLUSH")
            seconds = time.perf_counter() - start
            cpu_seconds = server.cpu_seconds() - cpu_start

            found = describe_query(db, "sink")
            if not expected.items() <= found.items():
                raise SystemExit(f"{insert}\nshould have ended with {expected}, not {found}")
            events = sum(self._events.counts[source] for source in set(_SOURCE.findall(insert)))
            if int(found["records_in"] or 0) < events:
                raise SystemExit(f"{insert}\nshould have read all {events} events: {found}")
            return Measurement([seconds], [cpu_seconds], server.memory_bytes("VmHWM"))
