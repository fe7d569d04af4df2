"""pgx."""

import pytest

from .programs import BUILT, Program, started
from .scenario import Scenario


class TestPgx(Scenario):
    @pytest.fixture
    def client(self, server):
        with started(server, BUILT / "go/client") as process:
            yield Program(process)
