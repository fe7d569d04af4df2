"""`millrace dump`: its script, run on a new server, gives the same catalog and the same dump."""

import shutil

import pytest
from psycopg.rows import dict_row

from folders import maintain
from harness import ROOT
from protos import Proto
from sample_catalog import SAMPLE

SHAPE = [
    """SELECT fqn, relation_type, store_name, topic, primary_key, owner, description
       FROM sys.relations""",
    # A key that is declared cannot be NULL, unlike the one that GROUP BY gave.
    "SELECT * FROM sys.relation_columns WHERE relation_name <> 'ended' OR name <> 'who'",
    "SELECT * FROM sys.indexes",
    "SELECT * FROM sys.grants",
    "SELECT name, owner, intended_state FROM sys.queries WHERE state <> 'TERMINATED'",
]

CHANGED = """
CREATE DOMAIN user_id AS BIGINT;
CREATE STORE nowhere WITH ('type' = BLACKHOLE);
CREATE STORE files WITH ('type' = FILE);
CREATE ENTITY rides WITH ('topic.partitions' = 2, 'topic.retention.ms' = 5000000);
CREATE STREAM rides (who user_id KEY NOT NULL, fare BIGINT, ts TIMESTAMP)
    WITH ('timestamp' = 'ts', 'topic.retention.ms' = 5000000);
UPDATE ENTITY rides WITH ('topic.retention.ms' = 7000000);
CREATE STREAM audit (fare BIGINT);
UPDATE ENTITY audit WITH ('topic.retention.bytes' = 1000000);
CREATE STREAM maker (n BIGINT) WITH ('topic' = 'left', 'topic.partitions' = 3);
CREATE STREAM heir (n BIGINT) WITH ('topic' = 'left');
DROP STREAM maker;

CREATE VIEW early AS SELECT 1::bigint AS n;
CREATE FUNCTION later(x BIGINT) RETURNS BIGINT RETURN x + 1;
CREATE FUNCTION later(x VARCHAR, y DECIMAL(5,2)) RETURNS VARCHAR RETURN x;
CREATE TABLE late (n BIGINT DEFAULT later(1));
CREATE OR REPLACE VIEW early AS SELECT later(n) AS n FROM late;
COMMENT ON FUNCTION later(BIGINT) IS 'It''s one more; \\ really';

CREATE STREAM big WITH ('topic' = 'large', 'topic.partitions' = 4, 'query.name' = 'finder')
    AS SELECT who, fare FROM rides WHERE fare > 10;
CREATE OR REPLACE STREAM big AS SELECT who, fare FROM rides WHERE fare > 20;
CREATE CHANGELOG ended AS SELECT who, sum(fare) AS total FROM rides GROUP BY who;
TERMINATE QUERY ended;
CREATE MATERIALIZED VIEW frozen AS SELECT count(*) AS n FROM rides;
TERMINATE QUERY frozen;
CREATE TABLE gone (n BIGINT);
CREATE TABLE once AS SELECT * FROM gone;
DROP TABLE gone;
CREATE TABLE fed AS SELECT who, max(fare) AS fare FROM rides GROUP BY who;

INSERT INTO audit SELECT fare FROM rides QUERY WITH ('query.name' = first);
TERMINATE QUERY first;
INSERT INTO audit SELECT -fare FROM rides QUERY WITH ('resume.from.query.name' = first);
INSERT INTO audit SELECT 0 FROM rides;
STOP QUERY audit:1;
ALTER QUERY audit:2 SET ('source.deserialization.error.handling' = 'IGNORE');
ALTER QUERY audit:2 ADD TAG 'team' = 'web';
COMMENT ON QUERY audit:1 IS 'Negated';

CREATE DATABASE "Two words";
CREATE SCHEMA "Two words"."select";
USE DATABASE "Two words";
USE SCHEMA "select";
DROP SCHEMA public;
USE STORE nowhere;
SET TimeZone = 'Asia/Tokyo';
CREATE STREAM "stream" AS SELECT who AS "a;
b", ts::timestamptz AS "query" FROM millrace.public.rides;
COMMENT ON COLUMN "stream"."query" IS 'Local';
USE STORE local;
USE DATABASE millrace;
USE SCHEMA public;

BEGIN APPLICATION billing
  CREATE STREAM bills (fare BIGINT);
  CREATE VIRTUAL STREAM paid AS SELECT * FROM bills WHERE fare > 0;
  CREATE STREAM huge AS SELECT * FROM paid WHERE fare >= 100;
  INSERT INTO audit SELECT fare FROM paid;
END APPLICATION;
CREATE MATERIALIZED VIEW hugest AS SELECT max(fare) AS fare FROM huge;
CREATE PROCESSOR same RETURNS (fare BIGINT) WITH ('program' = 'cat.sh');
CREATE STREAM passed (fare BIGINT);
CREATE PIPELINE passing WITH ('flow.main' = 'huge >> same >> passed');
CREATE DESCRIPTOR_SOURCE protos WITH ('file' = 'a.desc');
CREATE MATERIALIZED VIEW above AS SELECT fare + 1 AS fare FROM hugest;
STOP QUERY hugest;

CREATE ROLE analyst;
CREATE USER ann PASSWORD 'open sesame' CREATEDB IN ROLE analyst, sysadmin;
CREATE USER "Bo";
ALTER USER ann SET DEFAULT ROLE analyst;
GRANT SELECT ON rides TO analyst WITH GRANT OPTION;
GRANT EXECUTE ON FUNCTION later(VARCHAR, DECIMAL(5,2)) TO "Bo";
GRANT EXECUTE ON PROCESSOR same TO "Bo";
GRANT USAGE ON STORE files TO ann;
GRANT USAGE ON SCHEMA "Two words"."select" TO ann;
REVOKE CREATE_PROCESSOR ON ORGANIZATION FROM sysadmin;
SET ROLE ann;
GRANT SELECT ON rides TO "Bo";
CREATE MATERIALIZED VIEW anns AS SELECT count(*) AS n FROM rides;
CREATE MATERIALIZED VIEW anns_too AS SELECT n + 1 AS n FROM anns;
RESET ROLE;
ALTER DOMAIN user_id OWNER TO ann;
ALTER DATABASE "Two words" OWNER TO "Bo";
ALTER ENTITY rides OWNER TO ann;
"""


