"""The POSTGRESQL store against a real PostgreSQL: tables, writes, look-ups, faults and secrets."""

import random
import shutil
import signal
import threading

import psycopg
import pytest

from certificates import issue
from harness import await_state, describe_query, wait_until
from postgres import STORE_PASSWORD, postgres_for_stores


@pytest.fixture(scope="module")
def shared_postgres():
    with postgres_for_stores() as made:
        yield made


@pytest.fixture
def pg(shared_postgres, db):
    """An empty database, which is store `pg` of `db`."""
    if not shared_postgres.is_running:
        shared_postgres.start()
    shared_postgres.db.execute(
        "DROP SCHEMA public CASCADE; CREATE SCHEMA public; GRANT ALL ON SCHEMA public TO etl"
    )
    db.execute(shared_postgres.create_store())
    return shared_postgres


def rows(db, sql):
    return db.execute(sql).fetchall()


def refused(db, sql, sqlstate, text):
    with pytest.raises(psycopg.Error, match=text) as caught:
        db.execute(sql)
    assert caught.value.sqlstate == sqlstate, caught.value


def await_rows(pg, sql, expected):
    wait_until(lambda: pg.rows(sql) == expected, f"{sql} to give {expected}")


def feed(db, first, last, stream="s"):
    db.execute(f"INSERT INTO {stream} SELECT n FROM generate_series({first}, {last}) AS g (n)")


def test_upserts_and_deletes_follow_the_result(db, pg):
    select = "SELECT k, g, count(*) AS n, sum(v)::BIGINT AS total FROM c GROUP BY k, g"
    db.execute("CREATE CHANGELOG c (id INTEGER, k INTEGER, g VARCHAR, v BIGINT, PRIMARY KEY (id))")
    db.execute(f"CREATE TABLE t WITH ('store' = 'pg') AS {select}")
    db.execute("CREATE TABLE one WITH ('store' = 'pg') AS SELECT count(*) AS n FROM c")
    chance = random.Random(7)
    for count in 1, 3000, 2, 3000, 700, 5:
        with db.cursor().copy("COPY c FROM STDIN") as copy:
            for _ in range(count):
                key = chance.randrange(900), chance.choice(["a", "\\N", "\t"])
                copy.write_row((chance.randrange(2000), *key, chance.randrange(100)))
        db.execute(f"DELETE FROM c WHERE id % 7 = {chance.randrange(7)}")
        db.execute("FLUSH")
        assert sorted(pg.rows("TABLE t")) == sorted(rows(db, f"{select} EMIT SNAPSHOT"))
        assert pg.rows("TABLE one") == rows(db, "SELECT count(*) FROM c EMIT SNAPSHOT")


TYPES = [
    ("BOOLEAN", "true", "boolean"),
    ("TINYINT", "-128", "smallint"),
    ("SMALLINT", "32767", "smallint"),
    ("INTEGER", "-2147483648", "integer"),
    ("BIGINT", "9223372036854775807", "bigint"),
    ("DECIMAL(38, 9)", "-12345678901234567890123456789.123456789", "numeric(38,9)"),
    ("DECIMAL", "1.50", "numeric"),
    ("REAL", "0.1", "real"),
    ("DOUBLE", "-1.7976931348623157e+308", "double precision"),
    ("DOUBLE", "NaN", "double precision"),
    ("VARCHAR", 'tab\t \\N \\. "q" {é😀},\r\n\'); DROP TABLE t; --', "text"),
    ("VARCHAR(3)", "", "character varying(3)"),
    ("VARBINARY", "\\x005c0aff", "bytea"),
    ("DATE", "0001-01-01", "date"),
    ("TIME", "23:59:59.999999", "time without time zone"),
    ("TIMESTAMP(3)", "9999-12-31 23:59:59.999", "timestamp(3) without time zone"),
    ("TIMESTAMP_LTZ", "2024-02-29 12:00:00.000001+00", "timestamp with time zone"),
    ("INTERVAL", "-1 years -2 mons +3 days -04:05:06.7", "interval"),
    ("UUID", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "uuid"),
    ("JSON", '{"a":"\\n"}', "json"),
    ("ARRAY<VARCHAR>", '{"a,b",NULL,"NULL","\\\\"}', "text[]"),
    ("ARRAY<ARRAY<INTEGER>>", "[[1], [2, 3]]", "jsonb"),
    ("MAP<VARCHAR, DATE>", '{"a": "2024-01-01"}', "jsonb"),
    ("STRUCT<a BIGINT, b ARRAY<VARCHAR>>", '{"a": 1, "b": ["x"]}', "jsonb"),
]


