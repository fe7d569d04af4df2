"""psql's own commands, and its ways on a terminal. .ci/clients runs the newest psql too."""

import pexpect
import pytest

from harness import TIMEOUT_S, wait_until
from psql_terminal import PsqlTerminal
from sample_catalog import SAMPLE

# Each command, and lines that it must print.
COMMANDS = {
    r"\d": ["public|clicks|table|admin", "public|hits|materialized view|admin"],
    r"\d+": ["public|large|view|admin|permanent|||"],
    r"\dt": ["public|orders|table|admin", "public|prices|table|admin"],
    r"\dt+": [
        "public|clicks|table|admin|permanent|stream||",
        "public|prices|table|admin|permanent|changelog||",
        "public|orders|table|admin|permanent|table||What was sold",
    ],
    r"\dt other.*": ["other|Odd name|table|admin"],
    r"\dv": ["public|large|view|admin"],
    r"\dv+ sys.q*s": ["sys|queries|view|orgadmin|permanent||"],
    r"\dm": ["public|hits|materialized view|admin"],
    r"\dm+": ["public|hits|materialized view|admin|permanent|table||"],
    r"\di": ["public|by_total|index|admin|orders", "public|hits_pkey|index|admin|hits"],
    r"\di+": ["public|orders_pkey|index|admin|orders|permanent|btree||"],
    r"\dn": ["other|admin", "sys|orgadmin"],
    r"\dn+": ["other|admin||"],
    r"\dp": ["public|orders|table|||"],
    r"\dp+": ["public|orders|table|||"],
    r"\l": ["millrace|admin|UTF8|"],
    r"\l+": ["millrace|admin|UTF8|"],
    r"\du": ["admin|Superuser"],
    r"\du+": ["sysadmin|"],
    r"\df": ["public|twice|bigint|n bigint|func"],
    r"\df+": ["public|twice|bigint|n bigint|func|"],
    r"\df md5": ["pg_catalog|md5|character varying|character varying|func"],
    r"\sf twice": ["CREATE FUNCTION twice(n BIGINT)"],
    r"\sv large": ["SELECT id FROM orders WHERE total > 100"],
    r"\dT int8": ["pg_catalog|bigint|"],
    r"\dconfig timezone": ["TimeZone|UTC"],
    r"\ds": [],
    r"\dx": [],
    r"\dy": [],
    r"\des": [],
    r"\dL": [],
    r"\dRs": [],
    r"\dconfig+ jit": ["jit|off|enum|user|"],
    r"\d orders": [
        "note|character varying(20)|||'none'",
        "total|numeric(10,2)||not null|",
        "tags|text[]|||",
        "at|timestamp(3) without time zone|||",
        '"orders_pkey" PRIMARY KEY, btree (id, shop)',
        '"by_total" btree (total, at)',
    ],
    r"\d+ orders": ["total|numeric(10,2)||not null||extended|||With tax"],
    r"\d+ clicks": ["place|json|", "Access method: stream", "Options: "],
    r"\d+ hits": ["SELECT page, count(*) AS n FROM clicks GROUP BY page"],
    r"\d+ large": ["id|bigint|", "SELECT id FROM orders WHERE total > 100"],
    r"\d+ by_total": ["total|numeric(10,2)|yes|total|", 'btree, for table "public.orders"'],
    r'\d other."Odd name"': ["x|integer|||"],
    r"\d pg_class": ['relkind|"char"|||'],
    r"\d sys.queries": ["state|character varying|"],
}


@pytest.fixture
def sample(server, db):
    db.execute(SAMPLE)
    return server


def cells(line):
    return "|".join(cell.strip() for cell in line.split("|"))


def test_commands_describe_objects(sample):
    script = "".join(f"{command}\n\\echo ====\n" for command in COMMANDS)
    finished = sample.psql("--set=ON_ERROR_STOP=0", stdin=script)
    assert "ERROR" not in finished.stderr, finished.stderr
    outputs = finished.stdout.split("====\n")[:-1]
    for (command, wanted), text in zip(COMMANDS.items(), outputs, strict=True):
        lines = [cells(line) for line in text.splitlines()]
        for start in wanted:
            assert any(line.startswith(start) for line in lines), f"{command}\n{text}"


