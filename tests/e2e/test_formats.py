"""Every format on every store that holds bytes, and the schemas that a new relation settles on."""

import psycopg
import pytest

import avros
from avros import record
from harness import describe_query, wait_until

COLUMNS = (
    "id BIGINT, note VARCHAR, price DECIMAL(10,2), ok BOOLEAN, day DATE, at TIMESTAMP,"
    " ratio DOUBLE, raw VARBINARY, tags ARRAY<VARCHAR>, place STRUCT<city VARCHAR, zip INT>"
)
ROWS = r"""VALUES
    (1, E'a,"b"\r\né', -12.50, true, '2031-03-09', '2031-03-09 07:45:00.123456', 0.1, '\x000a',
     ARRAY['x', 'y z'], STRUCT(city := 'Oslo', zip := 1)),
    (2, '', NULL, NULL, NULL, NULL, NULL, NULL, ARRAY['only'], NULL)"""
FROM_COLUMNS = ", 'schema.from.columns' = TRUE"
FORMATS = ["json", "csv", "avro", "protobuf"]


def rows(db, relation):
    db.execute("FLUSH")
    return sorted(db.execute(f"SELECT * FROM {relation} EMIT SNAPSHOT").fetchall())


def add_registry(db, registry):
    db.execute(f"CREATE SCHEMA_REGISTRY r WITH ('type' = CONFLUENT, 'uris' = '{registry.url}')")


@pytest.fixture(params=["local", "file", "kafka"])
def store(request, db):
    """The name of a store of each type. Kafka's has a schema registry."""
    if request.param == "file":
        db.execute("CREATE STORE file WITH ('type' = FILE)")
    if request.param == "kafka":
        add_registry(db, request.getfixturevalue("registry"))
        db.execute(request.getfixturevalue("kafka").create_store("kafka"))
        db.execute("UPDATE STORE kafka WITH ('schema_registry.name' = 'r')")
    return request.param


def test_each_format_gives_back_what_was_written(server, db, store):
    db.execute(f"CREATE STREAM given ({COLUMNS})")
    db.execute(f"INSERT INTO given {ROWS}")
    for name in FORMATS:
        options = f"'store' = '{store}', 'value.format' = '{name}'"
        options += FROM_COLUMNS if name == "protobuf" else ""
        db.execute(f"CREATE STREAM in_{name} ({COLUMNS}) WITH ({options})")
        db.execute(f"INSERT INTO in_{name} {ROWS}")
    server.restart(kill=True)
    db = server.connect()
    for name in FORMATS:
        db.execute(f"INSERT INTO in_{name} {ROWS}")
        assert rows(db, f"in_{name}") == sorted(2 * rows(db, "given")), name


def test_changes_pass_through_each_envelope(db, store):
    db.execute(f"CREATE CHANGELOG given ({COLUMNS}, PRIMARY KEY (id))")
    names = {"a": "debezium-avro", "j": "debezium-json"}
    for name, format_name in names.items():
        options = f"'store' = '{store}', 'value.format' = '{format_name}'"
        db.execute(f"CREATE CHANGELOG {name} WITH ({options}) AS SELECT * FROM given")
    for change in [
        f"INSERT INTO given {ROWS}",
        "UPDATE given SET note = 'new' WHERE id = 1",
        "DELETE FROM given WHERE id = 2",
    ]:
        db.execute(change)
        for name in names:
            assert rows(db, name) == rows(db, "given"), name


@pytest.mark.parametrize("key_format", FORMATS)
def test_equal_keys_meet_in_each_format(db, key_format):
    db.execute(
        "CREATE CHANGELOG c (x DOUBLE, name VARCHAR, n INT, PRIMARY KEY (x, name))"
        f" WITH ('key.format' = '{key_format}', 'value.columns.exclude' = 'x,name',"
        " 'value.format' = 'primitive', 'topic.partitions' = 8)"
    )
    db.execute("INSERT INTO c VALUES ('-0', '', 1), (1.5, 'a,b', 2), (2, 'gone', 3)")
    db.execute("INSERT INTO c VALUES (0, '', 4)")
    db.execute("DELETE FROM c WHERE name = 'gone'")
    assert rows(db, "c") == [(0, "", 4), (1.5, "a,b", 2)]