@pytest.mark.parametrize("copies", [1, 600], ids=["insert", "copy"])
def test_every_type_goes_there_and_back(db, pg, copies):
    """Also under a role whose settings would change how values are printed."""
    pg.db.execute("ALTER ROLE etl SET datestyle = 'German'; ALTER ROLE etl SET timezone = 'CET'")
    pg.db.execute("ALTER ROLE etl SET intervalstyle = iso_8601")
    names = [f"c{i}" for i in range(len(TYPES))]
    columns = ", ".join(f"{name} {kind[0]}" for name, kind in zip(names, TYPES, strict=True))
    values = ", ".join("'" + text.replace("'", "''") + f"'::{kind}" for kind, text, _ in TYPES)
    db.execute(f"CREATE TABLE t (id INTEGER PRIMARY KEY, {columns}) WITH ('store' = 'pg')")
    db.execute(f"INSERT INTO t SELECT n, {values} FROM generate_series(1, {copies}) AS g (n)")
    db.execute("INSERT INTO t (id) VALUES (0)")

    assert pg.rows(
        "SELECT format_type(atttypid, atttypmod) FROM pg_attribute"
        " WHERE attrelid = 't'::regclass AND attnum > 1 ORDER BY attnum"
    ) == [(kind[2],) for kind in TYPES]
    texts = ", ".join(f"{name}::text" for name in names)
    expected = [(None,) * len(TYPES), tuple(kind[1] for kind in TYPES)]
    assert pg.rows(f"SELECT {texts} FROM t WHERE id < 2 ORDER BY id") == expected

    found = f"SELECT {', '.join(names)} FROM (VALUES (1)) AS k (id) JOIN t USING (id)"
    assert str(rows(db, found)) == str(rows(db, f"SELECT {values}"))
    for name, (kind, text, _) in zip(names, TYPES, strict=True):
        if kind != "JSON":
            key = "'" + text.replace("'", "''") + f"'::{kind}"
            by_it = f"SELECT count(*) FROM (VALUES ({key})) AS k (v) JOIN t ON t.{name} = k.v"
            assert rows(db, by_it) == [(copies,)], kind
    pg.db.execute("ALTER ROLE etl RESET ALL")


def test_names_stay_names(db, pg):
    name = '"x"" (a int); DROP SCHEMA public; --.Ü"'
    pg.db.execute('CREATE SCHEMA IF NOT EXISTS "My ""s" AUTHORIZATION etl')
    db.execute("CREATE STREAM s (n INTEGER)")
    db.execute(
        f"CREATE TABLE {name} WITH ('store' = 'pg', 'postgresql.schema.name' = 'My \"s')"
        f' AS SELECT n AS {name}, count(*) AS "select" FROM s GROUP BY n'
    )
    feed(db, 1, 1)
    db.execute("FLUSH")
    assert pg.rows(f'SELECT {name}, "select" FROM "My ""s".{name}') == [(1, 1)]
    assert rows(db, f"SELECT t.* FROM s JOIN {name} t ON n = t.{name} EMIT SNAPSHOT") == [(1, 1)]
    refused(db, f"CREATE TABLE {'n' * 64} (a INT) WITH ('store' = 'pg')", "42622", "63 bytes")
    refused(db, f"CREATE TABLE t ({'n' * 64} INT) WITH ('store' = 'pg')", "42622", "63 bytes")


