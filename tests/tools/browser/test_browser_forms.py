"""Forms that work by script, and pages that load as they are scrolled, in real Chromium."""

import json

import pytest

from support.browser import CHROMIUM
from support.forms import BOOKED, Attended, echo, fill, note_bodies, result_of
from support.reports import cited
from support.servers import navigate, page
from support.sites import browser_for, html
from webthinker.core.errors import ActionError
from webthinker.tools.browser import scrolling, settling
from webthinker.tools.forms.steps import SCROLL, fill_step

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
INTRODUCTION = "<p>The harbour office keeps these records for all who ask. " + "They go back many years. " * 12


@pytest.fixture(autouse=True)
def reads(model):
    model.aux["form"] = lambda _: "reads"


@pytest.fixture
def show(site):
    def put(body):
        site.pages["/"] = page("Records", INTRODUCTION + body)
        return site.url + "/"

    return put


async def test_a_search_box_with_no_form_gives_a_source_for_each_search(ask, model, site, show):
    site.pages["/find"] = echo
    url = show("""<input placeholder="Ship"><div id="out"></div><script>
      document.querySelector("input").onkeydown = async (event) => {
        if (event.key === "Enter") out.innerHTML = await (await fetch("/find?ship=" + event.target.value)).text();
      }</script>""")
    answer = cited("Answer: both\nThe ship asked for is Tern {is Tern}. The ship asked for is Skua {is Skua}.")
    model.script = [navigate(url), fill(url, "ship", Ship="Tern"), fill(url, "ship", Ship="Skua"), answer]
    result = await ask()
    assert '- "Ship"' in result_of(model, 1)
    assert [(source["url"], source["title"]) for source in result["sources"]] == [
        (f"{url}#:~:form=Ship={ship}", f"Records (form: Ship = {ship})") for ship in ("Tern", "Skua")
    ]


async def test_filters_are_set_in_order_and_a_list_may_depend_on_another(show):
    url = show("""<select id="port"><option>Any<option>Marrow</select><select id="pier"></select>
      <label><input type="checkbox" id="night" hidden> At night</label><input type="date" id="day">
      <button onclick="out.textContent = [pier.value, night.checked, day.value].join()">Apply</button><p id="out"></p>
      <script>port.onchange = () => setTimeout(() => pier.innerHTML = "<option>East<option>West", 100)</script>""")
    values = {"port": ["Marrow"], "pier": ["west"], "At night": ["true"], "day": ["2024-05-17"], "button": ["Apply"]}
    result, held = await browser_for().attempt(url, [fill_step(values)])
    assert "West,true,2024-05-17" in result.text and not held
    assert [field.values for field in result.forms[0].fields] == [("Marrow",), ("West",), ("on",), ("2024-05-17",)]
    with pytest.raises(ActionError, match=r'no choice "North"; its choices are: East \| West'):
        await browser_for().attempt(url, [fill_step(values | {"pier": ["North"]})])


async def test_a_filter_that_works_at_once_is_not_loaded_anew(show):
    url = show("""<form><input type="radio" name="kind" value="tug">
      <input type="radio" name="kind" value="ferry"></form>
      <p id="out"></p><script>onchange = (event) => out.textContent = `One ${event.target.value} is in.`</script>""")
    result, _ = await browser_for().attempt(url, [fill_step({"kind": ["ferry"]})])
    assert "One ferry is in." in result.text


async def test_a_form_that_leads_to_an_address_is_known_by_that_address(site, show):
    site.pages["/find"] = echo
    url = show("""<form action="/find" target="_blank" onsubmit="this.via.value = 'script'">
      <input name="q"><input type="hidden" name="via"><input type="submit"></form>""")
    result, _ = await browser_for().attempt(url, [fill_step({"q": ["tides"]})])
    assert (result.url, result.pressed) == (f"{site.url}/find?q=tides&via=script", ())


