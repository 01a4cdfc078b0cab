"""Rendering and pressing, in real Chromium."""

import asyncio
import subprocess
import sys
import threading

import psutil
import pytest

from support.browser import CHROMIUM
from support.servers import page
from support.sites import browser_for, html
from webthinker.core.errors import ActionError
from webthinker.tools.browser import chromium, settling, tab, traffic
from webthinker.tools.browser.labels import choose, controls_from
from webthinker.tools.fetching import Refused

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

LEDGER = page(
    "Ledger",
    """<main></main><script>
    const show = async (part) => document.querySelector("main").innerHTML = await (await fetch(part)).text();
    show("/first")</script>""",
)
PARTS = {
    "/": LEDGER,
    "/first": """<p>The ledger opens in 1874.</p><button onclick="show('/second')">Next →</button>""",
    "/second": """<p>Repairs were made in 1902.</p>
        <span style="cursor: pointer" onclick="setTimeout(() => show('/third'), 700)">Show  more</span>""",
    "/third": """<p>The last keeper was Odile Brandt.</p><a href="keepers">Roll of keepers</a>""",
}


@pytest.fixture
def render(site):
    async def run(body=None, pressed=(), head=""):
        if body:
            site.pages["/"] = page("T", body, head)
        return await browser_for().render(f"{site.url}/", pressed)

    return run


def our_browsers():
    """The main processes of the Chromium that WebThinker started from this process."""
    commands = {child: child.cmdline() for child in psutil.Process().children(recursive=True) if _lives(child)}
    ours = {child: " ".join(words) for child, words in commands.items()}
    return [child for child, line in ours.items() if chromium.FLAGS[0] in line and "--type=" not in line]


def _lives(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def test_an_answer_that_appears_only_after_two_presses(site, render):
    site.pages |= PARTS
    first = await render()
    assert "1874" in first.text and first.buttons == ("Next →",) and not first.needs_scripts
    second = await render(pressed=["next"])
    assert "1902" in second.text and "Odile" not in second.text and second.buttons == ("Show more",)
    third = await render(pressed=[*second.pressed, "SHOW MORE"])
    assert "Odile Brandt" in third.text and "1874" not in third.text
    assert (third.url, third.pressed, third.buttons) == (f"{site.url}/", ("Next →", "Show more"), ())
    assert [link.url for link in third.links] == [f"{site.url}/keepers"]


@pytest.mark.parametrize("victim", ["browser", "driver"])
@pytest.mark.slow
async def test_a_page_is_replayed_when_the_browser_is_killed_under_it(site, render, victim):
    site.pages |= PARTS
    before = await render(pressed=["Next"])
    [browser] = our_browsers()
    doomed = [browser if victim == "browser" else browser.parent()]

    def kill_once(request):
        while doomed:
            doomed.pop().kill()
        html(PARTS["/second"])(request)

    site.pages["/second"] = kill_once
    assert await browser_for().render(before.url, before.pressed) == before
    assert not doomed and browser not in our_browsers()


def test_a_new_process_replays_a_press_that_changed_the_address_and_leaves_no_process(site):
    site.pages["/"] = page("A", """<button onclick="sessionStorage.year = 1961; location = '/b/'">Go</button>""")
    site.pages["/b/"] = page("B", "<p></p><script>document.body.append(`She left in ${sessionStorage.year}.`)</script>")
    seen = asyncio.run(browser_for().render(site.url, ["go"]))
    program = f"""
import asyncio, psutil
from blockbuster import BlockBuster
from webthinker.core import Settings
from webthinker.tools.browser import Browser
from webthinker.tools.fetching import Fetcher
settings = Settings.load(allow_host="127.0.0.1")
browser = Browser(settings, Fetcher(settings))
for name, check in BlockBuster().functions.items():  # those that `langgraph dev` makes
    if not name.startswith(("os.stat", "os.listdir", "os.remove", "os.path.", "io.", "threading.")):
        check.activate()
print(asyncio.run(browser.render({seen.url!r}, {seen.pressed!r})).text)
print(*(child.pid for child in psutil.Process().children(recursive=True)))
"""
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120, check=False)
    assert not ran.stderr, ran.stderr
    text, started = ran.stdout.splitlines()
    assert text == seen.text == "She left in 1961."
    left = [psutil.Process(pid) for pid in map(int, started.split()) if psutil.pid_exists(pid)]
    assert started and not any(map(_lives, psutil.wait_procs(left, 5)[1]))