def test_only_the_search_path_is_listed(sample):
    assert "Odd name" not in sample.psql("-c", r"\d").stdout
    listed = sample.psql("-Atq", "-c", "SET search_path = other", "-c", r"\d").stdout
    assert listed == "other|Odd name|table|admin\n"


def test_tab_completes_names(sample):
    environment = sample.client_environment() | {"TERM": "dumb"}
    psql = pexpect.spawn("psql", ["-X"], env=environment, encoding="utf-8", timeout=TIMEOUT_S)
    try:
        for typed, added in [
            ("SELECT * FROM cli", "cks"),
            ("SELECT * FROM oth", "er."),
            ("SELECT * FROM sys.dead", "_letters"),
            ("UPDATE orders SET tot", "al"),
            ("DROP MATERIALIZED VIEW h", "its"),
            ("DROP INDEX by", "_total"),
            ("DROP FUNCTION twi", "ce"),
            ("SET read_con", "sistency"),
            ("ALTER USER adm", "in"),
            (r"\d pri", "ces"),
            (r"\c mill", "race"),
        ]:
            psql.expect("millrace=[#>] ")
            psql.send(typed + "\t")
            psql.expect_exact(typed)
            psql.expect_exact(added)
            psql.send("\x15\n")
    finally:
        psql.close(force=True)


def test_copy_moves_a_file_out_and_in(sample, db, tmp_path):
    rows = [('a,"b"\n\\.', 0.5), ("é", None)]
    db.cursor().executemany("INSERT INTO prices VALUES (%s, %s)", rows)
    for options in ["", "CSV HEADER", "(FORMAT csv, DELIMITER ';')", "(FORMAT binary)"]:
        finished = sample.psql(
            rf"--command=\copy prices TO {tmp_path}/prices {options}",
            "--command=CREATE TABLE loaded (item VARCHAR, price DOUBLE)",
            rf"--command=\copy loaded FROM {tmp_path}/prices {options}",
        )
        assert finished.stdout == "COPY 2\nCREATE TABLE\nCOPY 2\n", finished.stderr
        assert db.execute("SELECT * FROM loaded ORDER BY item").fetchall() == rows
        db.execute("DROP TABLE loaded")


def test_fetch_count_gives_a_whole_result(server):
    finished = server.psql("-At", "-vFETCH_COUNT=7", "-c", "SELECT generate_series(1, 100)")
    assert finished.stdout.split() == [str(n) for n in range(1, 101)]


def interrupt(psql, db):
    """A cancel that comes between two statements is lost, so this waits for one."""
    others = "SELECT pid FROM pg_stat_activity WHERE state = 'active' AND pid <> pg_backend_pid()"
    wait_until(lambda: db.execute(others).fetchone(), "psql to wait for rows")
    return psql.interrupt()[-1]


@pytest.mark.parametrize("flags", [[], ["--csv", "-vFETCH_COUNT=1"]])
def test_rows_show_as_they_come_until_ctrl_c(sample, db, flags):
    with PsqlTerminal(sample, *flags) as psql:
        psql.type("SELECT page FROM clicks;")
        for page in ["home", "news"]:
            db.execute("INSERT INTO clicks (page) VALUES (%s)", [page])
            while (line := psql.read_line()) == "page":
                pass
            assert line == page
        assert interrupt(psql, db) == "ERROR:  57014"
        assert psql.run("SELECT count(*) FROM hits;") == ["2"]


def test_ctrl_c_ends_a_query_that_has_given_no_row(sample, db):
    with PsqlTerminal(sample) as psql:
        psql.type("SELECT page FROM clicks LIMIT 1;")
        assert interrupt(psql, db) == "ERROR:  57014"
        assert psql.run("SELECT 1;") == ["1"]