def shape_of(server):
    """The rows of those queries, without the ids that depend on the order of creation."""
    db = server.connect(row_factory=dict_row)
    rows = [row for query in SHAPE for row in db.execute(query)]
    return {repr({k: v for k, v in row.items() if not k.endswith("id")}) for row in rows}


def replayed(make_server, original, script):
    copy = make_server(*original.flags, "--files-dir", str(original.files_dir))
    finished = copy.shell(stdin=script)
    assert finished.returncode == 0, finished.stderr + script
    return copy


def test_a_new_server_dumps_next_to_nothing(server):
    assert maintain("dump", server).stdout.splitlines()[1:] == ["SET TimeZone = 'UTC';"]


@pytest.mark.parametrize("definitions", [SAMPLE, CHANGED], ids=["plain", "changed"])
def test_replaying_gives_the_same_catalog(make_server, tmp_path, definitions):
    processors = shutil.copytree(ROOT / "contrib/processors", tmp_path / "processors")
    server = make_server("--processors-dir", str(processors))
    proto = Proto('syntax = "proto3"; message M { int64 n = 1; }')
    (server.files_dir / "a.desc").write_bytes(proto.descriptor_set)
    server.connect().execute(definitions)
    script = maintain("dump", server).stdout
    copy = replayed(make_server, server, script)
    assert shape_of(copy) == shape_of(server)
    assert maintain("dump", copy).stdout == script
    server.stop()
    assert maintain("dump", server).stdout == script
    if definitions is SAMPLE:
        return
    for expected in [
        "'topic.retention.ms' = '7000000'",
        "'topic.retention.bytes' = '1000000'",
        "'topic' = 'large'",
        "'topic.partitions' = '4'",
        "CREATE ENTITY 'left' IN STORE \"local\" WITH ('topic.partitions' = '3')",
        "SET TimeZone = 'Asia/Tokyo'",
        "USE STORE nowhere",
        "'source.deserialization.error.handling' = 'IGNORE'",
        "ADD TAG 'team' = 'web'",
        "IS 'Negated'",
        "TERMINATE QUERY frozen",
        "SET DEFAULT ROLE analyst",
        "ALTER ENTITY 'rides' IN STORE \"local\" OWNER TO ann",
    ]:
        assert expected in script


def test_a_view_whose_sources_are_gone_has_a_stand_in(make_server, server, db):
    db.execute("""
        CREATE STREAM s (n BIGINT);
        CREATE MATERIALIZED VIEW orphan AS SELECT n, count(*) AS c FROM s GROUP BY n;
        CREATE VIEW above AS SELECT c FROM orphan;
        TERMINATE QUERY orphan;
        DROP STREAM s""")
    script = maintain("dump", server).stdout
    assert "stands in for a materialized view" in script
    copy = replayed(make_server, server, script)
    assert copy.connect().execute("SELECT c FROM above").fetchall() == []


def test_secrets_are_masked(make_server, server, db, registry):
    db.execute(f"""
        CREATE SCHEMA_REGISTRY r WITH ('type' = CONFLUENT, 'uris' = '{registry.url}',
            'confluent.username' = 'me', 'confluent.password' = 'hush-1');
        CREATE USER ann PASSWORD 'hush-2'""")
    token = db.execute("CREATE API_TOKEN dashboard").fetchone()[-1]
    script = maintain("dump", server).stdout
    assert "'confluent.password' = '********'" in script
    assert "-- As admin: CREATE API_TOKEN dashboard" in script
    assert not [secret for secret in ("hush", "SCRAM", token) if secret in script]
    assert maintain("dump", replayed(make_server, server, script)).stdout.count("********") == 2
