"""`millrace serve`: its flags, its data folder, and how it starts and stops."""

import re
import signal
import stat
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from frontend import error_of, logged_in, query
from harness import PROGRAM, ROOT, TIMEOUT_S, clean_environment, run, wait_until


@pytest.mark.parametrize(("command", "page"), [("serve", "configuration.md"), ("sql", "shell.md")])
def test_help_and_manual_name_every_flag(command, page):
    result = run(PROGRAM, command, "--help")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout in run(PROGRAM, "--help").stdout
    flags = set(re.findall(r"--[a-z-]+", result.stdout)) - {"--help"}
    assert "--data-dir" in flags
    assert flags <= set(re.findall(r"--[a-z-]+", (ROOT / "docs" / page).read_text()))


def test_version_and_unknown_commands():
    assert re.fullmatch(r"millrace \d+\.\d+\.\d+\n", run(PROGRAM, "--version").stdout)
    assert run(PROGRAM).returncode == run(PROGRAM, "dance").returncode == 2


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--wrokers 1", 'did you mean "workers"'),
        ("--workers", "needs a value"),
        ("--workers 0", "from 1 to"),
        ("--port 65536", "from 0 to 65535"),
        ("--memory-limit 4XB", "such as 512MB"),
        ("--memory-limit -1GB", "such as 512MB"),
        ("--listen=", "invalid value"),
        ("--tls-cert x", "go together"),
        ("--files-dir absent", "is not a folder"),
        ("--config absent", "could not open"),
        ("--queries-dir /dev/null", "is not a folder"),
        ("--processors-dir /dev/null", "is not a folder"),
        ("stray", "unexpected argument"),
    ],
)
def test_bad_flags_touch_nothing(make_server, flags, complaint):
    server = make_server(start=False)
    result = run(*server.command(*flags.split()))
    assert result.returncode == 2
    assert complaint in result.stderr
    assert not server.data_dir.exists()


def test_flags_win_over_the_config_file(make_server, tmp_path):
    config = tmp_path / "millrace.conf"
    config.write_text("# Sizes\r\n\r\nworkers = 5\r\n  memory-limit=1.5 GB\r\n")
    server = make_server("--workers", "3", "--config", str(config))
    assert "3 workers and 1536 MB" in server.log()
    config.write_text("workers = 5\nlistn = x\n")
    assert f'{config}:2: unknown setting "listn"' in run(*server.command()).stderr


def test_a_folder_and_a_port_serve_one_server(server, make_server):
    second = run(*server.command())
    assert second.returncode == 1
    assert "in use by another server" in second.stderr
    assert server.shell("--data-dir", str(server.data_dir), "-c", "SELECT 1").returncode == 0
    third = run(*make_server(start=False).command("--port", str(server.port)))
    assert third.returncode == 1
    assert f"could not listen on 127.0.0.1:{server.port}" in third.stderr


def test_a_generated_password_is_saved_and_not_logged(make_server):
    server = make_server(start=False)
    del server.environment["MILLRACE_ADMIN_PASSWORD"]
    server.start()
    saved = server.data_dir / "admin-password"
    password = saved.read_text().strip()
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    assert password not in server.log()
    assert f"millrace sql --data-dir {server.data_dir}" in server.log()

    server.environment["MILLRACE_ADMIN_PASSWORD"] = "too late"
    server.restart(kill=True)
    assert server.connect(password=password).execute("SELECT 1").fetchone() == (1,)
    command = [PROGRAM, "sql", "--data-dir", server.data_dir, "--format=csv", "-c", "SELECT 1 AS n"]
    assert run(*command).stdout == "n\n1\n"
    server.stop()
    assert "no server is running" in run(*command).stderr


def test_a_given_password_is_not_saved(server):
    assert not (server.data_dir / "admin-password").exists()
    password = {"MILLRACE_ADMIN_PASSWORD": server.environment["MILLRACE_ADMIN_PASSWORD"]}
    command = [PROGRAM, "sql", "--data-dir", server.data_dir, "-c", "SELECT 1"]
    assert run(*command, env=clean_environment() | password).returncode == 0


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_tells_every_client(server, db, number):
    db.execute("CREATE STREAM s (n BIGINT)")
    clients = [logged_in(server) for _ in range(4)]
    clients[0].ask(query("SELECT * FROM s"), until="T")
    clients[1].ask(query("BEGIN; INSERT INTO s VALUES (1)"))
    clients[2].ask(query("COPY s FROM STDIN"), until="G")
    process, server.process = server.process, None
    process.send_signal(number)
    assert [error_of(client.until())["C"] for client in clients] == ["57P01"] * 4
    assert process.wait(TIMEOUT_S) == 0
    server.start()
    assert server.connect().execute("SELECT * FROM s EMIT SNAPSHOT").fetchall() == []


@pytest.mark.concurrency
def test_a_clean_stop_answers_the_commits_under_way(server, db):
    db.execute("CREATE STREAM s (n BIGINT)")
    acknowledged = []

    def write(connection, first):
        for n in range(first, first + 10**6):
            try:
                connection.execute(f"INSERT INTO s VALUES ({n})")
            except psycopg.OperationalError:
                return
            acknowledged.append(n)

    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(write, server.connect(), i * 10**6) for i in range(4)]
        try:
            wait_until(lambda: len(acknowledged) > 50, "some inserts")
        finally:
            server.stop()
        for writer in writers:
            writer.result()
    server.start()
    rows = server.connect().execute("SELECT n FROM s EMIT SNAPSHOT")
    assert sorted(n for (n,) in rows) == sorted(acknowledged)
