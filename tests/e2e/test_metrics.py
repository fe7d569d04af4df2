"""The statistics of a query's graph, /metrics, and the dashboard and alerts built on it."""

import json
import re
import shutil

import pytest
from psycopg.rows import namedtuple_row

from api import Api
from harness import ROOT, await_state, run, wait_until

MONITORING = ROOT / "contrib/monitoring"
LENIENT = "'source.deserialization.error.handling' = 'IGNORE'"


@pytest.fixture
def server(make_server):
    return make_server("--http-port", "auto", "--workers", "2")


def rows_of(db, table, query):
    cursor = db.cursor(row_factory=namedtuple_row)
    return cursor.execute(f"SELECT * FROM sys.{table} WHERE query_name = %s", [query]).fetchall()


def totals(db, query):
    """(from, to, sent, acknowledged, dropped) of each edge; projections are passed over."""
    kinds = {node.node_id: node.kind for node in rows_of(db, "query_nodes", query)}
    return [
        (edge.from_label if kinds[edge.from_node] == "source" else "", kinds[edge.to_node],
         edge.sent, edge.acknowledged, edge.dropped)
        for edge in rows_of(db, "query_edges", query)
        if kinds[edge.to_node] != "project"
    ]  # fmt: skip


@pytest.mark.parametrize("flags", [(), ("--batch-rows", "7")])
def test_each_edge_counts_its_rows(server, flags):
    server.restart(*flags)
    db = server.connect()
    db.execute("CREATE STREAM raw (n VARCHAR) WITH ('topic' = 'numbers')")
    db.execute(f"CREATE STREAM numbers (n INT) WITH ({LENIENT})")
    db.execute("CREATE TABLE names (k INT PRIMARY KEY, name VARCHAR)")
    db.execute("INSERT INTO names VALUES (0, 'even'), (1, 'odd')")
    db.execute("INSERT INTO raw SELECT n::VARCHAR FROM generate_series(0, 99) s (n)")
    db.execute("INSERT INTO raw VALUES ('x'), ('y')")
    db.execute("CREATE STREAM small AS SELECT n FROM numbers WHERE 100 / n > 9")
    db.execute("""CREATE MATERIALIZED VIEW counts AS
        SELECT name, count(*) FROM small JOIN names ON n % 2 = k GROUP BY name""")
    db.execute("FLUSH")
    assert totals(db, "small") == [
        ("numbers", "scan", 102, 100, 2),
        ("", "filter", 100, 99, 1),
        ("", "sink", 10, 10, 0),
    ]
    assert sorted(edge[2] for edge in totals(db, "counts") if edge[1] == "join") == [2, 10]
    assert totals(db, "counts")[-1][1:] == ("sink", 2, 2, 0) or flags
    nodes = {node.kind: node for node in rows_of(db, "query_nodes", "counts")}
    assert nodes["aggregate"].label == "Aggregate"
    assert nodes["aggregate"].detail.startswith("Aggregate by name")
    assert (nodes["sink"].label, nodes["sink"].detail) == ("counts", "materialized view")
    assert min(nodes[kind].state_bytes for kind in ("join", "aggregate", "sink")) > 0
    described = db.execute("DESCRIBE QUERY METRICS small").fetchall()
    assert (described[0][0], described[-1][1]) == ("numbers", "small")
    assert len(described) == len(rows_of(db, "query_edges", "small"))


def test_a_halted_query_queues_and_a_failed_step_counts_nothing(db):
    db.execute("CREATE STREAM s (n INT); CREATE STREAM q AS SELECT 1 / n AS m FROM s")
    db.execute("INSERT INTO s VALUES (1), (0), (1)")
    await_state(db, "q", "ERRORED")

    def queueing():
        edges = rows_of(db, "query_edges", "q")
        return edges[0].average_queue_length == edges[0].queue_length == 3 and edges

    first, *rest = wait_until(queueing, "a whole second of waiting")
    assert (first.sent, first.acknowledged, first.process_rate, first.instances) == (3, 0, 0, 0)
    assert [edge.sent for edge in rest] == [0] * len(rest)
    db.execute(f"ALTER QUERY q SET ({LENIENT}); RESTART QUERY q; FLUSH")
    assert totals(db, "q") == [("s", "scan", 3, 3, 0), ("", "sink", 2, 2, 0)]


