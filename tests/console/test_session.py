"""Signing in and out, and the frame around the pages."""

import re

from selenium.webdriver.common.keys import Keys

from harness import PASSWORD, ROOT

from .browser import PHONE


def test_signing_in_leads_to_the_page_that_was_asked_for(visitor, server):
    visitor.driver.get(f"{server.http_url()}#/lineage")
    visitor.find("[name=user]").send_keys("admin", Keys.TAB, "wrong", Keys.ENTER)
    visitor.find("[role=alert]", "do not match")
    visitor.press(PASSWORD, Keys.ENTER)
    visitor.find("h3", "Nothing to draw yet")

    visitor.run("SELECT 'private'")
    visitor.expect_rows([["private"]])
    visitor.click("button", "Sign out")
    visitor.find("h1", "Sign in")
    assert visitor.script("return sessionStorage.length") == 0
    visitor.driver.get(server.http_url())
    visitor.find("h1", "Sign in")


def test_a_user_has_only_its_privileges(visitor, server, db):
    db.execute("CREATE STREAM salaries (n BIGINT); CREATE STREAM copied AS SELECT * FROM salaries")
    db.execute("CREATE VIEW shown AS SELECT * FROM salaries")
    db.execute("CREATE USER guest WITH PASSWORD 'only-a-guest'")
    visitor.sign_in(server)
    visitor.run("SELECT 'private'")
    visitor.expect_rows([["private"]])
    visitor.driver.delete_all_cookies()
    visitor.sign_in(server, "guest", "only-a-guest")
    assert visitor.sql() == ""
    visitor.run("SELECT * FROM salaries")
    visitor.find("[role=alert]", "42501")
    visitor.run("SELECT 1 FROM sys.query_relations UNION SELECT 1 FROM sys.view_relations")
    visitor.find("h3", "No rows")
    visitor.visit("queries")
    visitor.find("h3", "No queries yet")


def test_a_lost_server_is_reported(page, server, db):
    db.execute("CREATE STREAM s (n BIGINT)")
    page.run("SELECT * FROM s")
    page.find(".badge", "LIVE")
    server.kill()
    page.find(".output [role=alert]", "the connection to the server was lost")
    page.visit("queries")
    page.find(".page [role=alert]", "the connection to the server was lost")


def test_the_theme_is_kept(page):
    background = "return getComputedStyle(document.body).backgroundColor"
    light = page.script(background)
    page.click("button", "Switch between light and dark")
    dark = page.script(background)
    page.driver.refresh()
    page.find("nav")
    assert page.script(background) == dark != light


def test_every_page_fits_a_phone(page, db):
    name = "a_long_name_" * 5
    db.execute(f"CREATE STREAM s (n BIGINT); CREATE STREAM {name} AS SELECT * FROM s")
    page.resize(*PHONE)
    for link, text, sign in [
        ("nav a", "Workspace", ".CodeMirror"),
        ("nav a", "Queries", ".named"),
        (".named a", name, ".node"),
        ("nav a", "Lineage", ".page.full .node"),
        ("nav a", "New pipeline", ".steps"),
    ]:
        page.click(link, text)
        page.find(sign)
        assert page.script("return document.querySelector('main').scrollWidth") <= PHONE[0], text


def test_the_icons_that_the_source_names_are_embedded(page):
    source = "".join(file.read_text() for file in (ROOT / "src/server/console").rglob("*.js"))
    named = set(
        re.findall(r'(?:icon: |\b(?:icon|iconButton|button|emptyState)\(\s*)"([\w-]+)"', source)
    )
    rules = page.script("""return [...document.querySelector("[href$='icons.css']").sheet.cssRules]
        .map((rule) => rule.selectorText.slice(".icon-".length))""")
    assert len(named) > 20
    assert named - set(rules) == set()
