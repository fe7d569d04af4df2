"""Runs a real server in a folder of its own, and the clients that talk to it."""

import os
import re
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import psycopg

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("MILLRACE", ROOT / "build/millrace")).resolve()
PASSWORD = "correct-horse-battery"
TIMEOUT_S = 60.0

_STARTED = re.compile(r"listening on \S+:(\d+)\b.*connect with[^\n]*\n", re.DOTALL)
_FAULT = re.compile(r"(ERROR|WARNING|SUMMARY): \w+Sanitizer|: runtime error: |broken invariant")

T = TypeVar("T")
Connection = psycopg.Connection[tuple[Any, ...]]
Finished = subprocess.CompletedProcess[str]


class ServerError(AssertionError):
    """The server crashed, hung, or ended badly."""


def wait_until(probe: Callable[[], T | None], what: str, timeout_s: float = TIMEOUT_S) -> T:
    """Polls until the probe gives something true, and returns that."""
    deadline = time.monotonic() + timeout_s
    pause_s = 0.002
    while not (found := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout_s:g} s for {what}")
        time.sleep(pause_s)
        pause_s = min(pause_s * 1.3, 0.1)
    return found


def clean_environment() -> dict[str, str]:
    """Ours, without the variables that could point a client at another server."""
    return {name: value for name, value in os.environ.items() if not name.startswith("PG")}


def run(*command: str | Path, stdin: str = "", env: dict[str, str] | None = None) -> Finished:
    """Runs a program to its end. The caller judges its status; a crash is judged here."""
    finished = subprocess.run(
        command,
        input=stdin,
        env=clean_environment() if env is None else env,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_S,
        check=False,
    )
    if finished.returncode < 0 or _FAULT.search(finished.stderr):
        raise AssertionError(f"{command[0]} crashed ({finished.returncode}):\n{finished.stderr}")
    return finished


