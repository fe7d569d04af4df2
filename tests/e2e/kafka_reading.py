"""What the tests of reading from Kafka share. Their records are {"n": number}, in store k."""

from collections.abc import Iterable
from typing import Any

from harness import Connection


def numbered(numbers: Iterable[int], **more: object) -> list[dict[str, object]]:
    return [{"n": n, **more} for n in numbers]


def create_stream(db: Connection, topic: str, columns: str = "n BIGINT", extra: str = "") -> str:
    db.execute(f"CREATE STREAM {topic} ({columns}) WITH ('store' = 'k' {extra})")
    return topic


def create_totals(db: Connection, view: str, source: str) -> None:
    db.execute(
        f"CREATE MATERIALIZED VIEW {view} AS SELECT count(*) AS c, sum(n) AS s FROM {source} "
        f"QUERY WITH ('query.name' = '{view}')"
    )


def totals_of(numbers: Iterable[int]) -> tuple[int, int | None]:
    listed = list(numbers)
    return len(listed), sum(listed) if listed else None


def totals(db: Connection, view: str, *, flush: bool = True) -> tuple[Any, ...] | None:
    if flush:
        db.execute("FLUSH")
    return db.execute(f"SELECT c, s FROM {view}").fetchone()


def snapshot(db: Connection, source: str) -> list[int]:
    return sorted(row[0] for row in db.execute(f"SELECT n FROM {source} EMIT SNAPSHOT"))
