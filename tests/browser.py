"""Opening Causeway's pages in Chromium. Any console message or request fails the test."""

import base64
import json
import re
import shutil
import sys
import zlib

import pytest
from support import BUILD

VERSION = "python{}.{}".format(*sys.version_info)
PAINTED = "() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


def write_page(causeway, source, *flags):
    path = causeway.folder / "page.html"
    causeway("view", source, "-o", path, "--no-open", *flags)
    return path


def parts_of(path):
    found = re.findall(r'data-part="(\w+)">([^<]*)<', path.read_text())
    return {name: json.loads(zlib.decompress(base64.b64decode(data))) for name, data in found}


class Page:
    """Playwright's page, with what a user does on ours."""

    def __init__(self, page):
        self.page = page

    def __getattr__(self, name):
        return getattr(self.page, name)

    def open(self, path, tab=""):
        self.goto("about:blank")
        self.goto(f"{path.as_uri()}#{tab}")
        self.wait_for_selector("[role=tabpanel]")
        self.evaluate(PAINTED)

    @property
    def tabs(self):
        return self.locator("[role=tab]").all_inner_texts()

    def shown(self, selector):
        return self.locator(f"[role=tabpanel]:not([hidden]) {selector}")

    def text(self, selector):
        return " ".join(self.shown(selector).first.inner_text().split())

    def choose(self, title):
        """Presses the tab or the button with that title."""
        self.locator("button:visible", has_text=title).first.click()
        self.evaluate(PAINTED)

    def keys(self, *keys):
        for key in keys:
            self.keyboard.press(key)
            self.evaluate(PAINTED)

    def search(self, text):
        self.shown("input[type=search]").fill(text)
        self.evaluate(PAINTED)

    def rows(self):
        """Of the table in view, each by its columns' titles."""
        head, *rows = self.shown("table:visible").evaluate(
            "table => [...table.rows].map(row => [...row.cells].map(cell => cell.textContent))"
        )
        return [dict(zip(head, row)) for row in rows]

    def point(self, canvas, share, y):
        """Moves the mouse to a share of a canvas's width, and some pixels down it."""
        box = self.shown(canvas).bounding_box()
        self.mouse.move(box["x"] + share * box["width"], box["y"] + y)

    def click_at(self, canvas, share, y):
        self.point(canvas, share, y)
        self.mouse.down()
        self.mouse.up()
        self.evaluate(PAINTED)

    def track_y(self, title):
        """The middle of a track's first row."""
        return self.shown(f".title:has-text('{title}')").last.evaluate("e => e.offsetTop") + 12

    def picture(self, canvas):
        return self.shown(canvas).evaluate("canvas => canvas.toDataURL()")

    def tour(self):
        """Visits every tab and table, and tries the keys. Returns all the text that it met."""
        return self.evaluate("""async () => {
            const texts = [];
            const look = async () => {
                await new Promise((done) => requestAnimationFrame(done));
                texts.push(document.body.innerText);
            };
            for (const tab of document.querySelectorAll("[role=tab]")) {
                tab.click();
                await look();
                const panel = document.querySelector("[role=tabpanel]:not([hidden])");
                const graph = panel.querySelector("[role=application]");
                for (const key of graph ? ["ArrowDown", "ArrowDown", "f", "l", "m", "Enter"] : []) {
                    graph.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
                    await look();
                }
                for (const button of panel.querySelectorAll("[aria-pressed=false]")) {
                    button.click();
                    texts.push(document.body.innerText);
                }
                await look();
            }
            return texts.join("\\n");
        }""")


@pytest.fixture(scope="module")
def chromium():
    sys.path.append(str(BUILD / "browser-tools" / "lib" / VERSION / "site-packages"))
    api = pytest.importorskip("playwright.sync_api", reason="`make test` installs Playwright")
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser.new_page(viewport={"width": 1280, "height": 720})
        browser.close()


@pytest.fixture
def page(chromium):
    faults = []
    listeners = {
        "console": lambda message: faults.append(message.text),
        "pageerror": lambda error: faults.append(error.stack),
        "dialog": lambda dialog: faults.append(dialog.dismiss() or dialog.message),
        "request": lambda request: request.is_navigation_request() or faults.append(request.url),
    }
    for event, listener in listeners.items():
        chromium.on(event, listener)
    chromium.emulate_media(color_scheme="light")
    yield Page(chromium)
    for event, listener in listeners.items():
        chromium.remove_listener(event, listener)
    assert not faults, faults
