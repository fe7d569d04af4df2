"""pg_catalog and information_schema, read directly and by asyncpg."""

import asyncio

import asyncpg
import psycopg
import pytest

from postgres import postgres
from sample_catalog import SAMPLE
from wire import Wire

SHARED = """
CREATE TABLE t (a INTEGER, "B" BIGINT NOT NULL, c VARCHAR(7), d NUMERIC(9,3), e TIMESTAMPTZ(2),
                f DATE, g BOOLEAN, h INTEGER[], i UUID, j REAL, k BYTEA, PRIMARY KEY ("B", a));
CREATE INDEX ix ON t (c, a);
COMMENT ON COLUMN t.c IS 'third';
"""
AS_IN_POSTGRES = [
    "SELECT attname, atttypid, attlen, attnum, atttypmod, attnotnull,"
    " format_type(atttypid, atttypmod), atttypid::regtype, col_description(attrelid, attnum)"
    " FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0 ORDER BY attnum",
    "SELECT indexrelid::regclass::text, indkey, indkey[0], array_upper(indkey, 1),"
    " 1 = ANY (indkey), array_length(indkey, 1), indisprimary, pg_get_indexdef(indexrelid),"
    " pg_get_indexdef(indexrelid, 1, true)"
    " FROM pg_index WHERE indrelid = 'public.t'::regclass ORDER BY 1",
    "SELECT conname, conkey, contype, connamespace::regnamespace, pg_get_constraintdef(oid)"
    " FROM pg_constraint WHERE conrelid = to_regclass('t')",
    "SELECT column_name, ordinal_position, is_nullable, data_type, character_maximum_length,"
    " numeric_precision, numeric_precision_radix, numeric_scale, datetime_precision, udt_name"
    " FROM information_schema.columns WHERE table_name = 't' ORDER BY 2",
    "SELECT table_schema, table_type FROM information_schema.tables WHERE table_name = 't'",
    "SELECT constraint_name, column_name, ordinal_position"
    " FROM information_schema.key_column_usage WHERE table_name = 't' ORDER BY 3",
    "SELECT indexname, indexdef FROM pg_indexes WHERE tablename = 't' ORDER BY 1",
    "SELECT '-1'::oid, (-2)::oid, 7::oid = 7, 4000000000::oid::int8, 0::regclass, 99::regtype",
    "SELECT 'abc'::\"char\", 'abc'::char(2), '1 2'::int2vector, '23 25'::oidvector::text",
    "SELECT 'int'::regtype, 'pg_catalog.text'::regtype::oid, '_int8'::regtype, to_regclass('no')",
    "SELECT pg_size_pretty(n) FROM (VALUES (0::int8), (10239), (10240), (-20000000), (10485247),"
    " (10485248), (9223372036854775807)) v (n)",
    "SELECT 'no'::regclass",
    "SELECT 'a.b.c.d'::regnamespace",
    "SELECT 'no'::regtype",
    "SELECT 5000000000::oid",
    "SELECT has_table_privilege('t', 'fly')",
    "SELECT current_setting('no')",
    "SELECT current_setting('no', true)",
]


def test_answers_are_postgres_answers(db):
    with postgres() as oracle:
        db.execute(SHARED)
        oracle.execute(SHARED)
        ours, theirs = Wire(db), Wire(oracle)
        for sql in AS_IN_POSTGRES:
            got, wanted = ours.execute(sql), theirs.execute(sql)
            assert (got.rows, got.sqlstate) == (wanted.rows, wanted.sqlstate), (sql, got.error)
        types = "SELECT oid, typname, typelem, typcategory, format_type(oid, NULL) FROM pg_type"
        known = theirs.execute(types).rows
        assert [row for row in ours.execute(types).rows if row not in known] == []


def test_every_relation_can_be_read_and_lists_its_columns(db):
    db.execute(SAMPLE)
    relations = db.execute(
        "SELECT oid::regclass::text, array_agg(attname ORDER BY attnum)"
        " FROM pg_class JOIN pg_attribute ON attrelid = oid WHERE relkind <> 'i' GROUP BY 1"
    ).fetchall()
    assert len(relations) > 60
    for name, columns in relations:
        for binary in (False, True):
            cursor = db.execute(f"SELECT * FROM {name} EMIT SNAPSHOT", binary=binary)
            assert [column.name for column in cursor.description] == columns


