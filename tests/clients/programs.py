"""Clients that are programs in other languages. `.ci/clients` builds them in build/clients.

Such a program takes one request a line, with tabs between its fields: a method of scenario.Client
and its arguments. It answers with a line "row" for each row, and then "done" or "error SQLSTATE".
"""

import os
import signal
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from harness import ROOT, TIMEOUT_S, Server

from .scenario import RefusedError, Row

BUILT = ROOT / "build/clients"
JAVA = ["java", "-XX:TieredStopAtLevel=1", "-cp", f"{BUILT}/java:{BUILT}/java/*"]

Process = subprocess.Popen[str]


@contextmanager
def started(server: Server, *command: str | Path) -> Iterator[Process]:
    """The program finds the server in PG* variables. It is killed at the end, with its children."""
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=server.client_environment(),
        encoding="utf-8",
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait(TIMEOUT_S)


def read_line(process: Process) -> str:
    assert process.stdout is not None
    line: str = process.stdout.readline()
    assert line, f"the program ended with status {process.wait(TIMEOUT_S)}"
    return line.removesuffix("\n")


class Program:
    def __init__(self, process: Process) -> None:
        self.process = process

    def send(self, *fields: object) -> None:
        print(*fields, sep="\t", file=self.process.stdin, flush=True)

    def answer(self) -> Iterator[Row]:
        while (fields := read_line(self.process).split("\t"))[0] == "row":
            yield fields[1:]
        if fields != ["done"]:
            raise RefusedError(*fields[1:])

    def ask(self, *fields: object) -> list[Row]:
        self.send(*fields)
        return list(self.answer())

    def query(self, sql: str, parameter: str) -> list[Row]:
        return self.ask("query", sql, parameter)

    def batch(self, sql: str, rows: Sequence[tuple[int, str]]) -> None:
        self.ask("batch", sql, *(field for row in rows for field in row))

    def copy(self, select: str, insert: str) -> None:
        self.ask("copy", select, insert)

    def follow(self, sql: str, count: int, on_row: Callable[[Row], None]) -> None:
        self.send("follow", sql, count)
        for row in self.answer():
            on_row(row)
