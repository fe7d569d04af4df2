"""Applications and pipelines that need other programs. The rest is in regress/pipelines."""

import psycopg
import pytest

from harness import describe_query


def snapshot(db, relation):
    db.execute("FLUSH")
    return db.execute(f"SELECT * FROM {relation} EMIT SNAPSHOT").fetchall()


def test_an_application_takes_columns_from_a_registry_and_writes_two_topics(
    db, kafka, registry_topic
):
    def avro(topic):
        return f"WITH ('store' = 'k', 'topic' = '{topic}', 'value.format' = 'avro')"

    db.execute(f"CREATE STREAM written (n INT) {avro(registry_topic)}")
    db.execute("INSERT INTO written VALUES (1), (2), (3)")
    db.execute(
        f"""BEGIN APPLICATION split
              CREATE STREAM numbers {avro(registry_topic)};
              CREATE STREAM odd {avro(kafka.topic())} AS SELECT n FROM numbers WHERE n % 2 = 1;
              CREATE STREAM even (n INT) {avro(kafka.topic())};
              INSERT INTO even SELECT n FROM numbers WHERE n % 2 = 0;
            END APPLICATION"""
    )
    assert (snapshot(db, "odd"), snapshot(db, "even")) == ([(1,), (3,)], [(2,)])
    assert describe_query(db, "split")["records_in"] == "3"

    with pytest.raises(psycopg.errors.UndefinedColumn):
        db.execute(
            f"""BEGIN APPLICATION broken CREATE STREAM again {avro(registry_topic)};
                CREATE STREAM nothing AS SELECT nope FROM again; END APPLICATION"""
        )
    assert db.execute("SELECT name FROM sys.relations WHERE name = 'again'").fetchall() == []
