"""The manual's SQL runs: each page from top to bottom, on one connection to a fresh server.

```sql                 every statement must succeed and end
```sql continuous      its queries are started and cancelled; one at least must be endless
```text result         the rows of the statement before it, with or without a header and its rule
```sh crash            stands for kill -9 and a new start
```json file=a/b.json  any block with file= is written under the files folder
```proto file=a.proto  is also compiled, to a.desc

A page that names store `pg` has it, on a real PostgreSQL; and store `kafka`, on a mock cluster.
"""

import re
import textwrap
from contextlib import ExitStack, closing

import pytest

from clusters import MockCluster
from harness import ROOT
from manual import FENCE, PAGES, read, table_after
from postgres import postgres, postgres_for_stores
from protos import Proto
from wire import QUERY_CANCELED, Wire

TOKEN = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|--[^\n]*|/\*.*?\*/|.""", re.DOTALL)
OPEN_APPLICATION = re.compile(r"\s*BEGIN[A-Z ]* APPLICATION((?!END APPLICATION).)*", re.DOTALL)
QUERY = re.compile(r"(SELECT|WITH|COPY|PRINT)\b", re.IGNORECASE)
RULE = re.compile(r"[-+]+")


def statements(script):
    found = [""]
    for token in TOKEN.findall(script):
        if token == ";" and not OPEN_APPLICATION.fullmatch(found[-1]):
            found.append("")
        else:
            found[-1] += " " if token.startswith(("--", "/*")) else token
    return [text.strip() for text in found if text.strip()]


def run_block(wire, script, place, continuous):
    cancelled = False
    for sql in statements(script):
        outcome = wire.execute(sql, cancel=continuous and bool(QUERY.match(sql)))
        if continuous and outcome.sqlstate == QUERY_CANCELED:
            cancelled = True
        elif outcome.sqlstate is not None:
            pytest.fail(f"{place}\n{sql}\n{outcome.sqlstate}: {outcome.error}", pytrace=False)
    assert cancelled == continuous, f"{place}: the block is marked continuous, but ends"
    return outcome


def check_result(outcome, shown, place):
    lines = [[cell.strip() for cell in line.split("|")] for line in shown.splitlines()]
    if len(lines) > 1 and RULE.fullmatch(lines[1][0]):
        assert outcome.columns == lines[0], place
        del lines[:2]
    assert [[(value or "").strip() for value in row] for row in outcome.rows] == lines, place


@pytest.fixture
def server(make_server):
    return make_server("--processors-dir", str(ROOT / "contrib/processors"))


@pytest.fixture
def text(server, page):
    content = read(page)
    sql = "".join(block[2] for block in FENCE.finditer(content) if block[1].startswith("sql"))
    with ExitStack() as stack:
        if "'store' = 'pg'" in sql:
            server.connect().execute(stack.enter_context(postgres_for_stores()).create_store())
        if "'store' = 'kafka'" in sql:
            cluster = stack.enter_context(closing(MockCluster()))
            server.connect().execute(cluster.create_store("kafka"))
            stack.callback(server.stop)  # While the broker can still answer.
        yield content


@pytest.mark.parametrize("page", [page for page in PAGES if "```sql" in read(page)])
def test_page(server, page, text):
    wire, outcome = Wire(server.connect()), None
    for block in FENCE.finditer(text):
        words, body = block[1].split(), textwrap.dedent(block[2])
        line = text.count("\n", 0, block.start()) + 1
        if words and words[-1].startswith("file="):
            server.write_file(words[-1].removeprefix("file="), body)
            if words[0] == "proto":
                path = server.files_dir / words[-1].removeprefix("file=")
                path.with_suffix(".desc").write_bytes(Proto(body).descriptor_set)
        elif words[:1] == ["sql"]:
            assert words[1:] in ([], ["continuous"]), f"{page}:{line}: unknown kind of block"
            outcome = run_block(wire, body, f"{page}:{line}", continuous=len(words) > 1)
        elif words == ["text", "result"]:
            check_result(outcome, body, f"{page}:{line}")
        elif words == ["sh", "crash"]:
            assert (server.data_dir / "lock").read_text().strip() == str(server.process.pid)
            server.restart(kill=True)
            wire = Wire(server.connect())


def test_the_results_that_differ_from_postgresql(db):
    def answer(wire, expression):
        outcome = wire.execute(f"SELECT {expression.strip('`')}")
        return f"error `{outcome.sqlstate}`" if outcome.sqlstate else f"`{outcome.rows[0][0]}`"

    rows = table_after("docs/differences.md", "### Results")
    with postgres() as oracle:
        theirs, ours = Wire(oracle), Wire(db)
        found = [[why, sql, answer(theirs, sql), answer(ours, sql)] for why, sql, _, _ in rows]
    assert found == rows
