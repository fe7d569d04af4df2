"""Markup in names, data and errors is shown as text, wherever it turns up."""

from selenium.webdriver.common.keys import Keys

MARKUP = "<img src=x onerror=alert(1)><u>"


def test_markup_stays_text(page, db):
    def shows(selector):
        page.find(selector, MARKUP)
        assert page.script("return document.querySelector('u, img[src=x]')") is None

    db.execute(f"""CREATE STREAM "{MARKUP}" ("{MARKUP}" VARCHAR) WITH ('topic' = 'a');
        CREATE MATERIALIZED VIEW "{MARKUP}2" AS SELECT "{MARKUP}"::BIGINT AS n FROM "{MARKUP}" """)
    db.execute(f"""INSERT INTO "{MARKUP}" VALUES ('{MARKUP}')""")

    page.run(f'SELECT * FROM "{MARKUP}"')
    for place in ("[role=cell]", "[role=columnheader]", "[role=treeitem]"):
        shows(place)
    page.click(".CodeMirror")
    page.press(Keys.ENTER, Keys.CONTROL, Keys.SPACE)
    shows(".CodeMirror-hint")
    page.run(f'SELECT "{MARKUP}"')
    shows(".error-note")
    shows("[role=alert]")
    page.click("button", "History")
    shows(".history")

    page.visit("queries")
    page.click("button.badge", "ERRORED")
    shows("dialog h2")
    shows("dialog .problem")
    page.press(Keys.ESCAPE)
    page.click(".named a", MARKUP)
    for place in ("h1", ".problem", ".node", ".sql"):
        shows(place)
    page.hover(".edge-label")
    shows("[role=tooltip]")

    page.visit("lineage")
    shows(".page.full .node")
    page.visit("new-pipeline")
    page.find("[name=name]").send_keys(MARKUP, Keys.ENTER)
    page.click(".choice", MARKUP)
    shows(".wizard .node")
