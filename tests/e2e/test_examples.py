"""Every story in contrib/examples runs, finds its results right, and leaves nothing behind."""

import tempfile
from pathlib import Path

import pytest

from harness import PROGRAM, ROOT, clean_environment, run

STORIES = sorted(path.parent for path in ROOT.glob("contrib/examples/*/run"))


@pytest.mark.parametrize("story", STORIES, ids=lambda story: story.name)
def test_story(story):
    assert (story / "README.md").exists()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)  # Under root, PostgreSQL runs as another user.
        environment = clean_environment() | {"TMPDIR": folder, "MILLRACE": str(PROGRAM)}
        told = run(story / "run", env=environment)
        assert told.returncode == 0, told.stdout + told.stderr
        assert told.stdout.endswith("-- The results are as expected.\n")
        assert list(Path(folder).iterdir()) == []
        assert run("pgrep", "--full", folder).stdout == ""
