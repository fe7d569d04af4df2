"""psql's commands that describe things, and its completion. tests/clients runs the newest psql."""

import pexpect
import pytest

from harness import TIMEOUT_S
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
