"""A real PostgreSQL on a socket in a folder of its own, as the oracle for answers."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg

from harness import TIMEOUT_S, Connection, clean_environment


def _programs() -> Path:
    """Debian keeps the server's programs off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return Path(found).parent


@contextmanager
def postgres() -> Iterator[Connection]:
    """Text sorts by code point there, as it does in Millrace."""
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
        settings = f"-k {folder} -h '' -c fsync=off -c jit=off -c timezone=UTC"
        run("pg_ctl", "-o", settings, "-l", f"{folder}/log", "start")
        try:
            with psycopg.connect(
                host=folder, port=5432, user="oracle", dbname="postgres", autocommit=True
            ) as connection:
                yield connection
        finally:
            run("pg_ctl", "-m", "immediate", "stop")
