"""A form that could change something leaves only as approved, and at most once."""

import io
import itertools
import json
import sys
import threading

import httpx
import pytest
from langgraph.types import Command

from support.forms import BOOKED, ORDER, Attended, fill, note_bodies, result_of
from support.processes import eventually
from support.reports import cited
from support.servers import Reply, is_explorer, page, prompt_of, search
from support.sites import html, redirect


@pytest.fixture
def sent(site, model, monkeypatch):
    """Each visit to the form has a token and a cookie of its own."""
    monkeypatch.setenv("WEBTHINKER_BROWSER", "false")
    visits = itertools.count(1)

    def order(request):
        visit = next(visits)
        html(ORDER.replace("TOKEN", f"t{visit}"), Set_Cookie=f"session=s{visit}")(request)

    site.pages |= {"/": order, "/book": redirect("/booked"), "/booked": BOOKED}
    model.script = [fill(site.url + "/", who="Odile\n\u202eBrandt"), "Answer: x"]
    return note_bodies(site)


async def test_what_is_shown_is_what_is_sent(settings, model, site, sent):
    model.script[-1] = cited("Answer: 41 {number 41}")
    run = Attended(settings())
    [asked] = await run.start()
    assert asked.split("\n    ") == [
        f"send form: POST {site.url}/book",
        '"who" = "Odile\\r\\n\\u202eBrandt"',
        '"token" = "t2"',
        "with the cookies that the site has just set: session=s2",
    ]
    assert not sent and await run.approve([asked]) == []
    assert sent == [("POST", "/book", "session=s2", "who=Odile%0D%0A%E2%80%AEBrandt&token=t2")]
    assert site.headers["/booked"]["Cookie"] == "session=s2"
    [source] = run.result["sources"]
    assert source["url"].startswith(f"{site.url}/#:~:form=who=Odile") and source["title"].startswith(
        "Booked (form: who"
    )


@pytest.mark.parametrize("reply", [[], ["send form: POST elsewhere"]])
async def test_what_is_not_approved_is_not_sent(settings, model, sent, reply):
    run = Attended(settings())
    await run.start()
    await run.approve(reply)
    assert not sent and "was not sent" in result_of(model) and "A form was not sent" in run.result["explanation"]


async def test_what_is_sent_in_another_encoding_is_shown_in_words(settings, model, site, sent):
    site.pages["/"] = lambda request: request.send(ORDER.encode(), kind="text/html; charset=gbk")
    model.script[0] = fill(site.url + "/", who="潮汐")
    run = Attended(settings())
    [asked] = await run.start()
    await run.approve([asked])
    assert '"who" = "潮汐"' in asked and sent[0][3].startswith("who=%B3%B1%CF%AB&")


async def test_with_nobody_to_ask_nothing_is_sent(ask, sent):
    assert "A form was not sent" in (await ask(private=False))["explanation"] and not sent


async def test_an_explorer_sends_nothing_and_says_so(settings, model, site, sent):
    main = [search("ferry"), "Answer: x"]
    explorer = [model.script[0], "It carries 212 passengers [1]."]
    model.script = lambda body: (explorer if is_explorer(body) else main).pop(0)
    assert await Attended(settings(explorer=True)).start() == []
    assert not sent and f"The form on {site.url}/ was not sent" in result_of(model)


async def test_one_approval_sends_once(settings, model, site, sent):
    site.pages["/"] = ORDER
    twice = Reply(calls=[call for intent in "ab" for call in fill(site.url + "/", intent, who="Odile").calls])
    model.script = [twice, fill(site.url + "/", "c", who="Odile"), fill(site.url + "/", WHO="Odile"), "Answer: x"]
    run = Attended(settings())
    [asked] = await run.start()
    assert await run.approve([asked]) == [asked] and len(sent) == 1
    assert "has sent the same form" in result_of(model, 1)
    assert await run.approve([], ask_again=False) == [] and len(sent) == 1


