"""Opens a page in Chromium, and prints the seconds that each step took, as JSON."""

import json
import shutil
import sys
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

ZOOMS = 10
# Two frames, since a canvas is painted in the first.
PAINTED = "() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


def main() -> None:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(Path(sys.argv[1]).resolve().as_uri() + "#timeline")
        page.wait_for_selector(".timeline .title")
        page.evaluate(PAINTED)
        opened = time.perf_counter()
        for _ in range(ZOOMS):
            page.keyboard.press("w")
            page.evaluate(PAINTED)
        print(json.dumps({"open": opened - start, "zoom": (time.perf_counter() - opened) / ZOOMS}))


if __name__ == "__main__":
    main()
