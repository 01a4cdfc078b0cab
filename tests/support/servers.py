"""Real HTTP servers on loopback: a small web with a search engine, and a scripted OpenAI-compatible model."""

import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from webthinker.models.scripted import cases_in
from webthinker.tools.terms import terms


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        with suppress(ConnectionError):
            self.server.respond(self, None)

    do_HEAD = do_GET

    def do_POST(self):
        with suppress(ConnectionError):
            length = int(self.headers["Content-Length"])
            if len(body := self.rfile.read(length)) == length:  # or else its sender was killed
                self.server.respond(self, json.loads(body))

    def send(self, body, status=200, kind="application/json", **headers):
        if not isinstance(body, bytes):
            body = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


def page(title, body, head=""):
    return f"<!doctype html><html><head><title>{title}</title>{head}</head><body>{body}</body></html>"


class Web(Server):
    """`pages` are found by search, `unlisted` only by link. A callable writes its own response."""

    def __init__(self):
        super().__init__()
        self.searches, self.fetches, self.keys = [], [], []
        self.before_search = lambda query, request: None
        self.pages = {
            "/light": page(
                "Kestrel Point Lighthouse",
                "<p>Kestrel Point Lighthouse was first lit in 1874. It stands on a granite ledge.</p>"
                '<p>The <a href="/keepers">roll of keepers</a> names everyone who served.</p>',
                '<meta property="article:published_time" content="2024-05-17T09:00:00Z">',
            ),
            "/ferry": page("Marrow Ferry", "<p>The Marrow ferry carries 212 passengers.</p>"),
        }
        self.unlisted = {"/keepers": page("Keepers", "<p>The last keeper was Odile Brandt, who left in 1961.</p>")}

    def respond(self, request, body):
        url = urlsplit(request.path)
        if url.path == "/search":
            query = body["query"] if body else parse_qs(url.query)["q"][0]
            self.searches.append(query)
            self.keys.append(request.headers.get("Authorization"))
            if not self.before_search(query, request):
                request.send({"results": self._results(query)})
            return
        if url.path != "/robots.txt":
            self.fetches.append(url.path)
        found = (self.pages | self.unlisted).get(url.path)
        if callable(found):
            found(request)
        else:
            request.send(found or "gone", 200 if found else 404, "text/html; charset=utf-8")

    def _results(self, query):
        return [
            {"url": self.url + path, "title": f"Result {path}", "content": f"A snippet of {path}."}
            for path, text in self.pages.items()
            if any(word in f"{path} {text}".lower() for word in query.lower().split())
        ]


@dataclass
class Reply:
    text: str = ""
    calls: list = field(default_factory=list)
    reasoning: str = ""
    finish: str = "stop"
    echo: str = ""


@dataclass
class Refusal:
    status: int
    message: str


@dataclass
class Raw:
    """The pieces of a stream, after which the server hangs up, or `stalls`."""

    pieces: object
    stalls: bool = False


def delta(text):
    return f"data: {json.dumps({'choices': [{'delta': {'content': text}}]})}\n\n"


def search(query, **more):
    return Reply(calls=[("search", {"query": query, **more})])


def navigate(target, **more):
    return Reply(calls=[("navigate", {"target": target, **more})])


def prompt_of(body):
    return body.get("prompt") or "\n".join(str(message["content"]) for message in body["messages"])


def is_explorer(body):
    return "You explore" in prompt_of(body)


AUX_JOBS = {
    "queries": "You plan searches",
    "plan": "You plan",
    "clarify": "You decide whether a request",
    "section": "You write one section",
    "paragraph": "You write a paragraph",
    "summary": "You write the summary",
    "review": "You review the report",
    "point": "You write one sentence for the summary",
    "judge": "You verify claims|You are a strict fact checker",
    "rewrite": "You correct sentences",
    "reread": "You answer a question from a text",
    "rows": "You fill a table",
    "collect": "You take notes",
    "form": "You judge a web form",
    "grade": "You grade an answer",
}


def aux_job(body):
    return next((job for job, opening in AUX_JOBS.items() if re.search(opening, prompt_of(body))), None)


def with_odds(word, yes, no):
    """A reply of one word, with the log probabilities of Yes and No."""
    likeliest = [{"token": "Yes", "logprob": yes}, {"token": "No", "logprob": no}]
    odds = {"content": [{"token": word, "logprob": max(yes, no), "top_logprobs": likeliest}]}
    choice = {"delta": {"content": word}, "logprobs": odds, "finish_reason": "stop"}
    return Raw([f"data: {json.dumps({'choices': [choice]})}\n\n", "data: [DONE]\n\n"])


