"""`millrace sql`, in scripts and on a terminal."""

import json
import os
import re
import signal
import stat
import subprocess

import pexpect
import pytest

from harness import PASSWORD, PROGRAM, ROOT, TIMEOUT_S, run

PROMPT = "millrace=> "


@pytest.fixture
def terminal(server, tmp_path):
    """terminal(*arguments, **variables) starts the shell on a pseudo-terminal."""
    shells = []

    def start(*arguments, **variables):
        own = {"HOME": str(tmp_path), "TERM": "xterm", "PGPASSFILE": str(tmp_path / "none")}
        environment = server.client_environment() | own | variables
        environment.pop("MILLRACE_HISTORY", None)
        shell = pexpect.spawn(
            str(PROGRAM), ["sql", *arguments], env=environment, encoding="utf-8", timeout=TIMEOUT_S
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


class Screen:
    """What a terminal shows, given the few controls that redrawing uses."""

    def __init__(self, shell):
        self.shell = shell
        self.output = ""

    def lines(self):
        lines, row, column = [""], 0, 0
        for part in re.findall(r"\x1b\[\d*[A-Z]|[\r\n]|[^\x1b\r\n]+", self.output):
            if part == "\r":
                column = 0
            elif part == "\n":
                row += 1
                lines += [""] * (row == len(lines))
            elif part[0] != "\x1b":
                lines[row] = lines[row][:column] + part + lines[row][column + len(part) :]
                column += len(part)
            elif part[-1] == "A":
                row -= int(part[2:-1])
                assert row >= 0, "it drew over earlier output"
            else:
                lines[row] = lines[row][:column]
                lines = {"K": lines, "J": lines[: row + 1]}[part[-1]]
        return [line.rstrip() for line in lines if line]

    def until(self, text):
        """The lines, once a whole frame shows the text."""
        while not any(text in line for line in self.lines()):
            self.shell.expect_exact("\x1b[J")
            self.output += self.shell.before + self.shell.after
        return self.lines()

    def at(self, end):
        self.shell.expect_exact(end)
        self.output += self.shell.before
        return self.lines()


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


def test_an_application_is_sent_whole(server):
    script = """
        BEGIN APPLICATION app
          CREATE STREAM a (n INT);
          CREATE STREAM b AS SELECT CASE WHEN n > 0 THEN 1 END AS sign FROM a;
        END APPLICATION WITH ('source.idle.advance' = true); SELECT name FROM sys.queries;
    """
    assert server.shell("--format", "csv", stdin=script).stdout == "name\napp\n"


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


@pytest.fixture
def shop(db):
    db.execute("""
        CREATE STREAM clicks (page VARCHAR, millis BIGINT, "Odd name" INT);
        CREATE CHANGELOG clients (id BIGINT, country VARCHAR, PRIMARY KEY (id));
        CREATE TABLE "Prices" (sku VARCHAR PRIMARY KEY, cents BIGINT);
        CREATE MATERIALIZED VIEW per_page AS SELECT page, count(*) AS n FROM clicks GROUP BY page;
        CREATE INDEX by_count ON per_page (n);
        CREATE VIEW slow AS SELECT * FROM clicks WHERE millis > 500;
        CREATE FUNCTION seconds(ms BIGINT) RETURNS DOUBLE RETURN ms / 1000.0;
        CREATE SCHEMA staging;
        CREATE STREAM staging.größe (line VARCHAR);
        CREATE USER ana PASSWORD 'hers';
        GRANT SELECT ON RELATION clients TO ana
    """)


def check_completions(shell, cases):
    """Each case is what is typed, with | at the cursor, and what Tab then writes."""
    shell.delaybeforesend = None
    shell.expect_exact(PROMPT)
    for typed, written in cases:
        before, _, after = typed.partition("|")
        shell.send(before + after + "\x02" * len(after))
        shell.expect_exact(before + after)
        shell.send("\t")
        shell.expect(written)
        shell.send("\x05\x15")  # Clears the line.


def test_tab_completes_keywords_and_names_from_the_catalog(terminal, shop):
    cases = [
        ("cre", "ate "),
        ("CREATE OR REPLACE MAT", "ERIALIZED "),
        ("SELECT 1; LIST Q", "UERIES "),
        ("SELECT * FROM clic", "ks "),
        ("SELECT * FROM cli", r"clicks +clients"),
        ("SELECT * FROM clicks c, per", "_page "),
        ("SELECT * FROM TUMBLE(clic", "ks "),
        ("SELECT * FROM sta", r"ging\."),
        ("SELECT * FROM staging.grö", '"größe" '),
        ("SELECT * FROM sys.dead", "_letters "),
        ("SELECT * FROM pri", '"Prices" '),
        ('SELECT * FROM "P', 'rices" '),
        ("SELECT mil| FROM clicks", "lis "),
        ("SELECT * FROM clicks a JOIN clients b ON b.", "country +id"),
        ("SELECT * FROM clicks WHERE od", '"Odd name" '),
        ("SELECT * FROM clicks WHE", "WHEN +WHERE"),
        ("SELECT extract(hour FROM mil|) FROM clicks", "lis "),
        ("SELECT date_tr", r"unc\("),
        ("EXPLAIN INSERT INTO clients (cou", "ntry "),
        ('UPDATE "Prices" SET ce', "nts "),
        ("CREATE STREAM copy AS SELECT * FROM sl", "ow "),
        ("DROP CHANGELOG IF EXISTS cl", "ients "),
        ("DROP STREAM a, cl", "icks "),
        ("DROP MATERIALIZED VIEW p", "er_page "),
        ("DROP INDEX b", "y_count "),
        ("DROP FUNCTION s", "econds "),
        ("STOP QUERY ", "per_page "),
        ("USE STORE ", "local "),
        ("GRANT SELECT, INSERT ON clicks TO an", "a "),
        ("SET read_c", "onsistency "),
        ("\\tim", "ing "),
        ("\\dm ", "per_page "),
        ("\\h CREATE CH", "ANGELOG "),
    ]
    check_completions(terminal(), cases)


def test_tab_follows_the_search_path(terminal, shop):
    shell = terminal(PGOPTIONS="-c search_path=staging,public")
    check_completions(shell, [("DROP STREAM clic", "ks "), ("SELECT li| FROM größe", "ne ")])


def test_tab_offers_only_what_the_user_may_see(terminal, shop):
    shell = terminal(PGUSER="ana", PGPASSWORD="hers")
    check_completions(shell, [("SELECT * FROM cli", "ents "), ("DESCRIBE cli", "ents ")])


def test_tab_sees_earlier_lines_and_spares_a_transaction_and_pasted_text(terminal, shop, db):
    shell = terminal()
    shell.expect_exact(PROMPT)
    enter(shell, "BEGIN;", "millrace=*> ")
    enter(shell, "INSERT INTO", "millrace-*> ")
    shell.send("clie\t")
    shell.expect_exact("nts ")
    enter(shell, "VAL\bLUES\t(1, 'a\tb');", "millrace=*> ")
    enter(shell, "COMMIT;")
    assert db.execute("SELECT * FROM clients EMIT SNAPSHOT").fetchall() == [(1, "a\tb")]


def test_shortcuts_list_and_describe(server, shop):
    def shown(command):
        result = server.shell("--format", "csv", "-c", command)
        assert result.returncode == 0, result.stderr
        return result.stdout.splitlines()

    def names(command):
        return [line.split(",")[1] for line in shown(command)[1:]]

    assert names("\\d") == ["Prices", "clicks", "clients", "per_page", "slow", "größe"]
    for letter, expected in {"c": "clients", "t": "Prices", "v": "slow", "m": "per_page"}.items():
        assert names(f"\\d{letter}") == [expected]
    assert names("\\di") == ["by_count"]
    assert names("\\df") == ["seconds"]
    assert set(names("\\df date_tr*")) == {"date_trunc"}
    assert names("\\d CLI*;") == ["clicks", "clients"]
    assert names("\\ds staging.*") == ["größe"]
    assert names('\\dt "Pri"c?s') == ["Prices"]
    assert names("\\ds cl_cks") == names("\\ds '||'") == []
    assert shown("\\dq")[1].startswith("per_page,1,")
    assert "millrace.public.clients,relation,ana,SELECT" in shown("\\dp clients")
    assert [line.split(",")[0] for line in shown("\\d per_page")] == [
        *["Name", "page", "n"],
        *["index", "by_count"],
        *["query", "per_page"],
    ]
    assert len(shown("\\d staging.größe")) == 2
    listings = re.findall(r"(\\\w+) +\[PATTERN\]", "\n".join(shown("\\?")))
    assert len(listings) > 10
    assert server.shell(stdin="".join(f"{name}+\n" for name in listings)).returncode == 0
    assert "does not exist" in server.shell("-c", "\\d nothing").stderr
    assert "invalid name" in server.shell("-c", "\\d slow; DROP VIEW slow").stderr


def test_help_has_each_statement(server):
    listed = server.shell("-c", "\\h").stdout
    titles = [line[:28].strip() for line in listed.splitlines()]
    every = server.shell(stdin="".join(f"\\h {title}\n" for title in titles)).stdout
    assert all(f"{title}: " in every for title in titles)
    assert all((ROOT / page).exists() for page in re.findall(r"Manual: +(\S+)", every))
    assert max(map(len, every.splitlines())) <= 100
    found = server.shell("-c", "\\h create or  replace stream s;").stdout
    assert found.startswith("CREATE STREAM: ")
    assert "PARTITION BY" in found
    assert "no statement begins with" in server.shell("-c", "\\h vacuum").stderr


def test_timing_is_switched(terminal):
    shell = terminal()
    shell.expect_exact(PROMPT)
    assert "Timing is on." in enter(shell, "\\timing")
    assert re.search(r"Time: \d+\.\d{3} ms", enter(shell, "SELECT 1;"))
    enter(shell, "\\timing off")
    assert "Time:" not in enter(shell, "SELECT 1;")


def test_files_are_included_loaded_and_saved(server, db, tmp_path):
    (tmp_path / "in's.csv").write_text("\ufeffword\r\nfrom\r\nto\r\n")
    (tmp_path / "out.csv").write_text("kept")
    (tmp_path / "load.sql").write_text(
        "CREATE STREAM s (word VARCHAR);\n"
        f"\\copy s (word) FROM '{tmp_path}/in''s.csv' (FORMAT csv, HEADER);\n"
    )
    assert server.shell("-c", f"\\i {tmp_path}/load.sql").stdout == "CREATE STREAM\nCOPY 2\n"
    assert server.shell("-c", f"\\copy nothing TO '{tmp_path}/out.csv'").returncode == 1
    assert (tmp_path / "out.csv").read_text() == "kept"
    saved = server.shell("-c", f"\\copy (SELECT * FROM s EMIT SNAPSHOT) to '{tmp_path}/out.csv'")
    assert (saved.stdout, (tmp_path / "out.csv").read_text()) == ("COPY 2\n", "from\nto\n")
    endless = server.shell("-c", f"\\copy (SELECT * FROM s) TO '{tmp_path}/no/out.csv'")
    assert (endless.returncode, "could not write file" in endless.stderr) == (1, True)
    (tmp_path / "loop.sql").write_text(f"\\i {tmp_path}/loop.sql")
    assert "more than 16 deep" in server.shell("-f", str(tmp_path / "loop.sql")).stderr


def test_an_updating_result_is_redrawn_in_place(terminal, db):
    db.execute("CREATE TABLE t (id INT PRIMARY KEY, word VARCHAR)")
    db.execute("INSERT INTO t VALUES (10, 'ten'), (9, 'nine'), (2, NULL)")
    shell = terminal("-c", "SELECT * FROM t EMIT CHANGES")
    screen = Screen(shell)
    assert screen.until("3 rows") == [
        *[" id | word", "----+------"],
        *["  2 |", "  9 | nine", " 10 | ten"],
        "(3 rows, 3 changes)",
    ]
    db.execute("UPDATE t SET word = e'\\x1b[2J' WHERE id = 10; DELETE FROM t WHERE id = 9")
    assert screen.until("5 changes") == [
        *[" id |  word", "----+---------"],
        *["  2 |", " 10 | \\x1B[2J"],
        "(2 rows, 5 changes)",
    ]
    assert not shell.getecho()
    shell.setwinsize(7, 30)
    db.execute("INSERT INTO t SELECT n, repeat('x', 40) FROM generate_series(11, 20) AS g (n)")
    assert screen.until("15 chan")[2:] == [
        *["  2 |", " 10 | \\x1B[2J", " 11 | " + "x" * 22 + "…"],
        "(first 3 of 12 rows, 15 chan…",
    ]


def test_results_without_a_key_or_with_one_row_are_redrawn_too(terminal, db):
    db.execute("CREATE TABLE t (id INT PRIMARY KEY, word VARCHAR)")
    db.execute("INSERT INTO t VALUES (1, 'b'), (2, 'a'), (3, 'a'), (4, 'a')")
    words = Screen(terminal("-c", "SELECT word FROM t EMIT CHANGES"))
    total = Screen(terminal("-c", "SELECT sum(id) FROM t EMIT CHANGES"))
    words.until("4 rows")
    total.until("10")
    db.execute("DELETE FROM t WHERE id = 2")
    assert words.until("3 rows")[2:-1] == [" a", " a", " b"]
    assert total.until("   8")[2:-1] == ["   8"]


def test_changes_show_as_lines_where_there_is_no_redrawing(terminal, db):
    db.execute("CREATE STREAM s (n INT); INSERT INTO s VALUES (1)")
    query = "SELECT n, count(*) FROM s GROUP BY n;"
    terminal("-c", query, TERM="dumb").expect_exact(" insert | 1 |")
    terminal("-c", query, "--format", "csv").expect_exact("insert,1,1")
    shell = terminal()
    shell.expect_exact(PROMPT)
    shell.sendline(query)
    shell.expect_exact("(1 row, 1 change)")
    shell.sendintr()
    shell.expect_exact(PROMPT)
    assert "_op" in enter(shell, "SELECT 'insert' AS _op, 1;").split("\n", 1)[1]
    enter(shell, "\\redraw off")
    shell.sendline(query)
    shell.expect_exact(" insert | 1 |")


def test_a_load_shows_its_progress_and_then_erases_it(terminal, db, tmp_path):
    db.execute("CREATE STREAM s (word VARCHAR)")
    os.mkfifo(tmp_path / "rows")
    shell = terminal("-c", f"\\copy s FROM '{tmp_path}/rows'")
    screen, count = Screen(shell), 0
    with (tmp_path / "rows").open("w") as rows:
        while shell.expect_exact(["\x1b[J", pexpect.TIMEOUT], timeout=0.1):
            rows.write(("x" * 999 + "\n") * 100)
            count += 100
        screen.output = shell.before
        assert re.fullmatch(r"Loading rows: line \d+, [\d.]+ MB, [\d.]+ s", screen.lines()[0])
    assert screen.at(pexpect.EOF) == [f"COPY {count}"]


def test_a_script_shows_how_far_it_has_come(terminal, db, tmp_path):
    db.execute("CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 0)")
    (tmp_path / "half.sql").write_text("UPDATE t SET n = 2;\n" * 2)
    with db.transaction():
        db.execute("UPDATE t SET n = 1")
        screen = Screen(terminal("-f", str(tmp_path / "half.sql")))
        screen.until("Running half.sql: line 1, 0.0 of 0.0 MB (50%)")
    assert screen.at(pexpect.EOF) == ["UPDATE 1", "UPDATE 1"]


def test_flush_names_what_it_waits_for(terminal, db, kafka):
    db.execute(kafka.create_store("k"))
    db.execute("CREATE STREAM s (n INT)")
    db.execute(
        f"CREATE STREAM o WITH ('store' = k, 'topic' = '{kafka.topic()}') AS SELECT * FROM s"
    )
    kafka.stop()
    db.execute("INSERT INTO s VALUES (1)")
    shell = terminal("-c", "FLUSH")
    screen = Screen(shell)
    assert re.fullmatch(r"FLUSH: [\d.]+ s, waiting for (stores|o \(.+\))", *screen.until("waiting"))
    shell.sendintr()
    assert screen.at(pexpect.EOF) == ["Canceled"]
    kafka.start()
