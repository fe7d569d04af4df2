"""The editor, the tree and results."""

import csv
import io

from selenium.webdriver.common.keys import Keys

from harness import wait_until

from .browser import expect

CHART = "Chart.getChart(document.querySelector('canvas'))"


def export(page):
    file = page.downloads / "result.csv"
    file.unlink(missing_ok=True)
    page.click("button", "Export CSV")
    return wait_until(lambda: file.exists() and file.read_bytes(), "the download")


def test_a_stream_and_a_view_are_created_and_watched(page, db):
    page.run("""CREATE STREAM clicks (page VARCHAR, ms BIGINT);
        CREATE MATERIALIZED VIEW per_page AS
            SELECT page, count(*) AS n FROM clicks GROUP BY page""")
    page.find(".messages", "CREATE MATERIALIZED VIEW")
    page.hover("[role=treeitem]", "per_page")
    page.click("button", "Show the rows of per_page")
    page.find("h3", "Waiting for rows")
    db.execute("INSERT INTO clicks VALUES ('/a', 1)")
    page.expect_rows([["/a", "1"]])
    db.execute("INSERT INTO clicks VALUES ('/b', 9007199254740993)")
    page.expect_rows([["/a", "1"], ["/b", "1"]])
    db.execute("INSERT INTO clicks VALUES ('/a', NULL)")
    page.expect_rows([["/a", "2"], ["/b", "1"]])

    page.run("SELECT * FROM clicks")
    newest_first = [["/a", "NULL"], ["/b", "9007199254740993"], ["/a", "1"]]
    page.expect_rows(newest_first)
    page.click("button", "Pause")
    db.execute("INSERT INTO clicks VALUES ('/c', 3)")
    page.find(".status", "4 rows")
    assert page.rows() == newest_first
    page.click("button", "Resume")
    page.expect_rows([["/c", "3"], *newest_first])
    page.click("button", "Stop")
    page.find(".status", "Stopped")


def test_changes_without_a_key_add_up(page, db):
    db.execute("CREATE TABLE t (id BIGINT PRIMARY KEY, v VARCHAR)")
    db.execute("INSERT INTO t VALUES (1, 'x'), (2, 'x')")
    page.run("SELECT v FROM t EMIT CHANGES")
    page.expect_rows([["x"], ["x"]])
    db.execute("UPDATE t SET v = 'y' WHERE id = 1")
    page.expect_rows([["x"], ["y"]])
    db.execute("DELETE FROM t WHERE id = 2")
    page.expect_rows([["y"]])

    page.run("SELECT count(*) FROM t EMIT CHANGES")
    page.expect_rows([["1"]])
    db.execute("INSERT INTO t VALUES (3, 'z')")
    page.expect_rows([["2"]])


def test_an_error_is_marked_where_it_is(page):
    page.run("SELECT '😀😀';\nSELECT '😀', missing FROM sys.queries")
    page.find(".error-note", 'column "missing" does not exist')
    assert page.texts(".error-mark") == ["missing"]
    page.run("SELECT 1 +\n")
    page.find(".error-mark", "+")


def test_the_keyboard_completes_runs_and_recalls(page, db):
    db.execute('CREATE TABLE visits ("Page Name" VARCHAR, duration BIGINT)')
    db.execute("INSERT INTO visits VALUES ('/a', 7)")
    page.driver.refresh()
    page.find("[role=treeitem]", "visits")
    page.press("SELECT * FROM vis")
    page.find(".CodeMirror-hint-active", "visits")
    page.press(Keys.TAB, " WHERE pag")
    page.find(".CodeMirror-hint-active", "Page Name")
    page.press(Keys.TAB, " = '/a'", Keys.CONTROL, Keys.ENTER)
    page.expect_rows([["/a", "7"]])
    typed = """SELECT * FROM visits WHERE "Page Name" = '/a'"""
    assert page.sql() == typed

    page.run("CREATE USER ann WITH PASSWORD 'not-for-the-disk'")
    page.find(".messages", "CREATE")
    assert "not-for-the-disk" not in page.script("return JSON.stringify(sessionStorage)")
    page.click("button", "History")
    page.click(".history button", "Page Name")
    assert page.sql().endswith(typed)

    page.click("[role=treeitem]", "visits")
    page.find("[role=treeitem]", "duration")
    page.press(Keys.ENTER)
    page.expect_rows([["/a", "7"]])


