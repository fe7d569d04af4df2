"""Passwords, TLS, and the limits that hold before a client has logged in."""

import resource
import stat
from contextlib import suppress

import psycopg
import pytest

from certificates import issue
from frontend import (
    TLS_REQUEST,
    Frontend,
    error_of,
    kinds,
    logged_in,
    message,
    query,
    request,
    startup,
)
from harness import PASSWORD, run, wait_until


def test_listens_on_loopback_by_default(server):
    assert f"listening on 127.0.0.1:{server.port}\n" in server.log()


def test_a_wrong_password_and_an_unknown_user_look_alike(server):
    for user, password in [("admin", "not-the-password"), ("ghost", PASSWORD)]:
        with pytest.raises(psycopg.OperationalError, match=f'failed for user "{user}"'):
            server.connect(user=user, password=password)
    assert PASSWORD not in server.log()

    def salting(user):
        client = Frontend(server)
        client.ask(startup(user=user), until="R")
        return client.challenge().split(",")[1:]

    ghost = salting("ghost")
    assert [len(part) for part in ghost] == [len(part) for part in salting("admin")]
    assert ghost != salting("phantom")
    server.restart()
    assert ghost == salting("ghost")


@pytest.mark.parametrize(
    ("data", "sqlstate"),
    [(query("SELECT 1"), "08P01"), (message("p"), "08P01"), (b"p\0\1\0\0", "54000")],
)
def test_nothing_but_a_password_follows_startup(server, data, sqlstate):
    replies = Frontend(server).ask(startup(), data, until="")
    assert (kinds(replies), error_of(replies)["C"]) == ("RE", sqlstate)


@pytest.mark.parametrize("data", [b"GET / HTTP/1.1\r\n\r\n", bytes(8), request(TLS_REQUEST) * 2])
def test_a_bad_opening_is_refused(server, data):
    assert error_of(Frontend(server).ask(data, until=""))["C"] == "08P01"


@pytest.mark.parametrize(
    ("stored", "typed"), [("I\u00adX\u00a0\u2168", "IX IX"), ("bell\u0007é", "bell\u0007é")]
)
def test_passwords_are_normalized_as_clients_do(make_server, stored, typed):
    server = make_server(start=False)
    server.environment["MILLRACE_ADMIN_PASSWORD"] = stored
    server.start()
    for password in (stored, typed):
        assert server.connect(password=password).execute("SELECT 1").fetchone() == (1,)


def test_the_self_signed_certificate_verifies_and_lasts(server):
    certificate = server.data_dir / "server.crt"
    before = certificate.read_text()
    server.restart()
    assert certificate.read_text() == before
    db = server.connect(sslmode="verify-full", sslrootcert=certificate, channel_binding="require")
    assert db.pgconn.ssl_in_use
    assert server.connect(sslmode="require", channel_binding="disable").pgconn.ssl_in_use


def test_the_data_folder_is_private(server):
    for path in [server.data_dir, *server.data_dir.rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
        assert path.is_dir() or PASSWORD.encode() not in path.read_bytes()


def test_the_operators_certificate_is_used(make_server, tmp_path):
    certificate, key = tmp_path / "own.crt", tmp_path / "own.key"
    issue(certificate, key, kind=("rsa:2048", "-sha384"))
    server = make_server("--tls-cert", str(certificate), "--tls-key", str(key))
    db = server.connect(sslmode="verify-full", sslrootcert=certificate, channel_binding="require")
    assert db.execute("SELECT 1").fetchone() == (1,)
    assert not (server.data_dir / "server.key").exists()

    server.stop()
    refused = run(*server.command("--tls-key", str(certificate)))
    assert refused.returncode == 1
    assert "could not load private key" in refused.stderr


def test_a_login_has_a_time_limit(make_server):
    server = make_server("--login-timeout", "1")

    def connect_in_time():
        with suppress(psycopg.OperationalError):
            return server.connect()

    db = wait_until(connect_in_time, "a login")
    assert "login took more than" in error_of(Frontend(server).until())["M"]
    assert db.execute("SELECT 1").fetchone() == (1,)


def test_a_full_server_refuses_logins_but_takes_cancels(make_server):
    server = make_server("--max-connections", "1")
    client = logged_in(server)
    assert error_of(Frontend(server).log_in())["C"] == "53300"
    client.ask(query("CREATE STREAM s (n BIGINT); SELECT * FROM s"), until="T")
    client.cancel()
    assert error_of(client.until("Z"))["C"] == "57014"


def test_over_a_thousand_clients(server):
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    clients = [logged_in(server) for _ in range(1100)]
    for client in clients:
        assert kinds(client.ask(query("SELECT 1"))) == "TDCZ"
        client.close()


def test_running_out_of_descriptors_passes(server):
    client = logged_in(server)
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (64, 64))
    crowd = [Frontend(server) for _ in range(80)]
    wait_until(lambda: "could not accept" in server.log(), "the server to run out")
    assert kinds(client.ask(query(""))) == "IZ"
    for other in crowd:
        other.close()
    assert server.connect().execute("SELECT 1").fetchone() == (1,)
