"""Fixtures. A test fails if a server that it got from one crashed or did not stop cleanly."""

import itertools
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from clusters import Cluster, MockCluster
from harness import Connection, Server
from registry import Registry


@pytest.fixture
def outlasting() -> Iterator[ExitStack]:
    """Holds what servers talk to until they have ended. A server that was left trying a closed
    port could reach whatever another test opens there."""
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def make_server(outlasting: ExitStack) -> Iterator[Callable[..., Server]]:
    """make_server(*flags, start=True) gives a server on a fresh folder."""
    numbers = itertools.count()
    with tempfile.TemporaryDirectory(prefix="millrace-") as folder, ExitStack() as servers:

        def make(*flags: str, start: bool = True) -> Server:
            made = servers.enter_context(Server(Path(folder, str(next(numbers))), *flags))
            if start:
                made.start()
            return made

        yield make


@pytest.fixture
def server(make_server: Callable[..., Server]) -> Server:
    """A running server with default settings."""
    return make_server()


@pytest.fixture
def db(server: Server) -> Connection:
    """A connection to `server`, in autocommit."""
    return server.connect()


@pytest.fixture
def registry(outlasting: ExitStack) -> Registry:
    """An empty schema registry."""
    return outlasting.enter_context(Registry())


@pytest.fixture
def kafka(outlasting: ExitStack) -> MockCluster:
    """A mock Kafka cluster. Tests that need a real one are in tests/kafka."""
    return outlasting.enter_context(closing(MockCluster()))


@pytest.fixture
def registry_topic(db: Connection, kafka: Cluster, registry: Registry) -> str:
    """A new topic in the Kafka store `k`, which has the schema registry `r`."""
    db.execute(f"CREATE SCHEMA_REGISTRY r WITH ('type' = CONFLUENT, 'uris' = '{registry.url}')")
    db.execute(kafka.create_store("k", "'schema_registry.name' = 'r'"))
    return kafka.topic()
