"""POST /api/v1/relations/{name}/events."""

import json
import random

import pytest

from api import JSON, JSON_LINES, Api

CSV = "text/csv"
BOM = "\ufeff"


@pytest.fixture
def server(make_server):
    return make_server("--http-port", "auto")


@pytest.fixture
def api(server, db):
    db.execute("CREATE TABLE t (id INT PRIMARY KEY, note VARCHAR, n INT NOT NULL DEFAULT 7)")
    return Api(server)


def test_each_spelling_gives_the_same_rows(api, db):
    events = [{"id": 1, "note": 'é,"\n'}, {"N": 7, "ID": 2, "unknown": {"a": []}}]
    lines = [json.dumps(event) for event in events]
    for kind, body in [
        (JSON, json.dumps(events)),
        (JSON + "; charset=utf-8", BOM + json.dumps(events, indent=2, ensure_ascii=False) + "\r\n"),
        (JSON, "\n".join(lines)),
        (JSON_LINES, "\n".join(lines)),
        ("application/jsonl", BOM + "\r\n\r\n".join(lines) + "\r\n \r\n"),
        (CSV, 'id,note\n1,"é,""\n"\n2,'),
        ("Text/CSV", BOM + '\r\nNote, ID ,n\r\n"é,""\n",1,7\r\n\r\n,2,7\r\n'),
        (CSV, 'id;note\n1;"é,""\n"\n2;\n'),
    ]:
        assert api.post_events("t", body, kind).json() == {"events": 2}, body
        assert sorted(db.execute("DELETE FROM t RETURNING *")) == [(1, 'é,"\n', 7), (2, None, 7)]
    for kind, body in (JSON, "[ ]"), (JSON_LINES, ""), (CSV, "id\n"), (CSV, ""):
        assert api.post_events("t", body, kind).json() == {"events": 0}

    db.execute("CREATE STREAM words (word VARCHAR)")
    assert api.post_events("words", "word\n\\.\nb\n", CSV).json() == {"events": 2}


def test_an_error_names_the_line_and_field_and_nothing_is_written(api, db):
    many = "".join(f'{{"id": {n}}}\n' for n in range(3000))
    for kind, body, start in [
        (JSON_LINES, many + '\n{"id": "x"}\n{', 'line 3002, field "id": '),
        (JSON_LINES, '{"id": 1}\n{"note": "a"}', 'line 2, field "id": the field is missing'),
        (JSON_LINES, '{"id": 1, "n": null}', 'line 1, field "n": the value is null'),
        (JSON_LINES, '{"id": 1}\n{"id": 2', "line 2: invalid JSON"),
        (JSON_LINES, '{"other": 1}', "line 1: no field matches a column"),
        (JSON_LINES, b'{"id": 1, "note": "\xe9"}', 'line 1, field "note": '),
        (JSON, '[{"id": 1},\n {"id": 2,\n  "n": 1e99}]', 'line 3, field "n": '),
        (JSON, '[{"id": 1},\n 5]', "line 2: invalid JSON"),
        (JSON, '[{"id": 1}\n {"id": 2}]', "line 2: invalid JSON"),
        (JSON, '[{"id": 1},\n]', "line 2: invalid JSON"),
        (JSON, '[{"id": 1}', "line 1: invalid JSON"),
        (JSON, "[", "line 1: invalid JSON"),
        (JSON, '[{"id": 1}]\n[]', "line 2: invalid JSON: more text follows"),
        (CSV, 'id,note\n1,"a\nb"\nx,c\n', 'line 4, column "id": '),
        (CSV, "id,note\n1\n", 'line 2: missing data for column "note"'),
        (CSV, "id,nte\n1,a\n", 'line 1: field 2 of the header, "nte", names no column'),
        (CSV, "id,ID\n1,1\n", 'line 1: the header names column "id" twice'),
        (CSV, "note\na\n", 'line 1: the header lacks column "id"'),
        (CSV, "id\n1\n".encode("utf-16"), "line 1: invalid byte"),
    ]:
        answer = api.post_events("t", body, kind)
        assert (answer.status, answer.message()[: len(start)]) == (400, start), answer.text
    assert api.post_events("t", many + '{"id": 5}').error() == (409, "23505")
    assert api.post_events("t", "id=1", "application/x-www-form-urlencoded").status == 415
    compressing = api.using(api.headers | {"Content-Encoding": "gzip"})
    assert compressing.post_events("t", b"\x1f\x8b").error() == (415, "0A000")
    assert db.execute("SELECT count(*) FROM t").fetchone() == (0,)


def test_names_are_spelled_as_in_sql_and_stay_names(api, db):
    db.execute('CREATE SCHEMA shop; CREATE STREAM shop."A.""b" (id INT)')
    db.execute("CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM t")
    assert api.post_events("Shop.%22A.%22%22b%22", '{"id": 1}').status == 200
    assert api.post_events("millrace.public.T", '{"id": 1}').status == 200
    assert api.post_events("t%20FROM%20STDIN;DROP%20TABLE%20t--", "[]").error() == (404, "42P01")
    for name in "%22t", "t.", "a.b.c.d", "v":
        assert api.post_events(name, "[]").status == 400
    db.execute("CREATE DATABASE other; CREATE STREAM other.public.s (id INT)")
    assert api.request("POST", "/api/v1/relations/s/events?database=other", "[]").status == 200


def test_answered_events_survive_a_kill(api, server, db):
    db.execute("CREATE STREAM s (n BIGINT)")
    db.execute("CREATE MATERIALIZED VIEW v AS SELECT count(*), sum(n) FROM s")
    body = "n\n" + "".join(f"{n}\n" for n in range(50000))
    assert api.post_events("s", body, CSV).json() == {"events": 50000}
    server.restart(kill=True)
    assert api.sql("SELECT * FROM v").rows() == [[50000, sum(range(50000))]]


def test_a_damaged_array_is_taken_just_if_it_is_still_json(api, db):
    db.execute("CREATE STREAM s (a JSON)")
    chance = random.Random(1)
    for _ in range(150):
        body = list('[{"a": [1, "],"]}, {"a": {"b": "\\""}} ,\n{"a": true}]')
        for _ in range(chance.randint(1, 2)):
            place = chance.randrange(1, len(body))
            body[place : place + chance.randint(0, 1)] = chance.choice(["", *'[]{},:" \n1'])
        text = "".join(body)
        try:
            events = json.loads(text)
        except ValueError:
            events = [None]
        is_good = all(isinstance(event, dict) and "a" in event for event in events)
        answer = api.post_events("s", text)
        assert answer.json().get("events") == (len(events) if is_good else None), text
