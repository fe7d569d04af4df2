"""Sets up what a benchmark needs, with the standard library alone."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


def _enter(venv: Path) -> None:
    """Builds the programs and the virtual environment, then starts the script again inside it."""
    if "MILLRACE" not in os.environ:
        subprocess.run([ROOT / "bootstrap", "build"], stdout=sys.stderr, check=True)
    if not (venv / "bin/pip").exists():
        subprocess.run([sys.executable, "-m", "venv", venv], stdout=sys.stderr, check=True)
    python = venv / "bin/python"
    install = ["install", "--quiet", "--disable-pip-version-check", "-r"]
    subprocess.run([python, "-m", "pip", *install, HERE / "requirements.txt"], check=True)
    environment = os.environ | {"PYTHONPATH": str(ROOT / "tests/e2e")}
    os.execve(python, [str(python), *sys.argv], environment)


@contextmanager
def inside_venv(venv: Path) -> Iterator[None]:
    """The block can import the harness and requirements.txt. A failed program ends the script."""
    try:
        if Path(sys.prefix) != venv:
            _enter(venv)
        yield
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error.cmd[0]} failed with status {error.returncode}")
