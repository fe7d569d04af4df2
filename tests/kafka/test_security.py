"""TLS, mutual TLS and SASL against a real broker, and the errors when they are set up wrongly."""

import re
import shutil

import psycopg
import pytest

from clusters import unique
from harness import run, wait_until

CA = "'tls.ca_cert_file' = 'ca.pem'"
CLIENT = "'tls.client.cert_file' = 'client.pem', 'tls.client.key_file' = 'client.key'"
LOGIN = "'kafka.sasl.username' = 'millrace', 'kafka.sasl.password' = '{password}'"
NO_TLS = "'tls.disabled' = TRUE"


@pytest.fixture
def create_store(kafka, server, db):
    """create_store(listener, properties), in which {name} stands for a file of the broker's."""
    for name in ("ca.pem", "client.pem", "client.key", "broker.key"):
        shutil.copy(kafka.folder / name, server.files_dir)
    files = {"password": "password", "ca": "ca.pem", "cert": "client.pem", "key": "client.key"}
    texts = {name: (kafka.folder / file).read_text() for name, file in files.items()}

    def create(listener, *properties, host="127.0.0.1"):
        address = kafka.listener(listener).replace("127.0.0.1", host)
        listed = ", ".join([f"'uris' = '{address}'", *properties]).format(**texts)
        db.execute(f"CREATE STORE k WITH ('type' = KAFKA, {listed})")

    return create


def assert_reads_and_writes(db, kafka):
    source, sink = kafka.topic(), unique()
    kafka.produce(source, [{"n": 1}])
    db.execute(
        f"CREATE STREAM s (n INT) WITH ('store' = 'k', 'topic' = '{source}',"
        " 'starting.position' = 'earliest')"
    )
    db.execute(f"CREATE STREAM t WITH ('store' = 'k', 'topic' = '{sink}') AS SELECT n FROM s")
    db.execute("FLUSH")
    assert kafka.values(sink) == [{"n": 1}]


@pytest.mark.parametrize(
    ("listener", "properties"),
    [
        ("TLS", [CA]),
        ("MTLS", [CA, CLIENT]),
        (
            "MTLS",
            ["'tls.ca_cert' = '{ca}', 'tls.client.cert' = '{cert}', 'tls.client.key' = '{key}'"],
        ),
        ("SASL", [LOGIN, NO_TLS]),
        ("SASLTLS", [CA, LOGIN, "'kafka.sasl.hash_function' = PLAIN"]),
        (
            "SASL",
            [
                "'security.protocol' = 'SASL_PLAINTEXT', 'sasl.mechanism' = 'PLAIN'",
                "'sasl.username' = 'millrace', 'sasl.password' = '{password}'",
            ],
        ),
    ],
)
def test_a_secured_store_carries_records(db, kafka, create_store, listener, properties):
    create_store(listener, *properties)
    assert_reads_and_writes(db, kafka)


@pytest.mark.parametrize("function", ["SHA256", "SHA512"])
def test_scram_works_or_blames_the_library(db, kafka, create_store, function):
    try:
        create_store("SASLTLS", CA, LOGIN, f"'kafka.sasl.hash_function' = {function}")
    except psycopg.errors.InvalidPassword as error:
        found = re.search(r"before 2\.6\.1, and this server has (\d+)\.(\d+)\.(\d+)", str(error))
        assert found and tuple(map(int, found.groups())) < (2, 6, 1)
    else:
        assert_reads_and_writes(db, kafka)


@pytest.mark.parametrize(
    ("listener", "properties", "sqlstate", "advice"),
    [
        ("PLAINTEXT", ["'tls.disabled' = FALSE"], "08006", "'tls.disabled' = TRUE"),
        # Credentials turn TLS on, even on loopback.
        ("SASL", [LOGIN], "08006", "'tls.disabled' = TRUE"),
        ("TLS", [], "08006", "'tls.disabled' = FALSE"),
        ("TLS", ["'tls.disabled' = FALSE"], "28000", "certificate is not trusted"),
        ("MTLS", [CA], None, "client certificate"),
        ("MTLS", [CA, CLIENT.replace("client.key'", "broker.key'")], "22023", "mismatch"),
        ("SASL", [], "08006", "needs a login"),
        ("SASL", [LOGIN.replace("{password}", "wrong"), NO_TLS], "28P01", "refused the login"),
        ("PLAINTEXT", [LOGIN, NO_TLS], "28000", "does not offer this way to log in"),
    ],
)
def test_the_error_names_the_cause(
    server, kafka, create_store, listener, properties, sqlstate, advice
):
    with pytest.raises(psycopg.Error, match=advice) as raised:
        create_store(listener, *properties)
    assert sqlstate in (None, raised.value.sqlstate)
    assert (kafka.folder / "password").read_text() not in str(raised.value) + server.log()


def test_the_host_name_is_verified_unless_that_is_turned_off(create_store):
    with pytest.raises(psycopg.Error, match="is for another host"):
        create_store("TLS", CA, host="localhost")
    create_store("TLS", CA, "'tls.verify_server_hostname' = FALSE", host="localhost")


def test_a_store_logs_in_again_after_a_restart(server, kafka, create_store):
    create_store("SASLTLS", CA, LOGIN)
    server.restart(kill=True)
    assert_reads_and_writes(server.connect(), kafka)


def test_running_queries_move_to_a_stores_new_settings(server, db, kafka, create_store):
    def is_connected(listener):
        sockets = run("ss", "-Htnp", "dst", kafka.listener(listener)).stdout
        return f"pid={server.process.pid}," in sockets

    create_store("SASL", LOGIN, NO_TLS)
    source, sink = kafka.topic(), unique()
    db.execute(f"CREATE STREAM s (n INT) WITH ('store' = 'k', 'topic' = '{source}')")
    db.execute(f"CREATE STREAM t WITH ('store' = 'k', 'topic' = '{sink}') AS SELECT n FROM s")
    db.execute("INSERT INTO s VALUES (1); FLUSH")
    assert is_connected("SASL")
    address = kafka.listener("SASLTLS")
    db.execute(f"UPDATE STORE k WITH ('uris' = '{address}', 'tls.disabled' = FALSE, {CA})")
    wait_until(lambda: not is_connected("SASL"), "even idle clients to leave the old listener")
    db.execute("INSERT INTO s VALUES (2); FLUSH")
    assert kafka.values(sink) == [{"n": 1}, {"n": 2}]
    assert is_connected("SASLTLS") and not is_connected("SASL")
