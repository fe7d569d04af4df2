"""pgbench runs scripts and has no other interface, so this is the scenario in its terms."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import run, wait_until

from .scenario import COLUMNS, RUNS, assert_copied, is_running, notes

pytestmark = pytest.mark.usefixtures("relations")


@pytest.fixture(params=["extended", "prepared"])
def protocol(request):
    return request.param


@pytest.fixture
def pgbench(server, protocol):
    def run_script(script, *flags, status=0):
        command = ["pgbench", "--no-vacuum", "--file=-", "-t1", f"--protocol={protocol}", *flags]
        finished = run(*command, stdin=script, env=server.client_environment())
        assert finished.returncode == status, finished.stderr
        return finished

    return run_script


@pytest.mark.parametrize("protocol", ["simple", "extended", "prepared"])
def test_reads_a_view_and_writes_with_parameters(pgbench, db):
    script = """
        SELECT n FROM hits WHERE page = 'home' \\gset
        BEGIN;
        INSERT INTO notes VALUES (:client_id, :n)
            ON CONFLICT (id) DO UPDATE SET note = notes.note || excluded.note;
        END;"""
    pgbench(script, "--client=4", f"-t{RUNS}")
    assert notes(db) == [(client, "2" * RUNS) for client in range(4)]


def test_round_trips_every_type(pgbench, db):
    script = f"""
        SELECT * FROM samples WHERE id = :client_id \\gset
        INSERT INTO copies VALUES (:id, {", ".join(f":{name}" for name in COLUMNS)});"""
    pgbench(script, "--client=2", f"-t{RUNS}")
    assert_copied(db, RUNS, "id < 2")  # Its variables cannot be NULL.


def test_follows_a_continuous_query(pgbench, db):
    sql = "SELECT page FROM clicks WHERE page LIKE 'new%' LIMIT 1"
    with ThreadPoolExecutor() as threads:
        running = threads.submit(pgbench, f"{sql} \\gset\nINSERT INTO notes VALUES (1, :page);")
        wait_until(lambda: running.done() or is_running(db, sql), "the query to start")
        db.execute("INSERT INTO clicks VALUES ('news')")
        running.result()
    assert notes(db) == [(1, "news")]


def test_an_error_in_mid_pipeline_undoes_it(pgbench, db):
    def pipeline(*ids):
        inserts = [f"INSERT INTO notes VALUES ({i}, 'a');" for i in ids]
        return "\n".join(["\\startpipeline", *inserts, "\\endpipeline"])

    # pgbench itself ends a client at such an error.
    assert "duplicate key" in pgbench(pipeline(1, 2, 1, 3), status=2).stderr
    assert notes(db) == []
    pgbench(pipeline(1, 3))
    assert notes(db) == [(1, "a"), (3, "a")]
