"""The snippets of docs/clients.md, run as they stand but for the port. Each prints the view, and
then the stream's rows as they come."""

import re

import pytest

from harness import ROOT, run

from .programs import BUILT, JAVA, read_line, started

PAGE = (ROOT / "docs/clients.md").read_text(encoding="utf-8")
SETUP = re.findall(r"```sql\n(.*?)```", PAGE, re.DOTALL)[0]
SNIPPETS = {
    found[1]: (found[2], found[3])
    for found in re.finditer(r"^### ([^\n]*)\n.*?^```(\w+)\n(.*?)^```", PAGE, re.DOTALL | re.M)
}
SUFFIXES = {"sh": "sh", "python": "py", "java": "java", "js": "mjs", "go": "go"}


def command_for(program):
    match program.suffix:
        case ".sh":
            return ["sh", program]
        case ".py":
            return [BUILT / "python/bin/python", "-u", program]
        case ".java":
            return [*JAVA, program]
        case ".mjs":
            program.with_name("node_modules").symlink_to(BUILT / "node/node_modules")
            return ["node", program]
    binary = program.with_suffix("")
    built = run("go", "-C", ROOT / "tests/clients/go", "build", "-o", binary, program)
    assert built.returncode == 0, built.stderr
    return [binary]


def test_every_client_has_a_snippet():
    listed = re.findall(r"^\| \[([^]]*)\]", PAGE, re.M)
    assert listed == list(SNIPPETS) != []


@pytest.mark.parametrize("client", SNIPPETS)
def test_snippet(server, db, tmp_path, client):
    db.execute(SETUP)
    language, text = SNIPPETS[client]
    program = tmp_path / f"Example.{SUFFIXES[language]}"
    program.write_text(text.replace("7432", str(server.port)), encoding="utf-8")
    with started(server, *command_for(program)) as process:

        def await_line(pattern):
            while not re.search(pattern, read_line(process)):
                pass

        if client == "pgbench":
            await_line("actually processed: 400/400")
            assert db.execute("SELECT sum(n) FROM hits").fetchone() == (402,)
            return
        await_line(r"\b2\b")
        await_line("home")
        db.execute("INSERT INTO clicks VALUES ('news')")
        await_line("news")
