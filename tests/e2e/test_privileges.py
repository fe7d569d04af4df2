"""Every kind of statement, as a user who lacks one privilege and then has it."""

import re

from harness import ROOT
from protos import Proto
from wire import Wire

DENIED = "42501"

WORLD = """
CREATE USER ann PASSWORD 'a'; CREATE USER other; CREATE ROLE keeper; CREATE ROLE team;
CREATE DATABASE d; CREATE SCHEMA hidden; CREATE TABLE hidden.t (n INT);
CREATE STORE bin WITH ('type' = BLACKHOLE);
CREATE STORE disk WITH ('type' = FILE);
CREATE SCHEMA_REGISTRY reg WITH ('type' = CONFLUENT, 'uris' = '{registry}');
CREATE DESCRIPTOR_SOURCE ds WITH ('file' = 'm.desc');
CREATE TABLE t (k INT PRIMARY KEY, n INT); CREATE TABLE doomed (n INT); CREATE INDEX ix ON t (n);
CREATE STREAM s (n INT); CREATE STREAM sink (n INT);
CREATE VIEW v AS SELECT * FROM t;
CREATE MATERIALIZED VIEW mv AS SELECT count(*) FROM s;
CREATE FUNCTION f(x INT) RETURNS INT RETURN x + 1;
CREATE DOMAIN hidden.id AS INT; CREATE DOMAIN doomed_domain AS INT;
CREATE ENTITY e; CREATE ENTITY doomed_entity;
INSERT INTO sink SELECT * FROM s QUERY WITH ('query.name' = 'old'); TERMINATE QUERY old;
CREATE PIPELINE kept WITH ('flow.a' = 's >> sink');
GRANT sysadmin TO keeper; REASSIGN OWNED BY admin TO keeper
"""

OWNER = "keeper"  # The role that owns all of the above.
IN_PUBLIC = "CREATE ON SCHEMA public"
QUERIES = "CREATE_QUERY ON ORGANIZATION"
MEMBERS = "MANAGE_MEMBERS ON ORGANIZATION"
READ_S, READ_T = "SELECT ON s", "SELECT ON t"

