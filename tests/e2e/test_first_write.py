"""Who may settle a topic's schema: a relation that only reads must neither register nor guess."""

import psycopg
import pytest

import avros
from avros import record
from registry import refusal

FORMATS = ["avro", "protobuf"]


def create(db, topic, name, more=""):
    db.execute(
        f"""CREATE CHANGELOG s (id INT, v INT, PRIMARY KEY (id)) WITH ('store' = 'k',
            'topic' = '{topic}', 'value.format' = '{name}', 'key.format' = '{name}' {more})"""
    )


def rows(db):
    db.execute("FLUSH")
    return db.execute("SELECT * FROM s EMIT SNAPSHOT").fetchall()


def write_by_insert(db):
    db.execute("INSERT INTO s VALUES (%s, %s)", (1, 2), prepare=True)


def write_by_copy(db):
    with db.cursor().copy("COPY s FROM STDIN") as copy:
        copy.write_row((1, 2))


def write_in_transaction(db):
    with db.transaction():
        db.execute("INSERT INTO s VALUES (1, 1); INSERT INTO s VALUES (1, 2)")


def write_by_query(db):
    db.execute("CREATE STREAM feed (id INT, v INT); INSERT INTO feed VALUES (1, 2)")
    db.execute("INSERT INTO s SELECT * FROM feed")


def write_by_pipeline(db):
    db.execute("CREATE STREAM feed (id INT, v INT); INSERT INTO feed VALUES (1, 2)")
    db.execute("CREATE PIPELINE p WITH ('flow.main' = 'feed >> s')")


def write_by_application(db):
    db.execute(
        """BEGIN APPLICATION a CREATE STREAM feed (id INT, v INT);
               INSERT INTO s SELECT * FROM feed; END APPLICATION"""
    )
    db.execute("INSERT INTO feed VALUES (1, 2)")


WRITES = [write_by_insert, write_by_copy, write_in_transaction]
WRITES += [write_by_query, write_by_pipeline, write_by_application]


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("write", WRITES)
def test_only_a_write_registers(server, db, registry, registry_topic, name, write):
    create(db, registry_topic, name)
    db.execute("EXPLAIN INSERT INTO s VALUES (1, 2)")
    assert rows(db) == [] and registry.subjects == {}
    write(db)
    assert rows(db) == [(1, 2)]
    assert sorted(registry.subjects) == [f"{registry_topic}-key", f"{registry_topic}-value"]

    registry.override = refusal(50001, "broken")
    server.restart(kill=True)
    db = server.connect()
    db.execute("INSERT INTO s VALUES (1, 3)")
    assert rows(db) == [(1, 3)]


def test_a_refused_registration_writes_nothing(db, kafka, registry, registry_topic):
    create(db, registry_topic, "avro")
    registry.override = refusal(40301, "read only")
    with pytest.raises(psycopg.Error, match="schema registry"):
        write_by_insert(db)
    assert kafka.consume(registry_topic) == []
    registry.override = None
    write_by_insert(db)
    assert rows(db) == [(1, 2)]


def test_a_producer_that_comes_later_keeps_its_schema(db, kafka, registry, registry_topic):
    place = f"'store' = 'k', 'topic' = '{registry_topic}', 'value.format' = 'avro'"
    db.execute(f"CREATE STREAM s (v INT, w TEXT) WITH ({place})")
    db.execute(f"CREATE STREAM unfit (v INT, x TEXT) WITH ({place})")
    theirs = record("R", w="string", v="int")
    subject = f"{registry_topic}-value"
    kafka.produce(registry_topic, [avros.framed(registry, subject, theirs, {"w": "a", "v": 1})])
    with pytest.raises(psycopg.Error, match='"w" has no column'):
        db.execute("INSERT INTO unfit VALUES (2, 'b')")
    db.execute("INSERT INTO s VALUES (2, 'b')")
    assert rows(db) == [(1, "a"), (2, "b")]
    assert registry.subjects == {subject: [1]}


@pytest.mark.parametrize(
    ("store", "name"), [("k", "avro"), ("k", "protobuf"), ("files", "protobuf")]
)
def test_where_others_write_a_schema_is_not_guessed_unasked(server, db, kafka, store, name):
    db.execute(kafka.create_store("k"))
    (server.files_dir / "files").mkdir()
    db.execute("CREATE STORE files WITH ('type' = FILE, 'path' = 'files')")
    place = f"'store' = '{store}', 'value.format' = '{name}'"
    with pytest.raises(psycopg.Error, match="needs a schema in this store"):
        db.execute(f"CREATE STREAM s (v INT) WITH ({place})")
    db.execute(f"CREATE STREAM s (v INT) WITH ({place}, 'schema.from.columns' = TRUE)")
    db.execute(f"CREATE STREAM t WITH ('store' = '{store}') AS SELECT v + 1 AS v FROM s")
    db.execute("INSERT INTO s VALUES (7)")
    assert rows(db) == [(7,)]
    assert db.execute("SELECT * FROM t EMIT SNAPSHOT").fetchall() == [(8,)]
