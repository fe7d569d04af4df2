"""The manual's links lead somewhere, and its references name what the program has."""

import re

import pytest

from harness import PROGRAM, ROOT, run
from manual import FENCE, PAGES, read, table_after

LINK = re.compile(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)")
OTHER_PAGES = [
    str(path.relative_to(ROOT))
    for pattern in ("CHANGELOG.md", "regress/*.md", "contrib/examples/**/*.md")
    for path in sorted(ROOT.glob(pattern))
]


def quoted(text):
    return set(re.findall(r"`([^`]+)`", text))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in PAGES + OTHER_PAGES:
        for link in LINK.finditer(re.sub(r"`[^`\n]*`", "", FENCE.sub("", read(page)))):
            target = (ROOT / page).parent / link[1] if link[1] else ROOT / page
            if not target.exists() or (link[2] and link[2] not in anchors(target)):
                broken.append(f"{page}: {link[0]}")
    assert broken == []


def test_the_readme_lists_every_page():
    listed = {link[1] for link in LINK.finditer(read("README.md").partition("## Documentation")[2])}
    assert set(PAGES) - listed == {"README.md"}


def test_the_tests_of_the_guarantees_exist():
    named = re.findall(r"`([\w/]+\.(?:py|c|slt))(?:::(\w+))?`", read("docs/guarantees.md"))
    assert len(named) > 8
    for path, test in named:
        source = read(path if "/" in path else f"tests/e2e/{path}")
        assert not test or re.search(rf"(def |START_TEST\(){test}\b", source), f"{path}::{test}"


def test_the_flags_and_their_numeric_defaults_are_those_of_the_help():
    usage = run(PROGRAM, "serve", "--help").stdout
    flags = dict(re.findall(r"^ {6}(--[a-z-]+ [A-Z]+) +(.*)", usage, re.MULTILINE))
    rows = table_after("docs/configuration.md", "## Flags")
    defaults = {flag: row[1] for row in rows for flag in quoted(row[0])}
    assert defaults.keys() == flags.keys()
    for flag, summary in flags.items():
        if number := re.search(r"\(default:? (\d[\d.]*)", summary):
            assert re.search(r"[\d.]+", defaults[flag])[0] == number[1], flag


@pytest.mark.parametrize(
    ("page", "sql"),
    [
        ("configuration.md", "SHOW ALL"),
        (
            "queries.md",
            "SELECT 'sys.' || table_name FROM information_schema.tables WHERE table_schema = 'sys'",
        ),
    ],
)
def test_a_reference_names_all_that_the_server_lists(db, page, sql):
    names = {row[0] for row in db.execute(sql)}
    assert names
    assert names - quoted(FENCE.sub("", read(f"docs/{page}"))) == set()


def test_the_index_has_every_statement():
    titles = set(re.findall(r'^ {4}\{"([A-Z_ ]+)",', read("src/cli/help_topics.c"), re.MULTILINE))
    cells = "".join(row[1] for row in table_after("docs/index.md", "## Statements"))
    indexed = {name for link in re.findall(r"\[(.*?)\]", cells) for name in link.split(", ")}
    assert titles - indexed == {"ALTER OWNER", "DESCRIBE STATEMENT"}  # These are not SQL's words.


def declared_properties():
    """The names in the source's tables of PropertySpec, with * after a prefix."""
    paths = [
        path for folder in ("src", "sql", "catalog") for path in ROOT.glob(f"{folder}/**/*.[ch]")
    ]
    source = "".join(path.read_text(encoding="utf-8") for path in paths)
    macros = dict(re.findall(r'^#define (\w+) ("[^"]*")', source, re.MULTILINE))
    tables = re.findall(r"const PropertySpec \w+\[\] = (\{.*?\{0\},?\s*\};)", source, re.DOTALL)
    words = re.findall(r'^ +\{("[^"]*"|[A-Z_]+)[,}]', "\n".join(tables), re.MULTILINE)
    return {re.sub(r"\.$", ".*", macros.get(word, word).strip('"')) for word in words}


def test_the_index_has_every_property():
    declared = declared_properties()
    assert "value.format" in declared
    indexed = quoted(read("docs/index.md").partition("\n## Properties\n")[2].lower())
    assert declared - indexed == {"topic.*"}  # That only sorts properties that are listed.
