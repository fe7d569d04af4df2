"""Values of every type through drivers, in both of the protocol's forms."""

import asyncio
import json
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import asyncpg
import psycopg
import pytest
from psycopg.types.json import Json

SAMPLES = {
    "BOOLEAN": True,
    "TINYINT": -128,
    "SMALLINT": 32767,
    "INTEGER": -(2**31),
    "BIGINT": 2**63 - 1,
    "DECIMAL(10,2)": Decimal("-12.50"),
    "REAL": 0.25,
    "DOUBLE": 1e300,
    "VARCHAR": 'é "{,}" \\ NULL',
    "VARBINARY": b"\x00\xff\\",
    "DATE": date(1969, 12, 31),
    "TIME": time(23, 59, 59, 999999),
    "TIMESTAMP": datetime(1, 1, 1, 0, 0, 0, 1),
    "TIMESTAMP_LTZ": datetime(2026, 3, 9, 7, 45, tzinfo=UTC),
    "INTERVAL": timedelta(days=-3, microseconds=5),
    "UUID": UUID(int=2**100),
}
EVENT = {"id": 1, "tags": ["a", None], "sizes": {"x": [1, 2]}}
EVENT_TYPE = "STRUCT<id INT, tags ARRAY<VARCHAR>, sizes MAP<VARCHAR, ARRAY<INT>>>"


@pytest.mark.parametrize("form", ["t", "b"])
def test_scalars_and_their_arrays_survive_the_log(db, form):
    db.execute("SET TimeZone = 'Asia/Kolkata'")
    for number, (name, value) in enumerate(SAMPLES.items()):
        db.execute(f"CREATE STREAM s{number} (v {name}, a ARRAY<{name}>)")
        rows = [(value, [value, None, value]), (None, []), (None, None)]
        for row in rows:
            db.execute(f"INSERT INTO s{number} VALUES (%{form}, %{form})", row)
        read = db.execute(f"SELECT * FROM s{number} EMIT SNAPSHOT", binary=form == "b")
        assert read.fetchall() == rows, name


@pytest.mark.parametrize("form", ["t", "b"])
def test_other_nested_values_travel_as_json(db, form):
    db.execute(f"CREATE STREAM s (e {EVENT_TYPE}, m ARRAY<ARRAY<INT>>, j ARRAY<JSON>)")
    values = (Json(EVENT), Json([[1], []]), [Json({"a": 1})])
    db.execute(f"INSERT INTO s VALUES (%{form}, %{form}, %{form})", values)
    read = db.execute("SELECT * FROM s EMIT SNAPSHOT", binary=form == "b")
    assert read.fetchall() == [(EVENT, [[1], []], [{"a": 1}])]


def test_an_array_parameter_serves_any(db):
    query = "SELECT x FROM (VALUES (1), (2), (3)) AS t (x) WHERE x = ANY (%s) ORDER BY x"
    assert db.execute(query, ([3, 1, 70000],)).fetchall() == [(1,), (3,)]
    with pytest.raises(psycopg.errors.FeatureNotSupported, match="several dimensions"):
        db.execute("SELECT %b", ([[1], [2]],))


def test_asyncpg_reads_and_sends_text_arrays_and_structs(server):
    async def exchange():
        given = server.parameters()
        given["database"] = given.pop("dbname")
        keys = ("host", "port", "user", "password", "database")
        connection = await asyncpg.connect(**{key: given[key] for key in keys})
        try:
            query = f"SELECT $1::text[] || 'c'::text, CAST($2 AS {EVENT_TYPE})"
            return await connection.fetchrow(query, ["a", None], json.dumps(EVENT))
        finally:
            await connection.close()

    texts, event = asyncio.run(exchange())
    assert (texts, json.loads(event)) == (["a", None, "c"], EVENT)


def test_small_json_that_would_make_a_huge_value_is_refused(db):
    fields = ", ".join(f"f{number} INT" for number in range(1600))
    with pytest.raises(psycopg.errors.ProgramLimitExceeded, match="64 MiB"):
        db.execute(f"SELECT CAST('[' || repeat('{{}},', 999999) || '{{}}]' AS STRUCT<{fields}>[])")
