"""--queries-dir: a watched folder of .sql files."""

import itertools
import os

import pytest
from psycopg import errors
from psycopg.rows import namedtuple_row

from harness import describe_query, wait_until

CLICKS = "CREATE STREAM clicks (page VARCHAR, ms BIGINT);\n"
SLOW = "CREATE STREAM slow AS SELECT * FROM clicks WHERE ms > {};\n"
PER_PAGE = "CREATE MATERIALIZED VIEW per_page AS SELECT page, {} AS n FROM clicks GROUP BY page;\n"


class Folder:
    """A folder of saved queries, and the server that watches it."""

    def __init__(self, path, server):
        self.path = path
        self.server = server
        self.db = None
        self.marks = itertools.count()

    def write(self, **files):
        """Two underscores in a name stand for a slash."""
        for name, text in files.items():
            path = self.path / f"{name.replace('__', '/')}.sql"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)

    def start(self, *flags):
        self.server.start(*flags)
        self.db = self.server.connect()
        return self.settle()

    def rows(self, db=None):
        cursor = (db or self.db).cursor(row_factory=namedtuple_row)
        return cursor.execute("SELECT * FROM sys.saved_queries").fetchall()

    def settle(self):
        """The rows by name, or else by file, once the folder as it is now has been applied."""
        mark = f"mark_{next(self.marks)}"
        self.write(mark=f"CREATE SCHEMA {mark};")

        def settled():
            rows = self.rows()
            return any(row.name == mark and row.status == "APPLIED" for row in rows) and rows

        rows = wait_until(settled, "the folder to be applied")
        return {row.name or row.file: row for row in rows if row.file != "mark.sql"}

    def change(self, **files):
        self.write(**files)
        return self.settle()

    def until(self, name, holds):
        return wait_until(
            lambda: next((r for r in self.rows() if name in (r.name, r.file) and holds(r)), None),
            f"the row of {name}",
        )

    def read(self, relation):
        self.db.execute("FLUSH")
        return self.db.execute(f"SELECT * FROM {relation} EMIT SNAPSHOT").fetchall()

    def click(self, *times):
        for ms in times:
            self.db.execute("INSERT INTO clicks VALUES ('/', %s)", [ms])


@pytest.fixture
def folder(make_server, tmp_path):
    (tmp_path / "queries").mkdir()
    path = tmp_path / "queries"
    return Folder(path, make_server("--queries-dir", str(path), start=False))


@pytest.fixture
def running(folder):
    """With `slow`, which has been started and has written one row."""
    folder.write(clicks=CLICKS, slow=SLOW.format(500))
    folder.start()
    folder.db.execute("START QUERY slow")
    folder.click(100, 600)
    assert folder.read("slow") == [("/", 600)]
    return folder


def statuses(rows):
    return {name: row.error or row.status for name, row in rows.items()}


def is_running(folder, query):
    sql = "SELECT intended_state FROM sys.queries WHERE name = %s ORDER BY version DESC"
    return folder.db.execute(sql, [query]).fetchone() == ("RUNNING",)


def test_definitions_apply_in_dependency_order_and_queries_wait(folder):
    folder.write(
        a="CREATE INDEX ON shop.top (n); COMMENT ON RELATION shop.top IS 'Best';",
        b="USE SCHEMA shop;\nCREATE MATERIALIZED VIEW top AS SELECT count(*) AS n FROM big;",
        c__d="USE SCHEMA shop; CREATE VIEW big AS SELECT * FROM orders WHERE twice(cents) > 9;",
        e="CREATE FUNCTION shop.twice(n BIGINT) RETURNS BIGINT RETURN 2 * n;",
        f="USE SCHEMA shop; CREATE STREAM orders (id order_id, cents BIGINT) WITH ('topic' = raw);",
        g="CREATE ENTITY raw WITH ('topic.partitions' = 2); CREATE DOMAIN shop.order_id AS BIGINT;",
        h="CREATE SCHEMA shop; CREATE DATABASE other; CREATE TABLE other.public.t (n INT);",
    )
    rows = folder.start()
    assert set(statuses(rows).values()) == {"APPLIED"}
    assert "WARNING" not in folder.server.log()
    top = next(row for row in folder.rows() if row.kind == "materialized view")
    assert top[:6] == ("b.sql", 2, "materialized view", "top", "APPLIED", None)
    assert (top.query_name, top.version, top.state) == ("top", 1, "STOPPED")
    assert (rows["big"].file, rows["big"].state) == ("c/d.sql", None)

    folder.db.execute("INSERT INTO shop.orders VALUES (1, 5), (2, 1)")
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="STOPPED"):
        folder.read("shop.top")
    folder.db.execute(f'START QUERY "{top.query_id}"')
    assert folder.read("shop.top") == [(1,)]

    before = folder.rows()
    folder.server.stop()
    folder.start()
    assert {row.applied_at for row in before} <= {row.applied_at for row in folder.rows()}


