"""The list of queries, a query's page, and the lineage."""

from selenium.webdriver.common.keys import Keys

from harness import describe_query

from .browser import expect

SHARES = """CREATE STREAM bills (amount BIGINT, people BIGINT);
    CREATE STREAM shares AS SELECT amount / people AS share FROM bills"""


def open_query(page, name):
    page.visit("queries")
    page.click(".named a", name)
    page.find("h1", name)


def test_an_errored_query_shows_its_cause_and_then_its_dead_letter(page, db):
    db.execute(SHARES)
    db.execute("INSERT INTO bills VALUES (10, 0)")
    page.visit("queries")
    page.click("button.badge", "ERRORED")
    page.find("dialog .problem", "division by zero")
    expect(lambda: page.texts("dialog .badge"), ["ERRORED", "RUNNING", "NEW"])
    page.press(Keys.ESCAPE)

    db.execute(
        "ALTER QUERY shares SET ('source.deserialization.error.handling' = 'IGNORE_AND_LOG')"
    )
    open_query(page, "shares")
    page.click("button", "Restart")
    page.find("button.badge", "RUNNING")
    page.click("[role=tab]", "Dead letters")
    page.find("td", "division by zero")
    page.find("td", '"people":0')


def test_a_query_is_stopped_started_and_terminated(page, db):
    db.execute(SHARES)
    page.visit("queries")
    for action, state in [("Stop", "STOPPED"), ("Start", "RUNNING")]:
        page.click("button", f"{action} shares")
        page.find("button.badge", state)
        assert describe_query(db, "shares")["state"] == state

    page.click("button", "Terminate shares")
    page.click("dialog button", "Cancel")
    assert describe_query(db, "shares")["state"] == "RUNNING"
    page.click("button", "Terminate shares")
    page.click("dialog button", "Terminate")
    page.find("h3", "No query matches")
    assert describe_query(db, "shares")["state"] == "TERMINATED"


def test_hovering_an_edge_gives_its_statistics(page, db):
    db.execute("CREATE STREAM s (n BIGINT); CREATE STREAM big AS SELECT * FROM s WHERE n > 30")
    db.execute("INSERT INTO s SELECT * FROM generate_series(1, 37)")
    open_query(page, "big")
    page.find(".node", "Filter")
    page.hover(".edge-label")
    page.find("[role=tooltip]", "Sent37Acknowledged37Dropped0")
    page.hover(".edge-label:last-child")
    page.find("[role=tooltip]", "Sent7Acknowledged7")


def test_the_bottleneck_stands_out(page, db):
    db.execute("""CREATE STREAM posts (id BIGINT, text VARCHAR);
        CREATE PROCESSOR slow RETURNS (id BIGINT)
            WITH ('program' = 'language.py', 'max.instances' = 1);
        CREATE STREAM sorted AS SELECT * FROM slow(TABLE posts)""")
    db.execute("INSERT INTO posts SELECT n, 'the' FROM generate_series(1, 50000) AS t (n)")
    open_query(page, "sorted")
    expect(lambda: ["slow" in text for text in page.texts(".node") if "Bottleneck" in text], [True])


def test_an_events_change_chain(page, db):
    db.execute("""CREATE STREAM raw (id BIGINT, note VARCHAR);
        CREATE STREAM marked AS SELECT id, id + 1 AS next FROM raw QUERY WITH ('trace' = true)""")
    db.execute("INSERT INTO raw VALUES (9007199254740992, 'x')")
    db.execute("FLUSH")
    open_query(page, "marked")
    page.click("[role=tab]", "Change chain")
    page.find(".chain tr", "ADDnext9007199254740993")
    page.find(".chain tr", "REMOVEnote")
    assert all(text.endswith(" UTC") for text in page.texts(".chain :is(label, tbody tr)"))

    [event] = page.texts(".chain label code")
    db.execute("INSERT INTO raw VALUES (1, 'y')")
    db.execute("FLUSH")
    page.find("form input").send_keys(Keys.ENTER)
    expect(lambda: len(page.texts(".chain label")), 2)
    page.find("form input").send_keys(event, Keys.ENTER)
    expect(lambda: page.texts(".chain label code"), [event])


def test_a_saved_query_is_enabled(page, db, queries_dir):
    (queries_dir / "broken.sql").write_text("CREATE STREAM oops AS SELEC 1;")
    (queries_dir / "shares.new").write_text(f"{SHARES};")
    (queries_dir / "shares.new").rename(queries_dir / "shares.sql")
    page.visit("queries")
    page.find(".cause", "syntax error")
    page.click("button", "Enable")
    page.find("dialog", "amount / people")
    assert describe_query(db, "shares")["state"] == "STOPPED"
    page.click("dialog button", "Enable")
    page.find("button.badge", "RUNNING")
    db.execute("INSERT INTO bills VALUES (10, 2)")
    assert db.execute("SELECT * FROM shares LIMIT 1").fetchall() == [(5,)]


def test_the_lineage_traces_a_name(page, db):
    db.execute(SHARES)
    db.execute("""CREATE STREAM "a, b" (n BIGINT);
        CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM "a, b" """)
    db.execute("""INSERT INTO "a, b" VALUES (4)""")
    page.visit("lineage")
    page.find(".node", "shares")
    page.find("[type=search]").send_keys("total")
    from_left = """return [...document.querySelectorAll(".node b")]
        .sort((a, b) => a.getBoundingClientRect().x - b.getBoundingClientRect().x)
        .map((name) => name.textContent)"""
    expect(lambda: page.script(from_left), ["local", "a, b", "total", "total"])
    assert len(page.driver.find_elements("css selector", ".edge")) == 3
    db.execute("CREATE VIEW doubled AS SELECT 2 * sum FROM total")
    page.find(".node", "doubled")
    page.click(".node", "materialized view")
    page.expect_rows([["4"]])
