"""What UPDATE STORE does to the queries that are running."""

from contextlib import closing

from clusters import MockCluster
from harness import await_state
from kafka_reading import create_stream, create_totals, numbered, totals, totals_of


def test_a_topic_of_the_same_name_in_another_cluster_is_not_read_on(db, kafka, outlasting):
    db.execute(kafka.create_store("k"))
    topic = create_stream(db, kafka.topic())
    kafka.produce(topic, numbered(range(5)))
    create_totals(db, "v", topic)
    assert totals(db, "v") == totals_of(range(5))

    db.execute("UPDATE STORE k WITH ('kafka.client.id' = 'renamed')")
    kafka.produce(topic, numbered([5]))
    assert totals(db, "v") == totals_of(range(6))

    other = outlasting.enter_context(closing(MockCluster()))
    assert other.call("topic_create", topic.encode(), 1, 1) == 0
    other.produce(topic, numbered(range(100, 110)))
    db.execute(f"UPDATE STORE k WITH ('uris' = '{other.address}')")
    assert topic in await_state(db, "v", "ERRORED")
    db.execute("SET read_consistency = available")
    assert totals(db, "v", flush=False) == totals_of(range(6))
