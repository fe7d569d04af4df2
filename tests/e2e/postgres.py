"""A real PostgreSQL in a folder of its own: the oracle for answers, or a store's database."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg

from harness import TIMEOUT_S, Connection, clean_environment, wait_until

STORE_PASSWORD = "a 'store' \\ password"

_USER = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
_FOR_TIMING = "-c shared_buffers=1GB -c work_mem=64MB -c max_wal_size=8GB"


@contextmanager
def _reserved_port() -> Iterator[int]:
    """PostgreSQL may listen on it, and nobody else is given it, also while PostgreSQL is down."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        yield holder.getsockname()[1]


def _programs() -> Path:
    """Debian keeps the server's programs off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return Path(found).parent


class Postgres:
    """Text sorts by code point there, as it does in Millrace. `db` is the superuser's."""

    db: Connection
    _process: subprocess.Popen[bytes]

    def __init__(self, folder: Path, port: int, *, listens: bool, for_timing: bool) -> None:
        self.folder = folder
        self.port = port
        tuning = _FOR_TIMING if for_timing else "-c fsync=off"
        self._flags = f"-k {folder} -p {self.port} {tuning} -c jit=off -c timezone=UTC".split()
        self._flags += ["-h", "127.0.0.1" if listens else ""]
        self.is_running = False
        if _USER is not None:
            shutil.chown(folder, _USER)
        flags = ["--no-sync", "--locale=C", "-E", "UTF8", "-A", "trust", "-U", "oracle"]
        if self._launch("initdb", *flags).wait(TIMEOUT_S) != 0:
            raise RuntimeError(self.log())
        rules = folder / "data/pg_hba.conf"
        rules.write_text("host all etl 127.0.0.1/32 scram-sha-256\n" + rules.read_text())

    def _launch(self, program: str, *arguments: str) -> subprocess.Popen[bytes]:
        with (self.folder / "log").open("ab") as log:
            return subprocess.Popen(
                [_programs() / program, "-D", f"{self.folder}/data", *arguments],
                user=_USER,
                cwd=self.folder,
                env=clean_environment(),
                stdout=log,
                stderr=log,
            )

    def log(self) -> str:
        return (self.folder / "log").read_text(errors="replace")

    def connect(self) -> Connection:
        return psycopg.connect(
            host=str(self.folder), port=self.port, user="oracle", dbname="postgres", autocommit=True
        )

    def start(self) -> None:
        def answers() -> Connection | None:
            if self._process.poll() is not None:  # A killed one's memory may not be free yet.
                self._process = self._launch("postgres", *self._flags)
            with suppress(psycopg.OperationalError):
                return self.connect()
            return None

        self._process = self._launch("postgres", *self._flags)
        self.is_running = True
        self.db = wait_until(answers, "PostgreSQL to answer")

    def send_signal(self, number: signal.Signals) -> None:
        """To each of its processes. The first is stopped meanwhile, so that it makes no more."""
        pid = self._process.pid
        os.kill(pid, signal.SIGSTOP)
        os.waitid(os.P_PID, pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            with suppress(ProcessLookupError):
                os.kill(int(child), number)
        os.kill(pid, number)

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)
        self._await_end()

    def stop(self) -> None:
        self._process.send_signal(signal.SIGQUIT)
        self._await_end()

    def _await_end(self) -> None:
        self._process.wait(TIMEOUT_S)
        self.is_running = False
        with suppress(AttributeError):  # It may never have answered.
            self.db.close()

    def rows(self, sql: str) -> list[tuple[object, ...]]:
        return self.db.execute(sql).fetchall()

    def create_store(self, name: str = "pg", extra: str = "") -> str:
        """The statement, for the role `etl`. `extra` is more properties, as SQL."""
        password = STORE_PASSWORD.replace("'", "''")
        properties = [
            f"'type' = POSTGRESQL, 'uris' = 'postgresql://127.0.0.1:{self.port}/postgres'",
            f"'postgres.username' = 'etl', 'postgres.password' = '{password}'",
            extra,
        ]
        return f"CREATE STORE {name} WITH ({', '.join(filter(None, properties))})"


@contextmanager
def _running(*, listens: bool, for_timing: bool) -> Iterator[Postgres]:
    with tempfile.TemporaryDirectory(prefix="millrace-oracle-") as folder, _reserved_port() as port:
        server = Postgres(Path(folder), port, listens=listens, for_timing=for_timing)
        try:
            server.start()
            yield server
        finally:
            if server.is_running:
                server.stop()


@contextmanager
def postgres(*, for_timing: bool = False) -> Iterator[Connection]:
    """For timing it syncs its writes, has room for the data, and also listens on loopback."""
    with _running(listens=for_timing, for_timing=for_timing) as server:
        yield server.db


@contextmanager
def postgres_for_stores(*, for_timing: bool = False) -> Iterator[Postgres]:
    """It listens on loopback. The role `etl` needs a password, and may create in schema public."""
    with _running(listens=True, for_timing=for_timing) as server:
        password = STORE_PASSWORD.replace("'", "''")
        server.db.execute(f"CREATE ROLE etl LOGIN PASSWORD '{password}'")
        server.db.execute("GRANT ALL ON SCHEMA public TO etl")
        server.db.execute("ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO etl")
        yield server
