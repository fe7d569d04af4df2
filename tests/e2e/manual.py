"""The manual's pages, as tests read them."""

import re

from harness import ROOT

FENCE = re.compile(r"^ *```([^\n]*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
PAGES = ["README.md", *sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("docs/*.md"))]


def read(page: str) -> str:
    return (ROOT / page).read_text(encoding="utf-8")


def table_after(page: str, heading: str) -> list[list[str]]:
    """The cells of the first table under a heading, without its header."""
    table = re.search(r"(^\|.*\n)+", read(page).partition(f"\n{heading}\n")[2], re.MULTILINE)
    assert table is not None, f"{page} has no table under {heading}"
    return [
        [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
        for line in table[0].splitlines()[2:]
    ]