def test_an_edit_upgrades_a_query_and_leaves_it_as_it_ran(running):
    row = running.change(slow=SLOW.format(50))["slow"]
    assert (row.status, row.version, is_running(running, "slow")) == ("APPLIED", 2, True)
    running.click(70)
    assert running.read("slow") == [("/", 600), ("/", 70)]

    restyled = (
        "\ufeff-- Note\r\ncreate or replace stream SLOW as\r\nselect * from clicks where ms>50;"
    )
    (running.path / "moved").mkdir()
    (running.path / "slow.sql").rename(running.path / "moved/other.sql")
    row = running.change(moved__other=restyled)["slow"]
    assert (row.file, row.line, row.version) == ("moved/other.sql", 2, 2)
    assert is_running(running, "slow")

    running.db.execute("STOP QUERY slow")
    row = running.change(moved__other=SLOW.format(10))["slow"]
    assert (row.version, row.state) == (3, "STOPPED")


def test_views_inserts_applications_and_pipelines_are_upgraded(folder):
    def edition(limit, aggregate):
        return {
            "sinks": "".join(f"CREATE STREAM {name} (ms BIGINT);" for name in ("i", "p", "q")),
            "view": PER_PAGE.format(aggregate),
            "insert": f"INSERT INTO i SELECT ms FROM clicks WHERE ms > {limit};",
            "app": f"""BEGIN APPLICATION app
                CREATE STREAM a AS SELECT ms FROM clicks WHERE ms > {limit};
                END APPLICATION;""",
            "pipe": f"CREATE PIPELINE pipe WITH ('flow.main' = 'a >> p{' & q' * (limit == 0)}');",
        }

    folder.write(clicks=CLICKS, **edition(5, "count(*)"))
    folder.start()
    queries = [row for row in folder.rows() if row.query_id]
    assert {row.query_name: row.state for row in queries} == dict.fromkeys(
        ["per_page", "i", "app", "pipe"], "STOPPED"
    )
    for row in queries:
        folder.db.execute(f"START QUERY {row.query_name}")
    folder.click(1, 9)
    assert folder.read("p") == [(9,)]
    folder.change(**edition(0, "sum(ms)::BIGINT"))
    assert [(row.error, row.version) for row in folder.rows() if row.query_id] == [(None, 2)] * 4
    folder.click(2)
    assert [folder.read(name) for name in "iap"] == [[(9,), (2,)]] * 3
    assert (folder.read("q"), folder.read("per_page")) == ([(2,)], [("/", 12)])


def test_a_query_that_never_ran_may_become_any_other(folder):
    folder.write(clicks=CLICKS, slow=SLOW.format(1), more=CLICKS.replace("clicks", "more"))
    folder.start()
    folder.click(5)
    folder.db.execute("INSERT INTO more VALUES ('/more', 7)")
    folder.change(slow=SLOW.format(2))
    row = folder.change(slow="CREATE STREAM slow AS SELECT * FROM more;")["slow"]
    assert (row.error, row.version, row.state) == (None, 3, "STOPPED")
    folder.db.execute("START QUERY slow")
    assert folder.read("slow") == [("/more", 7)]
    folder.db.execute("STOP QUERY slow")
    assert "a second time" in folder.change(slow=SLOW.format(1))["slow"].error


