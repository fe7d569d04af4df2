"""search_path with several schemas, and set_config()."""

import psycopg
import pytest


def value(db, sql):
    return db.execute(sql).fetchone()[0]


@pytest.fixture
def db(db):
    db.execute("""
        CREATE SCHEMA app;
        CREATE SCHEMA "Old one";
        CREATE TABLE "Old one".t (n INTEGER);
        CREATE TABLE public.t (n INTEGER);
        CREATE STREAM public.s (n INTEGER);
        CREATE FUNCTION public.twice(n INTEGER) RETURNS INTEGER RETURN n * 2;
        INSERT INTO "Old one".t VALUES (1);
        INSERT INTO public.t VALUES (2);
        SET search_path = missing, app, "Old one", public""")
    return db


def test_the_first_schema_that_has_a_name_gives_it(db):
    assert value(db, "SHOW search_path") == 'missing, app, "Old one", public'
    assert value(db, "SELECT twice(n) FROM t") == 2
    assert value(db, "SELECT current_schemas(true)") == ["pg_catalog", "app", "Old one", "public"]
    names = """SELECT ARRAY['"Old one".t', 'public.t', 's']::regclass[]::text[]"""
    assert value(db, names) == ["t", "public.t", "s"]
    visible = "SELECT array_agg(relname ORDER BY relname) FROM pg_class WHERE oid >= 16384"
    assert value(db, visible + " AND pg_table_is_visible(oid)") == ["s", "t"]

    db.execute("UPDATE t SET n = 5; CREATE INDEX ix ON t (n); DROP INDEX ix; DROP FUNCTION twice")
    assert value(db, "SELECT n FROM t") == 5
    db.execute("DROP TABLE t")
    assert value(db, "SELECT n FROM t") == 2
    db.execute("CREATE TABLE t (n INTEGER)")
    assert value(db, "SELECT count(*) FROM t, app.t AS own") == 0


def test_domains_are_found_on_it(server, db):
    db.execute("""
        CREATE DOMAIN public.id AS BIGINT;
        CREATE STREAM keyed (n id KEY);
        CREATE MATERIALIZED VIEW ids AS SELECT n::id FROM s""")
    server.restart()
    db = server.connect()
    db.execute("INSERT INTO s VALUES (3)")
    assert value(db, "SELECT n FROM app.ids") == 3


def test_too_long_a_path_is_refused(db):
    with pytest.raises(psycopg.errors.ProgramLimitExceeded):
        db.execute(f"SET search_path = '{'a,' * 1_000_000}'")


def test_built_in_schemas_can_be_on_it(db):
    db.execute("SET search_path = information_schema, public, sys")
    assert value(db, "SELECT count(*) FROM schemata, t, stores WHERE schema_name = 'app'") == 1
    assert value(db, "SELECT current_schema()") == "public"


def test_a_schema_that_the_role_may_not_use_is_passed_over(server, db):
    db.execute("CREATE USER ann PASSWORD 'a long password'; GRANT SELECT ON public.t TO ann")
    ann = server.connect(user="ann", password="a long password")
    ann.execute('SET search_path = "Old one", public')
    assert value(ann, "SELECT n FROM t") == 2


def test_definitions_keep_their_meaning(server, db):
    db.execute("""
        CREATE VIEW v AS WITH s AS (SELECT twice(t.n) AS n FROM"t") SELECT n FROM s;
        CREATE MATERIALIZED VIEW total AS SELECT sum(twice(n)) FROM s;
        CREATE STREAM copied (n INTEGER);
        INSERT INTO copied SELECT n FROM s;
        CREATE VIEW t AS SELECT n + 10 AS n FROM t;
        CREATE TABLE s (n INTEGER);
        CREATE FUNCTION twice(n INTEGER) RETURNS INTEGER RETURN 0""")
    stored = 'WITH s AS (SELECT public.twice(t.n) AS n FROM "Old one"."t") SELECT n FROM s'
    assert value(db, "SELECT pg_get_viewdef('v')") == stored
    server.restart()
    db = server.connect()
    db.execute("INSERT INTO public.s VALUES (3); FLUSH")
    everything = "SELECT * FROM app.v, app.total, app.copied, app.t EMIT SNAPSHOT"
    assert db.execute(everything).fetchall() == [(2, 6, 3, 11)]


def test_a_body_or_default_cannot_rely_on_a_later_schema(db):
    for sql in [
        "CREATE FUNCTION f(n INTEGER) RETURNS INTEGER RETURN twice(n)",
        "CREATE TABLE d (n INTEGER DEFAULT twice(1))",
    ]:
        with pytest.raises(psycopg.errors.UndefinedFunction):
            db.execute(sql)
        db.execute(sql.replace("twice", "public.twice"))


def test_set_config_is_set(db):
    assert db.execute(
        "SELECT set_config('timezone', %s, false), current_setting('TimeZone')", ["asia/tokyo"]
    ).fetchone() == ("Asia/Tokyo", "Asia/Tokyo")
    assert db.info.parameter_status("TimeZone") == "Asia/Tokyo"

    db.execute("BEGIN; SELECT set_config('search_path', 'app , public ', true)")
    assert value(db, "SELECT n FROM t") == 2
    db.execute("COMMIT")
    assert value(db, "SELECT n FROM t") == 1

    db.execute("BEGIN; SELECT set_config('statement_timeout', '1h', false); ROLLBACK")
    assert value(db, "SHOW statement_timeout") == "0"
    db.execute("SELECT set_config('statement_timeout', '1h', false) FROM t WHERE n < 0")
    assert value(db, "SHOW statement_timeout") == "0"

    db.execute("DECLARE c CURSOR FOR SELECT set_config('application_name', 'c', false); FETCH c")
    assert value(db, "SHOW application_name") == "c"


def test_a_path_given_as_one_text_keeps_its_case_only_in_quotes(server, db):
    path = 'APP, "Old one"'
    db.execute("SELECT set_config('search_path', %s, false)", [path])
    other = server.connect(options="-c search_path=" + path.replace(" ", "\\ "))
    for connection in (db, other):
        assert value(connection, "SELECT current_schemas(false)") == ["app", "Old one"]
    db.execute("SET search_path = 'Old one'")
    assert value(db, "SELECT n FROM t") == 1
