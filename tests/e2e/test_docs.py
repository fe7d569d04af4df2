"""The manual's SQL runs: each page from top to bottom, on one connection to a fresh server.

```sql                 every statement must succeed and end
```sql continuous      its queries are started and cancelled; one at least must be endless
```json file=a/b.json  any block with file= is written under the files folder
```proto file=a.proto  is also compiled, to a.desc

A page that names store `pg` has it, on a real PostgreSQL.
"""

import re
import textwrap
from contextlib import ExitStack

import pytest

from harness import ROOT
from postgres import postgres_for_stores
from protos import Proto
from wire import QUERY_CANCELED, Wire

FENCE = re.compile(r"^ *```([^\n]*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
TOKEN = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|--[^\n]*|/\*.*?\*/|.""", re.DOTALL)
OPEN_APPLICATION = re.compile(r"\s*BEGIN[A-Z ]* APPLICATION((?!END APPLICATION).)*", re.DOTALL)
QUERY = re.compile(r"(SELECT|WITH|COPY|PRINT)\b", re.IGNORECASE)
PAGES = [
    str(path.relative_to(ROOT))
    for path in sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
    if "```sql" in path.read_text(encoding="utf-8")
]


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


@pytest.fixture
def server(make_server):
    return make_server("--processors-dir", str(ROOT / "contrib/processors"))


@pytest.fixture
def text(server, page):
    content = (ROOT / page).read_text(encoding="utf-8")
    with ExitStack() as stack:
        if "'store' = 'pg'" in content:
            server.connect().execute(stack.enter_context(postgres_for_stores()).create_store())
        yield content


@pytest.mark.parametrize("page", PAGES)
def test_page(server, page, text):
    wire = Wire(server.connect())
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
            run_block(wire, body, f"{page}:{line}", continuous=len(words) > 1)
