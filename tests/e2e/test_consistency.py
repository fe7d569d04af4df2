"""Views under concurrent writes show whole transactions, and all that were acknowledged."""

import random
import shutil
import threading
from collections import Counter

import pytest

pytestmark = pytest.mark.concurrency

TRANSFERS = 300


@pytest.mark.parametrize("flags", [(), ("--batch-rows", "1", "--workers", "3")])
def test_a_total_over_views_on_views_is_never_seen_out_of_balance(make_server, flags):
    server = make_server(*flags)
    db = server.connect()
    db.execute("""
        CREATE CHANGELOG entries (id BIGINT PRIMARY KEY, account BIGINT, amount BIGINT)
            WITH ('topic.partitions' = 4);
        CREATE STREAM relayed (id BIGINT, account BIGINT, amount BIGINT) WITH ('topic' = 'entries');
        CREATE STREAM copied AS SELECT * FROM relayed;
        CREATE MATERIALIZED VIEW balances AS
            SELECT account, sum(amount) AS balance, count(*) AS n FROM copied GROUP BY account;
        CREATE MATERIALIZED VIEW total AS
            SELECT coalesce(sum(balance), 0) AS total, coalesce(sum(n), 0) AS n FROM balances""")
    follower = server.connect().cursor().stream("SELECT total, n FROM total EMIT CHANGES")
    assert next(follower) == ("insert", 0, 0)
    acknowledged = Counter()

    def transfer(writer, connection):
        chance = random.Random(writer)
        for n in range(TRANSFERS):
            amount, first = chance.randrange(1, 100), (writer * TRANSFERS + n) * 2
            with connection.transaction():
                for row in (first, amount), (first + 1, -amount):
                    connection.execute(
                        "INSERT INTO entries (id, amount, account) VALUES (%s, %s, %s)",
                        [*row, chance.randrange(20)],
                    )
            acknowledged[writer] += 2

    writers = [threading.Thread(target=transfer, args=[n, server.connect()]) for n in range(3)]
    for writer in writers:
        writer.start()
    available = server.connect()
    available.execute("SET read_consistency = available")
    while any(writer.is_alive() for writer in writers):
        floor = sum(acknowledged[n] for n in range(3))
        total, seen = db.execute("SELECT * FROM total").fetchone()
        assert (total, seen >= floor) == (0, True)
        assert available.execute("SELECT sum(balance) FROM balances").fetchone()[0] in (0, None)

    for operation, total, seen in follower:
        assert (operation, total) == ("update", 0)
        if seen == 3 * 2 * TRANSFERS:
            break
    follower.close()
    # A query that starts behind takes the backlog in cuts of whole transactions too.
    late = db.cursor().stream("SELECT coalesce(sum(amount), 0), count(*) FROM relayed")
    for _, total, seen in late:
        assert total == 0
        if seen == 3 * 2 * TRANSFERS:
            break
    late.close()


def test_a_large_transaction_shows_whole_though_it_takes_many_steps(server, db):
    db.execute("""
        CREATE STREAM credits (n BIGINT) WITH ('topic.partitions' = 2);
        CREATE STREAM debits (n BIGINT);
        CREATE MATERIALIZED VIEW counted AS SELECT count(*) AS n FROM credits;
        CREATE MATERIALIZED VIEW balance AS SELECT coalesce(sum(n), 0) AS n
            FROM (SELECT n FROM credits UNION ALL SELECT -n FROM debits) AS entries""")
    counts = server.connect().cursor().stream("SELECT n FROM counted EMIT CHANGES")
    assert next(counts) == ("insert", 0)
    db.execute("SET read_consistency = available")
    for round in range(1, 4):
        with db.transaction():
            for relation in "credits", "debits":
                db.execute(f"INSERT INTO {relation} SELECT * FROM generate_series(1, 200000)")
        while (seen := db.execute("SELECT n FROM counted").fetchone()[0]) < round * 200_000:
            assert seen % 200_000 == 0
            assert db.execute("SELECT n FROM balance").fetchone() == (0,)
        assert next(counts) == ("update", round * 200_000)
    counts.close()

    db.execute("INSERT INTO credits SELECT 1 FROM generate_series(1, 1000000); STOP QUERY counted")
    server.restart(kill=True)  # The stop has most likely saved a part of that transaction.
    db = server.connect()
    db.execute("SET read_consistency = available")
    assert db.execute("SELECT n FROM counted").fetchone()[0] % 200_000 == 0
    db.execute("RESET read_consistency; START QUERY counted")
    assert db.execute("SELECT n FROM counted").fetchone() == (1_600_000,)


def test_changes_that_are_held_back_take_room_by_their_sum(make_server):
    db = make_server("--memory-limit", "64MB").connect()
    db.execute("""
        CREATE STREAM s (k BIGINT);
        CREATE MATERIALIZED VIEW wide AS
            SELECT k, count(*) AS n, repeat('x', 2000) AS filling FROM s GROUP BY k;
        INSERT INTO s SELECT n % 1000 FROM generate_series(1, 1000000) AS numbers (n)""")
    summary = "SELECT count(*), min(n), max(n), min(length(filling)) FROM wide"
    assert db.execute(summary).fetchone() == (1000, 1000, 1000, 2000)


def test_a_view_stopped_before_its_first_checkpoint_has_an_answer(server, db):
    db.execute("""
        CREATE STREAM credits (n BIGINT);
        CREATE MATERIALIZED VIEW counted AS SELECT count(*) AS n FROM credits;
        STOP QUERY counted""")
    server.stop()
    shutil.rmtree(server.data_dir / "checkpoints")
    server.start()
    db = server.connect()
    db.execute("SET read_consistency = available")
    assert db.execute("SELECT n FROM counted").fetchall() == [(0,)]
