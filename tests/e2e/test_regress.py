"""Every file under regress/, in every mode."""

from types import SimpleNamespace

import pytest

import slt
from harness import ROOT
from postgres import postgres

REGRESS = ROOT / "regress"
FILES = sorted(str(path.relative_to(REGRESS)) for path in REGRESS.glob("*/*.slt"))
MODES = [
    pytest.param(mode, marks=[pytest.mark.concurrency] if mode == "small" else [])
    for mode in slt.MODES
]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", FILES)
def test_regress(make_server, name, mode):
    try:
        slt.Runner(make_server(*slt.MODES[mode]), mode).run_file(REGRESS / name)
    except slt.MismatchError as mismatch:
        raise pytest.fail.Exception(str(mismatch), pytrace=False) from None


@pytest.mark.parametrize("name", [name for name in FILES if name.startswith("postgres/")])
def test_postgres_gives_the_same_answers(name):
    with postgres() as connection:
        slt.Runner(SimpleNamespace(connect=lambda: connection), "default").run_file(REGRESS / name)
