"""Data folders of other releases: older ones go on where they were, and newer ones stay as they
are. After changing a stored format, run old_folders/make."""

import re
import tarfile
from pathlib import Path

import pytest

from folders import contents_of, maintain

SAMPLES = Path(__file__).with_name("old_folders")
MORE = """
START QUERY paused;
INSERT INTO sales VALUES ('2026-01-01 11:40', 'jam', 500), ('2026-01-01 13:00', 'nut', 0.5);
DELETE FROM items WHERE item = 'tea';
FLUSH
"""
RELATIONS = ["sales", "items", "totals", "by_kind", "best", "hourly", "led", "running", "paused"]


def answers(db):
    db.execute(MORE)
    found = {
        name: sorted(db.execute(f"SELECT * FROM {name} EMIT SNAPSHOT").fetchall())
        for name in RELATIONS
    }
    assert all(found.values())
    return found


@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("*.tar.xz")), ids=lambda path: path.name)
def test_a_sample_goes_on_as_a_new_folder_would(make_server, db, sample):
    old = make_server(start=False)
    with tarfile.open(sample) as archive:
        archive.extractall(old.data_dir)
    maintain("check", old)
    old.start()
    for script in ("before.sql", "unsaved.sql"):
        db.execute((SAMPLES / script).read_text())
    assert answers(old.connect()) == answers(db)
    ann = old.connect(user="ann", password="sample")
    assert ann.execute("SELECT kind FROM best").fetchall() == [("food",)]


def test_there_is_a_sample_of_the_present_formats(server):
    versions = re.findall(r"(\w+) = (\d+)", (server.data_dir / "format").read_text())
    name = "-".join(kind + number for kind, number in versions)
    assert (SAMPLES / f"{name}.tar.xz").exists(), "run tests/e2e/old_folders/make"


@pytest.mark.parametrize("line", ["catalog = 999", "log = 999", "checkpoints = 999", "novel = 1"])
def test_a_newer_folder_is_refused_untouched(server, tmp_path, line):
    server.kill()
    with (server.data_dir / "format").open("a") as file:
        print(line, file=file)
    before = contents_of(server.data_dir)
    for command, *rest in [
        ["serve", "--port=0"],
        ["check"],
        ["dump"],
        ["reset-password"],
        ["backup", tmp_path / "backup"],
    ]:
        assert "newer release" in maintain(command, server, *rest, status=1).stderr
    assert contents_of(server.data_dir) == before
