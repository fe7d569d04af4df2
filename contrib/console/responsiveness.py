"""Measures the workspace under a fast stream: /usr/bin/python3 contrib/console/responsiveness.py"""

import argparse
import time

from stage import stage

CASES = {
    "rows": ("SELECT * FROM {}", "Table", "of {:,} rows"),
    "rows, charted": ("SELECT * FROM {}", "Chart", "of {:,} rows"),
    "new keys": ("SELECT orderid, count(*) FROM {} GROUP BY orderid", "Table", "{:,} changes"),
}
# Input waits at worst as long as the gap between two frames.
WATCH_FRAMES = """
cancelAnimationFrame(window.nextFrame);
window.gaps = [];
let last = performance.now();
(function frame() {
  const now = performance.now();
  gaps.push(now - last);
  last = now;
  window.nextFrame = requestAnimationFrame(frame);
})();
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rate", type=int, default=100_000, help="rows a second")
    parser.add_argument("--seconds", type=int, default=20, help="for each case")
    options = parser.parse_args()
    rows = options.rate * options.seconds

    print("| Result | Rows/s | Page's CPU | Frame gap, p99 | Longest | Heap, half way | At end |")
    print("|---|---|---|---|---|---|---|")
    with stage() as (browser, db):
        for number, (name, (sql, tab, last_status)) in enumerate(CASES.items()):
            stream = f"orders{number}"
            db.execute(f"""
                CREATE STORE {stream} WITH ('type' = 'DATAGEN', 'rate' = {options.rate});
                CREATE STREAM {stream} (ts TIMESTAMP, orderid BIGINT, userid VARCHAR,
                    product VARCHAR, quantity INTEGER, price DECIMAL(10, 2))
                WITH ('store' = '{stream}', 'topic' = 'orders', 'rows' = {rows})""")
            start, cpu_before = time.monotonic(), browser.cpu_seconds()
            browser.click("[role=tab]", tab)
            browser.run(sql.format(stream))
            time.sleep(options.seconds / 2)
            half_way = browser.heap_bytes()
            browser.script(WATCH_FRAMES)
            time.sleep(max(0, start + options.seconds - time.monotonic()))
            browser.find(".status", last_status.format(rows))
            rate = rows / (time.monotonic() - start)
            cpu = (browser.cpu_seconds() - cpu_before) / options.seconds
            gaps = sorted(browser.script("return gaps"))
            print(
                f"| {name} | {rate:,.0f} | {cpu:.0%}"
                f" | {gaps[len(gaps) * 99 // 100]:.0f} ms | {gaps[-1]:.0f} ms"
                f" | {half_way / 1e6:.1f} MB | {browser.heap_bytes() / 1e6:.1f} MB |"
            )


if __name__ == "__main__":
    main()