def judge(body):
    """A scripted judge. It passes a sentence whose figures, and half of whose words, are in the cited passages."""
    if "strict fact checker" in prompt_of(body):
        return with_odds("Yes", -0.01, -5)
    lines = []
    for number, (sentence, passages) in enumerate(cases_in(prompt_of(body)), 1):
        own = sentence.rpartition(": ")[2]
        held = set(terms(" ".join(passages)))
        missing = [term for term in terms(own) if term not in held]
        rows = [row for passage in passages for row in re.split(r"(?<=[.。]) |\n", passage) if terms(row)]
        if not rows:
            lines.append(f"{number} {'fact' if re.search(r'[0-9]{3}', own) and '[' not in own else 'reasoning'}")
        elif any(map(str.isdigit, missing)) or len(missing) > len(terms(own)) / 2:
            lines.append(f"{number} no: The passage lacks {missing[0]}.")
        else:
            closest = max(rows, key=lambda row: len(set(terms(row)) & set(terms(sentence))))
            lines.append(f"{number} «{closest[:60]}» yes")
    return "\n".join(lines)


def draft(section, instructions=""):
    return Reply(calls=[("draft", {"section": section, "instructions": instructions})])


def edit(section, instructions="", **more):
    return Reply(calls=[("edit", {"section": section, "instructions": instructions, **more})])


def check():
    return Reply(calls=[("check", {})])


class Model(Server):
    """`script` is a list of replies, or a function from a request's body to one. `aux` has the same for each side job.

    With no script, the judge is `judge`, and any other side job gets an empty reply.
    Its requests are kept in `aux_requests`.
    """

    def __init__(self, port=0):
        super().__init__(port)
        self.base_url = f"{self.url}/v1"
        self.cards = [{"id": "scripted"}]
        self.script, self.requests, self.keys = [], [], []
        self.aux, self.aux_requests = {"clarify": lambda _: "Clear"}, {job: [] for job in AUX_JOBS}
        self.key = None
        self.count = lambda body: len(json.dumps(body.get("tools", "")) + prompt_of(body)) // 4

    def respond(self, request, body):
        if request.path == "/health":
            return request.send({})
        self.keys.append(request.headers.get("Authorization"))
        if self.key and self.keys[-1] != f"Bearer {self.key}":
            return request.send({"error": {"message": f"Incorrect key: {self.keys[-1]}"}}, 401)
        if body is None:
            return request.send({"data": self.cards})
        job = aux_job(body)
        (self.aux_requests[job] if job else self.requests).append(body)
        script = (self.aux.get(job) or (judge if job == "judge" else [""])) if job else self.script
        step = script if callable(script) else script.pop(0)
        reply = step(body) if callable(step) else step
        if isinstance(reply, Refusal):
            return request.send({"error": {"message": reply.message}}, reply.status, **{"Retry-After": 0})
        if isinstance(reply, Raw):
            request.send_response(200)
            request.send_header("Content-Type", "text/event-stream")
            request.end_headers()
            for piece in reply.pieces:
                request.wfile.write(piece.encode())
            return reply.stalls and self.closing.wait()
        reply = Reply(reply) if isinstance(reply, str) else reply
        events = [{"choices": [choice]} for choice in self._choices(reply, body)]
        usage = {"prompt_tokens": self.count(body), "completion_tokens": 10}
        events.append({"choices": [], "usage": usage | {"prompt_tokens_details": {"cached_tokens": 3}}})
        stream = "".join(f"data: {json.dumps(event)}\n\n" for event in events) + "data: [DONE]\n\n"
        return request.send(stream, kind="text/event-stream")

    def _choices(self, reply, body):
        text = reply.text
        for stop in body.get("stop", []):
            text = text.partition(stop)[0]
        if reply.reasoning:
            yield {"delta": {"reasoning_content": reply.reasoning}}
        for piece in re.findall(".{1,7}", reply.echo + text, re.DOTALL):
            yield {"text": piece} if "prompt" in body else {"delta": {"content": piece}}
        for index, (name, args) in enumerate(reply.calls):
            written = args if isinstance(args, str) else json.dumps(args)
            opening = {"id": f"call{len(self.requests)}_{index}", "function": {"name": name, "arguments": written[:5]}}
            yield {"delta": {"tool_calls": [{"index": index, **opening}]}}
            yield {"delta": {"tool_calls": [{"index": index, "function": {"arguments": written[5:]}}]}}
        yield {"delta": {}, "finish_reason": reply.finish}
