"""The wall clock is set forward or back, while the server runs or while it is down."""

import pytest

from fault_workload import fresh_workload
from harness import describe_query, wait_until

DAY_S = 86400


@pytest.fixture
def work():
    with fresh_workload() as workload:
        workload.start()
        yield workload


def test_queries_on_event_time_are_not_affected(work):
    work.complete_schema()
    for days, restarts in [(400, False), (-400, False), (-800, True), (4000, True), (0, False)]:
        work.insert()
        work.disk.controls.wall_shift_s = days * DAY_S
        if restarts:
            work.server.kill()
            work.start()
        (seen,) = work.db.execute("SELECT extract(epoch FROM now())::BIGINT").fetchone()
        assert abs(seen - work.disk.root.stat().st_mtime - days * DAY_S) < DAY_S
        work.insert()
        work.create_copy()
        work.settle()
        work.check()


def test_a_reader_of_generated_records_waits_for_the_clock(work):
    work.db.execute("""CREATE STORE g WITH ('type' = 'DATAGEN', 'rate' = 1, 'rows' = 10000);
                       CREATE STREAM orders (orderid BIGINT) WITH ('store' = 'g');
                       CREATE MATERIALIZED VIEW v AS
                           SELECT count(*) AS n, count(DISTINCT orderid) FROM orders""")
    work.disk.controls.wall_shift_s = 5000
    work.db.execute("FLUSH")
    work.server.stop()
    work.disk.controls.wall_shift_s = -5000
    work.start()
    work.db.execute("FLUSH")
    assert describe_query(work.db, "v")["state"] == "RUNNING"
    work.disk.controls.wall_shift_s = DAY_S
    work.db.execute("FLUSH")
    assert work.db.execute("SELECT * FROM v").fetchall() == [(10000, 10000)]


def test_a_processing_time_window_counts_each_row_once(work):
    work.db.execute("""CREATE STREAM s (n BIGINT);
                       CREATE STREAM counts AS SELECT window_start, count(*) AS n
                           FROM TUMBLE(s, SIZE 1 HOUR) WITH ('timestamp' = 'proctime()')
                           GROUP BY window_start""")
    shifts = [0, 2, -2, -3, 2, 0]
    for days in shifts:
        work.disk.controls.wall_shift_s = days * DAY_S
        work.db.execute("INSERT INTO s VALUES (1); FLUSH")
    work.disk.controls.wall_shift_s = 3 * DAY_S
    totals = "SELECT sum(n), count(*) - count(DISTINCT window_start) FROM counts EMIT SNAPSHOT"
    wait_until(lambda: work.db.execute(totals).fetchall() == [(len(shifts), 0)], "the windows")


def test_retention_spares_unread_records_when_the_clock_leaps(work):
    work.db.execute("""CREATE STREAM s (n BIGINT) WITH ('topic.retention.ms' = 3600000);
                       CREATE STREAM unread (n BIGINT) WITH ('topic.retention.ms' = 3600000);
                       CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM s; STOP QUERY v;
                       INSERT INTO s VALUES (1), (2); INSERT INTO unread VALUES (1)""")
    work.disk.controls.wall_shift_s = DAY_S
    rows = "SELECT * FROM unread EMIT SNAPSHOT"
    wait_until(lambda: work.settle() or work.db.execute(rows).rowcount == 0, "retention")
    work.db.execute("START QUERY v")
    assert work.db.execute("SELECT * FROM v").fetchall() == [(2,)]


def test_record_times_stand_still_while_the_clock_is_behind(work):
    work.db.execute("""CREATE STREAM s (n BIGINT) WITH ('topic.partitions' = 2,
                           'source.allow.latency.millis' = 0);
                       CREATE STREAM counts AS SELECT window_start, count(*) AS n
                           FROM TUMBLE(s, SIZE 1 MINUTE) GROUP BY window_start""")
    slow = work.server.connect()
    slow.execute("BEGIN; INSERT INTO s VALUES (0)")
    for hours, restarts in [(1, False), (-1, False), (-2, True), (2, False), (2, False)]:
        work.disk.controls.wall_shift_s = hours * 3600
        if restarts:
            work.server.kill()
            work.start()
        work.db.execute("INSERT INTO s VALUES (1); FLUSH; INSERT INTO s VALUES (1); FLUSH")
        if hours == 1:
            slow.execute("COMMIT")
    assert describe_query(work.db, "counts")["late"] == "0"
    closed = "SELECT sum(n) FROM counts EMIT SNAPSHOT"
    assert work.db.execute(closed).fetchone()[0] >= 7


def test_a_clock_that_was_years_ahead_does_not_hold_record_times_there(work):
    work.db.execute("CREATE STREAM s (n BIGINT)")
    for days in 1000, 0:
        work.disk.controls.wall_shift_s = days * DAY_S
        work.db.execute(f"INSERT INTO s VALUES ({days})")
    ahead = "SELECT n, round((rowtime() / 1000 - extract(epoch FROM now())) / 86400)::INT FROM s"
    assert work.db.execute(f"{ahead} EMIT SNAPSHOT").fetchall() == [(1000, 1000), (0, 0)]