async def test_only_what_shows_is_read_with_shadow_roots_and_frames(site, render):
    site.pages["/framed/"] = page("F", '<p>The frame tells of tides. <a href="more">More</a></p>')
    style = """<style>.a { display: none } .b { visibility: hidden } .c { position: absolute; left: -9999px }
        .d { max-height: 0; overflow: hidden } .e { opacity: 0 } .f { font-size: 0 } .hidden { color: red }</style>"""
    hidden = "".join(f'<p class="{name}">Unseen {name}.</p>' for name in "abcdef")
    seen = await render(
        f"""<p class="hidden">Plain text, 灯塔 &lt;b&gt;.</p>{hidden}
        <details><summary>Notes</summary>Unseen g.</details>
        <ul class="a"><li><a href="/menu">Unseen menu</a></ul>
        <x-card>slotted</x-card><iframe src="/framed/"></iframe><iframe class="a" srcdoc="Unseen h."></iframe>
        <script>
        document.querySelector("x-card").attachShadow({{mode: "open"}}).innerHTML =
            "<p>Shadow, <slot></slot>.</p><button>Inner</button>"</script>""",
        head=f'{style}<meta property="article:published_time" content="2024-05-17">',
    )
    assert "Unseen" not in seen.text
    assert all(part in seen.text for part in ("Plain text, 灯塔 <b>.", "Shadow, slotted.", "tells of tides")), seen
    assert {link.url for link in seen.links} == {f"{site.url}/menu", f"{site.url}/framed/more"}
    assert (seen.title, seen.date, seen.buttons) == ("T", "2024-05-17", ("Notes", "Inner"))


async def test_what_can_be_pressed_and_a_missing_label(render):
    body = """<p>Text.</p><div role="tab">Prices</div><button aria-label="Next page">›</button><a href="#">More</a>
        <button>More</button><a href="/away">Away</a><button disabled>Off</button><button hidden>Gone</button>
        <form><button>Buy</button><input type="submit" value="Send"><input type="button" value="Help"></form>"""
    listed = '"Prices", "Next page", "More", "More (2)", "Help"'
    with pytest.raises(ActionError) as raised:
        await render(body, ["Buy"])
    assert str(raised.value) == f'it has no button "Buy"; these can be pressed: {listed}'


@pytest.mark.parametrize(
    ("wish", "place"),
    [("c#", 1), ("C++", 0), ("next", 2), ("→", 2), ("more (2)", 4), ("load comments", 5), ("下一页", 6), ("About", 7)],
)
def test_labels_match_loosely(wish, place):
    shown = ["C++", "C#", "»", "More", "More", "Load comments (12)", "下一页 >"]
    controls = controls_from([*((label, "", False) for label in shown), ("About", "", True)])
    assert choose(wish, controls) == place


@pytest.mark.parametrize("wish", ["Show", "", "how"])
def test_a_label_is_not_guessed(wish):
    with pytest.raises(ActionError, match="has no button"):
        choose(wish, controls_from([("Show more", "", False), ("Show less", "", False)]))


async def test_cookies_last_through_redirects_and_for_one_visit_only(site):
    site.pages["/start"] = lambda request: request.send("", 302, Location="/in/", **{"Set-Cookie": "pass=1; Path=/"})
    site.pages["/in/"] = page(
        "T", "<script>fetch('old').then(r => r.text()).then(t => document.body.append(t, location.hash))</script>"
    )
    site.pages["/in/old"] = lambda request: request.send("", 301, Location="/data")
    site.pages["/data"] = lambda request: request.send(f"Cookie {request.headers['Cookie']}.")
    browser = browser_for()
    assert (await browser.render(f"{site.url}/start#part")).text == "Cookie pass=1.#part"
    assert (await browser.render(f"{site.url}/in/")).text == "Cookie None."


async def test_credentials_are_used_and_not_recorded(site):
    site.pages["/"] = page("T", '<p>Text and <a href="/next">a link</a>.</p>')
    seen = await browser_for().render(site.url.replace("//", "//ann:hunter2@") + "/")
    assert "hunter2" not in seen.to_json() and site.headers["/"]["Authorization"] == "Basic YW5uOmh1bnRlcjI="


async def test_an_endless_script_is_given_up_and_the_next_page_is_read(render, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ActionError, match="kept the browser busy"):
        patch.setattr(tab, "STEP_SECONDS", 1.5)
        await render("<script>while (true);</script>")
    assert (await render("<script>alert(1); document.write(confirm('Sure?'))</script>")).text == "false"


