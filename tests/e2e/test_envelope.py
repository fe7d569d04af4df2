"""Ids and traces across Kafka, crashes and pipelines. The rest is in regress/envelope."""

import json
import uuid

import pytest

TRACED = "QUERY WITH ('trace' = true)"


def snapshot(db, select):
    return db.execute(f"{select} EMIT SNAPSHOT").fetchall()


def changes(chain):
    return [(c["query"], c["step"], c["field"], c["change"], c["value"]) for c in chain]


def on_kafka(topic, more=""):
    return f"WITH ('store' = 'k', 'topic' = '{topic}'{more})"


@pytest.mark.concurrency
def test_ids_and_traces_cross_kafka_and_crashes(server, db, kafka):
    source, middle = kafka.topic(2), kafka.topic(2)
    db.execute(f"""
        {kafka.create_store("k")};
        CREATE STREAM raw (n BIGINT) {on_kafka(source)};
        CREATE STREAM taken AS SELECT n FROM raw;
        CREATE STREAM doubled {on_kafka(middle)} AS SELECT n, 2 * n AS twice FROM taken {TRACED};
        CREATE STREAM back AS SELECT n, twice + 1 AS twice FROM doubled {TRACED};
        CREATE STREAM plain AS SELECT n FROM doubled
    """)
    for first in 0, 50:
        kafka.produce(source, [{"n": n} for n in range(first, first + 50)])
        db.execute("FLUSH")
        server.restart(kill=True)
        db = server.connect()
    db.execute(f"CREATE STREAM raw_again (n BIGINT) {on_kafka(source)}")

    ids = dict(snapshot(db, "SELECT n, rowid() FROM raw"))
    assert len(set(ids.values())) == 100 and {each.version for each in ids.values()} == {8}
    for stream in "raw_again", "taken", "doubled", "back", "plain":
        assert sorted(snapshot(db, f"SELECT n, rowid() FROM {stream}")) == sorted(ids.items())
    for n, chain in snapshot(db, "SELECT n, rowtrace() FROM back"):
        added = ("doubled", 1, "twice", "add", 2 * n)
        assert changes(chain) == [added, ("back", 2, "twice", "replace", 2 * n + 1)]
    for message in kafka.consume(middle):
        headers, n = dict(message.headers()), json.loads(message.value())["n"]
        assert uuid.UUID(headers["millrace.id"].decode()) == ids[n]
        assert changes(json.loads(headers["millrace.trace"])) == [
            ("doubled", 1, "twice", "add", 2 * n)
        ]


def test_kafka_records_get_headers_only_when_asked(db, kafka):
    bare, kept = kafka.topic(), kafka.topic()
    db.execute(f"""
        {kafka.create_store("k")};
        CREATE STREAM s (n INT);
        CREATE STREAM bare {on_kafka(bare)} AS SELECT n FROM s;
        CREATE STREAM kept {on_kafka(kept, ", 'event.keep.ids' = true")} AS SELECT n FROM s;
        INSERT INTO s VALUES (1)
    """)
    db.execute("FLUSH")
    ((own,),) = snapshot(db, "SELECT rowid() FROM s")
    assert [message.headers() for message in kafka.consume(bare)] == [None]
    assert kafka.consume(kept)[0].headers() == [("millrace.id", str(own).encode())]


def test_headers_that_others_wrote_count_only_if_they_are_sound(db, kafka):
    topic, given = kafka.topic(), uuid.uuid4()
    sent = [
        (str(given), ' [{"step": 41, "by": "another program"} ] '),
        ("no id", '[{"step": 1}'),
        (b"\xff" * 36, b'["\xff"]'),
        ("", '{"step": 1}'),
        (None, '[1, {"step": 99999999999999999999999}]'),
    ]
    for n, (event_id, chain) in enumerate(sent):
        headers = [("millrace.id", event_id), ("millrace.trace", chain)]
        kafka.produce(topic, [{"n": n}], headers=headers)
    db.execute(f"""
        {kafka.create_store("k")};
        CREATE STREAM s (n INT) {on_kafka(topic)};
        CREATE STREAM t AS SELECT n, true AS seen FROM s {TRACED}
    """)
    db.execute("FLUSH")
    rows = snapshot(db, "SELECT rowid(), rowtrace() FROM t ORDER BY n")
    assert rows[0][0] == given and len({event_id for event_id, _ in rows}) == len(sent)
    assert [len(chain) for _, chain in rows] == [2, 1, 1, 1, 3]
    assert [chain[-1]["step"] for _, chain in rows] == [42, 1, 1, 1, 1]


def test_applications_and_pipelines_keep_ids_and_trace(db):
    db.execute("""
        CREATE STREAM s (n INT, note VARCHAR); CREATE STREAM piped (n INT);
        CREATE PIPELINE p WITH ('flow.main' = 's >> piped', 'trace' = true);
        BEGIN APPLICATION app
            CREATE VIRTUAL STREAM v AS SELECT n + 1 AS n FROM piped;
            CREATE STREAM applied AS SELECT n FROM v;
        END APPLICATION WITH ('trace' = true);
        INSERT INTO s VALUES (1, 'a')
    """)
    ((event_id, chain),) = snapshot(db, "SELECT rowid(), rowtrace() FROM applied")
    assert [(event_id,)] == snapshot(db, "SELECT rowid() FROM s")
    assert changes(chain) == [("p", 1, "note", "remove", None), ("app", 2, "n", "replace", 2)]


def test_a_trace_shows_what_a_processor_changed(make_server, tmp_path):
    program = tmp_path / "shout"
    program.write_text("#!/bin/sh\nexec sed -u s/quiet/LOUD/\n")
    program.chmod(0o755)
    db = make_server("--processors-dir", str(tmp_path)).connect()
    db.execute(f"""
        CREATE STREAM s (n INT, word VARCHAR);
        CREATE PROCESSOR shout RETURNS (n INT, word VARCHAR) WITH ('program' = 'shout');
        CREATE STREAM t AS SELECT * FROM shout(TABLE s) {TRACED};
        INSERT INTO s VALUES (1, 'quiet')
    """)
    ((chain,),) = snapshot(db, "SELECT rowtrace() FROM t")
    assert changes(chain) == [("t", 1, "word", "replace", "LOUD")]