def test_a_topic_is_printed(page, db):
    db.execute(
        """CREATE STREAM s (n BIGINT) WITH ('topic' = 'Raw-Events'); INSERT INTO s VALUES (1)"""
    )
    page.driver.refresh()
    page.hover("[role=treeitem]", "Raw-Events")
    page.click("button", "Show the rows of Raw-Events")
    page.find("[role=cell]", '"n":1')


def test_rows_are_sorted_scrolled_and_opened(page):
    page.run("SELECT n, repeat('x', n) AS long FROM generate_series(1, 5000) AS t (n)")
    page.find(".status", "5,000 rows")
    page.script("document.querySelector('.grid').scrollTop = 1e9")
    page.find("[role=cell]", "5000")
    page.click(".head button", "n")
    page.click(".head button", "n")
    expect(lambda: [row[0] for row in page.rows()[-1:]], ["1"])
    page.find(".grid").send_keys(Keys.ARROW_DOWN, Keys.ENTER)
    page.find("dialog")
    assert page.texts("dialog pre") == ["5000", "x" * 5000]


def test_csv_is_safe_in_a_spreadsheet(page):
    page.run("""SELECT t AS "=name", n FROM (VALUES ('=1+1', -1), ('+1', 2), (' @x', NULL),
        ('-2', 4), (E'\\tz', 5), (E'a,"b"\\né', 6)) AS v (t, n)""")
    page.find(".status", "6 rows")
    assert list(csv.reader(io.StringIO(export(page).decode("utf-8-sig")))) == [
        ["'=name", "n"],
        ["'=1+1", "-1"],
        ["'+1", "2"],
        ["' @x", ""],
        ["'-2", "4"],
        ["'\tz", "5"],
        ['a,"b"\né', "6"],
    ]


def test_a_result_is_charted_over_its_time_column(page, db):
    def lines():
        return page.script(
            f"return {CHART}.data.datasets.map((l) => [l.label, l.data.map((p) => [p.x, p.y])])"
        )

    db.execute("CREATE STREAM s (ts TIMESTAMP, city VARCHAR, n BIGINT)")
    db.execute("INSERT INTO s VALUES ('1970-01-01 00:00:01', 'Oslo', 1)")
    page.run("SELECT ts, city, sum(n) FROM s GROUP BY ts, city")
    page.find(".grid")
    page.click("[role=tab]", "Chart")
    page.find("canvas")
    expect(lines, [["Oslo", [[1000, 1]]]])
    db.execute("""INSERT INTO s VALUES ('1970-01-01 00:00:01', 'Oslo', 2),
        ('1970-01-01 00:00:05', 'Oslo', 4), ('1970-01-01 00:00:05', 'Rome', 9)""")
    expect(lines, [["Oslo", [[1000, 3], [5000, 4]]], ["Rome", [[5000, 9]]]])


def test_a_flood_of_rows_takes_bounded_memory(page, db):
    db.execute("CREATE STORE generated WITH ('type' = 'DATAGEN', 'rate' = 100000, 'rows' = 400000)")
    db.execute("""CREATE STREAM orders (ts TIMESTAMP, orderid BIGINT, product VARCHAR)
        WITH ('store' = 'generated')""")
    page.run("SELECT * FROM orders")
    page.click("button", "Pause")
    page.click("button", "Resume")
    page.find(".status", "Latest 10,000 of 400,000 rows")
    assert page.heap_bytes() < 20e6
    assert len(page.rows()) < 50

    page.run("SELECT orderid, count(*) FROM orders GROUP BY orderid")
    page.find(".status", "400,000 changes")
    assert page.heap_bytes() < 20e6

    page.run("SELECT orderid FROM orders EMIT SNAPSHOT")
    page.find(".status", "First 100,000 of 400,000 rows")
