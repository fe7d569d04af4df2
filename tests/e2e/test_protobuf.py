"""Protobuf both ways against protoc and Python's protobuf, in files and on the mock cluster."""

import random
import struct
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import psycopg
import pytest
from google.protobuf import json_format

from harness import wait_until
from protos import Proto, delimited, undelimited

INTEGERS = {
    **dict.fromkeys(["int32", "sint32", "sfixed32"], (-(2**31), 2**31 - 1)),
    **dict.fromkeys(["int64", "sint64", "sfixed64"], (-(2**63), 2**63 - 1)),
    **dict.fromkeys(["uint32", "fixed32"], (0, 2**32 - 1)),
    **dict.fromkeys(["uint64", "fixed64"], (0, 2**64 - 1)),
}
SCALARS = [*INTEGERS, "float", "double", "bool", "string", "bytes", "Color"]

ORDER = """
    syntax = "proto3";
    package shop;
    import "confluent/type/decimal.proto";
    import "google/protobuf/duration.proto";
    import "google/protobuf/empty.proto";
    import "google/protobuf/struct.proto";
    import "google/protobuf/timestamp.proto";
    import "google/protobuf/wrappers.proto";
    import "google/type/date.proto";
    import "google/type/timeofday.proto";
    message Key { int64 id = 1; }
    message Order {
      message Line { string item = 1; repeated Line parts = 2; }
      int64 id = 1;
      google.protobuf.Timestamp placed = 2;
      google.protobuf.Duration wait = 3;
      google.type.Date day = 4;
      google.type.TimeOfDay slot = 5;
      confluent.type.Decimal total = 6;
      google.protobuf.UInt64Value points = 7;
      google.protobuf.Struct extra = 8;
      repeated Line lines = 9;
      map<int32, Line> gifts = 10;
      oneof payment { string card = 11; google.protobuf.Empty cash = 12; }
    }"""


def scalars_file(syntax):
    """Each scalar with and without presence, in a list, and in a map."""
    plain = "required" if syntax == "proto2" else ""
    shapes = {"a": plain + " {}", "b": "optional {}", "c": "repeated {}", "d": "map<string, {}>"}
    fields = [f"{shape.format(t)} {n}_{t.lower()}" for n, shape in shapes.items() for t in SCALARS]
    body = "".join(f"{field} = {5 * i + 1};" for i, field in enumerate(fields))
    return f'syntax = "{syntax}"; enum Color {{ RED = 0; BLUE = -1; }} message All {{ {body} }}'


def random_scalar(rng, kind):
    if kind in INTEGERS:
        low, high = INTEGERS[kind]
        return rng.choice([low, high, 0, rng.randint(low, high) >> rng.randrange(64)])
    return rng.choice(
        {
            "float": [0.0, -1.5, float("inf"), 2.0**-10],
            "double": [0.0, rng.random(), -1e308, 5e-324],
            "bool": [False, True],
            "string": ["", "x" * rng.randrange(200), "x" * rng.randrange(70) + "é😀"],
            "bytes": [b"", rng.randbytes(rng.randrange(200))],
            "Color": ["RED", "BLUE"],
        }[kind]
    )


def random_row(rng):
    def each(prefix, make):
        return {f"{prefix}_{kind.lower()}": make(kind) for kind in SCALARS}

    return (
        each("a", lambda kind: random_scalar(rng, kind))
        | each("b", lambda kind: rng.choice([None, random_scalar(rng, kind)]))
        | each("c", lambda kind: [random_scalar(rng, kind) for _ in range(rng.randrange(3))])
        | each("d", lambda kind: rng.choice([{}, {"k": random_scalar(rng, kind)}]))
    )


def add_source(server, db, proto):
    (server.files_dir / "all.desc").write_bytes(proto.descriptor_set)
    db.execute("CREATE DESCRIPTOR_SOURCE protos WITH ('file' = 'all.desc')")


def copy_through_files(server, db, proto, name, messages):
    """Makes stream `given` of the messages, and returns what a query writes of them."""
    add_source(server, db, proto)
    payloads = (message.SerializeToString() for message in messages)
    (server.files_dir / "given.pb").write_bytes(delimited(payloads))
    db.execute("CREATE STORE disk WITH ('type' = 'FILE')")
    how = f"'store' = 'disk', 'value.format' = 'protobuf', 'value.descriptor.name' = '{name}'"
    db.execute(f"CREATE STREAM given WITH ({how}, 'topic' = 'given.pb')")
    db.execute(f"CREATE STREAM copied WITH ({how}, 'topic' = 'copied.pb') AS SELECT * FROM given")
    db.execute("FLUSH")
    return undelimited((server.files_dir / "copied.pb").read_bytes())


def snapshot(db, query):
    return db.execute(f"{query} EMIT SNAPSHOT", binary=True).fetchall()


