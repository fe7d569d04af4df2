"""Users, roles and tokens: logging in, what they see, and what a revoke ends."""

import psycopg
import pytest
from psycopg import errors

from harness import await_state

SECRET = "a very long passphrase"


@pytest.fixture
def user(server, db):
    """user(name, *grants) creates one, and gives its connection."""

    def make(name, *grants):
        db.execute(f"CREATE USER {name} PASSWORD '{SECRET}'")
        for grant in grants:
            db.execute(f"GRANT {grant} TO {name}")
        return server.connect(user=name, password=SECRET)

    return make


def column(connection, sql, index=0):
    return [row[index] for row in connection.execute(sql)]


def refused(connection, *statements, error=errors.InsufficientPrivilege):
    for sql in statements:
        with pytest.raises(error):
            connection.execute(sql)


def cannot_log_in(server, name, password, reason="password authentication failed", **more):
    with pytest.raises(psycopg.OperationalError, match=reason):
        server.connect(user=name, password=password, **more)


def test_only_a_user_with_the_present_password_logs_in(server, db, user):
    ann = user("ann")
    assert column(ann, "SELECT current_user") == ["ann"]
    assert column(ann, "SHOW is_superuser") == ["off"]
    db.execute(f"CREATE ROLE team PASSWORD '{SECRET}'; CREATE USER bare; CREATE DATABASE closed")
    cannot_log_in(server, "team", SECRET)
    cannot_log_in(server, "bare", SECRET)
    cannot_log_in(server, "ann", SECRET, "permission denied", dbname="closed")
    cannot_log_in(server, "ann", SECRET, "permission denied", options="-c role=admin")
    verifier = ann.pgconn.encrypt_password(b"new", b"ann").decode()  # As psql's \password does.
    ann.execute(f"ALTER USER ann PASSWORD '{verifier}'")
    cannot_log_in(server, "ann", SECRET)
    server.connect(user="ann", password="new")
    db.execute("ALTER ROLE ann NOLOGIN")
    cannot_log_in(server, "ann", "new")


def test_all_of_it_survives_a_crash_and_no_secret_is_kept(server, db, user):
    db.execute("CREATE TABLE t (n INT); CREATE ROLE team; GRANT SELECT ON t TO team")
    token = column(user("ann", "team"), "CREATE API_TOKEN k", 2)[0]
    for sql in ("CREATE USER x PASSWORD {0}", "ALTER ROLE x '{0}'", 'CREATE USER x PASSWD "{0}"'):
        with pytest.raises(errors.SyntaxError) as failure:
            db.execute(sql.format(SECRET.replace(" ", "_")))
        assert "passphrase" not in failure.value.diag.message_primary
    server.restart(kill=True)
    for name, password in (("ann", SECRET), ("k", token)):
        again = server.connect(user=name, password=password)
        assert column(again, "SELECT count(*) FROM t") == [0]
        refused(again, "INSERT INTO t VALUES (1)")
    for secret in ("passphrase", token):
        assert secret.encode() not in server.stored_bytes() + server.log().encode()


def test_set_role_narrows_and_the_role_owns_what_is_made(server, db, user):
    db.execute("CREATE ROLE team; GRANT CREATE ON SCHEMA public TO team; CREATE TABLE t (n INT)")
    ann, bob = user("ann", "team", "SELECT ON t"), user("bob", "team")
    ann.execute("USE ROLE team; CREATE TABLE shared (n INT); RESET ALL")
    assert ann.execute("SELECT current_user, session_user").fetchall() == [("team", "ann")]
    refused(ann, "SELECT * FROM t")
    bob.execute("DROP TABLE shared")
    ann.execute("SET DEFAULT ROLE team")
    assert column(server.connect(user="ann", password=SECRET), "SELECT current_user") == ["team"]
    db.execute("REVOKE team FROM ann")
    refused(ann, "SELECT 1")
    ann.execute("RESET ROLE; SELECT * FROM t")
    assert column(server.connect(user="ann", password=SECRET), "SELECT current_user") == ["ann"]


def test_a_token_has_one_role_and_no_more_than_its_owner(server, db, user):
    db.execute("CREATE TABLE t (n INT); CREATE ROLE reader; GRANT SELECT ON t TO reader")
    ann = user("ann", "reader", "INSERT ON t")
    secret = column(ann, "CREATE API_TOKEN k WITH ('token.role_name' = reader)", 2)[0]
    token = server.connect(user="k", password=secret)
    token.execute("SET ROLE NONE; SELECT * FROM t")
    refused(token, "INSERT INTO t VALUES (1)", "SET ROLE ann", "CREATE API_TOKEN more")
    whole = server.connect(user="w", password=column(ann, "CREATE API_TOKEN w", 2)[0])
    refused(whole, "ALTER USER ann PASSWORD 'x'")
    bob = user("bob")
    refused(bob, "DROP API_TOKEN k")
    assert column(bob, "LIST API_TOKENS") == []
    assert column(ann, "LIST API_TOKENS") == ["k", "w"]
    db.execute("REVOKE reader FROM ann")
    refused(token, "SELECT * FROM t")
    ann.execute("DROP API_TOKEN k")
    cannot_log_in(server, "k", secret)
    db.execute("DROP USER ann")
    refused(whole, "SELECT 1")


