"""Takes docs/console.png, the README's picture: /usr/bin/python3 contrib/console/screenshot.py"""

import time
from pathlib import Path

from stage import stage

PICTURE = Path(__file__).resolve().parents[2] / "docs/console.png"
CHART_SECONDS = 20
SETUP = """
CREATE STORE shop WITH ('type' = 'DATAGEN');
CREATE STREAM orders (ts TIMESTAMP, product VARCHAR, quantity INTEGER, price DECIMAL(10, 2))
  WITH ('store' = 'shop', 'rate' = 2000);
CREATE MATERIALIZED VIEW bulk_revenue AS
  SELECT product, sum(quantity * price) AS revenue FROM orders WHERE quantity > 2 GROUP BY product
"""


def main() -> None:
    with stage() as (browser, db):
        db.execute(SETUP)
        browser.resize(1280, 760)
        browser.visit("queries")
        browser.click(".named a", "bulk_revenue")
        time.sleep(CHART_SECONDS)
        browser.hover(".edge-label")
        browser.find("[role=tooltip]")
        browser.driver.save_screenshot(str(PICTURE))
    print(f"{PICTURE}: {PICTURE.stat().st_size // 1024} kB")


if __name__ == "__main__":
    main()