def test_a_table_that_is_there(db, pg):
    pg.db.execute(
        "CREATE TYPE mood AS ENUM ('ok', 'sad'); CREATE DOMAIN short AS varchar(3);"
        "CREATE TABLE people (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, mood mood,"
        " code short, price numeric(5, 2), note text DEFAULT 'kept')"
    )
    there = "WITH ('store' = 'pg', 'postgresql.table.name' = 'people')"
    db.execute(f"CREATE TABLE whole {there}")
    assert [row[:2] for row in rows(db, "DESCRIBE RELATION COLUMNS whole")] == [
        ("id", "INTEGER"),
        ("mood", "VARCHAR"),
        ("code", "VARCHAR(3)"),
        ("price", "DECIMAL(5,2)"),
        ("note", "VARCHAR"),
    ]
    db.execute(f"CREATE TABLE part (code VARCHAR, mood VARCHAR, id BIGINT PRIMARY KEY) {there}")
    with db.transaction():
        db.execute("INSERT INTO part VALUES ('a', 'ok', 1), ('b', 'ok', 2), ('c', 'sad', 1)")
        db.execute("INSERT INTO whole VALUES (2, 'sad', 'd', 1.5, 'set')")
    expected = [(1, "sad", "c", "kept"), (2, "sad", "d", "set")]
    refused(db, "INSERT INTO part VALUES ('e', 'ok', 3), ('long', 'ok', 4)", "22001", "too long")
    assert pg.rows("SELECT id, mood::text, code, note FROM people ORDER BY id") == expected

    db.execute("CREATE STREAM s (n INTEGER, code VARCHAR)")
    refused(db, f"CREATE TABLE t (mod VARCHAR) {there}", "42703", 'no column "mod"')
    by_code = "SELECT code, max(n) AS price FROM s GROUP BY code"
    refused(db, f"CREATE TABLE t {there} AS {by_code}", "42P10", "no unique")
    refused(db, "CREATE TABLE t WITH ('store' = 'pg')", "3D007", "does not exist")
    other = "WITH ('store' = 'pg', 'postgresql.db.name' = 'shop')"
    refused(db, f"CREATE TABLE t (a INT) {other}", "22023", 'not "shop"')

    assert ("public", False) in [row[:2] for row in rows(db, "LIST ENTITIES IN STORE pg")]
    assert [row[0] for row in rows(db, "LIST ENTITIES IN public IN STORE pg")] == ["public.people"]
    assert "DECIMAL(5,2)" in str(rows(db, "DESCRIBE ENTITY public.people IN STORE pg"))
    assert [row[0] for row in rows(db, "LIST TABLES")] == ["whole", "part"]
    db.execute("DROP TABLE part, whole")
    assert pg.rows("SELECT count(*) FROM people") == [(2,)]
    refused(db, "DROP ENTITY public.people IN STORE pg", "42501", "must be owner")
    pg.db.execute("ALTER TABLE people OWNER TO etl")
    db.execute("DROP ENTITY public.people IN STORE pg")
    assert pg.rows("SELECT to_regclass('people')") == [(None,)]


def test_a_key_needs_its_index_however_many_rows_come(db, pg):
    pg.db.execute("CREATE TABLE t (n int)")
    db.execute("CREATE TABLE t (n INTEGER PRIMARY KEY) WITH ('store' = 'pg')")
    for count in 1, 1000:
        refused(db, f"INSERT INTO t SELECT * FROM generate_series(1, {count})", "42P10", "unique")


def test_a_replaced_query_goes_on(db, pg):
    define = "CREATE OR REPLACE TABLE t WITH ('store' = 'pg'{}) AS SELECT n{} FROM s"
    db.execute("CREATE STREAM s (n INTEGER)")
    db.execute(define.format("", ""))
    feed(db, 1, 1)
    db.execute("FLUSH")
    refused(db, define.format(", 'postgresql.table.name' = 'u'", ""), "22023", "cannot move")
    refused(db, define.format("", ", -n AS m"), "42703", 'no column "m"')
    pg.db.execute("ALTER TABLE t ADD m int")
    for n, factor in (2, -1), (3, 10):
        db.execute(define.format("", f", {factor} * n AS m"))
        feed(db, n, n)
        db.execute("FLUSH")
    assert pg.rows("TABLE t ORDER BY n") == [(1, None), (2, -2), (3, 30)]
    assert pg.rows("SELECT to_regclass('u')") == [(None,)]


def test_each_table_of_an_application_has_its_marker(db, pg):
    db.execute("CREATE STREAM s (n INTEGER)")
    db.execute(
        "BEGIN APPLICATION app"
        " CREATE TABLE odd WITH ('store' = 'pg') AS SELECT n FROM s WHERE n % 2 = 1;"
        " CREATE TABLE even WITH ('store' = 'pg') AS SELECT n FROM s WHERE n % 2 = 0;"
        " END APPLICATION"
    )
    for n in range(1, 5):
        feed(db, n, n)
        db.execute("FLUSH")
    assert [pg.rows(f"TABLE {name}") for name in ("odd", "even")] == [[(1,), (3,)], [(2,), (4,)]]


def test_a_snapshot_is_written_once(db, pg):
    db.execute("CREATE TABLE t WITH ('store' = 'pg') AS SELECT * FROM (VALUES (1), (1)) AS v (n)")
    assert pg.rows("TABLE t") == [(1,), (1,)]
    assert rows(db, "LIST QUERIES") == []


