"""What the entity statements do to a real broker's topics."""

import psycopg
import pytest
from confluent_kafka.admin import ConfigResource

from clusters import unique


@pytest.fixture(autouse=True)
def store(db, kafka):
    db.execute(kafka.create_store())


def settings(kafka, topic):
    admin = kafka.admin()
    (future,) = admin.describe_configs([ConfigResource("topic", topic)]).values()
    return {name: entry.value for name, entry in future.result().items() if entry.source == 1}


def test_a_topic_is_created_changed_and_dropped(db, kafka):
    name = unique()
    entity = f"ENTITY {name} IN STORE k"
    db.execute(f"CREATE {entity} WITH ('kafka.partitions' = 2, 'kafka.topic.retention.ms' = 90000)")
    db.execute(f"UPDATE {entity} WITH ('kafka.partitions' = 3, 'kafka.topic.segment.ms' = 80000)")
    assert kafka.partition_count(name) == 3
    assert settings(kafka, name) == {"retention.ms": "90000", "segment.ms": "80000"}

    db.execute(f"UPDATE {entity} WITH ('kafka.topic.retention.ms' = '')")
    assert settings(kafka, name) == {"segment.ms": "80000"}
    assert "segment.ms" in str(db.execute(f"DESCRIBE {entity}").fetchall())
    listed = [row[0] for row in db.execute("LIST ENTITIES IN STORE k")]
    assert name in listed and "__consumer_offsets" not in listed

    db.execute(f"DROP {entity}")
    with pytest.raises(psycopg.Error, match="does not exist"):
        db.execute(f"DESCRIBE {entity}")
    assert kafka.partition_count(name) == 0


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("CREATE ENTITY {old} IN STORE k", "already exists"),
        ("CREATE ENTITY {new} IN STORE k WITH ('kafka.replicas' = 3)", "only 1 broker"),
        ("CREATE ENTITY {new} IN STORE k WITH ('kafka.topic.colour' = 'red')", "colour"),
        ('CREATE ENTITY "a b" IN STORE k', "cannot name a Kafka topic"),
        ("UPDATE ENTITY {old} IN STORE k WITH ('kafka.partitions' = 1)", "which has 2"),
        ("UPDATE ENTITY {old} IN STORE k WITH ('kafka.replicas' = 2)", "number of replicas"),
        ("UPDATE ENTITY {old} IN STORE k WITH ('kafka.topic.retention.ms' = 'x')", "retention"),
        ("DROP ENTITY {new} IN STORE k", "does not exist"),
        (
            "CREATE STREAM s (n INT)"
            " WITH ('store' = 'k', 'topic' = '{old}', 'topic.partitions' = 3)",
            "has 2 partitions",
        ),
    ],
)
def test_a_refusal_names_the_cause_and_changes_nothing(db, kafka, statement, cause):
    old, new = kafka.topic(2), unique()
    with pytest.raises(psycopg.Error, match=cause):
        db.execute(statement.format(old=old, new=new))
    assert (kafka.partition_count(old), settings(kafka, old)) == (2, {})
    assert kafka.partition_count(new) == 0


def test_only_a_changelog_gets_a_compacted_topic(db, kafka):
    stream, changelog = unique(), unique()
    db.execute(f"CREATE STREAM {stream} (n INT) WITH ('store' = 'k')")
    db.execute(f"CREATE CHANGELOG {changelog} (n INT, PRIMARY KEY (n)) WITH ('store' = 'k')")
    assert settings(kafka, stream) == {}
    assert settings(kafka, changelog) == {"cleanup.policy": "compact"}
