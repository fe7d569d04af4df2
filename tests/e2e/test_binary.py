"""Binary forms in parameters, results and COPY, against PostgreSQL's own."""

import io
import json

import psycopg
import pytest

from postgres import postgres
from test_protocol import VALUES, with_asyncpg

SCALARS = VALUES | {"JSON": '{"a": [1, null]}'}
COLUMNS = [
    *((name, value) for name, value in SCALARS.items()),
    *((f"{name}[]", [value, None]) for name, value in SCALARS.items() if name != "VARCHAR"),
    ("TEXT[]", ["a,b", "", None]),
]
CREATE = f"CREATE TABLE t ({', '.join(f'c{i} {name}' for i, (name, _) in enumerate(COLUMNS))})"
HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
TRAILER = b"\xff\xff"


def copy_out(db, source="t"):
    with db.cursor().copy(f"COPY {source} TO STDOUT (FORMAT binary)") as copy:
        return [bytes(block) for block in copy]


def copy_in(db, data, step=1 << 20, target="t"):
    with db.cursor().copy(f"COPY {target} FROM STDIN (FORMAT binary)") as copy:
        for at in range(0, len(data), step):
            copy.write(data[at : at + step])


def test_copy_speaks_postgresqls_very_bytes(db):
    with postgres() as oracle:
        for side in (db, oracle):
            side.execute(CREATE)
        assert copy_out(db) == copy_out(oracle) == [HEADER + TRAILER]
        casts = ", ".join(f"%s::{name}" for name, _ in COLUMNS)
        oracle.execute(f"INSERT INTO t VALUES ({casts})", [value for _, value in COLUMNS])
        oracle.execute("INSERT INTO t DEFAULT VALUES")
        copy_in(db, b"".join(copy_out(oracle)), step=7)
        ordered = "(SELECT * FROM t ORDER BY c0)"
        assert copy_out(db, ordered) == copy_out(oracle, ordered)


def test_asyncpg_loads_and_reads_every_type(server):
    # Arrays other than these make asyncpg look their types up in the catalog.
    columns = [*SCALARS.items(), ("TEXT[]", ["a", None])]
    row = tuple(value for _, value in columns)

    async def work(connection):
        definitions = ", ".join(f"c{i} {name}" for i, (name, _) in enumerate(columns))
        await connection.execute(f"CREATE TABLE t ({definitions})")
        assert await connection.copy_records_to_table("t", records=[row] * 3000) == "COPY 3000"
        exported = io.BytesIO()
        await connection.copy_from_table("t", output=exported, format="binary")
        await connection.copy_to_table("t", source=io.BytesIO(exported.getvalue()), format="binary")
        assert [tuple(found) for found in await connection.fetch("SELECT * FROM t")] == [row] * 6000

    with_asyncpg(server, work)


@pytest.mark.parametrize("binary", [False, True])
def test_arrays_round_trip_as_parameters(db, binary):
    for name, value in VALUES.items():
        sql = f"SELECT CAST({'%b' if binary else '%t'} AS {name}[])"
        assert db.execute(sql, [[value, None]], binary=binary).fetchone() == ([value, None],), name


def test_structs_and_maps_travel_as_json(db):
    db.execute("CREATE TABLE t (s STRUCT<a INTEGER, b TEXT[]>, m MAP<TEXT, DOUBLE>, n INTEGER[][])")
    row = ({"a": 1, "b": ["x"]}, {"k": 1.5}, [[1], [2, 3]])
    db.execute("INSERT INTO t VALUES (%s, %s, %s)", [json.dumps(value) for value in row])
    copy_in(db, b"".join(copy_out(db)))
    for binary in (False, True):
        assert db.execute("SELECT * FROM t", binary=binary).fetchall() == [row, row]


def test_a_bad_file_loads_nothing_and_names_its_fault(db):
    db.execute("CREATE TABLE t (n INTEGER NOT NULL)")
    good = HEADER + b"\0\1\0\0\0\4\0\0\0\7"
    for data, sqlstate, complaint in [
        (HEADER[:5], "22P04", "unexpected EOF"),
        (b"7\n", "22P04", "signature"),
        (HEADER[:11] + b"\0\1\0\0" + bytes(4), "22P04", "header"),
        (good[:-1], "22P04", "unexpected EOF"),
        (good + b"\0\2", "22P04", "row 2: row field count is 2, expected 1"),
        (good + b"\0\1\x7f\0\0\0", "54000", "row 2"),
        (good + b"\0\1\0\0\0\1x", "22P03", 'row 2, column "n"'),
        (good + b"\0\1\xff\xff\xff\xff", "23502", 'row 2, column "n"'),
        (good + TRAILER + b"x", "22P04", "after EOF marker"),
    ]:
        with pytest.raises(psycopg.Error, match=complaint) as failure:
            copy_in(db, data)
        assert failure.value.sqlstate == sqlstate
    copy_in(db, good)
    assert db.execute("SELECT * FROM t").fetchall() == [(7,)]
