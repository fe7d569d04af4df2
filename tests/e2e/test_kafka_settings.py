"""A KAFKA store's properties, and what it does when its broker is away."""

import os
import socket

from clusters import unique
from harness import refusal


def test_nothing_that_loads_runs_reads_or_weakens_is_passed_through(db, kafka):
    names = """plugin.library.paths ssl.engine.location ssl.providers sasl.kerberos.kinit.cmd
        sasl.kerberos.keytab sasl.oauthbearer.token.endpoint.url ssl.ca.location ssl.crl.location
        ssl.keystore.location offset.store.path test.mock.num.brokers interceptors debug
        internal.termination.signal bootstrap.servers security.protocol acks enable.idempotence
        enable.ssl.certificate.verification transactional.id partitioner isolation.level
        auto.offset.reset group.id"""
    for name in names.split():
        for prefix in ("kafka.", "kafka.consumer.", "kafka.producer."):
            statement = kafka.create_store(extra=f"'{prefix}{name}' = 'x'")
            assert "not one that may be passed" in refusal(db, statement)
        assert name in refusal(db, kafka.create_store(extra=f"'{name}' = 'x'"))


def test_tuning_is_passed_through_and_checked(db, kafka):
    for extra, cause in {
        "'kafka.producer.lingr.ms' = 1": 'did you mean "kafka.producer.linger.ms"',
        "'kafka.consumer.linger.ms' = 1": "not one that may be passed",
        "'kafka.compression.type' = 'rar'": 'invalid value "rar"',
        "'kafka.fetch.max.bytes' = 2000": "must be >= `message.max.bytes`",
    }.items():
        assert cause in refusal(db, kafka.create_store(extra=extra))
    extra = "'kafka.fetch.max.bytes' = 2000, 'kafka.consumer.message.max.bytes' = 1000"
    db.execute(kafka.create_store(extra=f"{extra}, 'kafka.message.max.bytes' = 9000"))


def test_addresses_are_checked(db, kafka):
    one = kafka.address
    for uris in ("", ",", "127.0.0.1:0", f"{one}x", "[::1", f"kafka://{one}", f"{one}," * 33):
        cause = refusal(db, f"CREATE STORE k WITH ('type' = KAFKA, 'uris' = '{uris}')")
        assert "brokers as host:port" in cause
    uris = f" {kafka.address} ,\n{kafka.address},"
    db.execute(f"CREATE STORE k WITH ('type' = CONFLUENT_KAFKA, 'uris' = '{uris}')")


def test_security_that_makes_no_sense_is_refused(db, kafka):
    for extra, cause in {
        "'kafka.sasl.hash_function' = SHA512": "needs properties",
        "'kafka.sasl.username' = 'me'": "needs properties",
        "'kafka.sasl.hash_function' = AWS_MSK_IAM": "not supported",
        "'security.protocol' = 'SSL', 'tls.disabled' = TRUE": "contradict",
        "'tls.client.cert_file' = 'me.pem'": "mutual TLS needs",
        f"'sasl.username' = 'me', 'sasl.password' = '{'x' * 9000}'": "longer than",
        "'tls.ca_cert' = 'rubbish'": "PEM",
        "'tls.ca_cert_file' = '-----BEGIN CERTIFICATE-----'": "must name a file",
    }.items():
        assert cause in refusal(db, kafka.create_store(extra=extra))


def test_certificates_come_only_from_the_files_folder(server, db, kafka):
    outside = server.files_dir.parent / "ca.pem"
    outside.touch()
    (server.files_dir / "link.pem").symlink_to(outside)
    os.mkfifo(server.files_dir / "pipe.pem")
    for name, cause in {
        outside: "outside the files folder",
        "../ca.pem": "outside the files folder",
        "link.pem": "outside the files folder",
        "pipe.pem": "not a regular file",
        "missing.pem": "does not exist",
    }.items():
        assert cause in refusal(db, kafka.create_store(extra=f"'tls.ca_cert_file' = '{name}'"))


def test_a_closed_port_is_named_as_the_cause(db):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        cause = refusal(db, f"CREATE STORE k WITH ('type' = KAFKA, 'uris' = '{address}')")
    assert "refused the connection" in cause and address in cause


def test_a_broker_without_admin_calls_still_gets_topics(db, kafka):
    name = unique()
    db.execute(kafka.create_store())
    assert "does not exist" in refusal(db, f"DESCRIBE ENTITY {name} IN STORE k")
    db.execute(f"CREATE STREAM {name} (n INT) WITH ('store' = 'k')")
    assert [row[0] for row in db.execute("LIST ENTITIES IN STORE k")] == [name]
    assert db.execute(f"DESCRIBE ENTITY {name} IN STORE k").fetchall()
    assert "not supported" in refusal(
        db, f"UPDATE ENTITY {name} IN STORE k WITH ('kafka.partitions' = 9)"
    )


def test_psql_takes_no_update_of_an_object_for_a_count_of_rows(server, db, kafka, registry_topic):
    db.execute("CREATE ENTITY e")
    done = server.psql(
        *("-c", "UPDATE STORE k WITH ('kafka.client.id' = 'other')"),
        *("-c", "UPDATE SCHEMA_REGISTRY r WITH ('tls.ca_cert' = '')"),
        *("-c", "UPDATE ENTITY e WITH ('topic.retention.ms' = 1000)"),
    )
    assert (done.returncode, done.stderr) == (0, "")
