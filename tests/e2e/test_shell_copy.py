"""What the shell exports with COPY, it loads again unchanged."""

import subprocess

import pytest

from harness import PROGRAM, TIMEOUT_S

ROWS = [(1, "a\r\nb"), (2, "c\r\n\\.\r\nd"), (3, "\\."), (4, None), (5, "é" * 50_000)]


@pytest.fixture
def db(db):
    db.execute("CREATE TABLE t (n INTEGER, v VARCHAR); CREATE TABLE loaded (n INTEGER, v VARCHAR)")
    db.cursor().executemany("INSERT INTO t VALUES (%s, %s)", ROWS)
    return db


def loaded(db):
    return db.execute("SELECT * FROM loaded ORDER BY n").fetchall()


@pytest.mark.parametrize("form", ["text", "csv", "binary"])
def test_through_a_file(server, db, tmp_path, form):
    file = f"'{tmp_path}/rows' (FORMAT {form})"
    finished = server.shell(
        "-c", f"\\copy (SELECT * FROM t ORDER BY n) TO {file}", "-c", f"\\copy loaded FROM {file}"
    )
    assert (finished.stdout, finished.stderr) == ("COPY 5\n" * 2, "")
    assert loaded(db) == ROWS


@pytest.mark.parametrize("form", ["text", "csv", "binary"])
def test_through_a_pipe(server, db, form):
    def shell(sql, data):
        command = [PROGRAM, "sql", "-c", f"{sql} (FORMAT {form})"]
        options = {"env": server.client_environment(), "timeout": TIMEOUT_S}
        return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True, **options)

    # Row 2 has the line that ends standard input's data.
    exported = shell("COPY (SELECT * FROM t WHERE n <> 2 ORDER BY n) TO STDOUT", b"")
    shell("COPY loaded FROM STDIN", exported.stdout)
    assert loaded(db) == [row for row in ROWS if row[0] != 2]
