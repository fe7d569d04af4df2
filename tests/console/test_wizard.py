"""The wizard for a new pipeline."""

from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from .browser import expect

NODES = """CREATE STREAM posts (id BIGINT, text VARCHAR);
    CREATE STREAM english (id BIGINT);
    CREATE STREAM "It's Other" (id BIGINT);
    CREATE PROCESSOR sorter RETURNS (id BIGINT) WITH ('program' = 'language.py')"""


def test_the_wizard_makes_a_pipeline_that_runs(page, db):
    db.execute(NODES)
    page.visit("new-pipeline")
    page.click("button", "Next")
    page.find("[role=alert]", "Give the pipeline a name")
    page.find("[name=name]").send_keys("By Language", Keys.ENTER)
    for node in ("posts", "sorter", "english", "It's Other"):
        page.click(".choice", node)
    expect(lambda: len(page.texts(".node")), 4)
    page.click("button", "Next")
    page.click("button", "Add an arrow")
    page.click("button", "Add a flow")
    page.press(Keys.CONTROL, "a")
    page.press("other")
    page.click(".flow-fields:last-of-type button", "Add an arrow")
    Select(page.find(".flow-fields:last-of-type select", "From")).select_by_visible_text("sorter")
    Select(page.find(".flow-fields:last-of-type select", "To")).select_by_visible_text("It's Other")
    expect(lambda: page.texts(".edge-label"), ["main", "main", "other"])
    assert page.sql().splitlines() == [
        'CREATE PIPELINE "By Language" WITH (',
        "  'flow.main' = 'posts >> sorter >> english',",
        """  'flow.other' = 'sorter >> "It''s Other"',""",
        "  'default.flow' = 'main'",
        ");",
    ]

    page.click("button", "Create pipeline")
    page.find("h1", "By Language")
    expect(lambda: sorted(page.texts(".node b")), ["It's Other", "english", "posts", "sorter"])
    assert len(page.texts(".edge-label")) == 3
    page.click("label", "All operators")
    page.find(".node", "Scan")
    db.execute("INSERT INTO posts VALUES (1, 'this is it'), (2, 'voilà')")
    assert db.execute("SELECT * FROM english LIMIT 1").fetchall() == [(1,)]
    assert db.execute("""SELECT * FROM "It's Other" LIMIT 1""").fetchall() == [(2,)]


def test_the_sql_is_edited_instead(page, db):
    def write(flow):
        page.click(".CodeMirror")
        page.press(Keys.CONTROL, "a")
        page.press(f"CREATE PIPELINE p WITH ('flow.f'='{flow}')")
        page.click("button", "Create pipeline")

    db.execute(NODES)
    page.visit("new-pipeline")
    page.find(".steps")
    write("posts>>nowhere")
    page.find("[role=alert]", '"nowhere"')
    page.find(".error-mark")
    write("posts>>english")
    expect(lambda: page.texts("h1"), ["p"])
    page.find(".node", "english")
