"""A workload over most kinds of query, which knows what the server owes it at any past moment."""

import os
import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import psycopg

from faulty_disk import FaultyDisk
from harness import Connection, Server, wait_until

SEED = int(os.environ.get("MILLRACE_SEED", "20260101"))
SMALL = "'topic.segment.bytes' = 1024"
LATEST_KEYS = 3

# In the order of creation, under the names that sys.relations has for them.
SCHEMA = {
    "events": """CREATE STREAM events (batch BIGINT, id BIGINT)
                      WITH ('topic.partitions' = 2, 'topic.segment.bytes' = 4096)""",
    "batches": """CREATE STREAM batches (batch BIGINT, size BIGINT, ms BIGINT)
                      WITH ('timestamp' = 'ms', 'source.allow.latency.millis' = 0)""",
    "latest": f"CREATE CHANGELOG latest (k BIGINT PRIMARY KEY, batch BIGINT) WITH ({SMALL})",
    "copied": "CREATE STREAM copied AS SELECT * FROM events",
    "per_batch": """CREATE MATERIALIZED VIEW per_batch AS
                        SELECT batch, count(*) AS n FROM copied GROUP BY batch""",
    "sizes": "CREATE CHANGELOG sizes AS SELECT n, count(*) AS batches FROM per_batch GROUP BY n",
    "joined": """CREATE STREAM joined AS SELECT id, size FROM events JOIN batches USING (batch)""",
    "seconds": """CREATE STREAM seconds AS SELECT min(batch) AS first, sum(size) AS total
                      FROM TUMBLE(batches, SIZE 1 SECOND) GROUP BY window_start""",
    "divided": """CREATE STREAM divided AS SELECT batch, 1 / (size - 1) AS share FROM batches
                      WITH ('source.deserialization.error.handling' = 'IGNORE_AND_LOG')""",
    # Its large rows outweigh the small one after them, so its state files are compacted.
    "bulky": """CREATE MATERIALIZED VIEW bulky AS SELECT max(batch) AS batch,
                    repeat('x', CASE WHEN max(batch) BETWEEN 3 AND 9 THEN 900000 ELSE 1 END) AS pad
                    FROM batches""",
    "exported": """BEGIN APPLICATION branches
                       CREATE STREAM exported WITH ('store' = 'files') AS SELECT id FROM events;
                       CREATE CHANGELOG counted AS
                           SELECT batch, count(*) AS n FROM events GROUP BY batch;
                   END APPLICATION""",
}
FILE_STORE = "CREATE STORE IF NOT EXISTS files WITH ('type' = 'FILE')"


def size_of(batch: int) -> int:
    return (1, 2, 3, 10, 25)[batch * batch % 7 % 5]


def ids_of(batch: int) -> range:
    return range(batch * 100, batch * 100 + size_of(batch))


def insertion(batch: int) -> str:
    events = ", ".join(f"({batch}, {n})" for n in ids_of(batch))
    return f"""BEGIN; INSERT INTO events VALUES {events};
               INSERT INTO batches VALUES ({batch}, {size_of(batch)}, {batch * 400});
               INSERT INTO latest VALUES ({batch % LATEST_KEYS}, {batch}); COMMIT"""


