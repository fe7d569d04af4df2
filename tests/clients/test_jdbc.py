"""pgjdbc."""

import pytest

from harness import run, wait_until

from .programs import JAVA, Program, started
from .scenario import RefusedError, Scenario, assert_usable, is_running

WANTED = """\
catalog millrace
schema other
table orders|TABLE|What was sold
table clicks|TABLE|null
table hits|MATERIALIZED VIEW|null
table large|VIEW|null
table by_total|INDEX|null
column note|varchar|20|YES|'none'|null
column total|numeric|10|NO|null|With tax
column tags|_text|2147483647|YES|null|null
key id|1
key shop|2
index by_total|2|at
row item
type int8|-5
function twice
parameter n|int8
privilege admin|SELECT
keyword ilike
array int4
result public.orders.total numeric(10,2) not null
result public.orders.note varchar(20,0) null
"""


class TestJdbc(Scenario):
    @pytest.fixture
    def client(self, server):
        with started(server, *JAVA, "Client") as process:
            yield Program(process)

    def test_cancels(self, client, db):
        sql = "SELECT page FROM clicks"
        client.send("run_until_told", sql)
        wait_until(lambda: is_running(db, sql), "the query to start")
        with pytest.raises(RefusedError, match="57014"):
            client.ask("cancel")
        assert_usable(client)


def test_metadata(sample):
    finished = run(*JAVA, "Metadata", env=sample.client_environment())
    assert finished.returncode == 0, finished.stderr
    assert set(WANTED.splitlines()) - set(finished.stdout.splitlines()) == set(), finished.stdout