def test_nobody_climbs_to_superuser_or_locks_all_out(db, user):
    sam = user("sam", "securityadmin")
    sam.execute("CREATE USER made; CREATE ROLE team; GRANT team TO made")
    db.execute("ALTER USER made SUPERUSER; CREATE VIEW v AS SELECT 1")
    refused(
        sam,
        "GRANT orgadmin TO sam",
        "GRANT admin TO sam",
        "CREATE USER x SUPERUSER",
        "CREATE USER x IN ROLE orgadmin",
        "ALTER USER sam SUPERUSER",
        "ALTER USER admin PASSWORD 'x'",
        "ALTER USER made PASSWORD 'x'",
        "REVOKE orgadmin FROM admin",
        "DROP USER made",
        "ALTER VIEW v OWNER TO admin",
        "REASSIGN OWNED BY admin TO sam",
    )
    refused(
        db,
        "REVOKE orgadmin FROM admin",
        "ALTER USER admin NOLOGIN",
        "ALTER USER admin PASSWORD NULL",
        error=errors.ObjectNotInPrerequisiteState,
    )
    refused(db, "GRANT made TO team", "GRANT team TO public", error=errors.InvalidGrantOperation)
    refused(db, "DROP ROLE sysadmin", "CREATE ROLE pg_x", error=errors.ReservedName)


def test_a_new_role_of_an_old_name_inherits_nothing(db, user):
    db.execute("CREATE TABLE t (n INT); CREATE ROLE team")
    old = user("ann", "SELECT ON t", "CREATE ON SCHEMA public", "team")
    old.execute("CREATE STREAM hers (n INT)")
    refused(db, "DROP USER ann", error=errors.DependentObjectsStillExist)
    db.execute("GRANT OWNERSHIP ON STREAM hers TO ROLE team; DROP USER ann")
    refused(user("ann"), "SELECT * FROM t", "DROP STREAM hers")
    refused(old, "SELECT 1")


def test_a_grant_option_is_passed_on_and_taken_back(db, user):
    db.execute("CREATE TABLE t (n INT)")
    ann, bob, cy = user("ann"), user("bob"), user("cy")
    db.execute("GRANT SELECT ON ALL TABLES IN SCHEMA public TO ROLE ann WITH GRANT OPTION")
    ann.execute("GRANT SELECT ON t TO bob WITH GRANT OPTION")
    bob.execute("GRANT SELECT ON RELATION t TO cy")
    assert cy.execute("DESCRIBE ROLE cy").fetchall() == [
        ("relation", "millrace.public.t", "SELECT", False, "bob")
    ]
    refused(cy, "GRANT SELECT ON t TO PUBLIC")
    refused(bob, "GRANT ALL PRIVILEGES ON t TO cy", "REVOKE SELECT ON t FROM ann")
    refused(db, "REVOKE SELECT ON t FROM ann", error=errors.DependentObjectsStillExist)
    db.execute("REVOKE GRANT OPTION FOR SELECT ON t FROM ann CASCADE")
    ann.execute("SELECT * FROM t")
    refused(cy, "SELECT * FROM t")
    db.execute("DROP TABLE t")
    assert column(db, "DESCRIBE ROLE ann") == []


def test_a_view_reads_as_its_owner_and_a_function_as_its_caller(db, user):
    db.execute("CREATE TABLE t (n INT); INSERT INTO t VALUES (1), (2)")
    ann = user("ann", "SELECT ON t", "sysadmin")
    ann.execute("CREATE VIEW odd AS SELECT n FROM t WHERE n = 1")
    ann.execute("CREATE FUNCTION inner_f() RETURNS INT RETURN 7")
    ann.execute("CREATE FUNCTION outer_f() RETURNS INT RETURN inner_f()")
    ann.execute("CREATE TABLE filled (n INT DEFAULT inner_f())")
    bob = user("bob", "SELECT ON odd", "EXECUTE ON FUNCTION outer_f", "INSERT ON filled")
    assert column(bob, "SELECT * FROM odd") == [1]
    bob.execute("INSERT INTO filled DEFAULT VALUES")
    refused(bob, "SELECT * FROM t", "SELECT outer_f()")
    db.execute("REVOKE SELECT ON t FROM ann")
    refused(bob, "SELECT * FROM odd")