def test_what_is_not_supported_says_so(db, pg):
    db.execute("CREATE TABLE t (id INTEGER PRIMARY KEY, v INTEGER) WITH ('store' = 'pg')")
    db.execute("CREATE STREAM s (n INTEGER)")
    db.execute("CREATE STREAM ids (id INTEGER)")
    db.execute("CREATE TABLE near (n INTEGER)")
    for sql in [
        "SELECT * FROM t",
        "SELECT count(*) FROM t",
        "SELECT * FROM s, t",
        "SELECT * FROM s JOIN t ON id + 1 = n",
        "SELECT * FROM s FULL JOIN t ON id = n",
        "SELECT * FROM t LEFT JOIN s ON id = n",
        "SELECT * FROM near JOIN t ON id = n",
        "SELECT * FROM t a JOIN t b USING (id)",
        "SELECT * FROM s WHERE n IN (SELECT id FROM t)",
        "CREATE MATERIALIZED VIEW v AS SELECT n FROM s UNION ALL SELECT id FROM t",
        "DELETE FROM near WHERE n IN (SELECT id FROM t)",
        "INSERT INTO near VALUES ((SELECT max(id) FROM t))",
        "CREATE PIPELINE p WITH ('flow.main' = 't >> ids')",
    ]:
        refused(db, sql, "0A000", "look-up")
    refused(db, "UPDATE t SET v = 1", "0A000", "not supported")
    refused(db, "DELETE FROM t", "0A000", "not supported")
    refused(db, "TRUNCATE t", "0A000", "not supported")
    refused(db, "INSERT INTO t VALUES (1) ON CONFLICT DO NOTHING", "0A000", "not supported")
    refused(db, "CREATE STREAM x (n INTEGER) WITH ('store' = 'pg')", "0A000", "not supported")
    refused(db, "INSERT INTO ENTITY public.t IN STORE pg VALUE('1')", "0A000", "bare records")
    refused(db, "SELECT * FROM s WITH ('lookup.cache.bytes' = 1)", "22023", "applies only")
    by_count = "SELECT count(*) AS n FROM s GROUP BY n"
    refused(db, f"CREATE TABLE x WITH ('store' = 'pg') AS {by_count}", "42P17", "with a key")
    refused(db, "INSERT INTO t SELECT count(*), n FROM s GROUP BY n", "42P17", "another key")


def test_refused_rows_stop_the_query_and_are_kept(db, pg):
    db.execute("CREATE STREAM s (n INTEGER)")
    db.execute(
        "CREATE TABLE t WITH ('store' = 'pg') AS SELECT n, count(*) AS c FROM s GROUP BY n"
        " QUERY WITH ('source.deserialization.error.handling' = 'IGNORE_AND_LOG')"
    )
    pg.db.execute("ALTER TABLE t ADD CONSTRAINT small CHECK (n < 2)")
    db.execute("INSERT INTO s VALUES (1), (NULL), (2)")
    await_state(db, "t", "ERRORED", '"small"')
    assert pg.rows("TABLE t") == []
    pg.db.execute("ALTER TABLE t DROP CONSTRAINT small")
    db.execute("RESTART QUERY t")
    db.execute("FLUSH")
    assert pg.rows("TABLE t ORDER BY n") == [(1, 1), (2, 1)]
    assert "not-null" in rows(db, "SELECT error FROM sys.dead_letters EMIT SNAPSHOT")[0][0]


def test_exactly_once_while_either_side_is_killed(server, db, pg):
    db.execute("CREATE STREAM s (n BIGINT)")
    db.execute("CREATE TABLE sizes (k BIGINT PRIMARY KEY, size BIGINT) WITH ('store' = 'pg')")
    db.execute("INSERT INTO sizes SELECT n, n * 2 FROM generate_series(0, 9) AS g (n)")
    db.execute(
        "CREATE TABLE t WITH ('store' = 'pg') AS SELECT n, size FROM s JOIN sizes ON k = n % 10"
    )
    total = 0
    for turn in range(4):
        for count in 1, 3000, 10:
            feed(db, total + 1, total + count)
            total += count
        if turn % 2 == 0:
            server.restart(kill=True)
            db = server.connect()
        else:
            pg.kill()
            pg.start()
    summary = "SELECT count(*), count(DISTINCT n), bool_and(size = n % 10 * 2) FROM t"
    await_rows(pg, "SELECT max(n) FROM t", [(total,)])
    assert pg.rows(summary) == [(total, total, True)]


