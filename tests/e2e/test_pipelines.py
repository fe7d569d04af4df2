"""Applications and pipelines that need other programs. The rest is in regress/pipelines."""

import psycopg
import pytest

from harness import await_state, describe_query
from processors import Theatre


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


SORTER = """#!/usr/bin/python3 -IS
import json, sys
for line in sys.stdin:
    record = json.loads(line)
    flow = {"_flow": record["act"]} if record["act"] else {}
    print(json.dumps({"n": record["n"], "via": record["_origin"]} | flow), flush=True)
"""


@pytest.fixture
def sorting(make_server):
    """Rows of `s` and `other` name their flow in `act`."""
    theatre = Theatre(make_server(start=False))
    theatre.write("sorter.py", SORTER)
    theatre.db.execute(
        """CREATE PROCESSOR sorter RETURNS (n BIGINT, via VARCHAR) WITH ('program' = 'sorter.py');
           CREATE PROCESSOR scorer RETURNS (n BIGINT, _origin VARCHAR) WITH ('program' = 'cat.sh');
           CREATE STREAM other (n BIGINT, act VARCHAR, extra DATE);
           CREATE STREAM archive (n BIGINT, via VARCHAR);
           CREATE STREAM scored (n BIGINT, _origin VARCHAR);
           CREATE STREAM review (n BIGINT);
           CREATE PIPELINE p WITH (
               'flow.main' = 's & other >> sorter >> scorer & archive | scorer >> scored',
               'flow.odd' = 'sorter >> review', 'default.flow' = 'main', 'trace' = true)"""
    )
    return theatre


@pytest.mark.concurrency
def test_a_processor_routes_rows_in_order_and_once_through_crashes(sorting):
    odd = set(range(3, 3001, 3))
    for first in range(1, 3001, 500):
        sorting.feed(first, first + 499, {n: "odd" for n in odd if first <= n < first + 500})
        sorting.restart()
    db = sorting.db
    db.execute("INSERT INTO other VALUES (0, NULL, '2026-01-01')")
    main = [n for n in range(1, 3001) if n not in odd]
    archived = snapshot(db, "archive")
    assert [n for n, via in archived if via == "s"] == main and (0, "other") in archived
    assert [row for row in snapshot(db, "scored") if row[0]] == [(n, "sorter") for n in main]
    assert snapshot(db, "review") == [(n,) for n in sorted(odd)]
    (chain,) = db.execute("SELECT rowtrace() FROM archive WHERE n = 1 EMIT SNAPSHOT").fetchone()
    assert {(step["query"], step["field"], step["change"]) for step in chain} == {
        ("p", "act", "remove"),
        ("p", "via", "add"),
    }


def test_a_row_in_a_flow_that_leads_nowhere_is_a_bad_record(sorting):
    db = sorting.db
    sorting.feed(1, 3, {2: "lost"})
    assert 'no edge leaves "sorter" in flow "lost"' in await_state(db, "p", "ERRORED")
    db.execute("ALTER QUERY p SET ('source.deserialization.error.handling' = 'IGNORE_AND_LOG')")
    db.execute("RESTART QUERY p")
    assert snapshot(db, "archive") == [(1, "s"), (3, "s")]
    assert db.execute("SELECT record FROM sys.dead_letters").fetchall() == [("(2, s)",)]


def test_the_edges_of_a_pipeline_end_in_its_sinks_and_refusals(sorting):
    sorting.feed(1, 3, {2: "odd"})
    sorting.db.execute("FLUSH")
    edges = [row[:2] for row in sorting.db.execute("DESCRIBE QUERY METRICS p")]
    starts, ends = zip(*edges, strict=True)
    assert set(starts) - set(ends) == {"s", "other"}
    assert sorted(end for end in ends if end not in starts) == [
        *["Refuse rows whose flow ends here"] * 2,
        *["archive", "review", "scored"],
    ]


def test_two_stores_that_reach_one_file_each_write_their_rows(server, db):
    db.execute(
        """CREATE STREAM s (n BIGINT);
           CREATE STORE a WITH ('type' = FILE); CREATE STORE b WITH ('type' = FILE);
           CREATE STREAM by_a (n BIGINT) WITH ('store' = 'a', 'topic' = 'out.jsonl');
           CREATE STREAM by_b (n BIGINT) WITH ('store' = 'b', 'topic' = 'out.jsonl');
           CREATE PIPELINE p WITH ('flow.main' = 's >> by_a');
           INSERT INTO s VALUES (1); FLUSH;
           CREATE OR REPLACE PIPELINE p WITH ('flow.main' = 's >> by_b & by_a')"""
    )
    for n in 2, 3:
        server.restart(kill=True)
        db = server.connect()
        db.execute(f"INSERT INTO s VALUES ({n})")
        db.execute("FLUSH")
    assert snapshot(db, "by_a") == [(1,), (2,), (2,), (3,), (3,)]


def test_a_sink_is_not_described_to_a_role_that_may_not_write_it(db):
    db.execute(
        """CREATE STREAM s (n BIGINT); CREATE STREAM fits (n BIGINT); CREATE STREAM other (m DATE);
           CREATE ROLE reader; GRANT SELECT ON s TO reader;
           GRANT CREATE_QUERY ON ORGANIZATION TO reader; SET ROLE reader"""
    )
    for sql in (
        "EXPLAIN CREATE PIPELINE p WITH ('flow.main' = 's >> fits')",
        "CREATE PIPELINE p WITH ('flow.main' = 's >> other')",
    ):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            db.execute(sql)


def test_explain_looks_for_nodes_where_creation_does(db):
    db.execute(
        """CREATE STREAM sink (n BIGINT); CREATE SCHEMA later; CREATE STREAM later.s (n BIGINT);
           SET search_path = public, later"""
    )
    for prefix in "EXPLAIN", "":
        with pytest.raises(psycopg.Error, match='node "s" is neither'):
            db.execute(f"{prefix} CREATE PIPELINE p WITH ('flow.main' = 's >> sink')")
        db.execute(f"{prefix} CREATE PIPELINE p WITH ('flow.main' = 'later.s >> sink')")


def test_a_query_named_after_its_sink_does_not_hide_a_pipeline(db):
    define = "CREATE OR REPLACE PIPELINE p WITH ('flow.main' = 's >> sink')"
    db.execute("CREATE STREAM s (n BIGINT); CREATE STREAM sink (n BIGINT)")
    for sql in define, "CREATE STREAM p AS SELECT * FROM s", define, define:
        db.execute(sql)
    db.execute("INSERT INTO s VALUES (1)")
    assert snapshot(db, "sink") == snapshot(db, "p") == [(1,)]