def test_an_application_has_one_source_and_each_sink(db):
    db.execute("CREATE STREAM s (n INT); INSERT INTO s VALUES (1), (2), (3)")
    db.execute("""BEGIN APPLICATION app
        CREATE STREAM low AS SELECT n FROM s WHERE n < 2;
        CREATE STREAM high AS SELECT n FROM s WHERE n >= 2;
        END APPLICATION""")
    db.execute("FLUSH")
    nodes = rows_of(db, "query_nodes", "app")
    ends = [(n.label, n.records_in, n.records_out) for n in nodes if n.kind in ("source", "sink")]
    assert ends == [("s", 0, 3), ("low", 1, 0), ("high", 2, 0)]
    assert "union" not in [node.kind for node in nodes]


def test_the_costly_operator_of_a_lagging_query_is_the_bottleneck(make_server):
    db = make_server("--workers", "1").connect()
    db.execute("CREATE STREAM s (text VARCHAR)")
    for _ in range(100):  # A step takes whole transactions.
        db.execute("INSERT INTO s SELECT repeat('x', 10000) FROM generate_series(1, 20)")
    db.execute("CREATE STREAM q AS SELECT 1 AS n FROM s WHERE md5(repeat(text, 500)) > '8'")

    def bottleneck():
        return [node for node in rows_of(db, "query_nodes", "q") if node.is_bottleneck]

    def measured():
        edges = rows_of(db, "query_edges", "q")
        return edges[0].queue_ms is not None and edges

    wait_until(lambda: [node.kind for node in bottleneck()] == ["filter"], "the bottleneck")
    source, costly, *_ = wait_until(measured, "a second with a step in it")
    db.execute("TERMINATE QUERY q")
    assert source.sent == source.acknowledged + source.queue_length == 2000
    assert (costly.throughput_ratio, costly.queue_length, costly.queue_ms) == (1, 0, 0)
    assert costly.round_trip_ms > costly.processing_ms > 0
    assert costly.instances == 1


@pytest.fixture
def text(server, db):
    db.execute(f"CREATE STREAM s (n INT) WITH ({LENIENT})")
    db.execute('CREATE STREAM "a""\\\nb" AS SELECT 1 / n AS m FROM s')
    db.execute("INSERT INTO s VALUES (1), (0), (2); FLUSH")
    return Api(server).get("/metrics").text


def test_the_manual_dashboard_and_alerts_name_the_metrics_that_are_served(text):
    samples = dict(line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))
    labels = r'{query="a\"\\\nb",version="1"'
    for name, value in ("records_in_total", 3), ("records_out_total", 2), ("bad_records_total", 1):
        assert samples[f"millrace_query_{name}{labels}}}"] == str(value)
    assert samples[f'millrace_query_state{labels},state="RUNNING"}}'] == "1"
    assert samples[f'millrace_query_state{labels},state="ERRORED"}}'] == "0"
    assert 9 < float(samples[f"millrace_query_watermark_delay_seconds{labels}}}"]) < 600

    served = {sample.partition("{")[0] for sample in samples}
    for path in MONITORING / "alerts.yml", MONITORING / "dashboard.json":
        assert set() < set(re.findall(r"millrace_\w+", path.read_text())) <= served
    manual = (ROOT / "docs/metrics.md").read_text()
    assert set(re.findall(r"`(millrace_\w+)", manual)) == served


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not installed")
def test_prometheus_accepts_them(text, tmp_path):
    checked = run("promtool", "check", "metrics", stdin=text)
    assert checked.returncode == 0, checked.stderr
    panels = json.loads((MONITORING / "dashboard.json").read_text())["panels"]
    queries = [panel["targets"][0]["expr"].replace("$__rate_interval", "1m") for panel in panels]
    rules = [{"record": f"panel{n}", "expr": query} for n, query in enumerate(queries)]
    (tmp_path / "panels.yml").write_text(json.dumps({"groups": [{"name": "g", "rules": rules}]}))
    checked = run("promtool", "check", "rules", MONITORING / "alerts.yml", tmp_path / "panels.yml")
    assert checked.returncode == 0, checked.stdout + checked.stderr
