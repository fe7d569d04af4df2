"""The admin's password, logs, certificates, and what is installed beside the program."""

import json
import re
import signal
import socket
import ssl
import subprocess
from datetime import datetime
from urllib.parse import urlsplit

import psycopg
import pytest

from certificates import issue
from folders import maintain
from harness import PROGRAM, ROOT, run, wait_until


def test_the_admin_password_is_reset(server):
    assert "stop its server" in maintain("reset-password", server, status=1).stderr
    server.stop()
    maintain("reset-password", server)
    server.start()
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        server.connect()
    server.connect(password=(server.data_dir / "admin-password").read_text().strip())


@pytest.mark.parametrize("loss", ["DROP USER admin", "ALTER USER admin NOLOGIN NOSUPERUSER"])
def test_a_reset_brings_the_admin_back(server, db, loss):
    db.execute("CREATE USER root SUPERUSER PASSWORD 'forgotten'; REASSIGN OWNED BY admin TO root")
    server.connect(user="root", password="forgotten").execute(loss)
    server.stop()
    assert "chosen" not in maintain("reset-password", server, password="chosen").stdout
    server.start()
    server.connect(password="chosen").execute("ALTER USER root PASSWORD 'known'")


def fail_to_log_in(server, user):
    with pytest.raises(psycopg.OperationalError):
        server.connect(user=user)


def test_json_logs_hold_one_record_a_line(make_server):
    server = make_server("--log-format", "json")
    fail_to_log_in(server, 'é"\n{')
    refused = run(*server.command())
    server.stop()
    records = [json.loads(line) for line in (server.log() + refused.stderr).splitlines()]
    assert all(list(record) == ["time", "level", "message"] for record in records)
    assert all(datetime.fromisoformat(record["time"]).tzinfo for record in records)
    assert any('é"\n{' in record["message"] for record in records)
    assert records[-1]["level"] == "error"
    assert "in use by another server" in records[-1]["message"]


