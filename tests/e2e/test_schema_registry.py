"""The registry's client: logins, TLS, references, and registries that are away or misbehave."""

import json
import ssl

import psycopg
import pytest

import avros
from avros import record
from certificates import issue
from harness import await_state, describe_query, wait_until
from registry import Registry, guid_of, refusal

FIRST = record("R", v="int")
SECOND = record("R", w="string", v="int")


def create(db, uris, more=""):
    db.execute(f"CREATE SCHEMA_REGISTRY r WITH ('type' = CONFLUENT, 'uris' = '{uris}' {more})")


def create_stream(db, topic="s"):
    db.execute(
        f"""CREATE STREAM s (v INT)
            WITH ('topic' = '{topic}', 'value.format' = AVRO, 'schema_registry.name' = 'r')"""
    )


@pytest.fixture
def topic(db, kafka, registry):
    """Of stream `s`, whose rows the view `total` sums."""
    name = kafka.topic()
    registry.register(f"{name}-value", FIRST)
    create(db, registry.url)
    db.execute(kafka.create_store("k"))
    db.execute("USE STORE k")
    create_stream(db, name)
    db.execute("CREATE MATERIALIZED VIEW total AS SELECT sum(v) FROM s")
    db.execute("FLUSH")
    return name


def total(db):
    db.execute("FLUSH")
    return db.execute("SELECT * FROM total").fetchone()[0]


@pytest.mark.parametrize(
    ("kind", "user", "secret"),
    [
        ("CONFLUENT", "confluent.username", "confluent.password"),
        ("CONFLUENT_CLOUD", "confluent_cloud.key", "confluent_cloud.secret"),
    ],
)
def test_logins_are_checked_and_never_shown(server, db, kind, user, secret):
    with Registry(login="ann:s3cret:@") as registry:
        start = f"CREATE SCHEMA_REGISTRY r WITH ('type' = {kind}, 'uris' = '{registry.url}/'"
        with pytest.raises(psycopg.Error, match="refused the credentials") as refused:
            db.execute(f"{start}, '{user}' = 'ann', '{secret}' = 's3cret')")
        db.execute(f"{start}, '{user}' = 'ann', '{secret}' = 's3cret:@')")
        listed = db.execute("LIST SCHEMA_REGISTRIES").fetchall()
        assert "s3cret" not in f"{refused.value} {listed} {server.log()}"


@pytest.mark.parametrize("uri", ["ftp://{}", "{}", "http://ann:s3cret@{}", "http://{}/?s3cret"])
def test_only_plain_web_addresses_are_taken(db, registry, uri):
    with pytest.raises(
        psycopg.Error, match=r"address 1 .* is not valid|cannot hold a user"
    ) as refused:
        create(db, uri.format(registry.url.removeprefix("http://")))
    assert "s3cret" not in str(refused.value)
    assert not registry.requests


def test_tls_needs_a_trusted_certificate_for_the_host(db, tmp_path):
    certificate, key = tmp_path / "crt", tmp_path / "key"
    issue(certificate, key)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    trust = f", 'tls.ca_cert' = '{certificate.read_text()}'"
    with Registry(tls=tls) as registry:
        for url, more in [
            (registry.url, ""),
            (registry.url.replace("127.0.0.1", "localhost"), trust),
        ]:
            with pytest.raises(psycopg.Error, match="certificate"):
                create(db, url, more)
        assert not registry.requests
        create(db, registry.url, trust)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((302, {}), "redirects are not followed"),
        ((404, "no such page"), "did not answer as a schema registry does"),
        ((200, {"hello": 1}), "lacks a list of schema types"),
        ((200, ["x" * (9 << 20)]), "more than 8 MB"),
        (refusal(50001, "store is down"), "store is down"),
    ],
    ids=range(5),
)
def test_a_strange_answer_is_refused_with_its_cause(db, registry, answer, cause):
    registry.override = answer
    with pytest.raises(psycopg.Error, match=cause):
        create(db, registry.url)
    assert len(registry.requests) == 1


def test_the_next_address_takes_over_and_subjects_stay_text(db, registry):
    with Registry() as failing:
        failing.override = refusal(50003, "no leader")
        create(db, f"{failing.url}, {registry.url}")
        create_stream(db, "a b?c#%d")
        db.execute("INSERT INTO s VALUES (1)")
        assert list(registry.subjects) == ["a b?c#%d-value"]
        assert len(failing.requests) < len(registry.requests)


def test_references_and_guids_are_followed(db, kafka, registry, topic):
    def refer(subject):
        return {"references": [{"name": subject, "subject": subject, "version": 1}]}

    inner = record("a.Inner", x="int")
    registry.register("a/inner", inner)
    registry.register("middle", record("a.Middle", inner="Inner"), **refer("a/inner"))
    outer = registry.register("outer", record("R", m="a.Middle", v="int"), **refer("middle"))
    payload = avros.encode(record("R", m=inner, v="int"), {"m": {"x": 1}, "v": 5})
    kafka.produce(topic, [avros.frame(outer, payload)])
    kafka.produce(topic, [payload], headers={"__value_schema_id": b"\1" + guid_of(outer).bytes})
    assert total(db) == 10


def test_a_slow_registry_holds_up_only_those_who_need_it(db, kafka, registry, topic):
    registry.requests.clear()
    registry.open.clear()
    kafka.produce(topic, [avros.framed(registry, "other", SECOND, {"w": "", "v": 2})] * 3)
    wait_until(lambda: registry.requests, "the schema to be asked for")
    db.execute("CREATE TABLE t (v INT); INSERT INTO t VALUES (1)")
    assert db.execute("SELECT * FROM t").fetchall() == [(1,)]
    registry.open.set()
    assert total(db) == 6
    assert describe_query(db, "total")["restarts"] == "0"
    assert registry.requests == ["GET /schemas/ids/2"]


@pytest.mark.parametrize("answer", [refusal(50001, "down"), refusal(401, "no"), (404, "a proxy")])
def test_a_failing_registry_loses_no_record(db, kafka, registry, topic, answer):
    db.execute("ALTER QUERY total SET ('source.deserialization.error.handling' = 'IGNORE')")
    registry.override = answer
    kafka.produce(topic, [avros.framed(registry, "other", SECOND, {"w": "", "v": 2})])
    assert registry.url in await_state(db, "total", "RESTARTING")
    registry.override = None
    assert total(db) == 2


def test_unknown_ids_are_bad_records_and_asked_for_once(db, kafka, registry, topic):
    db.execute("ALTER QUERY total SET ('source.deserialization.error.handling' = 'IGNORE_AND_LOG')")
    registry.requests.clear()
    garbage = [avros.frame(1000 + n % 100, b"\2") for n in range(300)]
    kafka.produce(topic, [*garbage, avros.frame(-5, b"\2"), json.dumps({}), avros.frame(1, b"\2")])
    assert total(db) == 1
    errors = [row[0] for row in db.execute("SELECT error FROM sys.dead_letters")]
    assert len(errors) == 302
    assert sum("has no schema with id 1007" in error for error in errors) == 3
    assert len(registry.requests) == 100


def test_an_idle_registry_has_no_thread(server, db, kafka, registry, topic):
    for count, schema in enumerate([record("A", v="int"), record("B", v="long")], 1):
        kafka.produce(topic, [avros.framed(registry, "other", schema, {"v": 1})])
        assert total(db) == count
        wait_until(lambda: "schemas" not in server.thread_names(), "the thread to end")