@pytest.mark.parametrize(
    "shown",
    [
        "FROM notes WHERE id = 1",
        "FROM notes JOIN shared USING (id)",
        "FROM notes WHERE id IN (SELECT id FROM shared)",
        "FROM notes WHERE NOT EXISTS (SELECT FROM shared WHERE shared.id <> notes.id)",
        "FROM notes EXCEPT SELECT 'secret'",
    ],
)
def test_no_error_quotes_a_row_that_a_view_hides(db, user, shown):
    db.execute(f"""
        CREATE TABLE notes (id INT, body TEXT); INSERT INTO notes VALUES (1, '7'), (2, 'secret');
        CREATE TABLE shared (id INT); INSERT INTO shared VALUES (1);
        CREATE VIEW v AS SELECT body {shown}
    """)
    ann = user("ann", "SELECT ON v")
    for rest in "WHERE body::INT > 0", "JOIN (VALUES (7)) t (n) ON body::INT = n":
        assert column(ann, f"SELECT body FROM v {rest}") == ["7"]


def test_a_maker_of_things_cannot_reach_those_of_others(db, user):
    db.execute("CREATE STREAM s (n INT); CREATE VIEW v AS SELECT 1 AS n; CREATE SCHEMA hers")
    db.execute("CREATE STREAM out (n INT); CREATE FUNCTION f() RETURNS INT RETURN 1")
    db.execute("INSERT INTO out SELECT * FROM s; TERMINATE QUERY out")
    db.execute("CREATE STORE disk WITH ('type' = FILE)")
    ann = user("ann", "sysadmin", "ALL ON SCHEMA hers", "ALL ON s, out", "USAGE ON STORE disk")
    ann.execute("CREATE STREAM own (n INT); CREATE STREAM twin (n INT) WITH ('topic' = 'own')")
    refused(
        ann,
        "CREATE STREAM x (n INT) WITH ('topic' = 's')",
        "CREATE STREAM hers.s (n INT)",
        "CREATE STREAM x WITH ('topic' = 's') AS SELECT * FROM own",
        "CREATE STREAM pg_class (n INT) WITH ('topic' = 's')",
        "CREATE OR REPLACE VIEW v AS SELECT 2 AS n",
        "CREATE OR REPLACE FUNCTION f() RETURNS INT RETURN 2",
        "INSERT INTO out WITH ('resume.from.query.name' = 'out') SELECT * FROM s",
        "PRINT ENTITY s",
        "DROP ENTITY x IN STORE disk",
        "DROP FUNCTION f",
    )


def test_listings_show_only_what_the_role_has_a_privilege_on(server, db, user):
    db.execute("""
        CREATE DATABASE d; CREATE SCHEMA x; CREATE STORE bin WITH ('type' = BLACKHOLE);
        CREATE TABLE t (n INT); CREATE INDEX ON t (n); CREATE STREAM s (shown INT);
        CREATE MATERIALIZED VIEW mv AS SELECT count(*) FROM s; CREATE ROLE team;
        CREATE FUNCTION f() RETURNS INT RETURN 1; GRANT SELECT ON t TO team""")
    ann = user("ann", "INSERT ON s")
    expected = {
        "LIST DATABASES": ["millrace"],
        "LIST SCHEMAS": ["public"],
        "LIST STORES": ["local"],
        "LIST RELATIONS": ["s"],
        "LIST USERS": ["ann"],
        "LIST ROLES": ["public"],
        "SELECT name FROM sys.relation_columns": ["shown"],
        "SELECT name FROM sys.functions WHERE kind = 'sql'": [],
        "SELECT DISTINCT grantee FROM sys.grants ORDER BY 1": ["ann", "public"],
    }
    expected["SELECT table_name FROM information_schema.tables WHERE table_schema = 'public'"] = [
        "s"
    ]
    expected["SELECT pg_get_viewdef('mv'::regclass)"] = [None]
    for table in ("entities", "indexes", "queries", "query_events", "query_positions"):
        expected[f"SELECT * FROM sys.{table}"] = []
    assert {sql: column(ann, sql) for sql in expected} == expected
    assert all(column(db, sql) != rows for sql, rows in expected.items())


