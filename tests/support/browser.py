"""The system's Chromium, and tabs that remember what went wrong in them."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from .servers import Server

CHROMIUM = shutil.which("chromium")
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    "--disable-gpu",
    # Each window would load pages for its own toolbar, which doubles a test's time. This replaces Playwright's list.
    "--disable-features=InitialWebUI,PreloadTopChromeWebUI,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,"
    "WebUIOmniboxPopup,WebUIReloadButton,DialMediaRouteProvider,HttpsUpgrades,MediaRouter,OptimizationHints,"
    "PaintHolding,Translate",
]
PHONE = {"viewport": {"width": 360, "height": 700}, "is_mobile": True, "has_touch": True}
PATIENCE_MS = 60_000
"""It only keeps a failure from hanging."""


@contextmanager
def chromium():
    """It holds this thread's event loop, so it must be closed before any async test."""
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET) as browser:
        yield browser


class Profile:
    """One person's browser: its tabs share their storage and cookies."""

    def __init__(self, browser, **options):
        self.context = browser.new_context(**{"viewport": {"width": 1400, "height": 800}, "locale": "en-GB"} | options)
        self.context.set_default_timeout(PATIENCE_MS)
        self.faults, self.requested = [], []
        self.context.on("weberror", lambda failure: self.faults.append(failure.error.stack))
        self.context.on("console", self._heard)
        self.context.on("request", lambda request: self.requested.append(request.url))

    def _heard(self, message):
        # Refusals and a server that is away are logged too, and are no fault of the page.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self.faults.append(message.text)

    def open(self, url):
        tab = self.context.new_page()
        tab.goto(url)
        return tab


class Elsewhere(Server):
    """Stands for any other site, which the page must never ask for anything."""

    def __init__(self):
        super().__init__()
        self.asked = []

    def respond(self, request, body):
        self.asked.append(request.path)
        request.send("")


def tab_to(tab, target, key="Tab"):
    for _ in range(60):
        if target.evaluate("element => element === document.activeElement"):
            return
        tab.keyboard.press(key)
    raise AssertionError(f"{key} never reaches {target}")


def scrolls_sideways(tab):
    return tab.evaluate("document.documentElement.scrollWidth") > tab.viewport_size["width"]