@pytest.mark.parametrize(
    ("answer", "told"),
    [
        (html("", 307, Location="/again"), "asked to have it sent again"),
        (html("Busy.", 503, Retry_After=0), "was sent (HTTP 503"),
        (lambda request: request.connection.close(), "may have arrived"),
    ],
)
async def test_no_redirect_or_failure_sends_it_again(settings, model, site, sent, answer, told):
    site.pages["/book"] = answer
    run = Attended(settings())
    await run.approve(await run.start())
    assert len(sent) == 1 and told in result_of(model)


@pytest.mark.parametrize(
    ("form", "verdict"),
    [
        ('<form action="/go"><input name="id"><button>Abbestellen</button></form>', "acts"),
        ('<form action="/go"><input name="id"></form>', ""),
        ('<form action="/go"><input name="id"><button>Delete it</button></form>', "reads"),
        ('<form action="/go"><input name="id"><input type="hidden" name="_method" value="PUT"></form>', "reads"),
    ],
)
async def test_a_get_that_acts_waits_too(settings, model, site, sent, form, verdict):
    site.pages |= {"/": page("Letters", f"<p>Your letters.</p>{form}"), "/go": BOOKED}
    model.aux["form"] = lambda _: verdict
    model.script[0] = fill(site.url + "/", id="7")
    run = Attended(settings())
    [asked] = await run.start()
    assert asked.startswith(f"send form: GET {site.url}/go?id=7") and set(site.asked) == {"/"}
    await run.approve([asked])
    assert sum(target.startswith("/go") for target in site.asked) == 1 and "number 41" in result_of(model)


async def test_the_answer_s_own_form_goes_on_in_the_session(settings, model, site, sent):
    more = '<form method="post" action="/more"><input type="hidden" name="page" value="2"><button>Next</button></form>'
    site.pages |= {"/book": page("Seats", f"<p>Seats 1 to 40.</p>{more}"), "/more": BOOKED}
    model.script.insert(1, fill("1", button="next"))
    run = Attended(settings())
    await run.approve(await run.approve(await run.start()))
    assert sent[1:] == [("POST", "/more", "session=s2", "page=2")] and "number 41" in result_of(model)


def test_a_program_that_is_not_async_approves_while_another_action_has_run(settings, model, web, sent):
    model.script[0].calls += search("ferry").calls
    run = Attended(settings())
    [asking] = run.graph.invoke({"question": "Which seat?"}, run.config)["__interrupt__"]
    assert run.graph.invoke(Command(resume=asking.value), run.config)["status"] == "done"
    assert len(sent) == 1 and web.searches == ["ferry"]
    assert all(found in prompt_of(model.requests[-1]) for found in ("number 41", "212 passengers"))


def test_at_a_terminal(cli, flags, sent, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n"))
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    ran = cli("ask", "Which seat?", *flags, "--no-explorer")
    assert ran.status == 0 and len(sent) == 1
    assert "waits for approval" in ran.err and "was not sent" not in ran.err
    assert "could change something" in ran.err and '"token" = "t2"' in ran.err and "private" not in ran.err


@pytest.mark.parametrize(("attended", "in_postgres"), [(True, False), (False, False), (True, True)])
def test_a_kill_while_it_is_sent_does_not_send_it_again(
    cli, serve, model, site, sent, monkeypatch, request, attended, in_postgres
):
    if in_postgres:
        monkeypatch.setenv("WEBTHINKER_DATABASE", request.getfixturevalue("database"))
    killed = threading.Event()
    site.pages["/book"] = lambda request: killed.wait(90)
    server = serve()
    run = httpx.post(f"{server.url}/page/runs", json={"question": "Which seat?", "mode": "ask"}).json()["id"]
    asked = approval_asked(server, run)
    httpx.post(f"{server.url}/page/runs/{run}/approval", json={"asked": asked, "approve": asked}, timeout=90)
    eventually(lambda: sent)
    server.kill()
    killed.set()
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n"))
    monkeypatch.setattr(sys.stdin, "isatty", lambda: attended)
    assert cli("resume", run).status == 0
    assert len(sent) == 1 and "It may have arrived, and it is not sent again" in result_of(model)


def approval_asked(server, run):
    events = httpx.get(f"{server.url}/page/runs/{run}/changes", timeout=90).text
    return json.JSONDecoder().raw_decode(events.rpartition('"toApprove": ')[2])[0]
