"""One table, saved as people save it, gives the same rows by every way in."""

import psycopg
import pytest

from api import Api

COLUMNS = "(id INT, name VARCHAR, paid BOOLEAN, at TIMESTAMP)"
CLEAN = 'id,name,paid,at\n1,Zoë,true,2031-03-09 07:45:00\n2,"a,\nb",false,\n'
ROWS = [(1, "Zoë", True, "2031-03-09 07:45:00"), (2, "a,\nb", False, None)]
SPELLINGS = [
    "\ufeff" + CLEAN,
    CLEAN.replace("at\n", "at\r\n").replace(":00\n", ":00\r\n\r\n").rstrip(),
    'AT,Paid,Name,ID\n2031-03-09T07:45:00Z,YES,Zoë,"1"\n,0,"a,\nb",2\n',
    'id, name, paid, at\n1, Zoë, t, 2031-03-09 07:45\n2, "a,\nb", f, \n',
    CLEAN.replace(":00\n", ":00\n,,,\n") + ",,,\n",
]


def copy_in(db, relation, text, options=""):
    with db.cursor().copy(f"COPY {relation} FROM STDIN (FORMAT csv, HEADER{options})") as copy:
        copy.write(text)


def test_each_way_in_reads_each_spelling_alike(make_server):
    server = make_server("--http-port", "auto")
    db = server.connect()
    db.execute("CREATE STORE files WITH ('type' = 'FILE')")
    for n, text in enumerate(SPELLINGS):
        db.execute(f"CREATE STREAM copied{n} {COLUMNS}; CREATE STREAM posted{n} {COLUMNS}")
        copy_in(db, f"copied{n}", text, ", EMPTY_ROWS skip")
        assert Api(server).post_events(f"posted{n}", text, "text/csv").json() == {"events": 2}
        server.write_file(f"{n}.csv", text)
        db.execute(
            f"CREATE STREAM filed{n} {COLUMNS}"
            f" WITH ('store' = 'files', 'topic' = '{n}.csv', 'value.format' = 'csv')"
        )
        for way in "copied", "posted", "filed":
            rows = db.execute(f"SELECT id, name, paid, at::text FROM {way}{n} EMIT SNAPSHOT")
            assert rows.fetchall() == ROWS, (way, text)


def test_copy_asks_what_a_line_of_delimiters_means(db):
    db.execute(f"CREATE STREAM s {COLUMNS}")
    with pytest.raises(psycopg.errors.BadCopyFileFormat, match=r"line 5: .*\n.*EMPTY_ROWS skip"):
        copy_in(db, "s", CLEAN + ",,,\n")
    copy_in(db, "s", CLEAN + ",,,\n", ", EMPTY_ROWS keep")
    assert db.execute("SELECT count(*), count(id) FROM s EMIT SNAPSHOT").fetchone() == (3, 2)


@pytest.mark.parametrize(("first_ending", "length"), [("\r\n", 3), ("\n", 4)])
def test_a_script_saved_with_crlf_has_the_same_strings(server, tmp_path, first_ending, length):
    path = tmp_path / "script.sql"
    path.write_bytes(f"-- Lengths{first_ending}SELECT length('a\r\nb') AS n;\r\n".encode())
    assert server.shell("--format=csv", "-f", str(path)).stdout == f"n\n{length}\n"
