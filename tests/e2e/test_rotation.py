"""Files are rotated as logrotate does it. A query follows that or halts; it never miscounts."""

import shutil
from contextlib import contextmanager

import pytest

from harness import describe_query, wait_until

KEPT = 2
WHILE = ["running", "stopped", "down"]


class Log:
    """Lines are numbered from 1, and all begin alike. View `seen` reads them."""

    def __init__(self, server, topic, value_format="json"):
        self.server, self.db, self.count = server, server.connect(), 0
        self.path = server.files_dir / "logs/app.log"
        self.is_csv = value_format == "csv"
        self.create()
        self.write()
        self.db.execute(f"""
            CREATE STORE disk WITH ('type' = 'FILE');
            CREATE STREAM log (n INT)
                WITH ('store' = 'disk', 'topic' = '{topic}', 'value.format' = '{value_format}');
            CREATE MATERIALIZED VIEW seen AS SELECT count(*) AS n, sum(n) AS total FROM log""")
        self.check()

    def older(self, number):
        return self.path.with_name(f"app.log.{number}")

    def create(self):
        self.server.write_file("logs/app.log", "n\n" if self.is_csv else "")

    def write(self, lines=2, path=None):
        with (path or self.path).open("a") as file:
            for _ in range(lines):
                self.count += 1
                json = f'{{"log": {{"level": "info"}}, "n": {self.count:4}}}\n'
                file.write(f"{self.count}\n" if self.is_csv else json)

    def rotate(self):
        for number in range(KEPT, 0, -1):
            if self.older(number).exists():
                self.older(number).rename(self.older(number + 1))
        self.path.rename(self.older(1))
        self.older(KEPT + 1).unlink(missing_ok=True)

    @contextmanager
    def unwatched(self, how):
        if how == "stopped":
            self.db.execute("STOP QUERY seen")
        elif how == "down":
            self.server.kill()
        yield
        if how == "stopped":
            self.db.execute("START QUERY seen")
        elif how == "down":
            self.server.start()
            self.db = self.server.connect()

    def check(self):
        expected = self.count, self.count * (self.count + 1) // 2
        self.db.execute("FLUSH")
        assert self.db.execute("SELECT * FROM seen").fetchone() == expected

    def error(self):
        wait_until(lambda: describe_query(self.db, "seen")["state"] == "ERRORED", "the failure")
        return describe_query(self.db, "seen")["error"]


@pytest.mark.parametrize("how", WHILE)
@pytest.mark.parametrize("value_format", ["json", "csv"])
def test_renaming_within_a_folder_is_followed(server, how, value_format):
    log = Log(server, "logs", value_format)
    for turn in range(KEPT + 3):
        with log.unwatched(how):
            log.write()
            log.rotate()
            log.write(path=log.older(1))  # The program has yet to open the new file.
            if turn % 2:  # Otherwise it makes that file itself, later.
                log.create()
        log.check()
        log.create()
        log.write()
        log.check()


def test_files_that_are_rotated_twice_before_they_are_read(server):
    log = Log(server, "logs")
    for _ in range(3):
        with log.unwatched("stopped"):
            for _ in range(KEPT):
                log.rotate()
                log.write()
                log.db.execute("SELECT count(*) FROM log EMIT SNAPSHOT")
        log.check()


@pytest.mark.parametrize("how", WHILE)
@pytest.mark.parametrize("creates", [True, False])
def test_the_rotation_of_a_single_file_is_reported(server, how, creates):
    log = Log(server, "logs/app.log")
    with log.unwatched(how):
        log.rotate()
        log.write(path=log.older(1))
        if creates:
            log.create()
    log.db.execute("SELECT count(*) FROM log EMIT SNAPSHOT")
    log.write()
    assert '"app.log" of topic "logs/app.log" was replaced' in log.error()


@pytest.mark.parametrize("how", WHILE)
@pytest.mark.parametrize("topic", ["logs", "logs/app.log"])
def test_copying_and_truncating_is_reported_though_the_file_outgrows_its_past(server, how, topic):
    log = Log(server, topic)
    with log.unwatched(how):
        shutil.copy(log.path, log.older(1))
        log.create()
        log.write(lines=5)
    assert f'"app.log" of topic "{topic}" was' in log.error()


@pytest.mark.parametrize("how", WHILE)
def test_a_file_that_an_editor_saves_anew_is_reported(server, how):
    log = Log(server, "logs")
    with log.unwatched(how):
        draft = shutil.copy(log.path, log.path.with_name(".app.log.swp"))
        log.write(path=draft)
        draft.rename(log.path)
    assert "was replaced" in log.error()


@pytest.mark.parametrize("name", ["app.log", "next.log"])
def test_a_new_file_with_the_inode_of_a_deleted_one_is_read_from_its_start(server, name):
    log = Log(server, "logs")
    hidden = log.path.with_name(".reused")
    log.path.rename(hidden)
    if name == "app.log":  # Until the query has seen that it went, it counts as replaced.
        log.check()
    hidden.write_text("")
    log.write(lines=3, path=hidden)
    hidden.rename(log.path.with_name(name))
    log.check()


def test_a_file_is_known_by_more_than_a_short_last_read(server):
    log = Log(server, "logs")
    server.write_file("logs/app.log", "\n", append=True)
    log.check()
    hidden = log.path.with_name(".reused")
    log.path.rename(hidden)
    hidden.write_text("")
    log.write(path=hidden)
    server.write_file("logs/.reused", "\n", append=True)
    hidden.rename(log.path.with_name("next.log"))
    log.check()
