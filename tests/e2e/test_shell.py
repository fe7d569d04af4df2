"""`millrace sql`, in scripts and on a terminal."""

import json
import signal
import stat
import subprocess

import pexpect
import pytest

from harness import PASSWORD, PROGRAM, TIMEOUT_S, run

PROMPT = "millrace=> "


@pytest.fixture
def terminal(server, tmp_path):
    """terminal(**variables) starts an interactive shell."""
    shells = []

    def start(**variables):
        own = {"HOME": str(tmp_path), "TERM": "xterm", "PGPASSFILE": str(tmp_path / "none")}
        environment = server.client_environment() | own | variables
        environment.pop("MILLRACE_HISTORY", None)
        shell = pexpect.spawn(
            str(PROGRAM), ["sql"], env=environment, encoding="utf-8", timeout=TIMEOUT_S
        )
        shells.append(shell)
        return shell

    yield start
    for shell in shells:
        shell.close(force=True)


def enter(shell, line, prompt=PROMPT):
    shell.sendline(line)
    shell.expect_exact(prompt)
    return shell.before


def exit_status(shell):
    shell.expect(pexpect.EOF)
    return shell.wait()


def test_tables_align_by_display_width(server):
    result = server.shell(
        *["-c", "CREATE STREAM s (word VARCHAR, n BIGINT)"],
        *["-c", "INSERT INTO s VALUES ('日本語', 1), ('é', 200), (NULL, 3)"],
        *["-c", "SELECT * FROM s EMIT SNAPSHOT"],
    )
    assert result.stdout.splitlines() == [
        "CREATE STREAM",
        "INSERT 0 3",
        "  word  |  n",
        "--------+-----",
        " 日本語 |   1",
        " é      | 200",
        "        |   3",
        "(3 rows)",
        "",
    ]


def test_csv_holds_only_data(server):
    sql = """DROP STREAM IF EXISTS s; SELECT 'a,"b"' AS "x,y", '' AS e, NULL AS n, 1 AS i"""
    result = server.shell("--format", "csv", "-c", "\\timing", "-c", sql)
    assert result.stdout == '"x,y",e,n,i\n"a,""b""","",,1\n'
    assert "NOTICE:" in result.stderr
    assert "Time:" in result.stderr


def test_json_values_are_typed(server):
    sql = """SELECT 9007199254740993 AS i, 1.5 AS d, true AS b, NULL AS n, 'a"\n' AS t,
             CAST('NaN' AS DOUBLE) AS f, CAST('{"k":\n[1]}' AS JSON) AS j"""
    (line,) = server.shell("--format=json", "-c", "BEGIN", "-c", sql).stdout.splitlines()
    expected = {"i": 2**53 + 1, "d": 1.5, "b": True, "n": None, "t": 'a"\n', "f": "NaN"}
    assert json.loads(line) == expected | {"j": {"k": [1]}}


def test_statements_end_only_at_bare_semicolons(server):
    script = r"""SELECT 'a;''' AS "b;"; ; SELECT $t$;$$
        \q;$t$ AS `c;` -- ;'
        ; /* ; /* ; */ ' */ SELECT E'\';' AS d; SELECT '\' AS e -- no semicolon"""
    lines = server.shell("--format=json", stdin=script).stdout.splitlines()
    rows = [json.loads(line) for line in lines]
    assert rows == [{"b;": "a;'"}, {"c;": ";$$\n        \\q;"}, {"d": "';"}, {"e": "\\"}]


def test_a_file_stops_at_its_first_error(server, tmp_path):
    path = tmp_path / "script.sql"
    text = "\ufeffSELECT 1 AS n;\r\n\r\n-- Next\r\nSELECT\r\n\t'日本', absent;\r\nSELECT 2;\r\n"
    path.write_bytes(text.encode())
    result = server.shell("--format=csv", "-f", str(path), "-c", "SELECT 3")
    assert (result.returncode, result.stdout) == (1, "n\n1\n")
    assert result.stderr.splitlines()[:3] == [
        f'{path}:5: ERROR:  column "absent" does not exist',
        "LINE 5:  '日本', absent;",
        "                 ^",
    ]


@pytest.mark.parametrize(
    ("arguments", "stdin", "status", "complaint"),
    [
        ([], "SELECT 'open", 1, "unterminated"),
        ([], "/* open", 1, "unterminated"),
        ([], "SELECT\0 1;", 1, "zero byte"),
        ([], "\\nope", 1, "<stdin>:1: invalid command"),
        (["-f", "absent.sql"], "", 1, "could not open"),
        (["--format=xml"], "", 2, "table, csv or json"),
        (["password=wrong"], "", 2, "password authentication failed"),
        (["absent"], "", 2, 'database "absent" does not exist'),
    ],
)
def test_failures_have_a_status_and_a_cause(server, arguments, stdin, status, complaint):
    result = server.shell(*arguments, stdin=stdin)
    assert result.returncode == status
    assert complaint in result.stderr