async def test_results_that_a_script_adds_one_by_one_are_waited_for(ask, model, site, show, monkeypatch):
    monkeypatch.setattr(settling, "RESTLESS_SECONDS", 1)
    script = """const add = (left) => {
      out.textContent += left ? " " : `The search for ${location.search.slice(3)} has finished.`;
      if (left) setTimeout(add, 20, left - 1);
    }; add(120)"""
    site.pages["/find"] = page("Search", f'{INTRODUCTION}<p id="out"></p><script>{script}</script>')
    model.script = [fill(show('<form action="/find"><input name="q"></form>'), q="tides"), "Answer: x"]
    await ask()
    assert "The search for tides has finished." in result_of(model)


SCRIPTED_POST = """<input id="who"><p id="out"></p><script>who.onchange = async () => {
  const body = JSON.stringify({who: who.value, at: Math.random()});
  const reply = await fetch("/book", {method: "POST", body, headers: {"X-Seat": "window"}});
  out.textContent = "We have kept seat " + (await reply.json()).seat + " for you.";
}</script>"""


async def test_what_a_script_posts_waits_for_approval_and_the_page_gets_its_answer(settings, model, site, show):
    sent = note_bodies(site)
    site.pages["/book"] = lambda request: request.send({"seat": 41})
    model.script = [fill(show(SCRIPTED_POST), "seat", who="Odile"), navigate("scroll"), "Answer: x"]
    run = Attended(settings())
    [asked] = await run.start()
    assert not sent and await run.approve([asked]) == []
    [(_, _, _, body)] = sent  # Scrolling has repeated the steps, and has sent nothing.
    assert asked.split("\n    ") == [f"send form: POST {site.url}/book", f"| {body}", "header x-seat: window"]
    assert json.loads(body)["who"] == "Odile" and "We have kept seat 41" in result_of(model, 1)


async def test_a_script_s_form_is_approved_with_what_the_script_adds(settings, model, site, show):
    sent = note_bodies(site)
    site.pages["/book"] = BOOKED
    url = show("""<form method="post" action="/book" enctype="multipart/form-data" onsubmit="this.sum.value = 6 * 7">
      <input name="who"><input type="hidden" name="sum"><button>Book</button></form>""")
    model.script = [fill(url, who="Odile"), "Answer: x"]
    run = Attended(settings())
    [asked] = await run.start()
    assert '"sum" = "42"' in asked and not sent
    await run.approve([asked])
    assert len(sent) == 1 and "\r\n42\r\n" in sent[0][3] and "number 41" in result_of(model)


async def test_with_nobody_to_ask_no_script_sends_anything(ask, model, site, show):
    url = show("""<input id="who"><button onclick="fetch('/strike?who=' + who.value)">Remove</button><script>
      who.oninput = () => fetch("/note", {method: "POST", body: "{}"})</script>""")
    model.script = [fill(url, who="Odile"), fill(url, who="Odile", button="Remove"), "Answer: x"]
    await ask()
    assert set(site.asked) == {"/"} and all("was not sent" in result_of(model, turn) for turn in (1, 2))


async def test_the_user_is_not_asked_about_a_script_s_request_to_a_closed_host(settings, model, site, sites, show):
    other = sites()
    model.script = [fill(show(SCRIPTED_POST.replace("/book", other.url)), who="Odile"), "Answer: x"]
    assert await Attended(settings(allow_host=f"127.0.0.1:{site.server_port}")).start() == []
    assert "private address" in result_of(model) and other.connections == 0


async def test_a_button_that_is_pressed_after_a_fill_is_judged_too(settings, model, site, show):
    site.pages["/strike"] = BOOKED
    url = show("""<input id="who" oninput="out.textContent = 'Found: ' + who.value"><p id="out"></p>
      <button onclick="location = '/strike?who=' + who.value">Strike off</button>""")
    model.aux["form"] = lambda body: "acts" if '"button": "Strike off"' in str(body) else "reads"
    result = f"{url}#:~:form=who=Odile"
    model.script = [fill(url, who="Odile"), navigate("Strike off"), fill(result, button="Strike off"), "Answer: x"]
    run = Attended(settings())
    [asked] = await run.start()
    assert "to have the user asked" in result_of(model, 2) and set(site.asked) == {"/"}
    await run.approve([asked])
    assert site.asked.count("/strike?who=Odile") == 1 and "number 41" in result_of(model)


