"""Fixtures for the tests of clients that `./bootstrap test` does not install."""

import pytest

from conftest import db, make_server, outlasting, server
from harness import Connection, Server
from sample_catalog import SAMPLE

from .scenario import create_relations

__all__ = ["db", "make_server", "outlasting", "server"]


@pytest.fixture
def sample(server: Server, db: Connection) -> Server:
    """A server that has one of each kind of object."""
    db.execute(SAMPLE)
    return server


@pytest.fixture
def relations(db: Connection) -> None:
    """Those of the scenario."""
    create_relations(db)
