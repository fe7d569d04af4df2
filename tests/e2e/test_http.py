"""The HTTP API: statements, queries, and the server's conduct."""

import json
import re
import socket
from contextlib import closing, suppress
from urllib.parse import urlsplit

import pytest

from api import JSON, OPENAPI, Api, basic
from harness import ROOT, TIMEOUT_S, run, wait_until


@pytest.fixture
def server(make_server):
    return make_server("--http-port", "auto")


@pytest.fixture
def api(server):
    return Api(server)


def http_sessions(db):
    return db.execute("SELECT pid FROM pg_stat_activity WHERE application_name = 'http'").fetchall()


def dial(server):
    url = urlsplit(server.http_url())
    return socket.create_connection((url.hostname, url.port), TIMEOUT_S)


def raw_sql(sql, version="1.1", connection="keep-alive"):
    body = json.dumps({"sql": sql})
    headers = basic() | {
        "Content-Type": JSON,
        "Content-Length": len(body),
        "Connection": connection,
    }
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"POST /api/v1/sql HTTP/{version}\r\n{lines}\r\n{body}".encode()


def test_the_openapi_file_has_just_the_servers_routes(api):
    assert api.get("/api/v1/openapi.json").json() == OPENAPI
    source = (ROOT / "src/server/http/routes.c").read_text()
    described = {re.sub(r"\{\w+\}", "*", path) for path in OPENAPI["paths"]}
    assert set(re.findall(r'\{"[A-Z]+", "(/[^"]*)"', source)) == described
    for template, operations in OPENAPI["paths"].items():
        path = re.sub(r"\{\w+\}", "x", template)
        refusal = api.request("PUT", path)
        assert refusal.status == 405
        assert set(refusal.headers["Allow"].lower().split(", ")) == set(operations)
        for method, operation in operations.items():
            status = api.using({}).request(method.upper(), path).status
            assert (status == 401) == (operation.get("security") != []), (method, path)
    assert api.get("/api/v1/nothing").error() == (404, "42704")


def test_a_script_is_framed_line_by_line(api):
    answer = api.sql(
        "CREATE TABLE t (a INT, b VARCHAR); DROP TABLE IF EXISTS u;"
        "INSERT INTO t VALUES (1, E'<\"\\n'), (2, NULL); SELECT * FROM t ORDER BY a"
    )
    lines = answer.lines()
    assert (lines[1]["type"], lines[1]["severity"], lines[1]["statement"]) == (
        "notice",
        "NOTICE",
        1,
    )
    columns = [{"name": "a", "type": "INTEGER"}, {"name": "b", "type": "VARCHAR"}]
    assert lines[3:] == [
        {"type": "complete", "statement": 2, "tag": "INSERT 0 2", "rows": 0},
        {"type": "columns", "statement": 3, "continuous": False, "columns": columns},
        [1, '<"\n'],
        [2, None],
        {"type": "complete", "statement": 3, "tag": "SELECT 2", "rows": 2},
        {"type": "end"},
    ]
    assert api.sql(" -- nothing").lines() == [{"type": "end"}]


def test_values_parameters_and_settings(api):
    sql = "SELECT $1::BIGINT, $2::DECIMAL, $3::INT[], $4::JSON, $5::VARCHAR"
    sql += ", $6::TIMESTAMPTZ, $7::BOOL"
    given = [2**63 - 1, "0.10", [1, None], {"k": [1]}, "'; DROP TABLE t", "2024-01-02 03:04", None]
    paris = {"TimeZone": "Europe/Paris"}
    assert api.sql(sql, parameters=given, settings=paris).rows() == [
        [2**63 - 1, 0.1, [1, None], {"k": [1]}, given[4], "2024-01-02T03:04:00+01:00", None]
    ]
    assert api.sql(sql, parameters=given, values="text").rows() == [
        [str(2**63 - 1), "0.10", "{1,NULL}", '{"k": [1]}', given[4], "2024-01-02 03:04:00+00", None]
    ]
    assert api.sql("SELECT E'[1,\\n2]'::JSON, 'NaN'::DOUBLE").rows() == [[[1, 2], "NaN"]]
    api.sql("CREATE DATABASE other")
    assert api.sql("SELECT current_database()", database="other").rows() == [["other"]]


