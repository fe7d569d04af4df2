"""One browser serves all tests, and each has a server of its own. A test fails if its page threw an
exception, broke the content security policy or asked for a file that is not there."""

from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import pytest

from conftest import db, make_server, outlasting
from harness import ROOT, Server

from .browser import LAPTOP, Browser

__all__ = ["db", "make_server", "outlasting"]


@pytest.fixture(scope="session")
def chromium(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Browser]:
    with closing(Browser(tmp_path_factory.mktemp("downloads"))) as browser:
        yield browser


@pytest.fixture
def queries_dir(tmp_path: Path) -> Path:
    """The server's folder of saved queries."""
    return tmp_path


@pytest.fixture
def server(make_server: Callable[..., Server], queries_dir: Path) -> Server:
    processors = ROOT / "contrib/processors"
    folders = ("--queries-dir", str(queries_dir), "--processors-dir", str(processors))
    return make_server("--http-port", "auto", *folders)


@pytest.fixture
def visitor(chromium: Browser, server: Server) -> Iterator[Browser]:
    """The browser, before it has signed in to `server`."""
    chromium.resize(*LAPTOP)
    yield chromium
    chromium.driver.get("about:blank")
    assert chromium.faults() == []


@pytest.fixture
def page(visitor: Browser, server: Server) -> Browser:
    """The console, signed in as admin."""
    visitor.sign_in(server)
    return visitor
