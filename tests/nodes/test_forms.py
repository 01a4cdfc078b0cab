"""Forms that only read, as a model meets them. None needs a browser."""

import json

import pytest

from support.evals import save
from support.forms import SHELF, Attended, echo, fill, result_of
from support.reports import cited
from support.servers import Reply, navigate, page, prompt_of, search
from support.sites import forget_hosts, html


@pytest.fixture(autouse=True)
def shelf(site, model, monkeypatch):
    monkeypatch.setenv("WEBTHINKER_BROWSER", "false")
    site.pages |= {"/": SHELF, "/find": echo}
    model.aux["form"] = lambda _: "reads"


async def test_each_kind_of_field_is_told_filled_and_cited_by_its_own_address(ask, model, site):
    values = {"Title": "tides & moons", "lang": "german", "lent": True, "by": "Year", "after": "1990-5-1"}
    model.script = [navigate(site.url + "/"), fill("1", **values), cited("Answer: de {lang asked}")]
    result = await ask()
    assert (
        '- "q" (Title); "lang" (Language): Any | German, now Any; "lent" (On loan): true | false; '
        '"by": Title | Year, now Title; "after": like 2024-12-31; sent by Search'
    ) in result_of(model, 1)
    address = "/find?q=tides+%26+moons&in=books&lang=de&lent=on&by=y&after=1990-05-01"
    assert site.asked == ["/", address] and result["sources"][0]["url"] == site.url + address
    assert result["usage"]["by_role"]["vision"]["model_calls"] == 0 and len(model.aux_requests["form"]) == 1


@pytest.mark.parametrize(
    ("given", "told"),
    [
        ('{"author": "Brandt"}', 'it has no field "author"; its forms are:\n- "q" (Title); "lang"'),
        ('{"lang": "French"}', '"lang" has no choice "French"; its choices are: Any | German'),
        ('{"lent": "perhaps"}', "its choices are: true | false"),
        ('{"after": "May 1990"}', '"after" takes a date like 2024-12-31'),
        ('{"q": ["a", "b"]}', '"q" takes one value'),
        ('{"in": "films"}', 'it has no field "in"'),
        ('{"q": "a", "button": "Lucky"}', "the buttons are: Search"),
        ("q=tides", "must be a JSON object"),
        (json.dumps({"q": "x" * 20_000}), "10,000 characters"),
    ],
    ids=lambda text: text[:20],
)
async def test_a_mistake_is_answered_with_what_is_right(ask, model, site, given, told):
    model.script = [navigate(site.url + "/", fill=given), "Answer: x"]
    await ask()
    assert told in result_of(model) and set(site.asked) <= {"/"}


async def test_a_form_is_told_once_and_a_repeat_is_not_sent_again(ask, model, site):
    site.pages["/other"] = SHELF.replace("catalogue", "annex")
    asking = fill(site.url + "/", q="tides")
    model.script = [navigate(site.url + "/"), navigate(site.url + "/other"), asking, asking, "Answer: x"]
    await ask(cache_size=0)
    assert "Forms" in result_of(model, 1) and "Forms" not in result_of(model, 2)
    assert "exactly this before" in result_of(model) and len(site.asked) == 3


@pytest.mark.parametrize(
    ("protocol", "reply"),
    [
        ("tools", lambda url: Reply(calls=[("navigate", {"target": url, "fill": {"q": "tides"}})])),
        ("guided", lambda url: f'Thought: I ask.\nOpen: {url}\nFill: {{"q": "tides"}}'),
        (
            "inline",
            lambda url: (
                '<|begin_tool_call|>{"name": "navigate", "arguments": '
                f'{{"target": "{url}", "fill": {{"q": "tides"}}}}}}<|end_tool_call|>'
            ),
        ),
    ],
)
async def test_in_each_protocol(ask, model, site, protocol, reply):
    model.script = [reply(site.url + "/"), "Answer: \\boxed{x}"]
    await ask(protocol=protocol, small=False)
    assert "fill" in json.dumps(model.requests[0]).lower()
    assert "The q asked for is tides" in prompt_of(model.requests[-1])