def test_a_broken_edit_leaves_the_running_version_alone(running):
    edits = {
        "\nCREATE STREAM slow AS SELECT * FROM clicks WHERE ms >": "line 2: syntax error",
        "CREATE STREAM slow AS SELECT * FROM clicks": "no longer ends with a semicolon",
        "": "it is empty",
        "\n\nCREATE STREAM slow AS\nSELECT nope FROM clicks;": 'line 4: column "nope"',
        "CREATE STREAM slow AS SELECT ms FROM clicks;": "cannot change the existing columns",
        "CREATE STREAM slow (page VARCHAR);": 'cannot change stream "slow" in place',
        "DROP STREAM slow;": "line 1: this kind of statement cannot be saved",
    }
    for text, complaint in edits.items():
        row = running.change(slow=text)["slow"]
        assert (row.status, row.version, row.state) == ("FAILED", 1, "RUNNING")
        assert complaint in row.error
    rows = running.change(slow="INSERT INTO slwo SELECT * FROM clicks;")
    assert (rows["slwo"].status, rows["slow"].state) == ("FAILED", "RUNNING")
    row = running.change(slow=SLOW.format(500))["slow"]
    assert (row.status, row.error, row.version) == ("APPLIED", None, 1)
    running.click(700)
    assert running.read("slow") == [("/", 600), ("/", 700)]


def test_a_removed_file_stops_its_query_and_drops_nothing(running):
    (running.path / "slow.sql").unlink()
    (running.path / "clicks.sql").unlink()
    rows = running.settle()
    assert statuses(rows) == {"slow": "REMOVED", "clicks": "REMOVED"}
    assert rows["slow"].state == "STOPPED"
    running.click(700)
    assert running.read("slow") == [("/", 600)]

    row = running.change(slow=SLOW.format(500))["slow"]
    assert (row.status, row.version, row.state) == ("APPLIED", 1, "STOPPED")
    running.db.execute("START QUERY slow")
    assert running.read("slow") == [("/", 600), ("/", 700)]
    assert running.change(slow="-- " + SLOW.format(500))["slow"].state == "STOPPED"
    running.db.execute("START QUERY slow")
    running.settle()
    assert is_running(running, "slow")
    running.db.execute("DROP STREAM slow")
    assert "slow" not in running.settle()


def test_a_folder_that_is_away_stops_nothing(running):
    away = running.path.rename(running.path.with_name("away"))
    row = running.until("slow", lambda row: row.error)
    assert ("No such file" in row.error, row.state) == (True, "RUNNING")
    running.path.symlink_to(away)
    assert statuses(running.settle()) == {"clicks": "APPLIED", "slow": "APPLIED"}
    assert is_running(running, "slow")


def test_nothing_is_read_while_git_changes_the_checkout(running):
    lock = running.path / ".git/index.lock"
    lock.parent.mkdir()
    lock.touch()
    (running.path / "slow.sql").unlink()
    running.server.restart()  # Its first look is at once.
    running.db = running.server.connect()
    assert running.rows() == []
    running.write(new__place=SLOW.format(500))
    lock.unlink()
    assert running.settle()["slow"].file == "new/place.sql"
    assert is_running(running, "slow")


def test_strays_are_ignored_or_named(running, tmp_path):
    path = running.path
    for name in (
        ".slow.sql.swp",
        "slow.sql~",
        "#slow.sql#",
        "slow.sql.orig",
        ".hid.sql",
        "README.md",
    ):
        (path / name).write_text("not SQL")
    (path / ".#slow.sql").symlink_to("someone@host.123")
    (tmp_path / "outside.sql").write_text("CREATE STREAM outside (n INT);")
    (path / "link.sql").symlink_to(tmp_path / "outside.sql")
    (path / "up").symlink_to(tmp_path)
    (path / "loop").symlink_to(path)
    (path / "dangling.sql").symlink_to("nothing")
    os.mkfifo(path / "pipe.sql")
    (path / "wide.sql").write_text("CREATE STREAM wide (n INT);", encoding="utf-16")
    (path / os.fsdecode(b"caf\xe9.SQL")).write_text("CREATE STREAM cafe (n INT)")
    (path / "..data").mkdir()
    (path / "..data/mounted.sql").write_text("CREATE STREAM mounted (n INT);")
    (path / "mounted.sql").symlink_to("..data/mounted.sql")
    running.change(a_copy=SLOW.format(1))
    assert {row.file: row.error for row in running.rows() if row.file != "mark.sql"} == {
        "a_copy.sql": 'it is also defined in "slow.sql"',
        "caf?.SQL": None,
        "clicks.sql": None,
        "dangling.sql": "could not be read: No such file or directory",
        "link.sql": "it is a link that leads out of the folder",
        "mounted.sql": None,
        "pipe.sql": "it is not a regular file",
        "slow.sql": None,
        "up": "it is a link that leads out of the folder",
        "wide.sql": "it is not UTF-8 text (save it as UTF-8)",
    }
    assert running.change(slow="CREATE STREAM")["slow"].version == 1


