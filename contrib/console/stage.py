"""A throwaway server with a browser signed in to it, for the scripts in this folder."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

TESTS = Path(__file__).resolve().parents[2] / "tests"
sys.path[:0] = [str(TESTS / "e2e"), str(TESTS)]

from console.browser import Browser  # noqa: E402

from harness import Connection, Server  # noqa: E402


@contextmanager
def stage() -> Iterator[tuple[Browser, Connection]]:
    with (
        tempfile.TemporaryDirectory(prefix="millrace-") as folder,
        Server(Path(folder), "--http-port", "auto") as server,
        closing(Browser(Path(folder))) as browser,
    ):
        server.start()
        browser.sign_in(server)
        yield browser, server.connect()