async def test_a_page_that_never_rests_is_read_within_its_requests(site, render, monkeypatch):
    monkeypatch.setattr(traffic, "MAX_REQUESTS", 5)
    monkeypatch.setattr(settling, "RESTLESS_SECONDS", 0.3)
    seen = await render(
        """<p>A clock: <b></b></p><script>setInterval(() => document.querySelector("b").append("."), 20);
        for (let n = 0; n < 20; n++) fetch("/tick" + n)</script>"""
    )
    assert "A clock" in seen.text and "5 requests" in seen.unread and len(site.asked) == 5


async def test_a_page_stops_loading_at_its_bytes(site, render, monkeypatch):
    monkeypatch.setattr(traffic, "MAX_BYTES", 10_000)
    site.pages["/big"] = "x" * 6000
    seen = await render("<p>Text.</p><script>(async () => { for (;;) await fetch('/big') })()</script>")
    assert site.asked.count("/big") == 2 and "0.01 MB" in seen.unread


async def test_few_tabs_are_open_at_a_time(site):
    pair, most = threading.Barrier(chromium.TABS_AT_ONCE, timeout=20), []

    def count(request):
        [running] = chromium._by_program.values()
        most.append(len(running._browser.contexts))
        if len(most) <= pair.parties:
            pair.wait()
        html("Text.")(request)

    site.pages["/"] = count
    await asyncio.gather(*(browser_for().render(site.url) for _ in range(chromium.TABS_AT_ONCE + 1)))
    assert max(most) == chromium.TABS_AT_ONCE


async def test_a_form_whose_fields_hide_its_properties(render):
    seen = await render('<form><input name="children"><input name="attributes"></form><p>Rooms are free.</p>')
    assert seen.text == "Rooms are free."


async def test_an_element_with_only_a_listener_is_pressed_by_its_exact_text(render):
    body = """<p>Load more of these below.</p><div hidden>Load more</div>
        <div><div id="more">Load <b>more</b></div></div>
        <script>addEventListener("click", ({target}) => target.id == "more" && target.after("Odile."))</script>"""
    seen = await render(body, ["load more"])
    assert "Odile." in seen.text and (seen.pressed, seen.buttons) == (("Load more",), ())
    with pytest.raises(ActionError, match="has no button"):
        await render(body, ["Load"])


async def test_a_reading_that_is_called_off_leaves_no_request_waiting(site, render):
    asked, released = threading.Event(), threading.Event()
    site.pages["/slow"] = lambda _: (asked.set(), released.wait(60))
    await render("<p>The browser is up.</p>")
    [running] = chromium._by_program.values()
    of_other_tests = asyncio.all_tasks(running.loop)
    reading = asyncio.create_task(render("<script>fetch('/slow')</script>"))
    try:
        assert await asyncio.to_thread(asked.wait, 60)
        own = asyncio.all_tasks(running.loop) - of_other_tests
        routes = [task for task in own if "route" in task.get_coro().__qualname__]
        reading.cancel()
        ended = asyncio.run_coroutine_threadsafe(asyncio.wait(routes, timeout=30), running.loop)
        assert not (await asyncio.wrap_future(ended))[1]
    finally:
        released.set()


async def test_too_many_presses(site):
    with pytest.raises(Refused, match="20 presses"):
        await browser_for().render(site.url, ["Next"] * 21)


async def test_what_is_missing_is_named(site, monkeypatch, tmp_path):
    async def message(**settings):
        with pytest.raises(Refused) as raised:
            await browser_for(**settings).render(site.url)
        return str(raised.value)

    assert "--browser" in await message(browser=False)
    assert "is not a program" in await message(chromium=tmp_path / "absent")
    monkeypatch.setattr("shutil.which", lambda _, **__: None)
    assert "install Chromium" in await message()
    monkeypatch.setitem(sys.modules, "playwright.async_api", None)
    assert 'pip install ".[browser]"' in await message()


def test_the_imports_are_light():
    program = """import sys; from webthinker.tools.fetching import forget_cached; assert "httpx" not in sys.modules
import webthinker.tools.browser; assert "playwright" not in sys.modules"""
    subprocess.run([sys.executable, "-c", program], check=True)


async def test_data_that_is_refused_or_late_is_named_as_unread(site, render, monkeypatch):
    monkeypatch.setattr(settling, "LOADING_SECONDS", 1)
    site.pages["/prices"] = html("Away", 500)
    site.pages["/late"] = lambda request: site.closing.wait()
    seen = await render("<p>The ledger.</p><script>fetch('/prices'); fetch('/late'); fetch('/absent')</script>")
    assert "/late (it had not been answered yet)" in seen.unread and "absent" not in seen.unread
    assert "/prices (HTTP 500" in seen.unread