class Server:
    """A data folder and the process that serves it. Each start picks a new port.

    Leaving a `with` block stops the process and raises ServerError if anything went wrong in it.
    """

    def __init__(self, folder: Path, *flags: str) -> None:
        self.data_dir = folder / "data"
        self.files_dir = folder / "files"
        self.flags = flags
        self.environment = clean_environment() | {"MILLRACE_ADMIN_PASSWORD": PASSWORD}
        self.port = 0
        self.process: subprocess.Popen[bytes] | None = None
        self._log_path = folder / "server.log"
        self._log_start = 0
        self._connections: list[Connection] = []
        self.files_dir.mkdir(parents=True, exist_ok=True)

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        for connection in self._connections:
            connection.close()
        if self.process is not None:
            self.stop()

    def command(self, *flags: str) -> list[str]:
        """The command line. Of two equal flags the later wins; the files folder is ours."""
        given = [*self.flags, *flags]
        files = [] if "--files-dir" in given else ["--files-dir", str(self.files_dir)]
        ports = ["--port", "0", "--http-port", "0"]
        return [str(PROGRAM), "serve", "--data-dir", str(self.data_dir), *ports, *files, *given]

    def start(self, *flags: str) -> None:
        """Returns once the server listens and has said so. These flags hold for this run only."""
        assert self.process is None, "the server is already running"
        with self._log_path.open("ab") as log:
            self._log_start = log.tell()
            process = subprocess.Popen(
                self.command(*flags),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=self.environment,
            )
        self.process = process

        def listening() -> re.Match[str] | None:
            if process.poll() is not None:
                self.process = None
                raise self._failure(f"ended with status {process.returncode} while starting")
            return _STARTED.search(self.log())

        self.port = int(wait_until(listening, "the server to listen")[1])

    def stop(self) -> None:
        """Sends SIGTERM, and expects a clean exit."""
        self._end(signal.SIGTERM, 0)

    def kill(self) -> None:
        """Sends SIGKILL, and expects that to be what ends the server."""
        self._end(signal.SIGKILL, -signal.SIGKILL)

    def restart(self, *flags: str, kill: bool = False) -> None:
        if kill:
            self.kill()
        else:
            self.stop()
        self.start(*flags)

    def log(self) -> str:
        """What the latest run has logged."""
        with self._log_path.open("rb") as log:
            log.seek(self._log_start)
            return log.read().decode(errors="replace")

    def http_url(self) -> str:
        """Of a server that runs with `--http-port auto`; it ends in a slash."""
        return (self.data_dir / "http-address").read_text().strip()

    def memory_bytes(self, field: str = "VmRSS") -> int:
        """Resident memory now; with "VmHWM", its peak."""
        assert self.process is not None
        return process_memory_bytes(self.process.pid, field)

    def thread_names(self) -> list[str]:
        assert self.process is not None
        return run("ps", "-To", "comm=", "-p", str(self.process.pid)).stdout.split()

    def stored_bytes(self) -> bytes:
        """All that the data folder holds. A running server may remove a file at any time."""
        contents = []
        for path in self.data_dir.rglob("*"):
            with suppress(FileNotFoundError, IsADirectoryError):
                contents.append(path.read_bytes())
        return b"".join(contents)

    def cpu_seconds(self) -> float:
        assert self.process is not None
        return process_cpu_seconds(self.process.pid)

    def parameters(self) -> dict[str, Any]:
        """libpq's connection parameters for the admin user."""
        return {
            "host": "127.0.0.1",
            "port": self.port,
            "user": "admin",
            "password": PASSWORD,
            "dbname": "millrace",
            "connect_timeout": int(TIMEOUT_S),
        }

    def client_environment(self) -> dict[str, str]:
        """An environment in which psql and `millrace sql` find this server."""
        return clean_environment() | {
            "PGDATABASE" if name == "dbname" else f"PG{name.upper()}": str(value)
            for name, value in self.parameters().items()
        }

    def connect(self, **overrides: Any) -> Connection:
        """A psycopg connection in autocommit, without TLS unless `sslmode` asks for it."""
        defaults = {"autocommit": True, "sslmode": "disable", "gssencmode": "disable"}
        connection: Connection = psycopg.connect(**(self.parameters() | defaults | overrides))
        self._connections.append(connection)
        return connection

    def psql(self, *arguments: str, stdin: str = "") -> Finished:
        command = ["psql", "--no-psqlrc", "--no-password", "--set=ON_ERROR_STOP=1", *arguments]
        return run(*command, stdin=stdin, env=self.client_environment())

    def shell(self, *arguments: str, stdin: str = "") -> Finished:
        """Runs `millrace sql`."""
        return run(PROGRAM, "sql", *arguments, stdin=stdin, env=self.client_environment())

    def write_file(self, name: str, text: str, *, append: bool = False) -> None:
        """Writes under the files folder."""
        path = self.files_dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a" if append else "w", encoding="utf-8") as file:
            file.write(text)

    def _end(self, number: signal.Signals, expected_status: int) -> None:
        process, self.process = self.process, None
        assert process is not None, "the server is not running"
        if process.poll() is not None:
            raise self._failure(f"had ended by itself with status {process.returncode}")
        process.send_signal(number)
        try:
            status = process.wait(TIMEOUT_S)
        except subprocess.TimeoutExpired:
            raise self._failure(f"did not end on {number.name}") from None
        finally:
            process.kill()
            process.wait(TIMEOUT_S)
        if _FAULT.search(self.log()):
            raise self._failure("reported a fault")
        if status != expected_status:
            raise self._failure(f"ended with status {status} on {number.name}")

    def _failure(self, what: str) -> ServerError:
        return ServerError(f"the server {what}; its log:\n{self.log()[-20000:]}")


def process_memory_bytes(pid: int, field: str) -> int:
    """One of the Vm figures in a process's status file."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) * 1024


def process_cpu_seconds(pid: int) -> float:
    """User and system time of all its threads, also those that have ended."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def describe_query(connection: Connection, query: str) -> dict[str, str | None]:
    """DESCRIBE QUERY as a dictionary."""
    return {row[0]: row[1] for row in connection.execute(f"DESCRIBE QUERY {query}")}


def state_bytes(connection: Connection, query: str) -> int:
    return int(str(describe_query(connection, query)["state_bytes"]))


def await_state(connection: Connection, query: str, state: str, cause: str = "") -> str:
    """Waits until the query has that state and an error that holds `cause`. Returns the error."""
    described: dict[str, str | None] = {}

    def has_reached() -> bool:
        described.update(describe_query(connection, query))
        return described["state"] == state and cause in (described["error"] or "")

    try:
        wait_until(has_reached, f"query {query} to be {state} {cause}")
    except TimeoutError as error:
        error.add_note(f"It is {described['state']}: {described['error']}")
        raise
    return described["error"] or ""


def refusal(connection: Connection, sql: str) -> str:
    """The error of a statement that must fail."""
    try:
        connection.execute(sql)
    except psycopg.Error as error:
        return str(error)
    raise AssertionError(f"this did not fail: {sql}")
