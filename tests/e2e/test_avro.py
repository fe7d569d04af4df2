"""Avro both ways against Apache's library: on topics, with and without a registry, and in files."""

import json
from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import psycopg
import pytest

import avros
from avros import logical, record

ID = "123e4567-e89b-12d3-a456-426614174000"
NOON = datetime(2031, 3, 9, 12, 0, 0, 250000, UTC)

# A field's type, its value in Apache's library, and its column's value if that differs.
FIELDS = {
    "flag": ("boolean", True),
    "small": ("int", -(2**31)),
    "large": ("long", 2**63 - 1),
    "narrow": ("float", 1.5),
    "wide": ("double", 0.1),
    "raw": ("bytes", b"\0\xff"),
    "words": ("string", "naïve " * 3000),
    "absent": (["null", "long"], None),
    "suit": ({"type": "enum", "name": "Suit", "symbols": ["CLUBS", "HEARTS"]}, "HEARTS"),
    "pair": ({"type": "fixed", "name": "Pair", "size": 2}, b"ab"),
    "price": (logical("bytes", "decimal", precision=30, scale=2), Decimal("-12345678901234567.89")),
    "rate": (
        logical("fixed", "decimal", name="R", size=8, precision=9, scale=3),
        Decimal("-1.125"),
    ),
    "id": (logical("string", "uuid"), ID, UUID(ID)),
    "born": (logical("int", "date"), date(1969, 7, 20)),
    "alarm": (logical("int", "time-millis"), time(6, 30, 0, 5000)),
    "tick": (logical("long", "time-micros"), time(23, 59, 59, 999999)),
    "seen": (logical("long", "timestamp-millis"), NOON),
    "sent": (logical("long", "timestamp-micros"), NOON),
    "wall": (logical("long", "local-timestamp-micros"), 1, datetime(1970, 1, 1, 0, 0, 0, 1)),
    "tags": ({"type": "array", "items": ["string", "null"]}, ["a", None]),
    "counts": ({"type": "map", "values": "long"}, {"a": 1, "b": 2}),
    "place": (record("geo.Place", city="string", zip="int"), {"city": "Oslo", "zip": 150}),
    "either": (["int", "string"], "x", {"int": None, "string": "x"}),
}
EVERYTHING = record("Everything", **{name: field[0] for name, field in FIELDS.items()})
VALUE = {name: field[1] for name, field in FIELDS.items()}
ROW = tuple(field[-1] for field in FIELDS.values())


@pytest.fixture
def topic(registry_topic):
    return registry_topic


def on(topic, more=""):
    return f"WITH ('store' = 'k', 'topic' = '{topic}', 'value.format' = AVRO {more})"


def rows(db, relation):
    return db.execute(f"SELECT * FROM {relation} EMIT SNAPSHOT").fetchall()


def test_every_type_is_read_and_written_back_under_the_same_schema(db, kafka, registry, topic):
    copy = kafka.topic()
    kafka.produce(topic, [avros.framed(registry, f"{topic}-value", EVERYTHING, VALUE)])
    registry.register(f"{copy}-value", EVERYTHING)
    db.execute(f"CREATE STREAM s {on(topic)}")
    assert rows(db, "s") == [ROW]
    db.execute(f"CREATE STREAM copied {on(copy)} AS SELECT * FROM s")
    db.execute("FLUSH")
    assert [m.value() for m in kafka.consume(copy)] == [m.value() for m in kafka.consume(topic)]
    assert len(registry.schemas) == 1


def test_a_schema_made_from_columns_keeps_every_value(db, kafka, registry, topic):
    columns = """id BIGINT NOT NULL, tiny TINYINT, any_scale DECIMAL, span INTERVAL, doc JSON,
                 days MAP<DATE, ARRAY<DECIMAL>>, spot STRUCT<x REAL, y REAL>"""
    values = """(1, -128, 1.500, '-1 year 2 days -03:04:05.000006', '{"a": [1]}',
                 '{"2031-03-09": [0.1, null]}', '{"x": 1.5}'),
                (2, NULL, NULL, NULL, NULL, NULL, NULL)"""
    db.execute(f"CREATE STREAM given ({columns}); INSERT INTO given VALUES {values}")
    keyed = on(topic, ", 'key.format' = AVRO, 'key.columns' = 'id'")
    db.execute(f"CREATE STREAM s {keyed} AS SELECT * FROM given")
    db.execute("FLUSH")
    assert rows(db, "s") == rows(db, "given")
    first = kafka.consume(topic)[0]
    assert avros.unframed(registry, first.key()) == {"id": 1}
    assert avros.unframed(registry, first.value()) == {
        "id": 1,
        "tiny": -128,
        "any_scale": {"scale": 3, "value": (1500).to_bytes(2)},
        "span": "P-1Y0M2DT-3H-4M-5.000006S",
        "doc": '{"a": [1]}',
        "days": {"2031-03-09": [{"scale": 1, "value": b"\1"}, None]},
        "spot": {"x": 1.5, "y": None},
    }


def test_a_topic_may_mix_older_and_newer_schemas(server, db, kafka, registry, topic):
    def send(schema, **value):
        kafka.produce(topic, [avros.framed(registry, f"{topic}-value", schema, value)])

    old = record("User", nick="string", gone={"type": "map", "values": "int"}, id="int")
    send(old, nick="ann", gone={"a": 1}, id=1)
    current = record(
        "User",
        id="long",
        name=("string", {"aliases": ["nick"]}),
        plan=("string", {"default": "free"}),
    )
    send(current, id=2, name="bo", plan="paid")
    db.execute(f"CREATE STREAM users {on(topic)}")
    db.execute("CREATE MATERIALIZED VIEW v AS SELECT * FROM users")
    db.execute("FLUSH")
    send(record("User", age="int", name="bytes", id="long"), age=3, name=b"cy", id=3)
    expected = [(1, "ann", "free"), (2, "bo", "paid"), (3, "cy", "free")]
    db.execute("FLUSH")
    assert db.execute("SELECT * FROM v ORDER BY id").fetchall() == expected
    server.restart(kill=True)
    assert rows(server.connect(), "users") == expected


