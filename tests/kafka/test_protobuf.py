"""Protobuf both ways against Confluent's own serializers, through a registry."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from harness import ROOT, run
from protos import Proto

PLACE = 'syntax = "proto3"; package geo; message Place { string city = 1; }'
RIDES = """syntax = "proto3"; package taxi;
    import "google/protobuf/timestamp.proto";
    import "place.proto";
    message Ride { int32 id = 1; geo.Place goal = 2; google.protobuf.Timestamp began = 3; }
    message Log { message Note {} message Ride { int32 id = 4; geo.Place goal = 5;
                                                 google.protobuf.Timestamp began = 6; } }"""
RIDE = {"id": 7, "goal": {"city": "Oslo"}, "began": "2031-03-09T07:45:00.250Z"}


@pytest.fixture
def topic(db, kafka, registry):
    db.execute(f"CREATE SCHEMA_REGISTRY r WITH ('type' = CONFLUENT, 'uris' = '{registry.url}')")
    db.execute(kafka.create_store("k", "'schema_registry.name' = 'r'"))
    return kafka.topic()


@pytest.fixture
def confluent(registry, topic):
    def call(proto, message, half="value", **job):
        job |= {"descriptors": proto.descriptor_set.hex(), "message": message, "half": half}
        finished = run(
            ROOT / "build/serializers/bin/python",
            Path(__file__).with_name("confluent_protobuf.py"),
            stdin=json.dumps(job | {"registry": registry.url, "topic": topic}),
        )
        assert finished.returncode == 0, finished.stderr
        return json.loads(finished.stdout)

    return call


def test_what_confluent_writes_is_read(db, kafka, topic, confluent):
    proto = Proto(RIDES, {"place.proto": PLACE})
    for message in ("taxi.Ride", "taxi.Log.Ride"):
        for in_header in (False, True):
            records, headers = confluent(proto, message, write=[RIDE], in_header=in_header)
            assert bool(headers) == in_header
            headers = {name: bytes.fromhex(value) for name, value in headers.items()}
            kafka.produce(topic, map(bytes.fromhex, records), headers=headers)
    db.execute(
        f"CREATE STREAM rides WITH ('store' = 'k', 'topic' = '{topic}', 'value.format' = PROTOBUF)"
    )
    row = (7, {"city": "Oslo"}, datetime(2031, 3, 9, 7, 45, 0, 250000, UTC))
    assert db.execute("SELECT * FROM rides EMIT SNAPSHOT").fetchall() == [row] * 4

    db.execute("INSERT INTO rides VALUES (%s, %s, %s)", (7, json.dumps(row[1]), row[2]))
    first, *_, ours = kafka.consume(topic)
    assert ours.value() == first.value()


def test_confluent_reads_what_a_query_writes(db, kafka, registry, topic, confluent):
    db.execute("CREATE STREAM given (id INTEGER, goal STRUCT<city VARCHAR>, began TIMESTAMP)")
    db.execute(
        f"""CREATE STREAM rides WITH ('store' = 'k', 'topic' = '{topic}', 'key.columns' = 'id',
                                      'value.format' = PROTOBUF, 'key.format' = PROTOBUF)
            AS SELECT * FROM given"""
    )
    db.execute(
        """INSERT INTO given VALUES (7, '{"city": "Oslo"}', '2031-03-09 07:45:00.25'),
                                    (0, NULL, NULL)"""
    )
    db.execute("FLUSH")
    written = kafka.consume(topic)
    for half, expected in {"value": [RIDE, {"id": 0}], "key": [{"id": 7}, {"id": 0}]}.items():
        text = registry.latest(f"{topic}-{half}")
        name = text.split("message ")[1].split()[0]
        records = [getattr(message, half)().hex() for message in written]
        assert confluent(Proto(text), name, half, read=records) == expected
