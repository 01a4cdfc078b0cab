"""The page as its users handle it, and a server that the tests of one file share."""

import threading
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
from playwright.sync_api import expect

from .browser import Profile, chromium
from .processes import Serve
from .servers import Model, Web


class Held:
    """A reply that the model gives once it is released."""

    def __init__(self, reply):
        self.reply, self.asked, self.released = reply, threading.Event(), threading.Event()

    def __call__(self, _):
        self.asked.set()
        self.released.wait(120)
        return self.reply


def in_turn(*replies):
    waiting = list(replies)

    def script(body):
        reply = waiting.pop(0)
        return reply(body) if callable(reply) else reply

    return script


def button(tab, name):
    return tab.get_by_role("button", name=name, exact=True)


def ask(tab, question, mode="Answer", review=False):
    tab.get_by_role("radio", name=mode).check()
    if mode == "Report":
        tab.get_by_label("Review the plan first").set_checked(review)
    tab.get_by_label("Question").fill(question)
    button(tab, "Start").click()


def follow_up(tab, question):
    tab.get_by_label("Follow-up").fill(question)
    tab.keyboard.press("Enter")


def reaches(tab, state):
    expect(tab.locator("#state")).to_have_text(state)


def drop(tab, *paths):
    """As from a file manager, so a folder can be dropped too."""
    session = tab.context.new_cdp_session(tab)
    dragged = {"items": [], "files": [*map(str, paths)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, "x": 300, "y": 300, "data": dragged})


def pick(tab, texts):
    with tab.expect_file_chooser() as chooser:
        button(tab, "Add files").click()
    files = [{"name": name, "mimeType": "text/plain", "buffer": text.encode()} for name, text in texts.items()]
    chooser.value.set_files(files)


def files_holding(home, words):
    return [path.name for path in home.rglob("*") if path.is_file() and words.encode() in path.read_bytes()]


@dataclass
class Stage:
    server: Serve
    model: Model
    web: Web
    home: Path
    browser: object
    client: httpx.Client

    @contextmanager
    def tab(self, path="/", **options):
        """In a browser profile of its own, whose page must log no fault."""
        profile = Profile(self.browser, **options)
        try:
            yield profile.open(self.server.url + path)
        finally:
            profile.context.close()
        assert not profile.faults


@contextmanager
def staged(home, *flags, **options):
    model, web = Model(), Web()
    usual = ["--base-url", model.base_url, "--search-url", web.url, "--allow-host", "127.0.0.1", "--home", home]
    server = Serve(*usual, *flags, **options)
    try:
        with chromium() as browser, httpx.Client(base_url=server.url, timeout=90) as client:
            yield Stage(server, model, web, home, browser, client)
    finally:
        print(server.output)  # shown if a test has failed
        for each in (server, model, web):
            each.close()