def test_some_of_the_fields_can_be_read_but_not_written(db, kafka, registry, topic):
    kafka.produce(topic, [avros.framed(registry, f"{topic}-value", EVERYTHING, VALUE)])
    db.execute(f"CREATE STREAM s (place VARCHAR, small DOUBLE, later DATE) {on(topic)}")
    assert rows(db, "s") == [('{"city":"Oslo","zip":150}', -(2.0**31), None)]
    assert len(registry.schemas) == 1
    with pytest.raises(psycopg.Error, match='field "flag" has no column'):
        db.execute("INSERT INTO s VALUES (NULL, 1, NULL)")


def test_a_bare_value_is_one_column(db, kafka, registry, topic):
    # Confluent's serializers leave the length off bytes.
    kafka.produce(topic, [avros.frame(registry.register(f"{topic}-value", '"bytes"'), b"abc")])
    kafka.produce(topic, [avros.framed(registry, "other", '"string"', "de")])
    db.execute(f"CREATE STREAM s {on(topic)}")
    db.execute("INSERT INTO s VALUES ('f')")
    assert rows(db, "s") == [(b"abc",), (b"de",), (b"f",)]
    assert kafka.consume(topic)[-1].value() == avros.frame(1, b"f")


def test_an_inline_schema_needs_no_registry(db, kafka):
    topic = kafka.topic()
    kafka.produce(topic, [avros.encode(EVERYTHING, VALUE)])
    db.execute(kafka.create_store("k"))
    inline = on(topic, f", 'value.avro.schema' = '{json.dumps(EVERYTHING)}'")
    db.execute(f"CREATE STREAM s {inline}")
    assert rows(db, "s") == [ROW]
    db.execute("INSERT INTO s SELECT * FROM s EMIT SNAPSHOT")
    assert [avros.decode(EVERYTHING, m.value()) for m in kafka.consume(topic)] == [VALUE] * 2


def test_debezium_names_give_types(db, kafka, registry, topic):
    def named(kind, name):
        return {"type": kind, "connect.name": f"io.debezium.{name}"}

    scaled = record("VariableScaleDecimal", scale="int", value="bytes")
    row = record(
        "Value",
        id="int",
        at=named("long", "time.MicroTimestamp"),
        zoned=named("string", "time.ZonedTimestamp"),
        amount=named("", "data.VariableScaleDecimal") | scaled,
    )
    envelope = record("Envelope", before=["null", row], after=["null", "Value"], op="string")
    first = {"id": 1, "at": 1, "zoned": "2031-03-09T13:00:00.25+01:00"}
    first["amount"] = {"scale": 2, "value": b"\xff"}
    second = first | {"id": 2}
    changes = [(None, first, "c"), (None, second, "r"), (second, None, "d")]
    events = [dict(zip(("before", "after", "op"), change, strict=True)) for change in changes]
    kafka.produce(topic, [avros.framed(registry, f"{topic}-value", envelope, e) for e in events])
    db.execute(
        f"""CREATE CHANGELOG c (id INT, at TIMESTAMP, zoned TIMESTAMPTZ, amount DECIMAL,
                                PRIMARY KEY (id))
            WITH ('store' = 'k', 'topic' = '{topic}', 'value.format' = 'debezium-avro')"""
    )
    assert rows(db, "c") == [(1, datetime(1970, 1, 1, 0, 0, 0, 1), NOON, Decimal("-0.01"))]


@pytest.mark.filterwarnings("ignore::avro.errors.IgnoredLogicalType")
@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "zstandard"])
def test_container_files_both_ways(server, db, codec):
    values = [VALUE | {"small": n} for n in range(30)]
    avros.write_file(server.files_dir / "source/a.avro", EVERYTHING, values, codec)
    db.execute("CREATE STORE disk WITH ('type' = FILE)")
    db.execute("CREATE STREAM source WITH ('store' = 'disk', 'value.format' = AVRO)")
    assert rows(db, "source") == [(ROW[0], n, *ROW[2:]) for n in range(30)]
    db.execute(
        f"""CREATE STREAM sunk WITH ('store' = 'disk', 'topic' = 'out.avro', 'value.format' = AVRO,
                'avro.codec' = '{codec}', 'value.avro.schema' = '{json.dumps(EVERYTHING)}')
            AS SELECT * FROM source"""
    )
    db.execute("FLUSH")
    assert avros.read_file(server.files_dir / "out.avro") == values
    assert codec.encode() in (server.files_dir / "out.avro").read_bytes()[:40]


def test_files_have_schemas_of_their_own_and_damage_is_named(server, db):
    folder = server.files_dir / "s"
    avros.write_file(folder / "a.avro", record("A", x="int"), [{"x": 1}])
    avros.write_file(folder / "b.avro", record("B", y="string", x="long"), [{"x": 2, "y": "b"}])
    db.execute("CREATE STORE disk WITH ('type' = FILE)")
    db.execute(
        "CREATE STREAM s (x BIGINT, y VARCHAR) WITH ('store' = 'disk', 'value.format' = AVRO)"
    )
    assert sorted(rows(db, "s")) == [(1, None), (2, "b")]
    (folder / "c.avro").write_bytes((folder / "a.avro").read_bytes()[:-16] + bytes(16))
    with pytest.raises(psycopg.Error, match=r"c\.avro.*does not end with the file's marker"):
        rows(db, "s")
