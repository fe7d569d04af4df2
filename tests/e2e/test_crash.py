"""kill -9 at random moments under concurrent writes: nothing acknowledged is lost or doubled."""

import os
import random
import threading
import time
from collections import Counter

import psycopg
import pytest

from harness import wait_until

pytestmark = pytest.mark.concurrency

SEED = int(os.environ.get("MILLRACE_SEED", "20260101"))
KILLS = int(os.environ.get("MILLRACE_KILLS", "60"))
WRITERS = 4

SCHEMA = """
CREATE STORE files WITH ('type' = 'FILE');
CREATE STREAM events (batch BIGINT, id BIGINT, amount BIGINT) WITH ('topic.partitions' = 3);
CREATE STREAM batches (batch BIGINT, size BIGINT);
CREATE STREAM copied AS SELECT * FROM events;
CREATE STREAM even AS SELECT * FROM copied WHERE id % 2 = 0;
CREATE STREAM exported WITH ('store' = 'files') AS SELECT id FROM events;
CREATE STREAM divided AS SELECT id, 100 / (id % 50) AS share FROM events
    WITH ('source.deserialization.error.handling' = 'IGNORE_AND_LOG');
CREATE MATERIALIZED VIEW every_row AS SELECT id FROM events;
CREATE MATERIALIZED VIEW per_batch AS
    SELECT batch, count(*) AS n, sum(amount) AS total FROM copied GROUP BY batch;
CREATE MATERIALIZED VIEW per_size AS
    SELECT n, count(*) AS batches, max(batch) AS last FROM per_batch GROUP BY n;
CREATE CHANGELOG size_log AS SELECT n, batches FROM per_size;
CREATE MATERIALIZED VIEW size_replica AS SELECT * FROM size_log;
BEGIN APPLICATION branches
    CREATE STREAM odd AS SELECT * FROM events WHERE id % 2 = 1;
    CREATE STREAM odd_exported WITH ('store' = 'files') AS SELECT id FROM odd;
    CREATE CHANGELOG batch_log AS SELECT batch, count(*) AS n FROM events GROUP BY batch;
    CREATE CHANGELOG size_copy AS SELECT n, batches FROM per_size;
END APPLICATION;
"""


def ids_of(batch, size):
    return range(batch * 1000, batch * 1000 + size)


class Writer(threading.Thread):
    """Commits batches, each a transaction over two topics, until its connection breaks."""

    def __init__(self, connection, first_batch, seed):
        super().__init__()
        self.connection = connection
        self.first_batch = first_batch
        self.random = random.Random(seed)
        self.sent = {}
        self.acknowledged = set()
        self.failure = None

    def run(self):
        for batch in range(self.first_batch, self.first_batch + 1000):
            size = self.sent[batch] = self.random.choice([1, 2, 3, 10, 60])
            rows = ", ".join(f"({batch}, {n}, 1)" for n in ids_of(batch, size))
            try:
                self.connection.execute(
                    f"BEGIN; INSERT INTO events VALUES {rows};"
                    f"INSERT INTO batches VALUES ({batch}, {size}); COMMIT"
                )
            except psycopg.Error as error:
                self.failure = error if error.sqlstate is not None else None
                return
            self.acknowledged.add(batch)


def check(db, sent, acknowledged):
    def rows(sql):
        return sorted(db.execute(sql).fetchall())

    stored = rows("SELECT batch, size FROM batches EMIT SNAPSHOT")
    assert acknowledged <= {batch for batch, _ in stored}
    assert stored == sorted({(batch, sent[batch]) for batch, _ in stored})
    ids = [(n,) for batch, size in stored for n in ids_of(batch, size)]
    sizes = Counter(size for _, size in stored)
    last = {size: batch for batch, size in stored}

    # No FLUSH yet: strict reads must follow each chain by themselves.
    assert rows("SELECT * FROM size_replica") == sorted(sizes.items())
    assert rows("SELECT * FROM per_size") == sorted((n, sizes[n], last[n]) for n in sizes)
    assert rows("SELECT * FROM per_batch") == [(batch, size, size) for batch, size in stored]
    assert rows("SELECT id FROM even EMIT SNAPSHOT") == [(n,) for (n,) in ids if n % 2 == 0]
    assert rows("SELECT id FROM every_row") == ids
    assert rows("SELECT id FROM events EMIT SNAPSHOT") == ids
    assert rows("SELECT * FROM batch_log EMIT SNAPSHOT") == stored
    assert rows("SELECT * FROM size_copy EMIT SNAPSHOT") == sorted(sizes.items())
    db.execute("FLUSH")
    assert rows("SELECT id FROM odd_exported EMIT SNAPSHOT") == [(n,) for (n,) in ids if n % 2]
    assert rows("SELECT id FROM exported EMIT SNAPSHOT") == ids
    assert rows("SELECT id FROM divided EMIT SNAPSHOT") == [(n,) for (n,) in ids if n % 50]
    letters = rows("SELECT count(*), count(DISTINCT record) FROM sys.dead_letters")
    assert letters == [(sum(n % 50 == 0 for (n,) in ids),) * 2]


def test_no_acknowledged_row_is_lost_or_doubled(server):
    chance = random.Random(SEED)
    server.connect().execute(SCHEMA)
    sent, acknowledged = {}, set()
    for kill in range(KILLS):
        writers = [
            Writer(server.connect(), (kill * WRITERS + n) * 1000, chance.random())
            for n in range(WRITERS)
        ]
        for writer in writers:
            writer.start()
        goal = chance.randrange(80)
        wait_until(lambda w=writers, g=goal: sum(len(x.acknowledged) for x in w) >= g, "writes")
        time.sleep(chance.random() / 200)  # To die at any point of a commit.
        server.kill()
        for writer in writers:
            writer.join()
            assert writer.failure is None
            sent |= writer.sent
            acknowledged |= writer.acknowledged

        server.start("--workers", str(chance.randint(1, 4)))
        if chance.random() < 0.2:  # Die again while recovering.
            server.restart(kill=True)
        if chance.random() < 0.15:
            check(server.connect(), sent, acknowledged)
    assert len(acknowledged) > KILLS
    check(server.connect(), sent, acknowledged)


def test_a_statement_that_defines_things_survives_whole_or_not_at_all(server):
    chance = random.Random(SEED)
    server.connect().execute("CREATE STREAM source (n BIGINT); INSERT INTO source VALUES (1), (2)")

    def churn(connection):
        try:
            for _ in range(10_000):
                connection.execute("CREATE STREAM IF NOT EXISTS derived AS SELECT n FROM source")
                connection.execute("DROP STREAM derived")
        except psycopg.OperationalError:
            pass

    for _ in range(15):
        thread = threading.Thread(target=churn, args=[server.connect()])
        thread.start()
        time.sleep(chance.random() / 20)
        server.restart(kill=True)
        thread.join()
        db = server.connect()
        exists = db.execute("SELECT count(*) FROM sys.relations WHERE name = 'derived'").fetchone()
        assert exists == (len(db.execute("LIST QUERIES").fetchall()),)
        db.execute("CREATE STREAM IF NOT EXISTS derived AS SELECT n FROM source")
        assert db.execute("SELECT n FROM derived EMIT SNAPSHOT").fetchall() == [(1,), (2,)]
