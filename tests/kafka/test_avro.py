"""Avro both ways against Confluent's own serializers, through a registry."""

import json
import pickle
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pytest

from avros import logical, record
from harness import ROOT, run

RIDE_SCHEMA = record(
    "taxi.Ride",
    id=logical("string", "uuid"),
    fare=["null", logical("bytes", "decimal", precision=7, scale=2)],
    born=logical("int", "date"),
    began=logical("long", "timestamp-millis"),
    wall=logical("long", "local-timestamp-micros"),
    stops={"type": "array", "items": record("Stop", city="string")},
)
RIDE = {
    "id": UUID(int=7),
    "fare": Decimal("-12.80"),
    "born": date(1969, 7, 20),
    "began": datetime(2031, 3, 9, 7, 45, 0, 250000, UTC),
    "wall": datetime(2031, 3, 9, 8, 45, 0, 1),
    "stops": [{"city": "Oslo"}, {"city": "Tromsø"}],
}


@pytest.fixture
def confluent(registry, registry_topic, tmp_path):
    def call(half="value", **job):
        path = tmp_path / "job"
        job |= {"registry": registry.url, "topic": registry_topic, "half": half}
        path.write_bytes(pickle.dumps(job))
        program = Path(__file__).with_name("confluent_avro.py")
        finished = run(ROOT / "build/serializers/bin/python", program, path, env={"TZ": "UTC"})
        assert finished.returncode == 0, finished.stderr
        return pickle.loads(path.read_bytes())

    return call


def test_confluent_and_a_query_read_each_other(db, kafka, registry_topic, confluent):
    ours = kafka.topic()
    for in_header in (False, True):
        value, headers = confluent(schema=json.dumps(RIDE_SCHEMA), write=RIDE, in_header=in_header)
        assert bool(headers) == in_header
        kafka.produce(registry_topic, [value], headers=headers)
    avro = "'store' = 'k', 'value.format' = AVRO"
    db.execute(f"CREATE STREAM rides WITH ({avro}, 'topic' = '{registry_topic}')")
    assert db.execute("SELECT * FROM rides EMIT SNAPSHOT").fetchall() == [tuple(RIDE.values())] * 2

    db.execute(
        f"""CREATE STREAM copied WITH ({avro}, 'topic' = '{ours}', 'key.format' = AVRO,
                                       'key.columns' = 'id') AS SELECT * FROM rides"""
    )
    db.execute("FLUSH")
    messages = kafka.consume(ours)
    assert confluent(read=[message.value() for message in messages]) == [RIDE] * 2
    assert confluent("key", read=[messages[0].key()]) == [{"id": RIDE["id"]}]


@pytest.mark.parametrize(("kind", "value"), [("bytes", b"\0\xff"), ("string", "é"), ("long", -3)])
def test_bare_values_are_the_same_bytes(db, kafka, registry_topic, confluent, kind, value):
    written, _ = confluent(schema=json.dumps(kind), write=value)
    kafka.produce(registry_topic, [written])
    db.execute(
        f"CREATE STREAM s WITH ('store' = 'k', 'topic' = '{registry_topic}', 'value.format' = AVRO)"
    )
    db.execute("INSERT INTO s VALUES (%s)", (value,))
    assert db.execute("SELECT * FROM s EMIT SNAPSHOT").fetchall() == [(value,)] * 2
    assert [message.value() for message in kafka.consume(registry_topic)] == [written] * 2