def test_a_uri_needs_no_user_or_database(server):
    uri = f"postgresql://:{PASSWORD}@127.0.0.1:{server.port}"
    assert run(PROGRAM, "sql", uri, "--format=csv", "-c", "SELECT 1 AS n").stdout == "n\n1\n"


def test_copy_data_follows_in_the_script_or_on_standard_input(server):
    script = "CREATE STREAM s (t VARCHAR);\nCOPY s FROM STDIN;\na;'\n\\.\nSELECT 1;\n"
    assert "COPY 1\n" in server.shell(stdin=script).stdout
    assert server.shell("-c", "COPY s FROM STDIN", stdin="b\nc").stdout == "COPY 2\n"
    result = server.shell("-c", "COPY (SELECT * FROM s EMIT SNAPSHOT) TO STDOUT")
    assert result.stdout == "a;'\nb\nc\n"


@pytest.mark.parametrize("form", ["table", "csv", "json"])
def test_rows_reach_a_pipe_live(server, db, form):
    db.execute("CREATE STREAM s (t VARCHAR)")
    command = [PROGRAM, "sql", "--format", form, "-c", "SELECT * FROM s"]
    environment = server.client_environment()
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as shell:
        for word in ("first", "second"):
            db.execute("INSERT INTO s VALUES (%s)", [word])
            assert any(word in line for line in shell.stdout)
        shell.send_signal(signal.SIGINT)
        assert shell.wait(TIMEOUT_S) == 130


def test_ctrl_c_ends_a_query_or_clears_the_line(terminal, db):
    db.execute("CREATE STREAM s (t VARCHAR)")
    shell = terminal()
    shell.expect_exact(PROMPT)
    enter(shell, "SELECT *", "millrace-> ")
    shell.sendline("FROM s;")
    for word in ("first", "second"):
        db.execute("INSERT INTO s VALUES (%s)", [word])
        shell.expect_exact(word)
    shell.sendintr()
    shell.expect_exact(PROMPT)
    assert "(2 rows)" in shell.before

    enter(shell, "SELECT 'open", "millrace'> ")
    shell.sendintr()
    shell.expect_exact(PROMPT)
    assert "ERROR:" in enter(shell, "SELECT absent;")
    assert " 42\r\n" in enter(shell, "SELECT 40 + 2 AS n;")
    enter(shell, "BEGIN;", "millrace=*> ")
    shell.sendeof()
    assert exit_status(shell) == 0


def test_data_cannot_steer_the_terminal(terminal, db):
    db.execute("CREATE STREAM s (t VARCHAR)")
    db.execute("INSERT INTO s VALUES (%s)", ["\x1b]0;é\x9b\n"])
    shell = terminal()
    shell.expect_exact(PROMPT)
    assert "\\x1B]0;é\\x9B\\n" in enter(shell, "SELECT * FROM s EMIT SNAPSHOT;")


def test_history_is_private_and_holds_no_passwords(terminal, tmp_path):
    shell = terminal(PGPASSWORD="")
    shell.expect_exact("Password for user admin: ")
    assert PASSWORD not in enter(shell, PASSWORD)
    assert "\\timing" in enter(shell, "\\?")
    enter(shell, "SELECT 'Password',", "millrace-> ")
    enter(shell, "'hunter2';")
    enter(shell, "UPDATE STORE local WITH ('pasword' = 'hunter2');")
    enter(shell, "SELECT 'é', 40 + 2 AS n;")
    shell.sendeof()
    assert exit_status(shell) == 0
    history = tmp_path / ".millrace_history"
    assert stat.S_IMODE(history.stat().st_mode) == 0o600
    assert b"hunter2" not in history.read_bytes()

    shell = terminal()
    shell.expect_exact(PROMPT)
    assert "| 42\r\n" in enter(shell, "\x1b[A")
    shell.sendline("\\q")
    assert exit_status(shell) == 0


def test_a_stopping_server_ends_the_shell(server, terminal, db):
    db.execute("CREATE STREAM s (t VARCHAR)")
    db.execute("INSERT INTO s VALUES ('first')")
    shell = terminal()
    shell.expect_exact(PROMPT)
    enter(shell, "COPY (SELECT * FROM s) TO STDOUT;", "first")
    server.stop()
    shell.expect_exact("the server is shutting down")
    assert exit_status(shell) == 1