def test_errors_name_their_cause_and_undo_the_writes(api):
    api.sql("CREATE TABLE clicks (a INT PRIMARY KEY)")
    sql = "SELECT 'é😀'; SELECT * FROM clikcs"
    answer = api.sql(sql)
    error = answer.lines()[-1]
    assert (answer.status, error["statement"], error["position"]) == (
        404,
        1,
        sql.index("clikcs") + 1,
    )
    assert "clicks" in error["hint"]

    write = "INSERT INTO clicks VALUES (1);"
    for sql, members, expected in [
        ("SELEC", {}, (400, "42601")),
        (write + write, {}, (409, "23505")),
        (write + "SELECT 1 / 0", {}, (400, "22012")),
        ("BEGIN;" + write, {}, (400, "25001")),
        ("COPY clicks FROM STDIN", {}, (400, "0A000")),
        ("SELECT $1::INT", {"parameters": ["x"]}, (400, "22P02")),
        ("SELECT $1::INT", {"parameters": [1, 2]}, (400, "08P01")),
        ("SELECT $1::INT; SELECT 1", {"parameters": [1]}, (400, "42601")),
        ("SELECT 1", {"params": []}, (400, "08P01")),
        ("SELECT 1", {"parameters": {}}, (400, "08P01")),
        ("SELECT 1", {"values": "xml"}, (400, "08P01")),
        ("SELECT 1", {"database": "nope"}, (404, "3D000")),
        ("SELECT 1\0", {}, (400, "22021")),
        ("SELECT '\ud800'", {}, (400, "22021")),
        ("SELECT count(*) FROM generate_series(1, 1e15::BIGINT)",
         {"settings": {"statement_timeout": 1}}, (400, "57014")),
    ]:  # fmt: skip
        assert api.sql(sql, **members).error()[1] == expected[1], sql
        assert api.sql(sql, **members).status in (expected[0], 200), sql  # 200 if it took 5 s.
    assert api.sql("SELECT count(*) FROM clicks").rows() == [[0]]
    for body in "", "{", "[]", "{}", '{"sql": 1}', b'{"sql": "\xff"}':
        assert api.request("POST", "/api/v1/sql", body).status == 400
    assert api.request("POST", "/api/v1/sql", "SELECT 1", "text/plain").status == 415


def test_a_continuous_query_streams_until_its_client_leaves(api, db):
    db.execute("CREATE STREAM s (page VARCHAR)")
    with api.stream("SELECT count(*), page FROM s GROUP BY page") as lines:
        columns = next(lines)
        assert (columns["continuous"], columns["key"]) == (True, [2])
        for expected in ["insert", 1, "a"], ["update", 2, "a"]:
            db.execute("INSERT INTO s VALUES ('a')")
            assert next(lines) == expected
        assert len(http_sessions(db)) == 1
    wait_until(lambda: not http_sessions(db), "the session to end")

    with api.stream("SELECT count(*) FROM s GROUP BY page") as lines:
        assert next(lines)["key"] is None
        db.execute("SELECT pg_cancel_backend(%s)", http_sessions(db)[0])
        assert list(lines)[-1]["code"] == "57014"


def test_a_quiet_stream_gets_keepalives_and_hears_of_a_shutdown(api, server):
    api.sql("CREATE STREAM s (a INT)")
    with api.stream("SELECT * FROM s", keepalives=True) as lines, closing(dial(server)):
        assert "key" not in next(lines)
        assert next(lines) == {"type": "keepalive"}
        server.stop()
        assert list(lines)[-1]["code"] == "57P01"
    assert not (server.data_dir / "http-address").exists()


def test_a_client_that_stops_reading_pauses_its_query(api, server, db):
    endless = "SELECT n, repeat('x', 1000) FROM generate_series(1, 1e12::BIGINT) AS s (n)"
    with api.stream(endless) as lines:
        next(lines)
        assert next(lines)[0] == 1
        samples = []

        def is_idle():
            samples.append(server.cpu_seconds())
            return len(samples) > 15 and samples[-1] == samples[-5]

        wait_until(is_idle, "the query to pause")
        assert server.memory_bytes() < 1 << 30
        assert api.sql("SELECT 1").rows() == [[1]]
        assert [next(lines)[0] for _ in range(20)] == list(range(2, 22))
    wait_until(lambda: not http_sessions(db), "the session to end")
    large = api.sql("SELECT n, repeat('x', 1000) FROM generate_series(1, 10000) AS s (n)")
    assert [row[0] for row in large.rows()] == list(range(1, 10001))