def test_ids_last_and_changes_show_at_once(server, db):
    db.execute(SAMPLE)
    sql = "SELECT oid, obj_description(oid), current_setting('application_name') FROM pg_class"
    sql += " WHERE relname = 'orders'"
    oid, comment, _ = db.execute(sql, prepare=True).fetchone()
    assert comment == "What was sold"
    db.execute("COMMENT ON TABLE orders IS 'new'")
    assert db.execute(sql, prepare=True).fetchone()[1] == "new"
    db.execute("SET application_name = 'other'")
    assert db.execute(sql, prepare=True).fetchone()[2] == "other"
    server.restart()
    assert server.connect().execute(sql).fetchone()[0] == oid


def test_built_in_tables_of_one_shape_are_told_apart(db):
    sql = "SELECT name FROM sys.databases UNION ALL SELECT name FROM sys.stores ORDER BY 1"
    assert db.execute(sql).fetchall() == [("local",), ("millrace",)]


def test_definitions_show_only_with_a_privilege(server, db):
    db.execute(SAMPLE + "CREATE USER guest PASSWORD 'a long password'")
    guest = server.connect(user="guest", password="a long password")
    sql = """SELECT pg_get_viewdef('large'), obj_description('orders'::regclass),
        col_description('orders'::regclass, 4), (SELECT min(adbin) FROM pg_attrdef),
        (SELECT min(description) FROM pg_description WHERE classoid = 'pg_class'::regclass),
        (SELECT reloptions FROM pg_class WHERE relname = 'clicks'),
        (SELECT min(table_name) FROM information_schema.columns WHERE table_schema = 'public')"""
    assert set(guest.execute(sql).fetchone()) == {None}
    db.execute("GRANT SELECT ON large, orders, clicks TO guest")
    assert None not in guest.execute(sql).fetchone()
    assert db.execute(
        "SELECT relacl, has_table_privilege('guest', oid, 'SELECT'),"
        " has_table_privilege('guest', oid, 'INSERT') FROM pg_class WHERE relname = 'orders'"
    ).fetchone() == (["admin=rawdD/admin", "guest=r/admin"], True, False)


def test_names_show_only_with_a_privilege(server, db):
    db.execute(SAMPLE + "CREATE DATABASE second; CREATE USER guest PASSWORD 'a long password'")
    guest = server.connect(user="guest", password="a long password")
    sql = """SELECT relname FROM pg_class WHERE oid >= 16384
        UNION SELECT attname FROM pg_attribute WHERE attrelid >= 16384
        UNION SELECT conname FROM pg_constraint
        UNION SELECT proname FROM pg_proc WHERE oid >= 16384
        UNION SELECT nspname FROM pg_namespace WHERE oid >= 16384
        UNION SELECT datname FROM pg_database
        UNION SELECT name FROM sys.relations
        UNION SELECT name FROM generate_series(16384, 17000) AS s (n),
            unnest(ARRAY[n::regclass::text, n::regproc::text]) AS u (name) WHERE name !~ '^[0-9]'"""
    assert {name for (name,) in guest.execute(sql)} == {"millrace", "public"}
    with pytest.raises(psycopg.errors.UndefinedTable) as missing:
        guest.execute("SELECT * FROM price")
    assert missing.value.diag.message_hint is None
    db.execute("GRANT SELECT ON prices TO guest; GRANT EXECUTE ON FUNCTION twice TO guest")
    granted = {"prices", "prices_pkey", "item", "price", "twice"}
    assert {name for (name,) in guest.execute(sql)} == {"millrace", "public"} | granted


@pytest.mark.parametrize(
    ("sql", "wanted"),
    [
        ("SELECT total AS t, id + 1, shop FROM orders", ["orders.total", None, "orders.shop"]),
        ("SELECT * FROM hits h (a, b)", ["hits.page", "hits.n"]),
        ("SELECT l.id, o.note FROM large l JOIN orders o USING (id)", ["large.id", "orders.note"]),
        ("SELECT max(id), shop FROM orders GROUP BY shop ORDER BY 1", [None, "orders.shop"]),
        ("SELECT relname FROM pg_class", ["pg_class.relname"]),
        ("SELECT state FROM sys.queries", ["sys.queries.state"]),
        ("SELECT id FROM orders UNION SELECT n FROM hits", [None]),
        ("DECLARE c CURSOR FOR SELECT page FROM clicks; FETCH 0 IN c", ["clicks.page"]),
        ("PREPARE p AS SELECT note FROM orders; EXECUTE p", ["orders.note"]),
    ],
)
def test_results_tell_where_their_columns_come_from(db, sql, wanted):
    db.execute(SAMPLE)
    result = db.pgconn.exec_(sql.encode())
    name = """SELECT max(attrelid::regclass::text || '.' || attname) FROM pg_attribute
        WHERE attrelid = %s AND attnum = %s"""
    origins = [(result.ftable(i), result.ftablecol(i)) for i in range(result.nfields)]
    assert [db.execute(name, origin).fetchone()[0] for origin in origins] == wanted