# The kind, a statement, and all that it needs. Each row sees the effects of those before it.
CASES = [
    ("SELECT", "SELECT * FROM t", [READ_T]),
    ("SELECT", "SELECT * FROM v", ["SELECT ON v"]),
    ("SELECT", "SELECT * FROM mv", ["SELECT ON MATERIALIZED VIEW mv"]),
    ("SELECT", "SELECT * FROM hidden.t", ["SELECT ON hidden.t", "USAGE ON SCHEMA hidden"]),
    ("SELECT", "SELECT 1 WHERE false AND EXISTS (SELECT 1 FROM t)", [READ_T]),
    ("SELECT", "WITH c AS (SELECT k FROM t) SELECT 1 UNION SELECT * FROM c", [READ_T]),
    ("SELECT", "SELECT f(1)", ["EXECUTE ON FUNCTION f(INT)"]),
    ("COPY_TO", "COPY s TO STDOUT", [READ_S]),
    ("DECLARE", "DECLARE c CURSOR WITH HOLD FOR SELECT * FROM t", [READ_T]),
    ("PREPARE", "PREPARE p AS SELECT * FROM t", [READ_T]),
    ("EXPLAIN", "EXPLAIN SELECT * FROM s", [READ_S]),
    ("EXPLAIN", "EXPLAIN DELETE FROM t", [READ_T, "DELETE ON t"]),
    ("DRY_RUN", "DESCRIBE CREATE VIEW dry AS SELECT * FROM t", [READ_T, IN_PUBLIC]),
    ("INSERT", "INSERT INTO t VALUES (1, 1)", ["INSERT ON t"]),
    ("INSERT", "INSERT INTO t VALUES (2, 1) RETURNING *", ["INSERT ON t", READ_T]),
    (
        "INSERT",
        "INSERT INTO t VALUES (1, 1) ON CONFLICT (k) DO UPDATE SET n = 2",
        ["INSERT ON t", "UPDATE ON t", READ_T],
    ),
    ("INSERT", "INSERT INTO sink SELECT * FROM s", ["INSERT ON sink", READ_S, QUERIES]),
    (
        "INSERT",
        "INSERT INTO sink SELECT * FROM s QUERY WITH ('resume.from.query.name' = 'old')",
        [OWNER],
    ),
    ("COPY_FROM", "COPY s FROM STDIN", ["INSERT ON STREAM s"]),
    ("UPDATE", "UPDATE t SET n = 3", ["UPDATE ON t", READ_T]),
    ("DELETE", "DELETE FROM t WHERE k = 1", ["DELETE ON t", READ_T]),
    ("TRUNCATE", "TRUNCATE t", ["TRUNCATE ON t", READ_T]),
    ("CREATE_RELATION", "CREATE TABLE mine (n INT)", [IN_PUBLIC]),
    (
        "CREATE_RELATION",
        "CREATE TABLE defaulted (n INT DEFAULT f(1))",
        [IN_PUBLIC, "USAGE ON FUNCTION f"],
    ),
    (
        "CREATE_RELATION",
        "CREATE STREAM filed (n INT) WITH ('store' = 'disk', 'topic' = 'a.jsonl')",
        [IN_PUBLIC, "USAGE ON STORE disk"],
    ),
    (
        "CREATE_RELATION",
        "CREATE STREAM p WITH ('value.format' = 'protobuf', 'value.descriptor.name' = 'M')",
        [IN_PUBLIC, "USAGE ON DESCRIPTOR_SOURCE ds"],
    ),
    (
        "CREATE_RELATION",
        "CREATE STREAM r (n INT) WITH ('value.format' = 'avro', 'schema_registry.name' = 'reg')",
        [IN_PUBLIC, "USAGE ON SCHEMA_REGISTRY reg"],
    ),
    ("CREATE_RELATION_AS", "CREATE VIEW w AS SELECT * FROM t", [IN_PUBLIC, READ_T]),
    ("CREATE_RELATION_AS", "CREATE TABLE copied AS SELECT * FROM t", [IN_PUBLIC, READ_T]),
    ("CREATE_RELATION_AS", "CREATE STREAM z AS SELECT * FROM s", [IN_PUBLIC, READ_S, QUERIES]),
    (
        "CREATE_RELATION_AS",
        "CREATE TABLE fed AS SELECT n, count(*) FROM s GROUP BY n",
        [IN_PUBLIC, READ_S, QUERIES],
    ),
    (
        "APPLICATION",
        """BEGIN APPLICATION app USE STORE disk; CREATE STREAM spilled AS SELECT * FROM s;
               INSERT INTO sink SELECT * FROM s; END APPLICATION""",
        [IN_PUBLIC, READ_S, QUERIES, "INSERT ON sink", "USAGE ON STORE disk"],
    ),
    (
        "CREATE_VIRTUAL",
        """BEGIN APPLICATION app2 CREATE VIRTUAL STREAM x AS SELECT f(n) FROM s;
               INSERT INTO sink SELECT * FROM x; END APPLICATION""",
        [READ_S, QUERIES, "INSERT ON sink", "EXECUTE ON FUNCTION f"],
    ),
    (
        "CREATE_PIPELINE",
        "CREATE PIPELINE pipe WITH ('flow.a' = 's >> spilled & sink')",
        [READ_S, QUERIES, "INSERT ON sink"],
    ),
    ("CREATE_PIPELINE", "CREATE OR REPLACE PIPELINE kept WITH ('flow.a' = 's >> sink')", [OWNER]),
    ("CREATE_INDEX", "CREATE INDEX ON t (k, n)", [OWNER]),
    ("CREATE_DOMAIN", "CREATE DOMAIN mine AS INT", [IN_PUBLIC]),
    ("SELECT", "SELECT 1::hidden.id", ["USAGE ON SCHEMA hidden"]),
    ("CREATE_RELATION", "CREATE STREAM ids (n hidden.id)", [IN_PUBLIC, "USAGE ON SCHEMA hidden"]),
    ("DROP", "DROP STREAM ids", []),
    ("DROP", "DROP DOMAIN doomed_domain", [OWNER]),
    (
        "SELECT",
        "SELECT * FROM LINK(s | sink USING (n)) EMIT SNAPSHOT",
        [READ_S, "SELECT ON sink"],
    ),
    (
        "CREATE_FUNCTION",
        "CREATE FUNCTION g() RETURNS INT RETURN f(1)",
        [IN_PUBLIC, "CREATE_FUNCTION ON ORGANIZATION", "EXECUTE ON FUNCTION f"],
    ),
    ("CREATE_DATABASE", "CREATE DATABASE d2", ["CREATE_DATABASE ON ORGANIZATION"]),
    ("CREATE_SCHEMA", "CREATE SCHEMA d.x", ["CREATE ON DATABASE d"]),
    ("CREATE_STORE", "CREATE STORE b WITH ('type' = BLACKHOLE)", ["CREATE_STORE ON ORGANIZATION"]),
    (
        "CREATE_STORE",
        "CREATE SCHEMA_REGISTRY r2 WITH ('type' = CONFLUENT, 'uris' = '{registry}')",
        ["CREATE_SCHEMA_REGISTRY ON ORGANIZATION"],
    ),
    ("UPDATE_STORE", "UPDATE SCHEMA_REGISTRY reg WITH ('uris' = '{registry}')", [OWNER]),
    (
        "CREATE_DESCRIPTOR_SOURCE",
        "CREATE DESCRIPTOR_SOURCE ds2 WITH ('file' = 'm.desc')",
        ["CREATE_DESCRIPTOR_SOURCE ON ORGANIZATION"],
    ),
    ("CREATE_ENTITY", "CREATE ENTITY made IN STORE bin", ["USAGE ON STORE bin"]),
    ("INSERT_ENTITY", "INSERT INTO ENTITY e VALUE ('x')", [OWNER]),
    ("PRINT_ENTITY", "PRINT ENTITY e WITH ('from_beginning') LIMIT 1", [OWNER]),
    ("UPDATE_ENTITY", "UPDATE ENTITY e WITH ('topic.retention.ms' = 100000)", [OWNER]),
    ("DROP_ENTITY", "DROP ENTITY doomed_entity", [OWNER]),
    ("LIST", "LIST ENTITIES IN STORE disk", ["USAGE ON STORE disk"]),
    ("DESCRIBE", "DESCRIBE t", ["INSERT ON t"]),
    ("DESCRIBE", "DESCRIBE STORE bin", ["USAGE ON STORE bin"]),
    ("DESCRIBE", "DESCRIBE SCHEMA_REGISTRY reg", ["USAGE ON SCHEMA_REGISTRY reg"]),
    ("DESCRIBE", "DESCRIBE ENTITY e", [OWNER]),
    ("DESCRIBE", "DESCRIBE QUERY EVENTS mv", [OWNER]),
    ("DESCRIBE", "DESCRIBE ROLE team", ["team"]),
    ("USE", "USE DATABASE d", ["CONNECT ON DATABASE d"]),
    ("USE", "USE SCHEMA hidden", ["USAGE ON SCHEMA hidden"]),
    ("USE", "USE STORE bin", ["USAGE ON STORE bin"]),
    ("SET", "SET ROLE team", ["team"]),
    ("STOP_QUERY", "STOP QUERY mv", [OWNER]),
    ("START_QUERY", "START QUERY mv", [OWNER]),
    ("RESTART_QUERY", "RESTART QUERY mv", [OWNER]),
    ("ALTER_QUERY", "ALTER QUERY mv SET ('source.allow.latency.millis' = 5)", [OWNER]),
    ("TAG_QUERY", "ALTER QUERY mv ADD TAG 'a' = 'b'", [OWNER]),
    ("COMMENT", "COMMENT ON QUERY mv IS 'x'", [OWNER]),
    ("TERMINATE_QUERY", "TERMINATE QUERY mv", [OWNER]),
    ("COMMENT", "COMMENT ON COLUMN t.n IS 'x'", [OWNER]),
    ("COMMENT", "COMMENT ON FUNCTION f IS 'x'", [OWNER]),
    ("ALTER_RELATION", "ALTER TABLE t SET description = 'x'", [OWNER]),
    ("DROP", "DROP TABLE doomed", [OWNER]),
    ("DROP", "DROP INDEX ix", [OWNER]),
    ("DROP", "DROP SCHEMA hidden CASCADE", [OWNER]),
    ("DROP", "DROP DATABASE d", [OWNER]),
    ("DROP", "DROP STORE bin", [OWNER]),
    ("CREATE_ROLE", "CREATE USER new PASSWORD 'n'", [MEMBERS]),
    ("CREATE_ROLE", "CREATE ROLE maker CREATEDB", [MEMBERS, "MANAGE_GRANTS ON ORGANIZATION"]),
    ("ALTER_ROLE", "ALTER USER new PASSWORD 'm'", [MEMBERS]),
    ("DROP_ROLE", "DROP USER new", [MEMBERS]),
    ("CREATE_API_TOKEN", "CREATE API_TOKEN k WITH ('token.role_name' = team)", ["team"]),
    ("GRANT", "GRANT SELECT ON t TO other", [OWNER]),
    ("REVOKE", "REVOKE SELECT ON t FROM other", ["MANAGE_GRANTS ON ORGANIZATION"]),
    ("GRANT_ROLE", "GRANT ROLE team TO USER other", ["securityadmin"]),
    ("REVOKE_ROLE", "REVOKE team FROM other", [OWNER]),
    ("SET_OWNER", "ALTER VIEW v OWNER TO team", [OWNER, "team"]),
    ("REASSIGN_OWNED", "REASSIGN OWNED BY team TO other", ["team", "other"]),
]