def answers(batches: list[int], others: Iterable[str]) -> dict[str, list[tuple[Any, ...]]]:
    """What each statement must give, once the schema is whole and these batches are stored."""
    sized = [(batch, size_of(batch)) for batch in batches]
    ids = [(n,) for batch in batches for n in ids_of(batch)]
    seconds = defaultdict(list)
    for batch in batches:
        seconds[batch * 400 // 1000].append(batch)
    closed = list(seconds.values())[:-1]
    snapshots: dict[str, list[Any]] = {
        "batch, size FROM batches": sized,
        "id FROM events": ids,
        "id FROM copied": ids,
        "* FROM latest": list({batch % LATEST_KEYS: batch for batch in batches}.items()),
        "* FROM per_batch": sized,
        "* FROM sizes": list(Counter(size for _, size in sized).items()),
        "* FROM joined": [(n, size_of(n // 100)) for (n,) in ids],
        "* FROM seconds": [(min(each), sum(map(size_of, each))) for each in closed],
        "batch FROM divided": [(batch,) for batch, size in sized if size > 1],
        "batch FROM bulky": [(max(batches, default=None),)],
        "* FROM counted": sized,
    }
    snapshots |= {f"batch FROM {name}": [(batch,) for batch in batches] for name in others}
    # Strict reads must follow each chain by themselves. Only files and dead letters need FLUSH.
    return {f"SELECT {what} EMIT SNAPSHOT": rows for what, rows in snapshots.items()} | {
        "FLUSH": [],
        "SELECT id FROM exported EMIT SNAPSHOT": ids,
        "SELECT count(*) FROM sys.dead_letters": [(sum(size == 1 for _, size in sized),)],
    }


def check_answers(db: Connection, batches: list[int], others: Iterable[str]) -> None:
    expected = answers(batches, others)
    cursor = db.execute(";".join(expected), prepare=False)
    for statement, rows in expected.items():
        found = sorted(cursor.fetchall()) if cursor.description else []
        assert found == sorted(rows), f"{statement} gave {found}, not {sorted(rows)}"
        cursor.nextset()


class Attempt(NamedTuple):
    """To make a batch or a relation exist, or not. The times are places in the disk's journal."""

    subject: int | str
    exists: bool
    sent: int
    answered: int
    succeeded: bool


class Workload:
    def __init__(self, server: Server, seed: int) -> None:
        self.server = server
        self.disk = FaultyDisk(server)
        self.chance = random.Random(seed)
        self.attempts: list[Attempt] = []
        self.present: set[int | str] = set()
        self.number = 10  # Of the last batch or copy. Earlier batches make large state.
        self.db: Connection

    def start(self) -> None:
        self.server.start("--workers", str(self.chance.randint(1, 3)))
        self.db = self.server.connect()

    def attempt(self, subject: int | str, exists: bool, statement: str) -> None:
        """Only the disk may make it fail."""
        sent, succeeded = self.disk.now(), True
        try:
            self.db.execute(statement, prepare=False)
            (self.present.add if exists else self.present.discard)(subject)
        except (psycopg.errors.IoError, psycopg.errors.DiskFull):
            succeeded = False
            self.db.rollback()
        self.attempts.append(Attempt(subject, exists, sent, self.disk.now(), succeeded))

    def complete_schema(self) -> None:
        if "exported" not in self.present:
            self.db.execute(FILE_STORE)
        for name, statement in SCHEMA.items():
            if name not in self.present:
                self.attempt(name, True, statement)

    def insert(self) -> None:
        self.number += 1
        self.attempt(self.number, True, insertion(self.number))

    def create_copy(self) -> None:
        self.number += 1
        name = f"copy_{self.number}"
        kind = self.chance.choice(["STREAM", "STREAM", "MATERIALIZED VIEW"])
        self.attempt(name, True, f"CREATE {kind} {name} AS SELECT batch FROM batches")

    def drop_copy(self) -> None:
        for name in self.copies()[:1]:
            self.attempt(name, False, f"DROP RELATION {name}")

    def batches(self) -> list[int]:
        return sorted(s for s in self.present if isinstance(s, int))

    def copies(self) -> list[str]:
        return sorted(s for s in self.present if isinstance(s, str) and s not in SCHEMA)

    def settle(self) -> None:
        """Waits until the queries have caught up, and got over any passing fault."""

        def has_flushed() -> bool:
            self.disk.hurry()
            try:
                self.db.execute("FLUSH")
            except (psycopg.errors.ObjectNotInPrerequisiteState, psycopg.errors.IoError):
                if "ERRORED" in self.server.log():
                    raise
                return False
            return True

        wait_until(has_flushed, "the queries to recover")

    def check(self) -> None:
        check_answers(self.db, self.batches(), self.copies())

    def look(self) -> None:
        """Learns what exists."""
        names = self.db.execute("SELECT name FROM sys.relations").fetchall()
        self.present = {name for (name,) in names if name in SCHEMA or name.startswith("copy_")}
        if "batches" in self.present:
            rows = self.db.execute("SELECT batch FROM batches EMIT SNAPSHOT").fetchall()
            self.present |= {batch for (batch,) in rows}


@contextmanager
def fresh_workload() -> Iterator[Workload]:
    """On a file system in memory, with its server not yet started."""
    with (
        tempfile.TemporaryDirectory(prefix="millrace-", dir="/dev/shm") as folder,
        Server(Path(folder)) as server,
    ):
        yield Workload(server, SEED)


def owed(attempts: list[Attempt], moment: int) -> tuple[set[int | str], set[int | str]]:
    """What must exist after a crash at that moment, and what is free to exist or not."""
    certain: set[int | str] = set()
    for attempt in attempts:
        if attempt.sent >= moment and attempt.answered > moment:
            break
        if attempt.answered > moment:
            return certain - {attempt.subject}, {attempt.subject}
        if attempt.succeeded:
            (certain.add if attempt.exists else certain.discard)(attempt.subject)
    return certain, set()