@pytest.mark.parametrize("commits", [True, False], ids=["committed", "rolled_back"])
def test_a_commit_whose_answer_is_lost(server, db, pg, commits):
    """The server dies while its COMMIT waits in a trigger, and is back before that has ended."""
    db.execute("CREATE STREAM s (n BIGINT)")
    db.execute("CREATE TABLE t WITH ('store' = 'pg') AS SELECT n FROM s")
    pg.db.execute(
        "CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0 AS"
        " 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';"
        "CREATE CONSTRAINT TRIGGER hold AFTER INSERT ON t INITIALLY DEFERRED"
        " FOR EACH ROW EXECUTE FUNCTION hold(); SELECT pg_advisory_lock(1)"
    )
    waiting = "SELECT pid FROM pg_locks WHERE NOT granted AND locktype = '{}'"
    feed(db, 1, 3)
    ((first_try,),) = wait_until(lambda: pg.rows(waiting.format("advisory")), "the commit")
    server.restart(kill=True)
    wait_until(lambda: pg.rows(waiting.format("transactionid")), "the second try")
    if not commits:
        pg.db.execute(f"SELECT pg_terminate_backend({first_try}, 60000)")
    pg.db.execute("SELECT pg_advisory_unlock(1)")
    db = server.connect()
    feed(db, 4, 4)
    await_rows(pg, "SELECT max(n) FROM t", [(4,)])
    assert pg.rows("TABLE t ORDER BY n") == [(1,), (2,), (3,), (4,)]


def test_a_stale_copy_of_either_side_is_noticed(server, db, pg):
    db.execute("CREATE STREAM s (n BIGINT)")
    db.execute("CREATE TABLE t WITH ('store' = 'pg') AS SELECT n FROM s")
    feed(db, 1, 1)
    db.execute("FLUSH")
    server.stop()
    backup = shutil.copytree(server.data_dir, server.data_dir.with_name("backup"))
    server.start()
    db = server.connect()
    pg.db.execute("CREATE TABLE saved AS TABLE millrace_markers")
    feed(db, 2, 2)
    db.execute("FLUSH")
    pg.db.execute("UPDATE millrace_markers SET checkpoint = (SELECT checkpoint FROM saved)")
    feed(db, 3, 3)
    await_state(db, "t", "ERRORED", "has lost rows")
    pg.db.execute("DELETE FROM millrace_markers")
    db.execute("RESTART QUERY t")
    db.execute("FLUSH")

    server.stop()
    server.data_dir = backup
    server.start()
    db = server.connect()
    feed(db, 9, 9)
    await_state(db, "t", "ERRORED", "another copy")
    assert pg.rows("TABLE t ORDER BY n") == [(1,), (2,), (3,)]


def test_while_postgres_is_away(server, db, pg):
    db.execute("CREATE STREAM s (n BIGINT)")
    db.execute("CREATE TABLE t WITH ('store' = 'pg') AS SELECT n FROM s")
    db.execute("CREATE TABLE known (n BIGINT) WITH ('store' = 'pg')")
    db.execute("INSERT INTO known VALUES (2)")
    db.execute("CREATE MATERIALIZED VIEW v AS SELECT n FROM s JOIN known USING (n)")
    pg.kill()
    server.restart()
    db = server.connect()
    feed(db, 1, 2)
    for query in "t", "v":
        await_state(db, query, "RESTARTING", "could not connect")
    for sql in [
        "CREATE TABLE u (n BIGINT) WITH ('store' = 'pg')",
        "INSERT INTO known VALUES (1)",
        "SELECT * FROM s JOIN known USING (n)",
        "LIST ENTITIES IN STORE pg",
        pg.create_store("other"),
    ]:
        refused(db, sql, "08006", "could not connect")
    pg.start()
    for query in "t", "v":
        await_state(db, query, "RUNNING")
    db.execute("FLUSH")
    assert pg.rows("TABLE t ORDER BY n") == [(1,), (2,)]
    assert rows(db, "SELECT * FROM v") == [(2,)]


