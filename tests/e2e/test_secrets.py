"""Secrets in the properties of stores and schema registries appear nowhere."""

import stat

import psycopg
import pytest

from registry import Registry

SECRET = "hunter2-xyzzy"
NEXT_SECRET = "plugh-4711"


def create_registry(registry, password=SECRET):
    return f"""CREATE SCHEMA_REGISTRY r WITH ('type' = CONFLUENT, 'uris' = '{registry.url}',
        'confluent.username' = 'me', 'confluent.password' = '{password}')"""


def everything_shown(server):
    tables = ["stores", "schema_registries", "entities", "relations", "queries", "query_events"]
    statements = [f"SELECT * FROM sys.{table}" for table in tables]
    statements += ["LIST STORES", "DESCRIBE STORE k", "LIST SCHEMA_REGISTRIES", "LIST QUERIES"]
    statements += ["DESCRIBE SCHEMA_REGISTRY r", "DESCRIBE QUERY v"]
    db = server.connect()
    return str([db.execute(statement).fetchall() for statement in statements]) + server.log()


def test_secrets_are_in_no_file_and_no_listing(server, db, kafka):
    with Registry(login=f"me:{SECRET}") as registry:
        db.execute(create_registry(registry))
        unused_login = f"'kafka.sasl.hash_function' = NONE, 'sasl.password' = '{SECRET}'"
        db.execute(kafka.create_store("k", unused_login))
        db.execute("CREATE STREAM s (n INT)")
        db.execute("CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM s")
        db.execute(f"ALTER QUERY v ADD TAG 'api_token' = '{SECRET}'")
        registry.login = f"me:{NEXT_SECRET}"
        db.execute(f"UPDATE SCHEMA_REGISTRY r WITH ('confluent.password' = '{NEXT_SECRET}')")
        for _ in range(2):
            shown, stored = everything_shown(server), server.stored_bytes()
            assert '"confluent.password":"********"' in shown
            assert b"confluent.password" in stored
            for secret in (SECRET, NEXT_SECRET):
                assert secret not in shown and secret.encode() not in stored
            server.restart(kill=True)
        assert stat.S_IMODE((server.data_dir / "secrets.key").stat().st_mode) == 0o600
        # This logs in with the stored password.
        server.connect().execute("UPDATE SCHEMA_REGISTRY r WITH ('confluent.username' = 'me')")


KAFKA = "CREATE STORE k WITH ('type' = KAFKA, 'uris' = '127.0.0.1:1'"
MISTAKES = [
    f"{KAFKA}, 'sasl.password' '{SECRET}')",
    f"{KAFKA}, 'sasl.password', '{SECRET}')",
    f"{KAFKA}, 'sasl.password' = 'it'{SECRET.replace('-', '')}')",
    f"{KAFKA}, 'sasl.pasword' = '{SECRET}')",
    f"{KAFKA}, 'sasl.pasword' '{SECRET}')",
    f"{KAFKA}, 'sasl.password' = '{SECRET}', 'sasl.password' = '{SECRET}')",
    f"{KAFKA}, 'kafka.sasl.jaas.config' = '{SECRET}')",
    f"{KAFKA}, 'sasl.password' = '{SECRET}",
    f"EXPLAIN {KAFKA}, 'sasl.password' = '{SECRET}')",
    f"CREATE STOER k WITH ('sasl.password' = '{SECRET}')",
    f"UPDATE STORE local WITH ('pw' = '{SECRET}')",
    f"CREATE STORE k WITH ('type' = KAFKA, 'uris' = 'me:{SECRET}@127.0.0.1:1')",
    f"CREATE SCHEMA_REGISTRY r WITH ('type' = CONFLUENT, 'uris' = 'http://me:{SECRET}@127.0.0.1:1')",
    f"CREATE STREAM s (n INT) WITH ('kafka.producer.sasl.password' = '{SECRET}')",
    f"CREATE STREAM s (n INT) WITH ('topic' = 'http://me:{SECRET}@127.0.0.1:1')",
]


def test_errors_quote_no_secret(server):
    for statement in MISTAKES:
        for client in (server.psql, server.shell):
            finished = client("-c", statement)
            assert "ERROR" in finished.stderr or "unterminated" in finished.stderr, statement
            assert "hunter2" not in finished.stdout + finished.stderr, statement
    assert "hunter2" not in server.log()
    assert b"hunter2" not in server.stored_bytes()
    assert "character 78 of the statement" in server.psql("-c", MISTAKES[0]).stderr


def test_other_errors_keep_their_place(server):
    assert "LINE 1" in server.psql("-c", "SELECT token FORM t WHERE secret = 'x'").stderr


@pytest.mark.parametrize("other_key", [None, bytes(32)])
def test_a_lost_key_is_named_and_can_be_replaced(server, db, other_key):
    with Registry(login=f"me:{SECRET}") as registry:
        db.execute(create_registry(registry))
        server.stop()
        key = server.data_dir / "secrets.key"
        key.unlink()
        if other_key:
            key.write_bytes(other_key)
        server.start()
        db = server.connect()
        status = "SELECT status, status_message FROM sys.schema_registries"
        state, message = db.execute(status).fetchone()
        assert state == "errored" and '"confluent.password": file "secrets.key"' in message
        with pytest.raises(psycopg.errors.ConfigFileError, match=r"secrets\.key"):
            db.execute("UPDATE SCHEMA_REGISTRY r WITH ('confluent.username' = 'me')")
        db.execute(f"UPDATE SCHEMA_REGISTRY r WITH ('confluent.password' = '{SECRET}')")
        assert db.execute(status).fetchone() == ("ready", None)