def test_pipelined_requests_old_clients_and_nonsense(api, server):
    def exchange(request):
        with closing(dial(server)) as peer:
            peer.sendall(request)
            return peer.makefile("rb").read().decode()

    three = raw_sql("SELECT 11") + raw_sql("SELECT 22") + raw_sql("SELECT 33", connection="close")
    assert re.findall(r"^\[(\d+)\]$", exchange(three), re.MULTILINE) == ["11", "22", "33"]
    old = exchange(raw_sql("SELECT * FROM generate_series(1, 50000)", version="1.0"))
    assert old.endswith('"rows":50000}\n{"type":"end"}\n')
    assert exchange(b"HEAD /healthz HTTP/1.0\r\n\r\n").endswith("\r\n\r\n")
    assert " 400 " in exchange(b"nonsense\r\n\r\n")
    assert " 404 " in exchange(b"CONNECT localhost:1 HTTP/1.0\r\n\r\n")
    too_long = (
        b"POST /api/v1/sql HTTP/1.1\r\nContent-Length: 67108865\r\nExpect: 100-continue\r\n\r\n"
    )
    assert " 413 " in exchange(too_long)
    for request in (
        raw_sql("SELECT 1"),
        raw_sql("SELECT 1")[:-3],
        raw_sql("CREATE STREAM s (a INT)"),
    ):
        with closing(dial(server)) as peer:
            peer.sendall(request)
    assert api.get("/healthz").json() == {"status": "ok"}


def test_connections_are_limited_and_idle_ones_closed(make_server):
    server = make_server("--http-port", "auto", "--max-connections", "2")
    api = Api(server)
    with closing(dial(server)), closing(dial(server)):
        assert api.get("/healthz").error() == (503, "53300")
    wait_until(lambda: api.get("/healthz").status == 200, "room")
    server.restart("--login-timeout", "1")
    with closing(dial(server)) as idle:
        assert idle.recv(1) == b""


def test_queries_are_listed_described_and_controlled(api):
    api.sql('CREATE STREAM s (a INT); CREATE STREAM "a/b \'c" AS SELECT a FROM s')
    api.sql("INSERT INTO s VALUES (1); FLUSH")
    (listed,) = api.get("/api/v1/queries").json()
    assert (listed["name"], listed["state"], listed["records_out"]) == ("a/b 'c", "RUNNING", 1)
    path = "/api/v1/queries/a%2Fb%20'c"
    for named in path, path + ":1", "/api/v1/queries/" + listed["id"]:
        query = api.get(named).json()
        assert query["id"] == listed["id"]
    assert [query["nodes"][0]["kind"], query["edges"][-1]["acknowledged"]] == ["source", 1]

    assert api.request("POST", path + "/start").error() == (409, "55000")
    assert api.request("POST", path + "/stop").json()["state"] == "STOPPED"
    assert api.request("POST", path + "/start").json()["intended_state"] == "RUNNING"
    assert api.request("POST", path + "/restart").json()["restarts"] == 1
    ended = api.request("POST", path + "/terminate").json()
    assert (ended["state"], ended["nodes"]) == ("TERMINATED", [])
    assert "TERMINATED" in [event["to_state"] for event in ended["events"]]
    assert api.get("/api/v1/queries").json() == []
    assert len(api.get("/api/v1/queries?all=true").json()) == 1
    assert api.get("/api/v1/queries?all=maybe").status == 400
    assert api.get(path + ":2").error() == api.get(path + "x").error() == (404, "3D019")
    assert api.get(path + "%ff").error() == api.get(path + "%00").error() == (400, "22021")


def test_a_taken_port_gives_way_only_if_it_is_the_default(server, make_server):
    second = make_server(start=False)
    refused = run(*second.command("--http-port", str(urlsplit(server.http_url()).port)))
    assert refused.returncode == 1
    assert "give another --http-port" in refused.stderr

    command = second.command()
    del command[command.index("--http-port") : command.index("--http-port") + 2]
    second.command = lambda: command
    with socket.socket() as holder:
        with suppress(OSError):  # Then something else holds it.
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            holder.bind(("127.0.0.1", 7480))
            holder.listen()
        second.start()
    assert "HTTP port 7480 is taken" in second.log()
    assert second.http_url() in second.log()
    assert Api(second).get("/healthz").status == 200