def framed(schema_id, schema, value):
    return avros.frame(schema_id, avros.encode(schema, value))


@pytest.fixture
def cluster(db, kafka, registry):
    """Behind store `k`, which is in use and has the registry."""
    add_registry(db, registry)
    db.execute(kafka.create_store("k"))
    db.execute("UPDATE STORE k WITH ('schema_registry.name' = 'r')")
    db.execute("USE STORE k")
    return kafka


def test_a_debezium_topic_gives_its_columns_and_its_key(db, cluster, registry):
    micros = {"type": "long", "connect.name": "io.debezium.time.MicroTimestamp"}
    row = record("Value", id="int", at=micros, note=["null", "string"])
    envelope = record(
        "Envelope", before=["null", row], after=["null", "Value"], source="string", op="string"
    )
    topic, key = cluster.topic(), record("Key", id="int")
    key_id = registry.register(f"{topic}-key", key)
    value_id = registry.register(f"{topic}-value", envelope)

    def send(op, number, before=None, after=None):
        event = {"before": before, "after": after, "source": "db", "op": op}
        value = op and framed(value_id, envelope, event)
        cluster.produce(topic, [value], key=framed(key_id, key, {"id": number}))

    for number in (1, 2, 3):
        send("r", number, after={"id": number, "at": 1_500_000, "note": None})
    send("u", 1, after={"id": 1, "at": 2_000_000, "note": "new"})
    send("d", 2, before={"id": 2, "at": 0, "note": None})
    send(None, 3)  # All that compaction leaves of a delete.
    db.execute(f"CREATE CHANGELOG c WITH ('topic' = '{topic}', 'value.format' = 'debezium-avro')")
    found = db.execute("SELECT id, at::varchar, note FROM c EMIT SNAPSHOT").fetchall()
    assert found == [(1, "1970-01-01 00:00:02", "new")]
    assert len(registry.schemas) == 2


def test_only_a_query_adds_a_version_to_a_subject(db, cluster, registry):
    topic = cluster.topic()
    schema = record("Theirs", id="long", name="string")
    cluster.produce(
        topic, [framed(registry.register(f"{topic}-value", schema), schema, {"id": 1, "name": "a"})]
    )
    db.execute(
        f"CREATE STREAM part (id BIGINT) WITH ('topic' = '{topic}', 'value.format' = 'avro')"
    )
    assert rows(db, "part") == [(1,)]
    for insert in ["VALUES (2)", "SELECT id FROM part"]:
        with pytest.raises(psycopg.Error, match="name"):
            db.execute(f"INSERT INTO part {insert}")
    assert len(registry.schemas) == 1

    db.execute("CREATE STREAM copied AS SELECT id FROM part")
    db.execute("FLUSH")
    db.execute("CREATE OR REPLACE STREAM copied AS SELECT id, id + 1 AS more FROM part")
    assert len(registry.subjects["copied-value"]) == 2
    assert rows(db, "copied") == [(1, None)]

    with pytest.raises(psycopg.Error, match='no subject "absent-value"'):
        db.execute("CREATE STREAM absent WITH ('value.format' = 'avro')")
    with pytest.raises(psycopg.Error, match="is not one for PROTOBUF"):
        db.execute(f"CREATE STREAM p WITH ('topic' = '{topic}', 'value.format' = 'protobuf')")


def test_json_may_follow_a_schemas_id(db, cluster):
    topic = cluster.topic()
    cluster.produce(topic, [b'\0\0\0\0\x07{"id": 1}', b'{"id": 2}'])
    db.execute(f"CREATE STREAM s (id INT) WITH ('topic' = '{topic}')")
    assert rows(db, "s") == [(1,), (2,)]


