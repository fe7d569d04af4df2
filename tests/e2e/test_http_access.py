"""Who gets in over HTTP, and what they may do."""

import json
from urllib.parse import urlsplit

import pytest

from api import Api, basic

SESSION = "/api/v1/session"


@pytest.fixture
def server(make_server):
    return make_server("--http-port", "auto", "--http-hosts", "proxy.example, other.example")


@pytest.fixture
def api(server, db):
    db.execute("CREATE USER ann PASSWORD 'pass:wörd'; CREATE STREAM s (a INT)")
    db.execute("GRANT SELECT ON s TO ann")
    return Api(server)


def test_passwords_and_tokens(api, server, db):
    assert api.using(basic("ann", "pass:wörd")).get(SESSION).json() == {"user": "ann"}
    (secret,) = db.execute("CREATE API_TOKEN t WITH ('token.role_name' = ann)").fetchone()[2:]
    bearer = api.using({"Authorization": f"bearer {secret}"})
    for client in bearer, api.using(basic("t", secret)):
        assert client.sql("SELECT current_user").rows() == [["ann"]]

    wrong, unknown = (api.using(basic(user, "x")).get(SESSION) for user in ("ann", "nan"))
    assert wrong.error() == (401, "28P01")
    assert wrong.text.replace("ann", "nan") == unknown.text
    assert wrong.headers["WWW-Authenticate"].startswith("Basic")
    assert 'password authentication failed for user "nan"' in server.log()
    for header in "Basic", "Basic !", "Basic YQ==", "Bearer x", "Bearer pass:word", "Digest x":
        assert api.using({"Authorization": header}).get(SESSION).status == 401
    assert api.using(basic("public", "")).get(SESSION).status == 401
    db.execute("DROP API_TOKEN t")
    assert bearer.get(SESSION).status == 401
    assert secret not in server.log()


def test_a_cookie_lasts_until_signing_out(api):
    body = json.dumps({"user": "ann", "password": "pass:wörd"})
    from_page = api.using({"Sec-Fetch-Dest": "empty"})
    cookie = from_page.request("POST", SESSION, body).headers["Set-Cookie"]
    assert cookie.endswith("; HttpOnly; SameSite=Strict")
    refused = from_page.request("POST", SESSION, body.replace("pass:", ""))
    assert (refused.status, refused.headers["Set-Cookie"]) == (401, None)
    assert not refused.headers["WWW-Authenticate"].startswith("Basic")
    assert from_page.request("POST", SESSION, body + " " * 10000).error() == (400, "54000")

    browser, other = api.sign_in(), api.sign_in()
    with browser.stream("SELECT * FROM s") as lines:
        next(lines)
        assert browser.request("DELETE", SESSION).status == 204
        assert next(lines)["code"] == "28000"
    assert browser.get(SESSION).status == 401
    assert other.get(SESSION).status == 200


@pytest.mark.parametrize(
    "revocation", ["DROP USER ann", "ALTER USER ann NOLOGIN", "ALTER USER ann PASSWORD 'new'"]
)
def test_a_revoked_user_loses_cookies_and_streams(api, db, revocation):
    browser, script = api.sign_in("ann", "pass:wörd"), api.using(basic("ann", "pass:wörd"))
    idle = api.sign_in("ann", "pass:wörd")
    with browser.stream("SELECT * FROM s") as first, script.stream("SELECT * FROM s") as second:
        next(first), next(second)
        db.execute(revocation)
        assert {next(first)["code"], next(second)["code"]} <= {"28000", "42501"}
    assert browser.get(SESSION).status == script.get(SESSION).status == 401
    if "NOLOGIN" in revocation:
        db.execute("ALTER USER ann LOGIN")
    assert idle.get(SESSION).status == 401


def test_a_user_hears_that_its_own_password_has_changed(api):
    ann = api.sign_in("ann", "pass:wörd")
    assert ann.sql("ALTER USER ann PASSWORD 'new'").rows() == []
    assert ann.get(SESSION).status == 401


def test_every_endpoint_obeys_privileges(api, db):
    db.execute("CREATE MATERIALIZED VIEW secret_total AS SELECT count(*) FROM s")
    ann = api.sign_in("ann", "pass:wörd")
    denied = (403, "42501")
    assert ann.sql("SELECT * FROM secret_total").error() == denied
    assert ann.sql("SELECT 1", settings={"role": "admin"}).error() == denied
    assert ann.post_events("s", '{"a": 1}').error() == denied
    assert ann.get("/api/v1/queries").json() == []
    assert ann.get("/api/v1/queries/secret_total").error() == denied
    assert ann.request("POST", "/api/v1/queries/secret_total/stop").error() == denied
    assert ann.sql("SELECT * FROM sys.query_nodes; SELECT * FROM sys.query_edges").rows() == []
    assert ann.sql("DESCRIBE QUERY METRICS secret_total").error() == denied
    assert "secret_total" in api.get("/metrics").text
    assert "secret_total" not in ann.get("/metrics").text
    with ann.stream("SELECT * FROM s") as lines:
        next(lines)
        db.execute("REVOKE SELECT ON s FROM ann")
        assert next(lines)["code"] == "42501"


def test_other_sites_and_hosts_are_refused(api, server):
    def status(headers):
        return api.using(basic() | headers).sql("SELECT 1").status

    own = urlsplit(server.http_url())
    assert status({"Origin": f"http://{own.netloc}"}) == 200
    assert status({"Sec-Fetch-Site": "same-origin", "Origin": "https://proxy.example"}) == 200
    for origin in (
        "http://site.example",
        "null",
        "http://127.0.0.1:1",
        f"http://{own.netloc}.example",
    ):
        assert status({"Origin": origin}) == 403
    for site in "cross-site", "same-site":
        assert status({"Sec-Fetch-Site": site}) == 403
    assert api.using({"Origin": "null"}).request("POST", SESSION, "{}").status == 403
    for host in "localhost", f"LOCALHOST:{own.port}", "[::1]:1", "Other.example:443":
        assert status({"Host": host}) == 200
    for host in "site.example", "localhost.site.example", "127.0.0.1.example", "proxy", "", "[":
        assert status({"Host": host}) == 421

    headers = api.get("/healthz").headers
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert headers["X-Content-Type-Options"] == "nosniff"


def test_off_loopback_there_is_only_tls(api, server):
    server.restart("--listen", "0.0.0.0")
    assert server.http_url().startswith("https://127.0.0.1:")
    body = json.dumps({"user": "ann", "password": "pass:wörd"})
    assert api.request("POST", SESSION, body).headers["Set-Cookie"].endswith("; Secure")
    assert api.post_events("s", '{"a": 7}' * 50000).json() == {"events": 50000}
    assert len(api.sql("SELECT a, repeat('x', 50) FROM s EMIT SNAPSHOT").rows()) == 50000
    with api.stream("SELECT max(a) FROM s") as lines:
        assert next(lines)["key"] == []

    plain = api.connect()
    plain.connect = super(type(plain), plain).connect
    with pytest.raises(OSError):
        plain.request("GET", "/healthz")
        plain.getresponse()
    plain.close()