def test_a_silent_postgres_holds_up_nothing_else(server, db, pg):
    db.execute("CREATE STREAM s (n BIGINT)")
    db.execute("CREATE TABLE t WITH ('store' = 'pg') AS SELECT n FROM s")
    db.execute("CREATE STREAM joined AS SELECT n FROM s JOIN t USING (n)")
    db.execute("CREATE MATERIALIZED VIEW v AS SELECT count(*) AS n FROM s")
    pg.send_signal(signal.SIGSTOP)
    try:
        for n in 1, 2, 3:
            feed(db, n, n)
            assert rows(db, "SELECT n FROM v") == [(n,)]
        db.execute("DROP STREAM joined CASCADE")
        server.stop()
    finally:
        pg.send_signal(signal.SIGCONT)
    server.start()
    server.connect().execute("FLUSH")
    assert pg.rows("TABLE t ORDER BY n") == [(1,), (2,), (3,)]


JOINS = [
    "s JOIN d ON d.k = s.k",
    "d JOIN s ON d.k = s.k AND d.v > s.n % 5",
    "s, d WHERE d.k = s.k AND d.v <> 3 AND s.n % 2 = 0",
    "s LEFT JOIN d ON d.k = s.k AND d.v > s.n % 5",
    "s LEFT JOIN d ON d.k = s.k AND d.v = s.n % 5 WHERE d.v IS NULL",
    "d RIGHT JOIN s ON d.k = s.k + 1 AND d.v < 2",
    "s LEFT JOIN (SELECT k, coalesce(60 / v, -1) AS v FROM d WHERE v <> 0) AS d ON d.k = s.k",
    "s JOIN d AS first ON first.k = s.k AND first.v = 1 LEFT JOIN d ON d.k = first.k + s.n % 3",
]


def test_look_ups_agree_with_postgres(db, pg):
    chance = random.Random(3)
    table = [(chance.choice([None, *range(300)]), chance.randrange(5)) for _ in range(900)]
    events = [(n, chance.choice([None, *range(350)])) for n in range(2500)]
    pg.db.execute("CREATE TABLE d (k smallint, v int); CREATE TABLE s (n bigint, k bigint)")
    db.execute("CREATE STREAM s (n BIGINT, k BIGINT)")
    db.execute("CREATE TABLE d WITH ('store' = 'pg', 'lookup.cache.bytes' = 4096)")
    for target, name, given in (pg.db, "d", table), (pg.db, "s", events), (db, "s", events):
        with target.cursor().copy(f"COPY {name} FROM STDIN") as copy:
            for row in [*given, *[(2500, 2**40)] * (name == "s")]:
                copy.write_row(row)
    for i, join in enumerate(JOINS):
        select = f"SELECT s.n, d.k, d.v FROM {join}"
        db.execute(f"CREATE MATERIALIZED VIEW v{i} AS {select}")
        for found in rows(db, f"{select} EMIT SNAPSHOT"), rows(db, f"SELECT * FROM v{i}"):
            assert sorted(found, key=str) == sorted(pg.rows(select), key=str), join
            assert [row[0] for row in found] == sorted(row[0] for row in found), join


def test_a_kafka_backlog_is_looked_up_in_small_steps(server, pg, kafka):
    server.restart("--batch-rows", "7", "--workers", "3")
    db, topic = server.connect(), kafka.topic(3)
    for partition in range(3):
        kafka.produce(topic, [{"n": n} for n in range(partition, 6000, 3)], partition=partition)
    pg.db.execute("CREATE TABLE d AS SELECT n, -n AS m FROM generate_series(0, 5999, 2) AS n")
    db.execute(kafka.create_store())
    db.execute(f"CREATE STREAM s (n INTEGER) WITH ('store' = 'k', 'topic' = '{topic}')")
    db.execute("CREATE TABLE d WITH ('store' = 'pg', 'lookup.cache.ttl.millis' = 0)")
    db.execute("CREATE TABLE t WITH ('store' = 'pg') AS SELECT * FROM s LEFT JOIN d USING (n)")
    db.execute("FLUSH")
    assert pg.rows("TABLE t ORDER BY n") == [(n, None if n % 2 else -n) for n in range(6000)]


def test_postgres_is_told_to_end_what_is_no_longer_waited_for(db, pg):
    pg.db.execute("CREATE VIEW d AS SELECT 1 AS n, current_setting('statement_timeout') AS most")
    db.execute("CREATE TABLE d WITH ('store' = 'pg'); CREATE STREAM s (n INTEGER)")
    db.execute("CREATE MATERIALIZED VIEW v AS SELECT most FROM s JOIN d USING (n)")
    db.execute("INSERT INTO s VALUES (1); FLUSH")
    assert rows(db, "SELECT most FROM v") == [("2min",)]