@pytest.fixture
def read_file(server, db):
    """Reads these bytes as a file of (id, name), in a format."""
    db.execute("CREATE STORE disk WITH ('type' = FILE)")

    def read(content, name="csv"):
        (server.files_dir / "f").write_bytes(content)
        db.execute("DROP STREAM IF EXISTS f")
        options = f"'store' = 'disk', 'value.format' = '{name}'"
        options += FROM_COLUMNS if name == "protobuf" else ""
        db.execute(f"CREATE STREAM f (id INT, name VARCHAR) WITH ({options})")
        return rows(db, "f")

    return read


CLEAN = 'id,name\n1,"a, b"\n2,é\n'


def test_csv_files_as_people_save_them(read_file):
    for text in [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\n", "\n,\n"),
        "\n,\n" + CLEAN.rstrip(),
        CLEAN.replace("id,name", '"ID","Name"'),
        CLEAN.replace("2,", "2.0,"),
        'id, name\n1, "a, b"\n2, é\n',
        "id;name\n1;a, b\n2;é\n",
        'name\tid\n"a, b"\t1\né\t2\n',
        CLEAN.replace("\n", ",\n"),
    ]:
        assert read_file(text.encode()) == [(1, "a, b"), (2, "é")], text
    for content, cause in [
        (b"id,name\n1;a\n", "set 'csv.delimiter' = ';'"),
        (b"Sales, March\n" + CLEAN.encode(), "remove any title"),
        (CLEAN.encode("utf-16"), "UTF-16"),
        (CLEAN.encode("cp1252"), "Windows-1252"),
        (2 * CLEAN.encode(), "line 4.*header is repeated"),
        (b'id,name\n1,"open\n2,b\n', "unterminated"),
        (b"id,name\n1,a, b\n", "needs quotes"),
    ]:
        with pytest.raises(psycopg.Error, match=cause):
            read_file(content)


def test_files_that_are_not_of_their_format_say_so(read_file):
    for content, name, cause in [
        (CLEAN.encode(), "avro", "Avro"),
        (b"Obj\1", "avro", "ends within its header"),
        (b"\x02\x08\x01\x05\x08", "protobuf", "ends in the middle of a record"),
        ('{"id": 1}\n'.encode("utf-16"), "json", "UTF-16"),
        (b'[{"id": 1},\n{"id": 2}]\n', "json", "one object"),
        (b'{\n  "id": 1\n}\n', "json", "one line"),
    ]:
        with pytest.raises(psycopg.Error, match=cause):
            read_file(content, name)


def test_a_large_csv_file_is_cut_only_between_records(server, db, read_file):
    expected = [(n, f'"{n},\n' * (n % 7) + "x") for n in range(60_000)]
    lines = "".join('{},"{}"\r\n'.format(n, name.replace('"', '""')) for n, name in expected)
    assert read_file(f"id,name\r\n{lines}".encode()) == expected

    db.execute("CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM f")
    db.execute("FLUSH")
    server.stop()
    with (server.files_dir / "f").open("r+b") as file:
        file.write(b"id,name\r\n9")
    server.start()
    db = server.connect()
    assert "was replaced" in wait_until(lambda: describe_query(db, "v")["error"], "an error")


def test_an_avro_file_gives_its_columns(db):
    db.execute("CREATE STORE disk WITH ('type' = FILE)")
    options = "'store' = 'disk', 'topic' = 'a.avro', 'value.format' = 'avro'"
    db.execute(f"CREATE STREAM written ({COLUMNS}) WITH ({options})")
    db.execute(f"INSERT INTO written {ROWS}")
    db.execute(f"CREATE STREAM found WITH ({options})")
    assert rows(db, "found") == rows(db, "written")