def test_no_file_writes_a_row_or_gives_access(running):
    rows = running.change(
        a="INSERT INTO clicks VALUES ('/', 1);",
        b="CREATE TABLE copy AS SELECT * FROM clicks EMIT SNAPSHOT;",
        c="CREATE STREAM first (n INT);\nGRANT SELECT ON RELATION clicks TO public;",
        d="SELECT * FROM clicks;",
    )
    failed = {row.file: row.error for row in running.rows() if row.error}
    assert all("writes rows just once" in failed[name] for name in ("a.sql", "b.sql"))
    assert failed["c.sql"].startswith("line 2: this kind of statement cannot be saved")
    assert (rows["d.sql"].kind, "first" in rows) == (None, False)
    assert len(running.read("clicks")) == 2


def test_what_others_made_is_adopted_if_equal_and_never_changed(folder):
    folder.start()
    insert = "INSERT INTO slow SELECT * FROM clicks WHERE ms = 0;"
    folder.db.execute(CLICKS + SLOW.format(500) + PER_PAGE.format("count(*)") + insert)
    replacing = PER_PAGE.format("max(ms)").replace("CREATE", "CREATE OR REPLACE")
    rows = folder.change(clicks=CLICKS.lower(), slow=SLOW.format(500) + insert, view=replacing)
    assert "was not made from this folder" in rows["per_page"].error
    assert [row.state for row in folder.rows() if row.name == "slow"] == ["RUNNING"] * 2
    assert folder.db.execute("SELECT count(*) FROM sys.queries").fetchone() == (3,)

    folder.db.execute("DROP MATERIALIZED VIEW per_page")
    assert folder.until("per_page", lambda row: row.status == "APPLIED").state == "STOPPED"
    folder.change(slow=SLOW.format(400) + insert)
    assert describe_query(folder.db, "slow")["sql"].endswith("400")


def test_a_definition_is_applied_when_what_it_needs_appears(folder):
    folder.write(slow=SLOW.format(500))
    assert 'relation "clicks" does not exist' in folder.start()["slow"].error
    folder.db.execute(CLICKS)
    assert folder.until("slow", lambda row: row.status == "APPLIED").state == "STOPPED"
    assert folder.server.log().count("does not exist") == 1


def test_a_store_that_is_away_is_tried_again(folder, kafka):
    stream = f"USE STORE k; CREATE STREAM s (n INT) WITH ('topic' = '{kafka.topic()}');"
    folder.write(k=kafka.create_store("k") + ";", s=stream)
    kafka.stop()
    assert "could not connect" in folder.start()["k"].error
    kafka.start()
    folder.until("s", lambda row: row.status == "APPLIED")
    assert folder.db.execute("SELECT store_name FROM sys.relations").fetchall() == [("k",)]


def test_a_query_that_feeds_a_table_is_upgraded_until_it_is_terminated(running):
    feed = "INSERT INTO t SELECT page, count(*) FROM clicks WHERE ms > {} GROUP BY page;"
    running.change(t="CREATE TABLE t (page VARCHAR PRIMARY KEY, n BIGINT);", feed=feed.format(0))
    running.db.execute("START QUERY t")
    assert running.read("t") == [("/", 2)]
    running.change(feed=feed.format(0).replace("count(*)", "count(*) * 10"))
    running.click(1)
    assert running.read("t") == [("/", 30)]
    running.db.execute("TERMINATE QUERY t")
    running.settle()
    assert describe_query(running.db, "t")["state"] == "TERMINATED"
    running.change(feed=feed.format(1))
    assert describe_query(running.db, "t")["state"] == "STOPPED"


