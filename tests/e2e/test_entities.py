"""PRINT ENTITY as clients see it, and the registries and descriptors that it draws on."""

import json
import signal

import pexpect
import psycopg
import pytest

from harness import TIMEOUT_S, wait_until
from protos import Proto

PROTO = """syntax = "proto3"; package shop;
message Order { int64 id = 1; string item = 2; }
message Key { int32 id = 1; }"""
ORDER = b"\x08\x07\x12\x03pen"


@pytest.fixture
def descriptors(server, db):
    path = server.files_dir / "shop.desc"
    path.write_bytes(Proto(PROTO).descriptor_set)
    db.execute("CREATE DESCRIPTOR_SOURCE pb WITH ('file' = 'shop.desc')")
    path.unlink()


def frame(schema_id):
    return b"\0" + schema_id.to_bytes(4, "big")


def test_psql_shows_new_records_until_it_is_interrupted(server, db):
    db.execute("CREATE ENTITY e")
    db.execute("INSERT INTO ENTITY e VALUE('old')")
    psql = pexpect.spawn(
        "psql", ["-X", "-c", "PRINT ENTITY e"], env=server.client_environment(), timeout=TIMEOUT_S
    )

    def shows_a_new_record():
        db.execute("INSERT INTO ENTITY e VALUE('new') KEY('k')")
        return psql.expect(["k\tnew", pexpect.TIMEOUT], timeout=0.1) == 0

    wait_until(shows_a_new_record, "psql to show a record")
    assert b"key\tvalue" in psql.before and b"old" not in psql.before
    psql.kill(signal.SIGINT)
    psql.expect("canceling statement")
    psql.close()


def test_dropping_an_entity_ends_its_printing(server, db):
    db.execute("CREATE ENTITY e")
    db.execute("INSERT INTO ENTITY e VALUE('one')")
    rows = server.connect().cursor().stream("PRINT ENTITY e WITH ('from_beginning')")
    assert next(rows) == (None, "one")
    db.execute("DROP ENTITY e")
    with pytest.raises(psycopg.Error, match="dropped"):
        next(rows)


@pytest.mark.usefixtures("descriptors")
def test_descriptors_are_kept_listed_and_depended_on(server, db):
    db.execute("CREATE ENTITY e WITH ('value.descriptor' = 'Order', 'key.descriptor' = pb.\"Key\")")
    db.execute(r"INSERT INTO ENTITY e VALUE(E'\x08\x07\x12\x03pen') KEY(E'\x08\x01')")
    db.execute("INSERT INTO ENTITY e VALUE('not an order')")
    server.restart()
    db = server.connect()
    assert db.execute("LIST DESCRIPTORS").fetchall() == [("shop.Key", "pb"), ("shop.Order", "pb")]
    assert db.execute("LIST DESCRIPTOR_SOURCES").fetchone()[:4] == ("pb", "shop.desc", 2, "admin")
    assert db.execute("DESCRIBE ENTITY e").fetchone()[4:6] == ("pb.shop.Key", "pb.shop.Order")
    assert db.execute("PRINT ENTITY e WITH ('from_beginning') LIMIT 2").fetchall() == [
        ('{"id":1}', '{"id":7,"item":"pen"}'),
        (None, "not an order"),
    ]
    with pytest.raises(psycopg.errors.UndefinedObject, match=r'descriptor "shop\.Ordr"'):
        db.execute("UPDATE ENTITY e WITH ('value.descriptor' = 'shop.Ordr')")
    with pytest.raises(psycopg.errors.DependentObjectsStillExist, match='entity "e"'):
        db.execute("DROP DESCRIPTOR_SOURCE pb")
    db.execute("UPDATE ENTITY e WITH ('value.descriptor' = '', 'key.descriptor' = '')")
    db.execute("DROP DESCRIPTOR_SOURCE pb, pb")
    assert db.execute("LIST DESCRIPTORS").fetchall() == []


def test_a_registry_turns_records_into_json(db, kafka, registry):
    fields = [{"name": "n", "type": "int"}]
    avro = registry.register("a", {"type": "record", "name": "A", "fields": fields})
    proto = registry.register("p", PROTO, schemaType="PROTOBUF")
    db.execute(f"CREATE SCHEMA_REGISTRY r WITH ('type' = CONFLUENT, 'uris' = '{registry.url}')")
    db.execute(kafka.create_store("k", "'schema_registry.name' = r"))
    topic = kafka.topic()
    records = [frame(avro) + b"\x04", frame(proto) + b"\0" + ORDER, frame(proto) + b"\2\2\x08\x05"]
    kafka.produce(topic, [*records, frame(99) + b"\xff", "text", None])
    printed = db.execute(f"PRINT ENTITY {topic} IN STORE k WITH ('from_beginning') LIMIT 6")
    values = [value for _, value in printed]
    assert list(map(json.loads, values[:3])) == [{"n": 2}, {"id": 7, "item": "pen"}, {"id": 5}]
    assert values[3:] == ["0x0000000063ff", "text", None]

    with pytest.raises(psycopg.errors.DependentObjectsStillExist, match='store "k"'):
        db.execute("DROP SCHEMA_REGISTRY r")
    db.execute("UPDATE STORE k WITH ('schema_registry.name' = '')")
    db.execute("DROP SCHEMA_REGISTRY r")
