"""Drives the console in headless Chromium, as a user would."""

import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.common import exceptions
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.remote.webelement import WebElement

from harness import PASSWORD, Server, wait_until

LAPTOP = (1366, 820)
PHONE = (390, 780)

_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
)
_PAGE_CHANGED = (
    exceptions.StaleElementReferenceException,
    exceptions.ElementClickInterceptedException,
    exceptions.ElementNotInteractableException,
)
_MISSING_FILE = re.compile(r"^(?!.*/api/v1/).*status of 40")
_VISIBLE = "[...document.querySelectorAll(arguments[0])].filter((e) => e.checkVisibility())"


def _program(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise FileNotFoundError(f"{name} is not on PATH; .ci/console installs it")
    return path


def expect(look: Callable[[], object], expected: object) -> None:
    """Waits until that is what the page shows."""
    try:
        wait_until(lambda: look() == expected, "the page")
    except TimeoutError:
        raise AssertionError(f"the page shows {look()}, not {expected}") from None


class Browser:
    """One window. Whatever looks for something on the page waits until it is there."""

    def __init__(self, downloads: Path) -> None:
        options: Any = webdriver.ChromeOptions()
        options.binary_location = _program("chromium")
        # Chromium refuses to start its sandbox as root.
        for flag in (*_FLAGS, *(["--no-sandbox"] if os.geteuid() == 0 else [])):
            options.add_argument(flag)
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        self.downloads = downloads
        self.driver: Any = webdriver.Chrome(
            service=Service(_program("chromedriver")), options=options
        )
        self.resize(*LAPTOP)

    def close(self) -> None:
        self.driver.quit()

    def resize(self, width: int, height: int) -> None:
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def sign_in(self, server: Server, user: str = "admin", password: str = PASSWORD) -> None:
        self.driver.get(server.http_url())
        self.find("[name=user]").send_keys(user, Keys.TAB, password, Keys.ENTER)
        self.find("nav")

    def visit(self, page: str) -> None:
        self.script("location.hash = arguments[0]", f"#/{page}")

    def script(self, source: str, *arguments: object) -> Any:
        return self.driver.execute_script(source, *arguments)

    def find(self, selector: str, text: str = "") -> WebElement:
        """The first visible match whose text or label holds `text`."""
        source = f"""return {_VISIBLE}.find((e) =>
            `${{e.textContent}} ${{e.ariaLabel ?? ""}}`.includes(arguments[1]))"""
        what = f"{selector} with {text!r}"
        found: WebElement = wait_until(lambda: self.script(source, selector, text), what)
        return found

    def click(self, selector: str, text: str = "") -> None:
        self._act_on(selector, text, WebElement.click)

    def hover(self, selector: str, text: str = "") -> None:
        def move_to(element: WebElement) -> None:
            actions: Any = ActionChains(self.driver, duration=0)  # type: ignore[no-untyped-call]
            actions.move_to_element(element).perform()

        self._act_on(selector, text, move_to)

    def _act_on(self, selector: str, text: str, action: Callable[[WebElement], None]) -> None:
        """A refresh may replace the element, or move another over it, once it has been found."""

        def has_acted() -> bool:
            try:
                action(self.find(selector, text))
            except _PAGE_CHANGED:
                return False
            return True

        wait_until(has_acted, f"{selector} with {text!r} to hold still")

    def press(self, *keys: str) -> None:
        """Types into whatever has the focus."""
        self.driver.switch_to.active_element.send_keys(*keys)

    def texts(self, selector: str) -> list[str]:
        found: list[str] = self.script(f"return {_VISIBLE}.map((e) => e.textContent)", selector)
        return found

    def sql(self) -> str:
        """What the page's editor holds."""
        text: str = self.script(
            "return arguments[0].CodeMirror.getValue()", self.find(".CodeMirror")
        )
        return text

    def run(self, sql: str) -> None:
        """Starts a script in the workspace."""
        self.visit("workspace")
        editor = self.find(".workspace .CodeMirror")
        self.script("arguments[0].CodeMirror.setValue(arguments[1])", editor, sql)
        self.click("button", "Run")

    def rows(self) -> list[list[str]]:
        """The result's rows that are in sight."""
        found: list[list[str]] = self.script(
            f"return {_VISIBLE}.map((row) => [...row.children].map((cell) => cell.textContent))",
            ".grid .window > *",
        )
        return found

    def expect_rows(self, expected: list[list[str]]) -> None:
        expect(self.rows, expected)

    def heap_bytes(self) -> int:
        """What the page's scripts hold on to."""
        self.driver.execute_cdp_cmd("HeapProfiler.collectGarbage", {})
        return int(self.driver.execute_cdp_cmd("Runtime.getHeapUsage", {})["usedSize"])

    def cpu_seconds(self) -> float:
        """What the page's main thread has used."""
        self.driver.execute_cdp_cmd("Performance.enable", {})
        metrics = self.driver.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
        return next(float(each["value"]) for each in metrics if each["name"] == "ThreadTime")

    def faults(self) -> list[str]:
        """Exceptions, policy violations and missing files, since the last call."""
        return [
            entry["message"]
            for entry in self.driver.get_log("browser")
            if entry["source"] != "network" or _MISSING_FILE.search(entry["message"])
        ]