def test_the_cache_batches_misses_and_forgets(db, pg):
    """Each statement that reads the view draws one number."""
    pg.db.execute(
        "CREATE SEQUENCE draws; GRANT ALL ON draws TO etl; CREATE VIEW d AS"
        " SELECT n, (SELECT nextval('draws')) AS draw FROM generate_series(1, 50) AS n"
    )
    db.execute("CREATE TABLE d WITH ('store' = 'pg', 'lookup.cache.ttl.millis' = 86400000)")
    cases = {"": 1, "WITH ('lookup.cache.ttl.millis' = 0)": 2, "WITH ('lookup.cache.bytes' = 1)": 2}
    for i, (properties, draws) in enumerate(cases.items()):
        db.execute(f"CREATE STREAM s{i} (n INTEGER)")
        db.execute(
            f"CREATE MATERIALIZED VIEW v{i} AS SELECT count(*), count(DISTINCT draw) AS draws"
            f" FROM s{i} LEFT JOIN d {properties} USING (n)"
        )
        for _ in range(2):
            feed(db, 1, 100, f"s{i}")
            db.execute("FLUSH")
        assert rows(db, f"SELECT * FROM v{i}") == [(200, draws)], properties


def test_new_keys_that_never_pause_are_joined(server, db, pg):
    pg.db.execute(
        "CREATE VIEW d AS SELECT n FROM generate_series(1, 10) AS n"
        " WHERE (SELECT pg_sleep(0.05)::text) = ''"
    )
    db.execute("CREATE TABLE d WITH ('store' = 'pg')")
    db.execute("CREATE STREAM s (n INTEGER)")
    db.execute("CREATE TABLE t WITH ('store' = 'pg') AS SELECT n FROM s LEFT JOIN d USING (n)")
    done = threading.Event()

    def write():
        writer, n = server.connect(), 0
        while not done.wait(0.002):
            writer.execute(f"INSERT INTO s VALUES ({(n := n + 1)})")

    writing = threading.Thread(target=write)
    writing.start()
    try:
        await_rows(pg, "SELECT count(*) > 20 FROM t", [(True,)])
    finally:
        done.set()
        writing.join()
    assert describe_query(db, "t")["state"] == "RUNNING"


def test_windows_close_over_a_look_up(db, pg):
    db.execute("CREATE TABLE d (n INTEGER PRIMARY KEY, name VARCHAR) WITH ('store' = 'pg')")
    db.execute("INSERT INTO d VALUES (1, 'a')")
    db.execute("CREATE STREAM s (n INTEGER, at BIGINT) WITH ('timestamp' = 'at')")
    db.execute(
        "CREATE TABLE t WITH ('store' = 'pg') AS SELECT window_end, name, count(*) AS events"
        " FROM TUMBLE(s, SIZE 1 MINUTE) JOIN d USING (n) GROUP BY window_start, window_end, name"
    )
    for values in "(1, 1000), (1, 2000), (1, 100000)", "(1, 3000), (1, 200000)":
        db.execute(f"INSERT INTO s VALUES {values}")
        db.execute("FLUSH")
    assert pg.rows("SELECT name, events FROM t ORDER BY window_end") == [("a", 2), ("a", 1)]
    assert describe_query(db, "t")["late"] == "1"
    refused(db, "DROP TABLE d", "2BP01", '"t"')


def test_secrets_and_privileges(server, db, pg):
    uri = f"postgresql://127.0.0.1:{pg.port}/postgres"
    for bad in [
        f"{uri}?password=hunter2",
        f"{uri}?passfile=hunter2",
        f"{uri}?service=hunter2",
        f"{uri}?host={pg.folder}",
        f"{uri}?sslmode=hunter2",
        "postgresql://etl:hunter2@127.0.0.1/postgres",
        "postgresql:///hunter2",
        "host=127.0.0.1 password=hunter2",
    ]:
        with pytest.raises(psycopg.errors.InvalidParameterValue) as caught:
            db.execute(f"UPDATE STORE pg WITH ('uris' = '{bad}')")
        assert "hunter2" not in str(caught.value)
    update = "UPDATE STORE pg WITH ('postgres.password' = 'hunter2')"
    refused(db, update, "08006", "password authentication failed")
    with pytest.raises(psycopg.Error, match="ca_cert_file"):
        db.execute("UPDATE STORE pg WITH ('tls.ca_cert_file' = '../server.log')")
    shown = str([rows(db, sql) for sql in ("DESCRIBE STORE pg", "SELECT * FROM sys.stores")])
    assert "********" in shown
    stored = b"".join(path.read_bytes() for path in server.data_dir.glob("catalog*"))
    for secret in "hunter2", STORE_PASSWORD[:9]:
        assert secret not in shown + server.log()
    assert STORE_PASSWORD.encode() not in stored

    db.execute("CREATE TABLE t (n INTEGER) WITH ('store' = 'pg')")
    db.execute("CREATE USER ann PASSWORD 'a-long-password'")
    db.execute("GRANT USAGE, CREATE ON SCHEMA public TO ann")
    ann = server.connect(user="ann", password="a-long-password")
    for sql in [
        "CREATE TABLE mine WITH ('store' = 'pg', 'postgresql.table.name' = 't')",
        "CREATE TABLE mine WITH ('store' = 'pg') AS SELECT 1 AS n",
        "INSERT INTO t VALUES (1)",
        "SELECT * FROM (VALUES (1)) AS v (n) JOIN t USING (n)",
        "DROP ENTITY public.t IN STORE pg",
    ]:
        refused(ann, sql, "42501", "permission denied|must be")


