"""Events posted by curl, beside psql's \\copy of the same rows as CSV into the same stream. Each
request, like each COPY, is one durable transaction. A request holds at most 500,000 rows."""

import json
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from side_by_side import Comparison, take_turns

from bench import EVENTS, TIMEOUT_S, Target, check, seconds_of
from harness import PASSWORD, Server

GOAL = 0.5
ROWS_PER_REQUEST = 500_000
DIGEST = "SELECT count(*), sum(id), sum(region), max(name), sum(amount) FROM events EMIT SNAPSHOT"

Row = dict[str, object]


def as_csv(rows: list[Row]) -> str:
    return "".join(",".join(map(str, row.values())) + "\n" for row in rows)


BODIES: dict[str, tuple[str, Callable[[list[Row]], str]]] = {
    "CSV": ("text/csv", lambda rows: ",".join(rows[0]) + "\n" + as_csv(rows)),
    "JSON Lines": ("application/x-ndjson", lambda rows: "\n".join(map(json.dumps, rows))),
    "a JSON array": ("application/json", json.dumps),
}


def post(server: Server, kind: str, paths: list[Path]) -> None:
    url = server.http_url() + "api/v1/relations/events/events"
    each = ["--silent", "--show-error", "--fail", "--noproxy", "*", "--user", f"admin:{PASSWORD}"]
    each += ["--header", f"Content-Type: {kind}", "--request", "POST"]
    uploads = [word for path in paths for word in ("--upload-file", str(path), url)]
    subprocess.check_output(["curl", *each, *uploads], timeout=TIMEOUT_S)


def compare(folder: Path, rows: int) -> Iterator[Comparison]:
    events: list[Row] = [
        {"id": n, "region": n % 97, "name": f"customer {n}", "amount": n * 7919 % 10**6}
        for n in range(rows)
    ]
    csv = folder / "events.csv"
    csv.write_text(as_csv(events))
    with Server(folder, "--http-port", "auto") as server:
        server.start()
        target = Target(server.parameters(), folder)
        target.db.execute(f"CREATE STREAM {EVENTS}")
        target.load(csv)
        expected = target.rows(DIGEST)

        def timed(load: Callable[[], None]) -> float:
            target.db.execute(f"DROP STREAM events; CREATE STREAM {EVENTS}")
            seconds = seconds_of(load)
            check("the stream's digest", target.rows(DIGEST), expected)
            return seconds

        for name, (kind, spell) in BODIES.items():
            paths = []
            for first in range(0, rows, ROWS_PER_REQUEST):
                paths.append(folder / f"body{first}")
                paths[-1].write_text(spell(events[first : first + ROWS_PER_REQUEST]))
            ours = partial(timed, partial(post, server, kind, paths))
            beside = partial(timed, partial(target.load, csv))
            work = f"HTTP events as {name}, beside `\\copy`"
            yield Comparison(take_turns(work, rows, ours, beside), GOAL)
        target.db.close()
