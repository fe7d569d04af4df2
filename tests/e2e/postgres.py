"""A real PostgreSQL on a socket in a folder of its own, as the oracle for answers."""

import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg

from harness import TIMEOUT_S, Connection, clean_environment

_FOR_TIMING = "-h 127.0.0.1 -c shared_buffers=1GB -c work_mem=64MB -c max_wal_size=8GB"


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def _programs() -> Path:
    """Debian keeps the server's programs off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return Path(found).parent


@contextmanager
def postgres(*, for_timing: bool = False) -> Iterator[Connection]:
    """Text sorts by code point there, as it does in Millrace.

    For timing it syncs its writes, has room for the data, and also listens on loopback.
    """
    user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory(prefix="millrace-oracle-") as folder:
        if user is not None:
            shutil.chown(folder, user)

        def run(program: str, *arguments: str) -> None:
            subprocess.run(
                [_programs() / program, "-D", f"{folder}/data", *arguments],
                user=user,
                cwd=folder,
                env=clean_environment(),
                stdout=subprocess.DEVNULL,
                timeout=TIMEOUT_S,
                check=True,
            )

        run("initdb", "--no-sync", "--locale=C", "-E", "UTF8", "-A", "trust", "-U", "oracle")
        port = _free_port() if for_timing else 5432
        tuning = _FOR_TIMING if for_timing else "-h '' -c fsync=off"
        settings = f"-k {folder} -p {port} {tuning} -c jit=off -c timezone=UTC"
        run("pg_ctl", "-o", settings, "-l", f"{folder}/log", "start")
        try:
            with psycopg.connect(
                host=folder, port=port, user="oracle", dbname="postgres", autocommit=True
            ) as connection:
                yield connection
        finally:
            run("pg_ctl", "-m", "immediate", "stop")
