"""pgjdbc's DatabaseMetaData."""

import os
from pathlib import Path

from harness import PASSWORD, run

WANTED = """\
catalog millrace
schema other
table orders|TABLE|What was sold
table clicks|TABLE|null
table hits|MATERIALIZED VIEW|null
table large|VIEW|null
table by_total|INDEX|null
column note|varchar|20|YES|'none'|null
column total|numeric|10|NO|null|With tax
column tags|_text|2147483647|YES|null|null
key id|1
key shop|2
index by_total|2|at
row item
type int8|-5
function twice
parameter n|int8
privilege admin|SELECT
array int4
"""


def test_database_metadata(sample):
    driver = os.environ.get("PGJDBC", "/usr/share/java/postgresql.jar")
    program = Path(__file__).with_name("Metadata.java")
    url = f"jdbc:postgresql://127.0.0.1:{sample.port}/millrace"
    finished = run("java", "-cp", driver, program, url, "admin", PASSWORD)
    assert finished.returncode == 0, finished.stderr
    assert set(WANTED.splitlines()) - set(finished.stdout.splitlines()) == set(), finished.stdout