def test_a_log_level_hides_what_is_below_it(make_server):
    server = make_server(start=False)
    address = server.data_dir / "address"
    with subprocess.Popen(
        server.command("--log-level", "WARNING"), stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            wait_until(address.exists, "the server to listen")
            server.port = int(address.read_text().split()[-1])
            fail_to_log_in(server, "nobody")
        finally:
            process.terminate()
        assert {line.split()[2] for line in process.stderr} == {"WARNING"}
    for flag in ("--log-level", "--log-format"):
        assert f'"loud" for {flag}' in maintain("serve", server, flag, "loud", status=2).stderr


def test_the_debug_log_has_sessions_and_statements_but_no_secrets(make_server):
    server = make_server("--log-level", "debug")
    with server.connect(application_name="app") as db:
        session = f"DEBUG session {db.info.backend_pid} "
        db.execute("CREATE USER ana PASSWORD 'hush'; SELECT\n1; SELECT 'pg://ana:hush@host'")
        db.execute("SELECT %s::text", ["hush"])
        for wrong in ("SELECT 1 / 0", "CREATE USER bo PASSWORD PASSWORD 'hush'"):
            with pytest.raises(psycopg.Error):
                db.execute(wrong)
    wait_until(lambda: f"{session}ended" in server.log(), "the session to end")
    assert "hush" not in server.log()
    assert re.findall(f"{session}(.*)", server.log()) == [
        'began: user "admin", database "millrace", application "app", from 127.0.0.1',
        "runs: CREATE ROLE",
        "runs: SELECT 1",
        "runs: SELECT",
        "runs: SELECT $1::text",
        "runs: SELECT 1 / 0",
        "failed: division by zero",
        "failed: PASSWORD takes a string in single quotes, or NULL",
        "ended",
    ]


def test_the_shell_gets_past_a_saved_password_that_was_changed(make_server):
    server = make_server(start=False)
    del server.environment["MILLRACE_ADMIN_PASSWORD"]
    server.start()
    shell = (PROGRAM, "sql", "--data-dir", server.data_dir, "-c")
    assert run(*shell, "ALTER USER admin PASSWORD 'new'").returncode == 0
    assert run(*shell, "SELECT 1", env={"PGPASSWORD": "new"}).returncode == 0
    refused = run("setsid", "--wait", *shell, "SELECT 1", env={})  # With no terminal to ask.
    assert "changed since the folder saved it" in refused.stderr


def test_a_config_file_may_be_saved_as_on_windows(make_server, tmp_path):
    (tmp_path / "conf").write_bytes(b"\xef\xbb\xbflog-format = json\r\n")
    assert make_server("--config", str(tmp_path / "conf")).log().startswith('{"time"')


@pytest.mark.parametrize(
    ("value", "name"),
    [('"{}/a # b" # c', "a # b"), ("'{}/a'", "a"), ("{}/a#b\t# c", "a#b"), ("{}/it's", "it's")],
)
def test_a_config_value_may_have_quotes_and_a_comment(tmp_path, value, name):
    (tmp_path / "conf").write_text(f"files-dir = {value.format(tmp_path)}\n")
    refused = run(PROGRAM, "serve", "--config", tmp_path / "conf").stderr
    assert f'--files-dir "{tmp_path}/{name}" is not a folder' in refused


@pytest.mark.parametrize(
    ("text", "cause"),
    [(b"port = 'x", "second quote"), (b'port = "x"y', "second quote"), (b"#\0\n\0p", "UTF-8")],
)
def test_a_config_file_that_could_be_misread_is_refused(tmp_path, text, cause):
    (tmp_path / "conf").write_bytes(text)
    assert cause in run(PROGRAM, "serve", "--config", tmp_path / "conf", "--port", "x").stderr


def test_sighup_reloads_the_certificate_of_both_ports(make_server, tmp_path):
    certificate, key = tmp_path / "own.crt", tmp_path / "own.key"
    issue(certificate, key)
    with_https = ["--http-port", "auto", "--listen", "0.0.0.0"]
    server = make_server("--tls-cert", str(certificate), "--tls-key", str(key), *with_https)

    def connect():
        return server.connect(
            sslmode="verify-full", sslrootcert=certificate, channel_binding="require"
        )

    def shown_by_http():
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(certificate)
        context.check_hostname = False
        address = ("127.0.0.1", urlsplit(server.http_url()).port)
        with context.wrap_socket(socket.create_connection(address)) as client:
            return client.getpeercert(binary_form=True)

    def hang_up(expected):
        server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: expected in server.log(), expected)

    earlier = connect()
    issue(certificate, key)
    renewed = ssl.PEM_cert_to_DER_cert(certificate.read_text())
    with pytest.raises(psycopg.OperationalError, match="certificate verify failed"):
        connect()
    hang_up("reloaded certificate")
    connect()
    assert shown_by_http() == renewed
    assert earlier.execute("SELECT 1").fetchone() == (1,)

    issue(tmp_path / "other.crt", key)
    hang_up("keeping the present certificate")
    connect()
    assert shown_by_http() == renewed


def test_the_man_page_has_every_command_and_flag():
    page = (ROOT / "contrib/packaging/millrace.1").read_text().replace("\\-", "-")
    usage = run(PROGRAM, "--help").stdout
    words = re.findall(r"(?<=^Usage: )millrace [a-z-]+|--[a-z-]+", usage, re.MULTILINE)
    assert "millrace reset-password" in words
    assert [word for word in words if word not in page] == []


def test_the_debian_package_has_the_program_s_version():
    version = run(PROGRAM, "--version").stdout.split()[-1]
    assert (ROOT / "contrib/debian/changelog").read_text().startswith(f"millrace ({version})")


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("re", "restore reset-password"),
        ("serve --log", "--login-timeout --log-level --log-format"),
        ("serve --log-format j", "json"),
        ("serve --log-level = w", "warning"),
        (f"backup --data-dir {ROOT}/s", f"{ROOT}/sql {ROOT}/src"),
    ],
)
def test_bash_completes(typed, offered):
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _millrace "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    found = run(
        "bash", "-c", script, ROOT / "contrib/packaging/bash/millrace", PROGRAM, *typed.split()
    )
    assert sorted(found.stdout.split()) == sorted(offered.split())
