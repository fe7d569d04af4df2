"""Debezium's JSON events, as Kafka Connect's converter writes them, into a changelog."""

import base64
import json

import psycopg
import pytest

CONNECT, TIME = "org.apache.kafka.connect.data.", "io.debezium.time."
UNAVAILABLE = "__debezium_unavailable_value"


def unscaled(number):
    return base64.b64encode(
        number.to_bytes(number.bit_length() // 8 + 1, "big", signed=True)
    ).decode()


def event(op, before=None, after=None):
    return {"before": before, "after": after, "source": {"db": "shop"}, "op": op, "ts_ms": 1}


def wrapped(payload, **fields):
    listed = [{"field": name} | schema for name, schema in fields.items()]
    images = [{"type": "struct", "fields": listed, "field": name} for name in ("before", "after")]
    return {"schema": {"type": "struct", "fields": images}, "payload": payload}


@pytest.fixture
def apply(server, db):
    """Gives the rows, as text, that a file of these events leaves in a changelog keyed by id."""
    db.execute("CREATE STORE disk WITH ('type' = FILE)")

    def run(columns, events, options=""):
        server.write_file("c", "".join(json.dumps(each) + "\n" for each in events))
        db.execute("DROP CHANGELOG IF EXISTS c CASCADE")
        db.execute(
            f"CREATE CHANGELOG c (id INT, v {columns}, PRIMARY KEY (id))"
            f" WITH ('store' = 'disk', 'value.format' = 'debezium-json'{options})"
        )
        return sorted(db.execute("SELECT id, v::varchar FROM c EMIT SNAPSHOT").fetchall())

    return run


def test_operations_apply_in_order(apply):
    events = [
        *(event("r", after={"id": n, "v": "old"}) for n in (1, 2, 3, 4)),
        event("u", after={"id": 1, "v": "without before"}),
        event("u", {"id": 2, "v": "old"}, {"id": 5, "v": "moved"}),
        event("c", after={"id": 2, "v": "again"}),
        event("d", {"id": 3, "v": None}),
        None,
        {"op": "m", "message": {}},
        event("u", {"id": 4, "v": "old"}, {"id": 4, "v": "same key"}),
    ]
    expected = [(1, "without before"), (2, "again"), (4, "same key"), (5, "moved")]
    assert apply("VARCHAR", events) == expected
    assert apply("VARCHAR", [each and wrapped(each) for each in events]) == expected


def test_every_row_of_a_long_run_may_change_its_key(apply):
    moves = [event("u", {"id": n}, {"id": n + 1, "v": n}) for n in range(3000)]
    assert apply("INT", moves) == [(3000, "2999")]


def test_a_schema_says_what_values_mean(apply):
    decimal = {"name": CONNECT + "Decimal", "parameters": {"scale": "2"}}
    micros = {"name": TIME + "MicroTimestamp"}
    for column, schema, value, text in [
        ("DECIMAL", decimal, unscaled(-12850), "-128.50"),
        ("DECIMAL", decimal, unscaled(10**37), f"1{35 * '0'}.00"),
        ("DOUBLE", decimal, unscaled(255), "2.55"),
        ("DECIMAL", decimal, 1.25, "1.25"),
        ("DECIMAL", {"type": "string"}, "1234", "1234"),
        (
            "DECIMAL",
            {"name": "io.debezium.data.VariableScaleDecimal"},
            {"scale": 3, "value": unscaled(-1)},
            "-0.001",
        ),
        ("DATE", {"name": TIME + "Date"}, -1, "1969-12-31"),
        ("TIME", {"name": TIME + "MicroTime"}, 1_500_000, "00:00:01.5"),
        ("TIMESTAMP", {"name": TIME + "Timestamp"}, 1500, "1970-01-01 00:00:01.5"),
        ("TIMESTAMP", micros, 1500, "1970-01-01 00:00:00.0015"),
        ("TIMESTAMP", {"name": TIME + "NanoTimestamp"}, -1, "1969-12-31 23:59:59.999999"),
        ("TIMESTAMP", {"name": TIME + "ZonedTimestamp"}, "2031-03-09T07:45:00+01:00",
         "2031-03-09 06:45:00"),
        ("BIGINT", micros, 1500, "1500"),
        ("JSON", {"name": "io.debezium.data.Json"}, '{"a": 1}', '{"a": 1}'),
        ("ARRAY<DECIMAL>", {"items": decimal}, [unscaled(1), None], "{0.01,NULL}"),
    ]:  # fmt: skip
        created = wrapped(event("c", after={"id": 1, "v": value}), v=schema)
        assert apply(column, [created]) == [(1, text)], (column, schema)


def test_the_schema_may_change_from_record_to_record(apply):
    def created(number):
        schema = {"name": CONNECT + "Decimal", "parameters": {"scale": str(number % 2)}}
        return wrapped(event("c", after={"id": number, "v": unscaled(15)}), v=schema)

    events = [created(n) for n in (0, 2, 1, 3, 4)] + [event("c", after={"id": 5, "v": 7})]
    assert [v for _, v in apply("DECIMAL", events)] == ["15", "1.5", "15", "1.5", "15", "7"]


def test_without_a_schema_the_relation_says_it(apply):
    mode, unit = ", 'debezium.decimal.handling.mode' = ", ", 'debezium.time.unit' = "
    for column, options, value, text in [
        ("DECIMAL(9,2)", mode + "precise", unscaled(-150), "-1.50"),
        ("DECIMAL(9,2)", mode + "'string'", "1234", "1234.00"),
        ("TIMESTAMP(3)", "", 1500, "1970-01-01 00:00:01.5"),
        ("TIMESTAMP(6)", "", 1500, "1970-01-01 00:00:00.0015"),
        ("TIME(0)", unit + "microseconds", 2_000_000, "00:00:02"),
        ("DATE", "", 1, "1970-01-02"),
    ]:
        assert apply(column, [event("c", after={"id": 1, "v": value})], options) == [(1, text)]


def test_what_cannot_be_applied_is_a_bad_record(apply):
    def updated(value):
        return event("u", after={"id": 1, "v": value})

    for column, bad, cause in [
        ("INT", event("t"), "truncated"),
        ("INT", event("x"), "x is not c, r, u or d"),
        ("INT", {"id": 1, "v": 2}, 'cannot read Debezium\'s "op"'),
        ("INT", event("c"), '"after": it is not a JSON object'),
        ("INT", event("d", {"v": 1}), "a delete lacks the primary key"),
        ("DECIMAL(9,2)", updated("1234"), "debezium.decimal.handling.mode"),
        ("TIMESTAMP", updated(1500), "debezium.time.unit"),
        ("VARCHAR", updated(UNAVAILABLE), "REPLICA IDENTITY FULL"),
        ("JSON", updated(UNAVAILABLE), "REPLICA IDENTITY FULL"),
        ("ARRAY<VARCHAR>", updated([UNAVAILABLE]), "REPLICA IDENTITY FULL"),
        ("ARRAY<INT>", updated(list(UNAVAILABLE.encode())), "REPLICA IDENTITY FULL"),
        ("VARBINARY", updated(base64.b64encode(UNAVAILABLE.encode()).decode()), "REPLICA IDENTITY"),
    ]:
        with pytest.raises(psycopg.Error, match=cause):
            apply(column, [bad])


def test_deletes_and_tombstones_on_kafka(db, kafka):
    topic = kafka.topic()
    kafka.produce(topic, [event("c", after={"id": n}) for n in range(5)])
    kafka.produce(topic, [event("d", {"id": 0}), None], key="Struct{id=0}")
    kafka.produce(topic, [event("d")], key='{"id": 1}')
    kafka.produce(topic, [None], key=json.dumps({"schema": {}, "payload": {"id": 2}}))
    db.execute(kafka.create_store("k"))
    options = f"'store' = 'k', 'topic' = '{topic}', 'value.format' = 'debezium-json'"
    db.execute(f"CREATE CHANGELOG c (id INT, v INT, PRIMARY KEY (id)) WITH ({options})")
    assert sorted(db.execute("SELECT id FROM c EMIT SNAPSHOT")) == [(3,), (4,)]

    db.execute("INSERT INTO c VALUES (7, 8)")
    db.execute("DELETE FROM c WHERE id = 7")
    written = [each and (each["op"], each["before"], each["after"]) for each in kafka.values(topic)]
    assert written[-3:] == [("c", None, {"id": 7, "v": 8}), ("d", {"id": 7, "v": None}, None), None]

    with pytest.raises(psycopg.Error, match="needs a changelog"):
        db.execute(f"CREATE STREAM s (id INT) WITH ({options})")