# These touch only the session. What a cursor or a prepared statement reads has been checked.
FREE = {
    "BEGIN", "START_TRANSACTION", "COMMIT", "ROLLBACK", "RESET", "SHOW", "FETCH", "CLOSE",
    "DEALLOCATE", "FLUSH", "MOVE", "EXECUTE", "SAVEPOINT", "RELEASE", "ROLLBACK_TO", "DISCARD",
    "UNLISTEN",
}  # fmt: skip


def test_the_table_has_every_kind_of_statement():
    header = (ROOT / "sql/ast.h").read_text(encoding="utf-8")
    kinds = set(re.findall(r"^    STATEMENT_(\w+),", header, re.MULTILINE)) - {"KIND_COUNT"}
    assert {kind for kind, _, _ in CASES} | FREE == kinds


def test_each_statement_needs_each_of_its_privileges_and_no_others(server, db, registry):
    source = 'syntax = "proto3"; message M { int32 n = 1; }'
    server.write_file("a.jsonl", "")
    (server.files_dir / "m.desc").write_bytes(Proto(source).descriptor_set)
    db.execute(WORLD.format(registry=registry.url))
    wrong = []
    for _, template, needs in CASES:
        sql = template.format(registry=registry.url)
        ann = Wire(server.connect(user="ann", password="a"))
        for lacking in [*needs, None]:
            held = [need for need in needs if need != lacking]
            for need in held:
                db.execute(f"GRANT {need} TO ann")
            outcome = ann.execute(sql)
            if outcome.sqlstate != (DENIED if lacking else None):
                wrong.append(f"{sql}, without {lacking}: {outcome.sqlstate} {outcome.error}")
            for need in held:
                db.execute(f"REVOKE {need} FROM ann")
        ann.close()
    assert not wrong, "\n".join(wrong)
