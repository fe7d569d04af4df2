"""node-postgres."""

import pytest

from .programs import BUILT, Program, started
from .scenario import Scenario

NODE = ["node", BUILT / "node/client.mjs"]


class TestNode(Scenario):
    @pytest.fixture
    def client(self, server):
        with started(server, *NODE, "pipeline") as process:
            yield Program(process)

    def test_follows_a_continuous_query(self, server, db):
        with started(server, *NODE) as process:  # Its pipeline mode has no cursors.
            super().test_follows_a_continuous_query(Program(process), db)