@pytest.mark.parametrize("protocol", ["tools", "inline"])
async def test_a_small_model_hears_nothing_of_forms(ask, model, site, protocol):
    opening = {"tools": navigate(site.url + "/"), "inline": f"<|begin_click_link|>{site.url}/<|end_click_link|>"}
    model.script = [opening[protocol], "Answer: \\boxed{x}"]
    await ask(protocol=protocol, small=True)
    prompt = json.dumps(model.requests[-1]).lower()
    assert "harbour library" in prompt and "fill" not in prompt and "scroll" not in prompt


@pytest.mark.parametrize("declared", ["in the page", "in a header", "nowhere"])
async def test_a_form_is_sent_in_its_page_s_encoding(ask, model, site, declared):
    head = '<meta charset="gb2312">' if declared == "in the page" else ""
    body = page(
        "馆", '<p>港口图书馆的目录，可以按书名查找我们的藏书。</p><form action="/find"><input name="q"></form>', head
    ).encode("gbk")
    kind = "text/html; charset=gbk" if declared == "in a header" else "text/html"
    site.pages["/"] = lambda request: request.send(body, kind=kind)
    model.script = [fill(site.url + "/", q="潮汐"), "Answer: x"]
    await ask()
    assert site.asked[-1] == "/find?q=%B3%B1%CF%AB"


@pytest.mark.parametrize("method", ["get", "post"])
async def test_the_guards_on_addresses_hold(settings, model, site, sites, method):
    other = sites()
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /closed"
    actions = {"a": f"{other.url}/", "b": "/closed", "c": "http://shop.example/"}
    forms = [f'<form method="{method}" action="{url}"><input name="{name}"></form>' for name, url in actions.items()]
    site.pages["/"] = page("Forms", "<p>Three forms.</p>" + "".join(forms))
    model.script = [*(fill(site.url + "/", **{name: "x"}) for name in actions), "Answer: x"]
    run = Attended(settings(allow_host=f"127.0.0.1:{site.server_port}", exclude_domain="shop.example"))
    assert await run.start() == []
    for turn, told in enumerate(["private address", "robots.txt", "outside this run's domains"], 1):
        assert told in result_of(model, turn)
    assert other.connections == 0 and set(site.asked) == {"/"}


async def test_passwords_and_files_are_never_filled_in(settings, model, site):
    site.pages["/"] = html('<form action="/in"><input name="key" type="password"><input name="cv" type="file"></form>')
    model.script = [fill(site.url + "/", key="swordfish"), fill(site.url + "/", cv="cv.pdf"), "Answer: x"]
    assert await Attended(settings()).start() == []
    assert all("never filled in" in result_of(model, turn) for turn in (1, 2)) and set(site.asked) == {"/"}


async def test_in_a_private_run_what_is_typed_leaves_only_if_approved(settings, corpus, model, site):
    (corpus / "vault.md").write_text("# Vault\n\nThe vault code is zebra7741.")
    both = Reply(calls=[*fill(site.url + "/", q="zebra7741").calls, *fill(site.url + "/", q="tides").calls])
    model.script = [navigate(site.url + "/"), search("vault"), both, "Answer: x"]
    run = Attended(settings(corpus=corpus, search_url=None))
    secret, harmless = await run.start()
    assert secret == f'open: {site.url}/, then fill in {{"q": "zebra7741"}}'
    assert await run.approve([harmless]) == []
    assert "q=tides" in site.asked[-1] and not any("zebra" in target for target in site.targets)


def test_a_tape_gives_a_form_s_result_again_and_asks_the_site_nothing(cli, flags, model, site):
    order = '<form method="post" action="/book"><input name="who"></form>'
    site.pages["/"] = SHELF.replace("</form>", f"</form>{order}")
    quiz = save([{"question": "Which?", "answer": "x"}])
    for folder, more in [("recorded", []), ("replayed", ["--replay"])]:
        forget_hosts()
        site.connections = 0
        model.script = [fill(site.url + "/", q="Fähre"), fill(site.url + "/", who="Odile"), "Answer: x"]
        ran = cli("eval", quiz, *flags, "--no-explorer", "--cache-size", 0, "--tape", "tape", "-o", folder, *more)
        assert ran.status == 0 and "The q asked for is Fähre" in result_of(model, -2)
        assert "was not sent" in result_of(model) and not site.posts
    assert site.connections == 0
