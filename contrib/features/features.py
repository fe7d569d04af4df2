"""Runs each query of queries.toml on a fresh server at two sizes, and compares it with DuckDB."""

import argparse
import re
import subprocess
import tempfile
import threading
import time
import tomllib
from dataclasses import dataclass
from pathlib import Path

import duckdb
import psycopg

from harness import PROGRAM, Connection, Server

HERE = Path(__file__).resolve().parent
RELATIONS = tomllib.loads((HERE / "schema.toml").read_text(encoding="utf-8"))
QUERIES = tomllib.loads((HERE / "queries.toml").read_text(encoding="utf-8"))
TIMEOUT_S = 120


@dataclass(frozen=True)
class Way:
    """How a query is run. With no statement to time, the client that fetches the answer is."""

    statement: str | None
    answer: str
    is_ordered: bool = False
    by_shell: bool = False


WAYS = {
    "stream": Way("CREATE STREAM answer WITH ('store' = 'blackhole') AS {}", "{}"),
    "view": Way("CREATE MATERIALIZED VIEW answer AS {}", "SELECT * FROM answer"),
    "psql": Way(None, "{} EMIT SNAPSHOT", is_ordered=True),
    "shell": Way(None, "{} EMIT SNAPSHOT", is_ordered=True, by_shell=True),
}


@dataclass(frozen=True)
class Timing:
    rows: int  # Of the relations that the query names.
    seconds: float
    cpu_seconds: float  # The server's.


def declaration(name: str, relation: dict[str, str]) -> str:
    kind, columns = "STREAM", relation["columns"]
    if "key" in relation:
        kind, columns = "CHANGELOG", f"{columns}, PRIMARY KEY ({relation['key']})"
    options = ["'store' = 'files'", "'ending.position' = 'latest'", relation.get("options")]
    return f"CREATE {kind} {name} ({columns}) WITH ({', '.join(filter(None, options))})"


def flush(db: Connection) -> None:
    deadline = threading.Timer(TIMEOUT_S, db.cancel)
    deadline.start()
    try:
        db.execute("FLUSH")
    finally:
        deadline.cancel()


def fetch_csv(server: Server, select: str, csv: Path, *, by_shell: bool) -> None:
    copy = f"COPY ({select}) TO STDOUT WITH (FORMAT csv, HEADER)"
    shell = [str(PROGRAM), "sql", "--format", "csv", "-c", select]
    command = shell if by_shell else ["psql", "--no-psqlrc", "--quiet", "--command", copy]
    with csv.open("wb") as file:
        environment = server.client_environment()
        subprocess.run(command, env=environment, stdout=file, timeout=TIMEOUT_S, check=True)


class Input:
    """The relations at one size: as files for Millrace, and as DuckDB's tables."""

    def __init__(self, folder: Path, rows: int) -> None:
        self._folder = folder
        self._counts: dict[str, int] = {}
        self._db = duckdb.connect()
        self._db.execute(
            "CREATE MACRO pick(i, salt, n) AS (hash(i * 16 + salt) % n::UBIGINT)::BIGINT"
        )
        for name, relation in RELATIONS.items():
            (folder / name).mkdir(parents=True)
            select = relation["rows"].replace("$rows", str(rows))
            created = self._db.execute(f"CREATE TABLE all_{name} AS {select}")
            self._counts[name] = created.fetchall()[0][0]
            self._db.execute(f"COPY all_{name} TO ? (FORMAT json)", [str(folder / name / "0.json")])
            latest = "QUALIFY version = max(version) OVER (PARTITION BY {key})"
            kept = latest.format_map(relation) if "key" in relation else ""
            self._db.execute(f"CREATE TABLE {name} AS FROM all_{name} {kept}")

    def measure(self, name: str) -> Timing:
        (kind, select), *_ = QUERIES[name].items()
        way, csv = WAYS[kind], self._folder / "answer.csv"
        with (
            tempfile.TemporaryDirectory(dir=self._folder.parent) as folder,
            Server(Path(folder), "--files-dir", str(self._folder)) as server,
        ):
            server.start()
            db = server.connect()
            db.execute("CREATE STORE files WITH ('type' = 'FILE')")
            db.execute("CREATE STORE blackhole WITH ('type' = 'BLACKHOLE')")
            for relation in RELATIONS.items():
                db.execute(declaration(*relation))
            rows = sum(n for table, n in self._counts.items() if re.search(rf"\b{table}\b", select))

            start, cpu_start = time.perf_counter(), server.cpu_seconds()
            if way.statement is None:
                fetch_csv(server, way.answer.format(select), csv, by_shell=way.by_shell)
            else:
                db.execute(way.statement.format(select))
                flush(db)
            timing = Timing(rows, time.perf_counter() - start, server.cpu_seconds() - cpu_start)
            if way.statement is not None:
                fetch_csv(server, way.answer.format(select), csv, by_shell=way.by_shell)
        self._check(name, QUERIES[name].get("duckdb", select), csv, way)
        return timing

    def _check(self, name: str, select: str, csv: Path, way: Way) -> None:
        self._db.execute(f"CREATE OR REPLACE TABLE expected AS {select}")
        self._db.execute("CREATE OR REPLACE TABLE actual AS FROM expected LIMIT 0")
        self._db.execute("COPY actual FROM ? (HEADER, AUTO_DETECT false)", [str(csv)])
        if not self._db.sql("FROM expected LIMIT 1").fetchall():
            raise SystemExit(f"{name}: the answer is empty, so it checks nothing")
        place = "row_number() OVER ()" if way.is_ordered else "0"
        for first, second in [("expected", "actual"), ("actual", "expected")]:
            surplus = f"SELECT *, {place} FROM {first} EXCEPT ALL SELECT *, {place} FROM {second}"
            if rows := self._db.sql(surplus).limit(1).fetchall():
                raise SystemExit(f"{name}: wrong answer; only the {first} rows have {rows[0]}")


def main(options: argparse.Namespace) -> None:
    if unknown := set(options.queries) - set(QUERIES):
        raise SystemExit(f"no query {min(unknown)}; choose from {' '.join(QUERIES)}")
    with tempfile.TemporaryDirectory(dir=options.work_dir) as folder:
        sizes = [Input(Path(folder, str(n)), n) for n in (options.rows // 10, options.rows)]
        print("| Query | Rows/s, small | Rows/s, large | Growth | Server CPU s, large |")
        print("|---|---:|---:|---:|---:|")
        for name in options.queries or QUERIES:
            try:
                small, large = [size.measure(name) for size in sizes]
            except psycopg.Error as error:
                raise SystemExit(f"{name}: {error}") from None
            rates = " | ".join(f"{run.rows / run.seconds:,.0f}" for run in (small, large))
            growth = large.seconds / small.seconds
            print(f"| {name} | {rates} | {growth:.1f} | {large.cpu_seconds:.2f} |", flush=True)
