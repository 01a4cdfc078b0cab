"""A site with forms that notes every request, and a program that uses it with a user at hand."""

import json
from urllib.parse import parse_qsl, urlsplit

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from support.servers import navigate, page
from support.sites import html
from webthinker.graphs import research_graph

SHELF = page(
    "Library",
    """<p>The catalogue of the harbour library lists its books.</p>
    <form action="/find"><label>Title <input name="q"></label><input type="hidden" name="in" value="books">
    <label for="l">Language</label><select id="l" name="lang"><option value="">Any<option value="de">German</select>
    <label><input type="checkbox" name="lent"> On loan</label>
    <label><input type="radio" name="by" value="t" checked> Title</label>
    <label><input type="radio" name="by" value="y"> Year</label>
    <input type="date" name="after"><button>Search</button></form>""",
)
ORDER = page(
    "Tickets",
    """<p>Tickets for the Marrow ferry are booked here.</p>
    <form method="post" action="/book"><input name="who"><input type="hidden" name="token" value="TOKEN">
    <button>Book</button></form>""",
)
BOOKED = page("Booked", "<p>Your seat is number 41.</p>")


def fill(target, intent="", **values):
    return navigate(target, fill=json.dumps(values), intent=intent)


def echo(request):
    """Names the fields of the query."""
    fields = parse_qsl(urlsplit(request.path).query)
    html(page("Found", "".join(f"<p>The {name} asked for is {value}.</p>" for name, value in fields)))(request)


def result_of(model, turn=-1):
    return model.requests[turn]["messages"][-1]["content"]


def note_bodies(site):
    """Returns the list to which the method, path, cookie and body of each request with a body are added."""
    bodies = []
    respond = site.respond

    def noting(request, body):
        if body is not None:
            bodies.append((request.command, request.path, request.headers["Cookie"], body.decode()))
        respond(request, body)

    site.respond = noting
    return bodies


class Attended:
    def __init__(self, settings):
        self.graph = research_graph(settings, checkpointer=InMemorySaver())
        self.config = {"configurable": {"thread_id": "t", "ask_user": True}}
        self.result = None

    async def start(self):
        """Returns what the user is asked to approve."""
        return await self._run({"question": "Which seat?"})

    async def approve(self, texts, **more):
        return await self._run(Command(resume={"approve": texts, **more}))

    async def _run(self, given):
        self.result = await self.graph.ainvoke(given, self.config)
        return [text for asking in self.result.get("__interrupt__", []) for text in asking.value["approve"]]
