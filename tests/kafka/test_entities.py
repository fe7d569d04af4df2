"""Statements that make, change and check a real broker's topics."""

import json

import psycopg
import pytest

from clusters import unique


@pytest.fixture(autouse=True)
def store(db, kafka):
    db.execute(kafka.create_store("k"))
    db.execute("USE STORE k")


def describe(db, topic):
    _, _, partitions, _, _, _, settings, *_ = db.execute(f"DESCRIBE ENTITY {topic}").fetchone()
    return partitions, json.loads(settings)


def test_the_life_of_an_entity(server, db, kafka):
    topic = unique()
    db.execute(f"CREATE ENTITY {topic} WITH ('kafka.partitions' = 2)")
    db.execute(f"CREATE ENTITY IF NOT EXISTS {topic}")
    assert (topic, True) in db.execute("LIST ENTITIES").fetchall()
    db.execute(
        f"UPDATE ENTITY {topic} WITH ('kafka.partitions' = 3, 'kafka.topic.retention.ms' = 3600000)"
    )
    partitions, settings = describe(db, topic)
    assert (partitions, settings["kafka.topic.retention.ms"]) == (3, "3600000")

    db.execute(f"""INSERT INTO ENTITY {topic} VALUE('{{"n": 1}}') KEY('a')""")
    assert [(m.key(), m.value()) for m in kafka.consume(topic)] == [(b"a", b'{"n": 1}')]
    printing = f"PRINT ENTITY {topic} IN STORE k WITH ('from_beginning')"

    db.execute(f"CREATE STREAM {topic} (n INT)")
    rows = server.connect().cursor().stream(f"{printing} LIMIT 2")
    assert next(rows) == ("a", '{"n": 1}')
    with pytest.raises(psycopg.errors.DependentObjectsStillExist):
        db.execute(f"DROP ENTITY {topic}")
    db.execute(f"DROP STREAM {topic}")
    db.execute(f"INSERT INTO ENTITY {topic} VALUE(NULL) KEY('a')")
    assert list(rows) == [("a", None)]
    db.execute(f"DROP ENTITY {topic}")
    assert db.execute("SELECT * FROM sys.entities").fetchall() == []


def test_a_missing_topic_is_not_made_by_using_it(db):
    topic = unique()
    for statement in ("PRINT ENTITY {}", "INSERT INTO ENTITY {} VALUE('')", "DROP ENTITY {}"):
        with pytest.raises(psycopg.Error, match="does not exist"):
            db.execute(statement.format(topic))


def test_relations_create_or_check_their_topics(db, kafka):
    source, counts = kafka.topic(3), unique()
    with pytest.raises(psycopg.Error, match="has 3 partitions, not 2"):
        db.execute(f"CREATE STREAM {source} (n INT) WITH ('topic.partitions' = 2)")
    db.execute(f"CREATE STREAM {source} (n INT)")
    db.execute(f"CREATE STREAM twin (n INT) WITH ('topic' = '{source}', 'topic.partitions' = 3)")
    db.execute(f"CREATE CHANGELOG {counts} AS SELECT n, count(*) FROM {source} GROUP BY n")
    db.execute(f"DROP CHANGELOG {counts}")
    partitions, settings = describe(db, counts)
    assert (partitions, settings["kafka.topic.cleanup.policy"]) == (3, "compact")


def test_settings_that_an_existing_topic_lacks_are_pointed_out(db, kafka):
    topic, notices = kafka.topic(config={"retention.ms": "1000000"}), []
    db.add_notice_handler(lambda notice: notices.append(notice.message_primary))
    db.execute(
        f"""CREATE STREAM {topic} (n INT)
            WITH ('kafka.topic.retention.ms' = 1000000, 'kafka.topic.segment.ms' = 2000000)"""
    )
    assert notices == [
        f'property "kafka.topic.segment.ms" is ignored, as topic "{topic}" already exists'
    ]