def test_dead_letters_are_for_the_owner_of_their_query(db, user):
    ann = user("ann", "sysadmin")
    for owner, name in ((db, "a"), (ann, "b")):
        owner.execute(f"""
            CREATE STREAM {name} (n INT)
                WITH ('source.deserialization.error.handling' = 'IGNORE_AND_LOG');
            CREATE MATERIALIZED VIEW {name}_count AS SELECT count(*) FROM {name};
            INSERT INTO ENTITY {name} VALUE ('not json'); FLUSH""")
    letters = "SELECT topic FROM sys.dead_letters ORDER BY 1 EMIT SNAPSHOT"
    assert column(db, letters) == ["a", "b"]
    assert column(ann, letters) == ["b"]
    ann.execute("CREATE VIEW letters AS SELECT * FROM sys.dead_letters")
    assert column(ann, "SELECT topic FROM letters EMIT SNAPSHOT") == ["b"]
    assert column(user("bob"), letters) == []


def test_a_prepared_statement_does_not_outlive_a_revoke(db, user):
    db.execute("CREATE TABLE t (k INT PRIMARY KEY); INSERT INTO t VALUES (1)")
    ann = user("ann", "SELECT, INSERT ON t")
    statements = (
        "SELECT * FROM t WHERE k = %s",
        "INSERT INTO t VALUES (%s) ON CONFLICT DO NOTHING",
    )
    for sql in statements * 2:
        ann.execute(sql, [1], prepare=True)
    ann.execute("PREPARE p AS SELECT * FROM t; EXECUTE p")
    db.execute("REVOKE ALL ON t FROM ann")
    refused(ann, "EXECUTE p")
    for sql in statements:
        with pytest.raises(errors.InsufficientPrivilege):
            ann.execute(sql, [1], prepare=True)


@pytest.mark.parametrize(
    ("relation", "taking"),
    [
        ("s", "REVOKE SELECT ON s FROM team"),
        ("s", "REVOKE team FROM ann"),
        ("s", "REVOKE USAGE ON SCHEMA public FROM PUBLIC"),
        ("s", "DROP USER ann"),
        ("v", "ALTER USER bob NOSUPERUSER"),
    ],
)
def test_a_revoke_ends_open_results_and_cursors(db, user, relation, taking):
    db.execute("""
        CREATE STREAM s (n INT); INSERT INTO s VALUES (1), (2); CREATE ROLE team;
        CREATE USER bob SUPERUSER; CREATE VIEW v AS SELECT * FROM s; ALTER VIEW v OWNER TO bob;
        GRANT SELECT ON s, v TO team""")
    ann = user("ann", "team")
    ann.execute(f"DECLARE c CURSOR WITH HOLD FOR SELECT * FROM {relation}")
    assert column(ann, "FETCH 1 FROM c") == [1]
    rows = ann.cursor().stream(f"SELECT * FROM {relation}")
    assert [next(rows), next(rows)] == [(1,), (2,)]
    db.execute("REVOKE INSERT ON s FROM team; INSERT INTO s VALUES (3)")  # It needs no INSERT.
    assert next(rows) == (3,)
    db.execute(taking)
    with pytest.raises(errors.InsufficientPrivilege):
        next(rows)
    refused(ann, "FETCH 1 FROM c")


def test_a_revoke_stops_the_queries_that_relied_on_it(db, user):
    db.execute("CREATE STREAM s (n INT); INSERT INTO s VALUES (1)")
    ann = user("ann", "sysadmin", "SELECT ON s")
    ann.execute("CREATE MATERIALIZED VIEW mv AS SELECT n FROM s; FLUSH")
    db.execute("REVOKE SELECT ON s FROM ann; INSERT INTO s VALUES (2)")
    await_state(ann, "mv", "STOPPED")
    refused(ann, "START QUERY mv", "RESTART QUERY mv")
    ann.execute("SET read_consistency = 'available'")
    assert column(ann, "SELECT n FROM mv") == [1]
    db.execute("GRANT SELECT ON s TO ann")
    ann.execute("START QUERY mv; FLUSH")
    assert column(ann, "SELECT n FROM mv ORDER BY n") == [1, 2]


def test_containers_change_owners_under_running_queries(server, db, user):
    db.execute("""
        CREATE TABLE t (k INT PRIMARY KEY, n INT); CREATE INDEX ON t (n);
        CREATE FUNCTION f(x INT) RETURNS INT RETURN x;
        CREATE MATERIALIZED VIEW mv AS SELECT sum(f(n)) FROM t""")
    ann = user("ann")
    for target in ("DATABASE millrace", "SCHEMA public", "STORE local"):
        db.execute(f"ALTER {target} OWNER TO ann")
    ann.execute("CREATE TABLE hers (n INT)")
    db.execute("INSERT INTO t VALUES (1, 5)")
    assert column(db, "SELECT * FROM mv") == [5]
    assert column(db, "LIST INDEXES") == ["t_n_idx"]
    server.restart()
    assert column(server.connect(), "LIST SCHEMAS", 2) == ["ann"]