@pytest.mark.parametrize("syntax", ["proto2", "proto3"])
def test_random_scalars_are_read_and_written_byte_for_byte(server, db, syntax):
    proto, rng = Proto(scalars_file(syntax)), random.Random(syntax)
    rows = [random_row(rng) for _ in range(200)]
    numbered = ({k: ["BLUE", "RED"].index(v) - 1 for k, v in r["d_color"].items()} for r in rows)
    messages = [proto["All"](**r | {"d_color": d}) for r, d in zip(rows, numbered, strict=True)]
    written = copy_through_files(server, db, proto, "All", messages)
    assert written == [message.SerializeToString() for message in messages]

    picks = [f"{name}['k']" if name[0] == "d" else name for name in rows[0]]
    expected = [tuple(v.get("k") if isinstance(v, dict) else v for v in r.values()) for r in rows]
    assert snapshot(db, f"SELECT {', '.join(picks)} FROM given") == expected


def test_well_known_nested_and_recursive_messages(server, db):
    proto = Proto(ORDER)
    extra = {"a": [1.5, None, {"b": True}], "c": "d"}
    lines = [{"item": "kit", "parts": [{"item": "nut", "parts": [{"item": "x", "parts": []}]}]}]
    full = {
        "id": 1,
        "placed": "1969-12-31T23:59:59.250Z",
        "wait": "-1.5s",
        "day": {"year": 2024, "month": 2, "day": 29},
        "slot": {"hours": 23, "seconds": 7, "nanos": 1000},
        "total": {"value": "+y4=", "precision": 4, "scale": 2},
        "points": 0,
        "extra": extra,
        "lines": lines,
        "gifts": {"-3": {}},
        "cash": {},
    }
    messages = [json_format.ParseDict(row, proto["shop.Order"]()) for row in (full, {})]
    written = copy_through_files(server, db, proto, "shop.Order", messages)
    assert [proto["shop.Order"].FromString(payload) for payload in written] == messages
    first, second = snapshot(db, "SELECT * FROM given")
    assert first == (
        *(1, datetime(1969, 12, 31, 23, 59, 59, 250000, UTC), timedelta(seconds=-1.5)),
        *(date(2024, 2, 29), time(23, 0, 7, 1), Decimal("-12.34"), 0, extra, lines),
        *({"-3": {"item": "", "parts": []}}, None, {}),
    )
    assert second == (0, *[None] * 7, [], {}, None, None)


def test_a_proto_file_is_not_a_descriptor_set(server, db):
    server.write_file("order.proto", ORDER)
    with pytest.raises(psycopg.Error, match=r"(?s)invalid Protobuf descriptor.*--descriptor_set"):
        db.execute("CREATE DESCRIPTOR_SOURCE protos WITH ('file' = 'order.proto')")


@pytest.fixture
def on_kafka(db, kafka, registry):
    """on_kafka(topic) gives the properties of a Protobuf relation on a store with a registry."""
    db.execute(f"CREATE SCHEMA_REGISTRY r WITH ('type' = CONFLUENT, 'uris' = '{registry.url}')")
    db.execute(kafka.create_store("k", "'schema_registry.name' = 'r'"))
    return lambda topic: f"'store' = 'k', 'topic' = '{topic}', 'value.format' = 'protobuf'"


def frame(schema_id, indexes=b"\0"):
    return struct.pack(">bi", 0, schema_id) + indexes


def test_a_topic_mixes_versions_and_messages(db, kafka, registry, on_kafka):
    topic = kafka.topic()
    place = 'syntax = "proto3"; message Place { string city = 1; }'
    old = 'syntax = "proto3"; message Ride { int32 id = 1; string gone = 2; }'
    new = """syntax = "proto3"; import "place.proto";
        message Ride { int64 id = 1; Place to = 3; }
        message Other { int32 x = 1; message Trip { sint32 id = 7; } }"""
    registry.register("place", place, schemaType="PROTOBUF")
    first = registry.register(f"{topic}-value", old, schemaType="PROTOBUF")
    references = [{"name": "place.proto", "subject": "place", "version": 1}]
    second = registry.register(f"{topic}-value", new, schemaType="PROTOBUF", references=references)
    before, after = Proto(old), Proto(new, {"place.proto": place})
    records = [
        frame(first) + before["Ride"](id=1, gone="x").SerializeToString(),
        frame(second) + after["Ride"](id=2**40, to={"city": "Oslo"}).SerializeToString(),
        frame(second, b"\4\2\0") + after["Other.Trip"](id=-3).SerializeToString(),
        frame(second, b"\2\2") + after["Other"](x=1).SerializeToString(),
        frame(second, b"\2\4"),
        frame(first),
    ]
    kafka.produce(topic, records)
    db.execute(f"CREATE STREAM rides WITH ({on_kafka(topic)})")
    db.execute(
        """CREATE MATERIALIZED VIEW seen AS SELECT id, "to"->city FROM rides
           WITH ('starting.position' = 'earliest',
                 'source.deserialization.error.handling' = 'IGNORE_AND_LOG')"""
    )
    db.execute("FLUSH")
    rows = db.execute("SELECT * FROM seen ORDER BY id").fetchall()
    assert rows == [(-3, None), (0, None), (1, None), (2**40, "Oslo")]
    letters = "SELECT * FROM sys.dead_letters"
    causes = str(wait_until(lambda: db.execute(letters).fetchall(), "the dead letters"))
    assert 'no field of Protobuf message "Other"' in causes and "no message at index 2" in causes