def test_the_servers_own_logins_are_never_used(server, pg, tmp_path):
    escaped = STORE_PASSWORD.replace("\\", "\\\\")
    for name in ".pgpass", "other":
        (tmp_path / name).write_text(f"*:*:*:*:{escaped}\n")
        (tmp_path / name).chmod(0o600)
    (tmp_path / ".pg_service.conf").write_text(f"[ours]\npassword={STORE_PASSWORD}\n")
    server.environment |= {
        "HOME": str(tmp_path),
        "PGPASSWORD": STORE_PASSWORD,
        "PGPASSFILE": str(tmp_path / "other"),
        "PGSERVICE": "ours",
        "PGOPTIONS": "-c default_transaction_read_only=on",
    }
    server.restart()
    db = server.connect()
    db.execute("CREATE TABLE t (n INTEGER) WITH ('store' = 'pg')")
    refused(db, "UPDATE STORE pg WITH ('postgres.password' = '')", "08006", "no password supplied")


def test_tls_is_verified(server, db, pg):
    key, certificate = pg.folder / "data/server.key", pg.folder / "data/server.crt"
    issue(certificate, key, "elsewhere")
    shutil.chown(key, pg.folder.owner())
    server.write_file("ca.pem", certificate.read_text())
    trusting = "'tls.ca_cert_file' = 'ca.pem'"
    refused(db, pg.create_store("safe", trusting), "08006", "does not support SSL")
    pg.db.execute("ALTER SYSTEM SET ssl = on")
    pg.stop()
    pg.start()
    refused(db, pg.create_store("safe", "'tls.disabled' = FALSE"), "08006", "certificate")
    refused(db, pg.create_store("safe", trusting), "08006", "does not match host name")

    db.execute("CREATE TABLE t (n INTEGER) WITH ('store' = 'pg')")
    db.execute("INSERT INTO t VALUES (1)")
    db.execute(f"UPDATE STORE pg WITH ({trusting}, 'tls.verify_server_hostname' = FALSE)")
    feed(db, 2, 50000, "t")
    assert pg.rows("SELECT count(*) FROM t") == [(50000,)]
    assert pg.rows("SELECT bool_or(ssl) FROM pg_stat_ssl") == [(True,)]


def test_an_application_reaches_one_table_by_two_stores_and_by_a_new_relation(db, pg):
    def table(name, store):
        where = f"'store' = '{store}', 'postgresql.table.name' = 't'"
        db.execute(f"CREATE TABLE {name} (n BIGINT, via VARCHAR) WITH ({where})")

    def write(n, *sinks):
        inserts = "".join(f"INSERT INTO {sink} SELECT n, '{sink}' FROM s;" for sink in sinks)
        db.execute(f"BEGIN OR REPLACE APPLICATION both_ways {inserts} END APPLICATION")
        feed(db, n, n)
        db.execute("FLUSH")

    db.execute(pg.create_store("again"))
    db.execute("CREATE STREAM s (n BIGINT)")
    table("a", "pg")
    table("b", "again")
    write(1, "a", "b")
    write(2, "b")
    db.execute("DROP TABLE a")
    table("c", "pg")
    write(3, "b", "c")
    expected = [(1, "a"), (1, "b"), (2, "b"), (3, "b"), (3, "c")]
    assert pg.rows("SELECT * FROM t ORDER BY n, via") == expected
