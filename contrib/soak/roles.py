"""The clients of schema.sql. Each checks every answer that it gets."""

import json
import random
from contextlib import ExitStack
from typing import Any

from api import JSON_LINES
from turns import Client, Stage, StageApi, expect

BATCH = 20
NOTE = "n" * 60
HTTP_WRITERS_FROM = 1000
TOTALS = "SELECT n, last, total FROM totals WHERE writer = %s"

acknowledged: dict[int, int] = {}  # The last event of each writer that is known to be committed.


def totals_of(count: int) -> tuple[int, int, int]:
    return count, count, count * (count + 1) // 2


def some_writer() -> tuple[int, int]:
    """A writer, and how many events a strict read that begins now must see of it."""
    return random.choice(list(acknowledged.items()))


def check_totals(what: str, row: Any, at_least: int) -> int:
    """Returns the number of events, which must be a whole number of commits without a gap."""
    found = tuple(map(int, row or (0, 0, 0)))
    count = max(found[0] - found[0] % BATCH, at_least)
    expect(what, found, totals_of(count))
    return count


class Writer(Client):
    """Each transaction writes a stream and a table."""

    period_s = 1.0

    def __init__(self, stage: Stage, number: int) -> None:
        super().__init__(stage, number)
        acknowledged[number] = self.sent = 0

    def begin(self) -> None:
        super().begin()
        row = self.db.execute(TOTALS, [self.number]).fetchone()
        count = check_totals(f"writer {self.number}", row, 0)
        expect(f"writer {self.number} after a kill", count, acknowledged[self.number], self.sent)
        acknowledged[self.number] = self.sent = count

    def turn(self) -> None:
        first = self.sent + 1
        self.sent += BATCH
        self.write(first, self.sent)
        acknowledged[self.number] = self.sent

    def write(self, first: int, last: int) -> None:
        rows = f"FROM generate_series({first}, {last}) AS numbers (seq)"
        self.db.execute(
            f"""INSERT INTO events SELECT {self.number}, seq, '{NOTE}' {rows};
                DELETE FROM recent WHERE writer = {self.number};
                INSERT INTO recent (writer, seq) SELECT {self.number}, seq {rows}"""
        )


class HttpWriter(Writer):
    def __init__(self, stage: Stage, number: int) -> None:
        super().__init__(stage, HTTP_WRITERS_FROM + number)

    def write(self, first: int, last: int) -> None:
        events = ({"writer": self.number, "seq": n, "note": NOTE} for n in range(first, last + 1))
        body = "\n".join(map(json.dumps, events))
        answer = StageApi(self.stage).post_events("events", body, JSON_LINES)
        expect("posted events", answer.json(), {"events": BATCH})


class PointReader(Client):
    """Half of them prepare their statement, and half send a new text each time."""

    period_s = 2.0

    def turn(self) -> None:
        writer, count = some_writer()
        if self.number % 2:
            cursor = self.db.execute(TOTALS, [writer], prepare=True)
        else:
            cursor = self.db.execute(f"{TOTALS % writer} AND n <> -{self.turns}", prepare=False)
        check_totals(f"a read of writer {writer}", cursor.fetchone(), count)


class Idler(PointReader):
    period_s = 120.0


class Auditor(Client):
    """Reads the ends of the chains of queries."""

    period_s = 2.0

    def turn(self) -> None:
        known = dict(acknowledged)
        matched = self._by_writer("SELECT writer, n, last, total FROM matched_totals")
        counts = self._by_writer("SELECT writer, n FROM counts")
        for writer, count in known.items():
            check_totals(f"the join's writer {writer}", matched.get(writer), count)
            (found,) = counts.get(writer, [0])
            check_totals(f"the changelog's writer {writer}", totals_of(found), count)
        for writer, (count, last) in self._by_writer("SELECT * FROM closed").items():
            expect(f"the closed windows of writer {writer}", count, last)
        apart = self._by_writer(
            f"""SELECT writer, t.last, l.last, l.n FROM totals t FULL JOIN latest l USING (writer)
                WHERE writer < {HTTP_WRITERS_FROM}
                    AND (t.last IS DISTINCT FROM l.last OR l.n <> {BATCH})"""
        )
        expect("transactions that show in part", apart, {})
        expect("dead letters", self.db.execute("SELECT * FROM sys.dead_letters").fetchall(), [])

    def _by_writer(self, sql: str) -> dict[int, list[Any]]:
        return {writer: rest for writer, *rest in self.db.execute(sql)}


class Follower(Client):
    """Keeps a continuous result open: half of them a stream's new events, half a view's changes."""

    period_s = 2.0

    def begin(self) -> None:
        super().begin()
        writer, _ = some_writer()
        self._last = 0
        latest = "WITH ('starting.position' = 'latest')"
        select = (
            f"SELECT seq FROM events {latest} WHERE writer = {writer}"
            if self.number % 2
            else f"SELECT * FROM totals WHERE writer = {writer} EMIT CHANGES"
        )
        self.db.execute(f"DECLARE live CURSOR WITH HOLD FOR {select}")

    def turn(self) -> None:
        for row in self.db.execute("FETCH 10000 FROM live WITH (timeout = '10ms')"):
            if self.number % 2:
                expect("a followed stream", row[0], self._last + 1 if self._last else row[0])
                self._last = row[0]
            else:
                self._last = check_totals("a followed view", row[2:], self._last)


class Visitor(PointReader):
    """Connects anew for each turn, some with TLS, and leaves something unfinished behind."""

    period_s = 5.0
    UNFINISHED = (
        "BEGIN; INSERT INTO events VALUES (0, -1, 'never committed')",
        "BEGIN; INSERT INTO recent (writer, seq) VALUES (-1, {number}); SAVEPOINT s",
        "DECLARE c CURSOR WITH HOLD FOR SELECT * FROM totals EMIT CHANGES",
        "PREPARE p AS SELECT * FROM latest ORDER BY last; EXECUTE p",
    )

    def turn(self) -> None:
        self.close()
        self.db = self.stage.connect(sslmode=random.choice(["disable", "require"]))
        super().turn()
        self.db.execute(random.choice(self.UNFINISHED).format(number=self.number))


class HttpReader(Client):
    """Holds a continuous answer open from one turn to the next, and then drops it."""

    period_s = 5.0

    def begin(self) -> None:
        self.close()

    def turn(self) -> None:
        api = StageApi(self.stage)
        writer, count = some_writer()
        rows = api.sql(TOTALS % writer).rows()
        check_totals(f"an HTTP read of writer {writer}", rows and rows[0], count)
        expect("metrics", api.get("/metrics").status, 200)
        self.close()
        self._held = ExitStack()
        next(self._held.enter_context(api.stream("SELECT * FROM totals EMIT CHANGES")))

    def close(self) -> None:
        if hasattr(self, "_held"):
            self._held.close()
