"""Fixtures for the tests that need a real broker, beside those of the end-to-end tests."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from clusters import Broker
from conftest import db, make_server, outlasting, registry, registry_topic, server

__all__ = ["db", "make_server", "outlasting", "registry", "registry_topic", "server"]


@contextmanager
def _fresh_broker(*flags: str) -> Iterator[Broker]:
    with tempfile.TemporaryDirectory(prefix="millrace-kafka-") as folder:
        broker = Broker(Path(folder), *flags)
        try:
            broker.start()
            yield broker
        finally:
            broker.stop()


@pytest.fixture(scope="session")
def kafka() -> Iterator[Broker]:
    """The broker that tests share, and so leave running. To save its start-up time, KAFKA_DIR may
    name the folder of one that was started with --secure."""
    if folder := os.environ.get("KAFKA_DIR"):
        broker = Broker(Path(folder), "--secure")
        broker.start()
        yield broker
    else:
        with _fresh_broker("--secure") as broker:
            yield broker


@pytest.fixture(scope="session")
def _spare_broker() -> Iterator[Broker]:
    with _fresh_broker() as broker:
        yield broker


@pytest.fixture
def own_kafka(_spare_broker: Broker) -> Broker:
    """A running broker that the test may stop, kill or pause, and leave so."""
    _spare_broker.start()
    _spare_broker.resume()
    return _spare_broker