def test_each_database_has_its_own_relations(server, db):
    db.execute(SAMPLE + "CREATE DATABASE second")
    (oid,) = db.execute("SELECT 'orders'::regclass::oid").fetchone()
    second = server.connect(dbname="second")
    assert second.execute("SELECT * FROM pg_tables").fetchall() == []
    assert second.execute(f"SELECT obj_description({oid})").fetchone() == (None,)


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("CREATE TABLE pg_catalog.t (a INT)", "cannot be changed"),
        ("DROP VIEW information_schema.tables", "cannot"),
        ("DELETE FROM pg_class", "cannot write"),
        ("SELECT * FROM pg_catalog.pg_nothing", "does not exist"),
        ("CREATE STREAM s (a ARRAY<regclass>)", "cannot be stored"),
        ("CREATE TABLE t AS SELECT oid FROM pg_class", "cannot be stored"),
        ("CREATE MATERIALIZED VIEW v AS SELECT tablename FROM pg_tables", "following"),
        ("CREATE STREAM s AS SELECT page::regclass::text FROM clicks", "cannot read the catalog"),
        ("SELECT set_config('role', 'sysadmin', false)", "not supported"),
        ("SELECT set_config('TimeZone', NULL, false)", "not supported"),
        ("SELECT set_config('TimeZone', 'Mars', false)", "time zone"),
        ("SELECT set_config('server_version', '9', false)", "cannot be changed"),
    ],
)
def test_refusals(db, sql, message):
    db.execute("CREATE STREAM clicks (page VARCHAR)")
    with pytest.raises(psycopg.Error, match=message):
        db.execute(sql)


def test_asyncpg_introspects_types_through_its_pool(server):
    parameters = server.parameters()
    parameters["database"] = parameters.pop("dbname")
    parameters["timeout"] = parameters.pop("connect_timeout")

    async def use_pool():
        async with asyncpg.create_pool(min_size=1, max_size=1, **parameters) as pool:
            assert await pool.fetchval("SELECT $1::int4[] || 3", [1, 2]) == [1, 2, 3]
            assert await pool.fetchval("SELECT ARRAY[true]") == [True]
            async with pool.acquire() as connection:
                await connection.set_type_codec(
                    "json", schema="pg_catalog", encoder=str, decoder=str.upper
                )
                assert await connection.fetchval("""SELECT '"a"'::json""") == '"A"'
            row = await pool.fetchrow(
                "SELECT oid, relkind FROM pg_class WHERE oid = $1::regclass", "pg_class"
            )
            assert tuple(row) == (1259, b"v")

    asyncio.run(use_pool())


def test_a_select_list_may_be_empty(db):
    db.execute(SAMPLE)
    exists = "SELECT EXISTS (SELECT FROM pg_tables WHERE tablename = %s)"
    assert [db.execute(exists, [name]).fetchone() for name in ("orders", "x")] == [
        (True,),
        (False,),
    ]
    assert db.execute("SELECT FROM generate_series(1, 3)").rowcount == 3
    with pytest.raises(psycopg.errors.Error, match="at least one column"):
        db.execute("CREATE VIEW nothing AS SELECT FROM orders")


def test_an_id_alone_tells_nothing_of_an_index_or_function(server, db):
    db.execute(SHARED + "CREATE FUNCTION f(n INT) RETURNS INT RETURN n")
    db.execute("CREATE USER ana PASSWORD 'a'; REVOKE EXECUTE ON FUNCTION f FROM PUBLIC")
    ids = db.execute("SELECT 'ix'::regclass::oid, 't_pkey'::regclass::oid, 'f'::regproc::oid")
    sql = (
        "SELECT pg_get_indexdef({0}), pg_get_constraintdef({1}),"
        " pg_get_function_arguments({2}), pg_get_function_result({2})"
    ).format(*ids.fetchone())
    assert None not in db.execute(sql).fetchone()
    assert server.connect(user="ana", password="a").execute(sql).fetchone() == (None,) * 4
