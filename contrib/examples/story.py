"""What every story shares: a throwaway server on a free loopback port, and a way to show SQL."""

import sys
import tempfile
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests/e2e"))

from harness import PROGRAM, Server


class Story:
    def __init__(self, server: Server) -> None:
        self.server = server
        self.db = server.connect()

    def say(self, text: str) -> None:
        print(f"\n-- {text}", flush=True)

    def show(self, sql: str) -> None:
        """Prints the statements, runs them in the SQL shell, and prints what it answers."""
        sql = textwrap.dedent(sql).strip()
        print(sql, flush=True)
        shell = self.server.shell("--format", "table", "-c", sql)
        if shell.returncode != 0:
            raise SystemExit(shell.stderr)
        print(shell.stdout, end="", flush=True)

    def expect(self, select: str, rows: Sequence[tuple[object, ...]]) -> None:
        """Shows a SELECT, and ends the story unless it gives these rows, in this order."""
        self.show(select)
        self.check(select, self.db.execute(select).fetchall(), list(rows))

    def check(self, what: str, found: object, expected: object) -> None:
        if found != expected:
            raise SystemExit(f"{what}\nfound    {found}\nexpected {expected}")

    def crash(self) -> None:
        """Kills the server with SIGKILL, and starts it again."""
        self.server.restart(kill=True)
        self.db = self.server.connect()


@contextmanager
def tell(*flags: str) -> Iterator[Story]:
    """Starts a server with these flags. Nothing of it is left afterwards."""
    if not PROGRAM.exists():
        raise SystemExit(f"{PROGRAM} is missing: run ./bootstrap build, or set $MILLRACE")
    with (
        tempfile.TemporaryDirectory(prefix="millrace-story-") as folder,
        Server(Path(folder), *flags) as server,
    ):
        server.start()
        yield Story(server)
    print("\n-- The results are as expected.")
