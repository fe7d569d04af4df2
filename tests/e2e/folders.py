"""Runs the commands that look after a data folder."""

from pathlib import Path

from harness import PROGRAM, Finished, Server, clean_environment, run


def maintain(
    command: str,
    server: Server | None,
    *arguments: str | Path,
    status: int = 0,
    password: str = "",
) -> Finished:
    """On the server's folder, expecting that exit status."""
    folder: list[str | Path] = [] if server is None else ["--data-dir", server.data_dir]
    environment = clean_environment() | {"MILLRACE_ADMIN_PASSWORD": password}
    finished = run(PROGRAM, command, *folder, *arguments, env=environment)
    assert finished.returncode == status, finished.stdout + finished.stderr
    return finished


def contents_of(folder: Path) -> dict[Path, tuple[int, bytes]]:
    """Each file's time of change and bytes, but for SQLite's index of its log."""
    return {
        path: (path.stat().st_mtime_ns, path.read_bytes())
        for path in folder.rglob("*")
        if path.is_file() and not path.name.endswith("-shm")
    }