def test_a_schema_made_from_columns_keeps_every_value(db, kafka, registry, on_kafka):
    topic = kafka.topic()
    columns = {
        "id BIGINT NOT NULL": ("1", "0"),
        "small SMALLINT": ("-5", "0"),
        "ratio REAL": ("0.5", "'NaN'"),
        "price DECIMAL": ("-99999999999999999999999999999999999.999", "0.00"),
        "message VARCHAR": ("'é'", "''"),
        "raw VARBINARY": (r"'\x00ff'", "''"),
        "day DATE": ("'0001-01-01'", "'1970-01-01'"),
        "slot TIME": ("'24:00'", "'00:00'"),
        "seen TIMESTAMP": ("'9999-12-31 23:59:59.999999'", "'1970-01-01'"),
        "wait INTERVAL": ("'1 month -2 days'", "'0'"),
        "token UUID": ("'00000000-0000-0000-0000-00000000000a'", "NULL"),
        "doc JSON": ("""'{"a": [1]}'""", "'null'"),
        "tags ARRAY<VARCHAR>": ("ARRAY['a', NULL, '']", "'{}'"),
        "grid ARRAY<ARRAY<INTEGER>>": ("'[[1, null], null, []]'", "'[]'"),
        "days MAP<DATE, DECIMAL>": ("""'{"2024-01-01": 1.50, "2024-01-02": null}'""", "'{}'"),
        "place STRUCT<place STRUCT<value BOOLEAN>>": ("""'{"place": {"value": false}}'""", "'{}'"),
    }
    rows = [*zip(*columns.values(), strict=True), ("2", *["NULL"] * (len(columns) - 1))]
    values = ", ".join(f"({', '.join(row)})" for row in rows)
    db.execute(f"CREATE STREAM plain ({', '.join(columns)})")
    db.execute(f"INSERT INTO plain VALUES {values}")
    db.execute(f"CREATE STREAM all_types ({', '.join(columns)}) WITH ({on_kafka(topic)})")
    db.execute(f"INSERT INTO all_types VALUES {values}")
    as_text = ", ".join(f"{column.split()[0]}::VARCHAR" for column in columns)
    expected = snapshot(db, f"SELECT {as_text} FROM plain")
    assert snapshot(db, f"SELECT {as_text} FROM all_types") == expected
    db.execute(f"CREATE STREAM bare ({', '.join(columns)}) WITH ('value.format' = 'protobuf')")
    db.execute(f"INSERT INTO bare VALUES {values}")
    assert snapshot(db, f"SELECT {as_text} FROM bare") == expected

    official = Proto(registry.latest(f"{topic}-value"))["AllTypes"]
    records = [message.value() for message in kafka.consume(topic)]
    full, zeros, nulls = parsed = [official.FromString(record[6:]) for record in records]
    assert {record[:6] for record in records} == {frame(1)}
    assert records[1:] == [frame(1) + message.SerializeToString() for message in parsed[1:]]
    assert [tag.HasField("value") for tag in full.tags.value] == [True, False, True]
    assert int.from_bytes(full.price.value, signed=True) == 1 - 10**38 and full.price.scale == 3
    assert zeros.HasField("small") and zeros.HasField("tags") and nulls == official(id=2)


def test_keys_and_values_from_a_descriptor_source(server, db, kafka):
    proto, topic = Proto(ORDER), kafka.topic()
    add_source(server, db, proto)
    db.execute(kafka.create_store("k"))
    db.execute(
        f"""CREATE CHANGELOG orders (id BIGINT, card VARCHAR, PRIMARY KEY (id))
            WITH ('store' = 'k', 'topic' = '{topic}',
                  'value.format' = 'protobuf', 'value.descriptor.name' = 'shop.Order',
                  'key.format' = 'protobuf', 'key.descriptor.name' = 'shop.Key')"""
    )
    db.execute("INSERT INTO orders VALUES (1, 'a'), (2, 'b')")
    keys = [proto["shop.Key"](id=n).SerializeToString() for n in (1, 2)]
    written = kafka.consume(topic)
    assert [message.key() for message in written] == keys
    assert written[0].value() == proto["shop.Order"](id=1, card="a").SerializeToString()
    kafka.produce(topic, [None], key=keys[0])
    server.restart()
    assert snapshot(server.connect(), "SELECT * FROM orders") == [(2, "b")]