async def test_a_form_s_button_sends_no_json_though_nothing_was_filled_in(ask, model, site, show):
    url = show("""<form><input name="seats" value="1">
      <button type="button" onclick="fetch('/book', {method: 'POST', body: '{}'})">Book</button></form>""")
    model.script = [navigate(url), navigate("Book"), "Answer: x"]
    await ask()
    assert not site.posts and "to have the user asked" in result_of(model)


@pytest.mark.parametrize(
    ("rest", "more"),
    [
        ('<a href="javascript:find()">Search</a>', {"button": "Search"}),
        ('<button onclick="find(); return false">Search</button>', {}),
        ('<select name="in" onchange="window.find()"><option>All<option>Ships</select>', {"in": "Ships"}),
        ("<script>onsubmit = () => (find(), false)</script>", {}),
    ],
)
async def test_a_form_that_looks_plain_and_works_by_script(ask, model, site, show, rest, more):
    site.pages["/find"] = echo
    script = "<script>function find() { location = '/find?ship=' + q.value }</script>"
    url = show(f'{script}<form action="/nowhere"><input name="q" id="q">{rest}</form>')
    model.script = [fill(url, q="Tern", **more), "Answer: x"]
    await ask()
    assert "The ship asked for is Tern" in result_of(model)


async def test_a_search_by_post_loads_its_lists_and_sends_nothing_more(settings, model, site, show):
    sent = note_bodies(site)
    site.pages |= {"/piers": "<option>East<option>West", "/book": BOOKED}
    url = show("""<form method="post" action="/book"><select name="port" onchange="load()"><option>Any<option>Marrow
      </select><select name="pier" id="pier"></select><button onclick="fetch('/seen'); return confirm('Sure?')">Go
      </button></form>
      <script>const load = async () => pier.innerHTML = await (await fetch("/piers")).text()</script>""")
    model.script = [fill(url, port="Marrow", pier="West"), "Answer: x"]
    run = Attended(settings())
    asked = await run.start()
    assert set(site.asked) == {"/", "/piers"}
    await run.approve([text for text in asked if "POST" in text])
    assert [body for *_, body in sent] == ["port=Marrow&pier=West"] and "/seen" not in site.asked
    assert "number 41" in result_of(model)


FEED = """<div id="feed"></div><div id="end">Loading</div><script>
  let next = 0;
  new IntersectionObserver(async ([seen]) => {
    if (seen.isIntersecting) feed.insertAdjacentHTML("beforeend", await (await fetch("/part?" + next++)).text());
  }).observe(end)</script>"""


async def test_scrolling_says_when_more_remains_and_when_it_has_ended(ask, model, site, show, monkeypatch):
    def part(request):
        number = int(request.path.partition("?")[2])
        html(f'<p style="height: 2500px">Entry {number} of the log.</p>' * (number < 4))(request)

    monkeypatch.setattr(scrolling, "MAX_LOADS", 2)
    site.pages["/part"] = part
    model.script = [navigate(show(FEED)), *[navigate("scroll", intent="entry of the log")] * 2, "Answer: x"]
    await ask()
    assert 'the target "scroll"' in result_of(model, 1) and "Entry" not in result_of(model, 1)
    assert "Entry 2" in result_of(model, 2) and "Entry 3" not in result_of(model, 2)
    assert "scroll again" in result_of(model, 2)
    assert "Entry 3" in result_of(model, 3) and "scroll again" not in result_of(model, 3)


async def test_no_row_goes_by_unread_in_a_list_that_keeps_only_what_is_in_view(show):
    url = show("""<div id="box" style="height: 400px; overflow: auto"><div id="rows" style="height: 4000px"></div></div>
      <script>(box.onscroll = () => {
        const first = Math.floor(box.scrollTop / 40);
        rows.innerHTML = `<div style="height: ${first * 40}px"></div>` + [...Array(10).keys()].map(
          (row) => `<div style="height: 40px">The row number ${first + row} is here.</div>`).join("");
      })()</script>""")
    seen = await browser_for().render(url, [SCROLL])
    assert "number 10 is" in seen.text and "number 0 is" not in seen.text and "scroll again" in seen.unread