def test_secrets_show_nowhere_and_a_store_follows_its_file(folder, registry):
    def define(more):
        return (
            f"CREATE SCHEMA_REGISTRY r WITH ('type' = CONFLUENT, 'uris' = '{registry.url}'{more});"
        )

    login = ", 'confluent.username' = 'u', 'confluent.password' = 'hunter2'"
    folder.write(
        good=define(login),
        a="CREATE STORE a WITH ('type' = KAFKA, 'kafka.sasl.password' 'hunter2');",
        b="CREATE STORE b WITH ('type' = KAFKA, 'kafka.sasl.password' = 'hunter2);",
        c="CREATE STORE c WITH ('type' = KAFKA, 'kafka.sasl.pasword' = 'hunter2');",
        d="CREATE STORE d WITH ('type' = KAFKA, 'uris' = 'me:hunter2@127.0.0.1:1');",
        e="CREATE USER e PASSWORD 'hunter2';",
    )
    rows = folder.start()
    assert [name for name, row in rows.items() if not row.error] == ["r"]
    assert "hunter2" not in repr(rows) + folder.server.log()
    stored = folder.server.data_dir.glob("catalog.db*")
    assert all(b"hunter2" not in path.read_bytes() for path in stored)
    properties = "SELECT properties FROM sys.schema_registries"
    assert "username" in folder.db.execute(properties).fetchone()[0]
    assert folder.change(good=define(""))["r"].error is None
    assert "username" not in folder.db.execute(properties).fetchone()[0]


def test_files_run_as_the_chosen_role_and_show_only_to_it(folder):
    folder.start()
    folder.db.execute("""
        CREATE STREAM private (n INT);
        CREATE ROLE deploy; GRANT ROLE sysadmin TO deploy;
        CREATE USER ana PASSWORD 'hers'; CREATE USER ben PASSWORD 'his' IN ROLE deploy
    """)
    folder.server.stop()
    folder.write(
        clicks=CLICKS, slow=SLOW.format(1), leak="CREATE VIEW leak AS SELECT * FROM private;"
    )
    rows = folder.start("--queries-role", "deploy")
    assert "permission denied" in rows["leak"].error
    ana = folder.server.connect(user="ana", password="hers")
    ben = folder.server.connect(user="ben", password="his")
    assert (folder.rows(ana), folder.rows(ben)) == ([], folder.rows())
    with pytest.raises(errors.InsufficientPrivilege):
        ana.execute("START QUERY slow")
    ben.execute("START QUERY slow")
    folder.db.execute("GRANT SELECT ON RELATION private TO deploy")
    folder.until("leak", lambda row: row.status == "APPLIED")


def test_changes_made_while_the_server_is_down_are_applied(running):
    running.change(view=PER_PAGE.format("count(*)"))
    running.db.execute("START QUERY per_page")
    running.server.kill()
    running.write(slow=SLOW.format(50), fast="CREATE STREAM fast AS SELECT * FROM clicks;")
    (running.path / "view.sql").unlink()
    rows = running.start()
    assert (rows["slow"].version, is_running(running, "slow")) == (2, True)
    assert (rows["per_page"].status, rows["per_page"].state) == ("REMOVED", "STOPPED")
    running.click(70)
    assert (running.read("slow"), running.read("fast")) == ([("/", 600), ("/", 70)], [])


def test_kills_while_applying_start_no_new_query_and_repeat_no_row(running):
    """Each start is killed once it has applied a definition, and so amid the next."""
    count = 40
    running.server.kill()
    running.write(
        **{f"q{i}": f"CREATE STREAM out{i} AS SELECT * FROM clicks;" for i in range(count)},
        **{f"r{i}": f"INSERT INTO out{i} SELECT * FROM slow;" for i in range(count)},
    )
    for limit in range(501, 507):
        running.write(a_slow=SLOW.format(limit), slow="-- moved")
        running.server.start()
        wait_until(lambda: "saved file" in running.server.log(), "a change")
        running.server.kill()
    running.start()
    new = (
        "SELECT state, count(*), sum(records_in) FROM sys.queries WHERE name LIKE 'out%' GROUP BY 1"
    )
    assert running.db.execute(new).fetchall() == [("STOPPED", 2 * count, 0)]
    assert all(running.read(f"out{i}") == [] for i in range(count))
    running.click(503, 700)
    assert running.read("slow") == [("/", 600), ("/", 700)]
