"""Takes docs/console.png, the README's picture: /usr/bin/python3 contrib/console/screenshot.py"""

import time
from pathlib import Path

from stage import stage

PICTURE = Path(__file__).resolve().parents[2] / "docs/console.png"
CHART_SECONDS = 20
SETUP = """
CREATE STORE shop WITH ('type' = 'DATAGEN');
CREATE STREAM orders (userid VARCHAR, quantity INTEGER, price DECIMAL(10, 2))
  WITH ('store' = 'shop', 'rate' = 2000);
CREATE CHANGELOG users (userid VARCHAR PRIMARY KEY, regionid VARCHAR)
  WITH ('store' = 'shop', 'rate' = 50);
CREATE MATERIALIZED VIEW revenue AS
  SELECT regionid, sum(quantity * price) FROM orders JOIN users USING (userid) GROUP BY regionid
"""


def main() -> None:
    with stage() as (browser, db):
        db.execute(SETUP)
        browser.resize(1280, 806)
        browser.driver.execute_cdp_cmd("Emulation.setScrollbarsHidden", {"hidden": True})
        browser.visit("queries")
        browser.click(".named a", "revenue")
        time.sleep(CHART_SECONDS)
        browser.hover(".edge-label:nth-last-child(2)")
        browser.find("[role=tooltip]")
        browser.driver.save_screenshot(str(PICTURE))
    print(f"{PICTURE}: {PICTURE.stat().st_size // 1024} kB")


if __name__ == "__main__":
    main()
