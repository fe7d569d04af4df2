"""What every client must be able to do. Each client's tests inherit `Scenario`, and give it a
`client` that does these things in that driver's own way."""

from collections.abc import Callable, Sequence
from typing import Protocol

import pytest

from harness import Connection

# Each type, with a plain value and an awkward one. Times stay within what every driver's own types
# can hold: JavaScript has milliseconds, ODBC whole seconds of a day, and Python no months.
TYPES = {
    "BOOLEAN": ("true", "false"),
    "TINYINT": ("7", "-128"),
    "SMALLINT": ("300", "-32768"),
    "INTEGER": ("70000", "-2147483648"),
    "BIGINT": ("5000000000", "9223372036854775807"),
    "DECIMAL(12,4)": ("19.99", "-0.0001"),
    "DECIMAL": ("10000", "-12345678901234567890.123456789"),
    "REAL": ("1.5", "-3.4e38"),
    "DOUBLE": ("0.1", "-1.7976931348623157e308"),
    "VARCHAR": ("größe 日本 🌊", 'it\'s "a\\b"; %s ? $1 :x'),
    "VARCHAR(5)": ("short", ""),
    "VARBINARY": ("\\x00ff5c27", "\\x"),
    "DATE": ("2026-01-05", "1899-12-31"),
    "TIME": ("10:30:15", "00:00:00"),
    "TIMESTAMP": ("2026-01-05 10:30:15.25", "1969-12-31 23:59:59.999"),
    "TIMESTAMP_LTZ": ("2026-01-05 10:30:15.25+02", "1969-12-31 23:59:59.999+00"),
    "INTERVAL": ("3 days 04:05:06.789", "-2 days"),
    "UUID": ("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "00000000-0000-0000-0000-000000000000"),
    "JSON": ('{"a": [1, null, "é"]}', "{}"),
    "ARRAY<INTEGER>": ("{1,NULL,-3}", "{}"),
    "ARRAY<VARCHAR>": ('{"a,b","",NULL,"NULL","\\""}', "{}"),
    "ARRAY<DOUBLE>": ("{0.1,-2.5}", "{}"),
    "ARRAY<ARRAY<INTEGER>>": ("[[1], [2, 3]]", "[]"),
    "MAP<VARCHAR, INTEGER>": ('{"a": 1, "b": null}', "{}"),
    "STRUCT<city VARCHAR, zips ARRAY<INTEGER>>": ('{"city": "Oslo", "zips": [150]}', "{}"),
}
COLUMNS = [f"c{i}" for i in range(len(TYPES))]
READ_SAMPLES = "SELECT * FROM samples"
WRITE_COPY = f"INSERT INTO copies VALUES ({', '.join(f'${i + 1}' for i in range(len(TYPES) + 1))})"
WRITE_NOTE = "INSERT INTO notes VALUES ($1, $2)"
# More runs than any driver takes before it prepares a statement and turns to binary forms.
RUNS = 7
UNIQUE_VIOLATION = "23505"

Row = list[str]


class RefusedError(Exception):
    """The server's error, as its SQLSTATE."""


class Client(Protocol):
    """One connection. Parameters are written $1, $2, and values come back as text."""

    def query(self, sql: str, parameter: str) -> list[Row]: ...

    def batch(self, sql: str, rows: Sequence[tuple[int, str]]) -> None:
        """Runs it for each row in one transaction, without waiting in between if the driver can.
        Raises RefusedError."""

    def copy(self, select: str, insert: str) -> None:
        """Reads rows into the driver's own types, and passes each back as parameters."""

    def follow(self, sql: str, count: int, on_row: Callable[[Row], None]) -> None:
        """Hands on each row of a continuous query as it comes, and leaves it after `count`."""


def create_relations(db: Connection) -> None:
    columns = ", ".join(f"{name} {kind}" for name, kind in zip(COLUMNS, TYPES, strict=True))
    db.execute(f"""
        CREATE STREAM clicks (page VARCHAR);
        CREATE MATERIALIZED VIEW hits AS SELECT page, count(*) AS n FROM clicks GROUP BY page;
        INSERT INTO clicks VALUES ('home'), ('it''s'), ('home');
        CREATE TABLE notes (id INTEGER PRIMARY KEY, note VARCHAR);
        CREATE TABLE samples (id INTEGER, {columns});
        CREATE TABLE copies (id INTEGER, {columns});
        INSERT INTO samples (id) VALUES (2)""")
    for number, values in enumerate(zip(*TYPES.values(), strict=True)):
        literals = ", ".join("'" + value.replace("'", "''") + "'" for value in values)
        db.execute(f"INSERT INTO samples VALUES ({number}, {literals})")


def assert_copied(db: Connection, times: int, where: str = "true") -> None:
    samples = db.execute(f"SELECT * FROM samples WHERE {where} ORDER BY id").fetchall()
    copies = db.execute("SELECT * FROM copies ORDER BY id").fetchall()
    assert len(copies) == times * len(samples) > 0
    for i, copy in enumerate(copies):
        sample = samples[i // times]
        names = ["id", *TYPES]
        assert dict(zip(names, copy, strict=True)) == dict(zip(names, sample, strict=True))


def notes(db: Connection) -> list[tuple[int, str]]:
    return db.execute("SELECT * FROM notes ORDER BY id").fetchall()


def is_running(db: Connection, sql: str) -> bool:
    activity = "SELECT pid FROM pg_stat_activity WHERE state = 'active' AND starts_with(query, %s)"
    return db.execute(activity, [sql]).rowcount > 0


def assert_usable(client: Client) -> None:
    assert client.query("SELECT n FROM hits WHERE page = $1", "home") == [["2"]]


@pytest.mark.usefixtures("relations")
class Scenario:
    def test_reads_a_view(self, client: Client, db: Connection) -> None:
        for run in range(1, RUNS + 1):
            found = client.query("SELECT page, n FROM hits WHERE page = $1", "it's")
            assert found == [["it's", str(run)]]
            db.execute("INSERT INTO clicks VALUES ('it''s')")

    def test_writes_with_parameters(self, client: Client, db: Connection) -> None:
        rows = [(i, f"'); é {i}") for i in range(300)]
        client.batch(WRITE_NOTE, rows)
        assert notes(db) == rows

    def test_round_trips_every_type(self, client: Client, db: Connection) -> None:
        for _ in range(RUNS):
            client.copy(READ_SAMPLES, WRITE_COPY)
        assert_copied(db, RUNS)

    def test_follows_a_continuous_query(self, client: Client, db: Connection) -> None:
        db.execute("CREATE STREAM ticks (k VARCHAR); INSERT INTO ticks VALUES ('a')")
        sql = "SELECT k, count(*) AS n FROM ticks GROUP BY k"
        seen: list[Row] = []

        def on_row(row: Row) -> None:  # The next row exists only once this one has arrived.
            seen.append(row)
            if len(seen) < 3:
                db.execute("INSERT INTO ticks VALUES ('a')")

        client.follow(sql, 3, on_row)
        assert seen == [["insert", "a", "1"], ["update", "a", "2"], ["update", "a", "3"]]
        assert_usable(client)

    def test_recovers_from_an_error_in_mid_pipeline(self, client: Client, db: Connection) -> None:
        with pytest.raises(RefusedError, match=UNIQUE_VIOLATION):
            client.batch(WRITE_NOTE, [(1, "a"), (2, "b"), (1, "again"), (3, "c")])
        assert notes(db) == []
        client.batch(WRITE_NOTE, [(1, "a"), (3, "c")])
        assert notes(db) == [(1, "a"), (3, "c")]
        assert_usable(client)
