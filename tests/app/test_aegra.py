"""Two real Aegra workers. With AEGRA_RUNS=40, -m slow and -s, the first test is the benchmark."""

import math
import os
import re
import shutil
import subprocess
import threading
import time
from collections import Counter
from contextlib import closing

import httpx
import psutil
import pytest

from support import reports
from support.aegra import MANUAL, TOKEN, Cluster, Worker, aegra_python
from support.postgres import PASSWORD
from support.processes import eventually, free_port
from support.servers import draft, is_explorer, judge, navigate, page, prompt_of, search

RUNS = int(os.environ.get("AEGRA_RUNS", 6))
# The benchmark keeps Aegra's own times.
QUICK_TAKEOVER = {"LEASE_DURATION_SECONDS": 8, "HEARTBEAT_INTERVAL_SECONDS": 1, "REAPER_INTERVAL_SECONDS": 1}


@pytest.fixture(scope="module")
def servers(postgres, tmp_path_factory):
    if not (aegra_python() and shutil.which("redis-server")):
        pytest.skip("needs redis-server, and the aegra extra here or in the environment that AEGRA_VENV names")
    tuning = {"WORKER_COUNT": 1, "N_JOBS_PER_WORKER": math.ceil(RUNS / 2)}  # so each takes half
    tuning |= {} if "AEGRA_RUNS" in os.environ else QUICK_TAKEOVER
    cluster = Cluster(postgres.new_database(), tmp_path_factory.mktemp("aegra"), **tuning)
    yield cluster
    cluster.close()


@pytest.fixture
def cluster(servers):
    servers.fill()
    return servers


class Cases:
    """Runs that each explore twice: 8 model calls, 2 searches with a page each, and 2 links.

    It counts each request that reaches the model or the web. Each run waits at some model call until all have begun.
    Then they go on together, and in the thick of it `strike` is called with a case that has just made a request.
    """

    STEPS, REQUESTS = 12, 14

    def __init__(self, cluster, strike):
        self.requests = [Counter() for _ in range(RUNS)]
        self._counting, self._all_begun = threading.Lock(), threading.Barrier(RUNS)
        self._strike, self._countdown = strike, RUNS // 2
        self._waited = set()
        keys = [f"case{case}{half}" for case in range(RUNS) for half in "ab"]
        cluster.model.script, cluster.web.before_search = self._reply, self._search
        cluster.model.aux = {"judge": self._judge}
        cluster.web.pages = {f"/{key}": self._page(key, "search", f'<a href="/log/{key}">log</a>') for key in keys}
        cluster.web.unlisted = {f"/log/{key}": self._page(key, "link", f"Its sign is sign-{key}.") for key in keys}

    def repeated(self):
        """For each run, the steps and the requests that were made more than once."""
        for counts in self.requests:
            steps = Counter()
            for (step, _), count in counts.items():
                steps[step] = max(steps[step], count)
            assert (len(steps), len(counts)) == (self.STEPS, self.REQUESTS)
            yield steps.total() - len(steps), counts.total() - len(counts)

    def _count(self, key, step, request):
        case = int(re.search(r"\d+", key)[0])
        with self._counting:
            self.requests[case][f"{step} {key}", request] += 1
            due = case not in self._waited and len(self.requests[case]) > case * 5 % self.STEPS
            waits = due and request == "model"  # a page would time out, and hold up the others of its host
            if waits:
                self._waited.add(case)
            elif len(self._waited) == RUNS:
                self._countdown -= 1
                if self._countdown == 0:
                    self._strike(case)
        if waits:
            self._all_begun.wait(300)

    def _search(self, query, _):
        self._count(query, "search", "query")

    def _page(self, key, step, text):
        def respond(request):
            self._count(key, step, "page")
            request.send(page(key, f"<p>This is about {key}. {text}</p>"), kind="text/html")

        return respond

    def _judge(self, body):
        self._count(re.search(r"case\d+", prompt_of(body))[0], "judge", "model")
        return judge(body)

    def _reply(self, body):
        prompt = prompt_of(body)
        if is_explorer(body):
            key = re.search(r"Searched for: (\w+)", prompt)[1]
            found = f"sign-{key}" in prompt
            self._count(key, f"explore {found}", "model")
            return f"Its sign is sign-{key} [2]." if found else navigate("log")
        case = re.search(r"case\d+", prompt)[0]
        missing = [case + half for half in "ab" if f"sign-{case}{half}" not in prompt]
        self._count(case, f"think {len(missing)}", "model")
        return search(missing[0], intent="its sign") if missing else f"Answer: sign-{case}a [1] and sign-{case}b [2]"


@pytest.mark.slow
def test_a_killed_workers_runs_finish_and_redo_one_step_at_most(cluster):
    def strike(case):
        cluster.holder(threads[case]).kill()
        struck.append(time.monotonic())

    cases, client, struck = Cases(cluster, strike), cluster.workers[0].client, []
    threads = [client.threads.create()["thread_id"] for _ in range(RUNS)]
    for case, thread in enumerate(threads):
        client.runs.create(thread, "research", input={"question": f"What are the signs of case{case}?"})

    def ended():
        rows = cluster.sql(
            "select status, execution_params ? '_retry_count' from runs where thread_id = any(%s)", threads
        )
        time.sleep(0.3)
        return all(status not in ("pending", "running") for status, _ in rows) and rows

    statuses, moved = zip(*eventually(ended, 90 + 10 * RUNS), strict=True)
    survivor = cluster.living()
    assert statuses == ("success",) * RUNS, survivor.output[-3000:]
    steps, requests = zip(*cases.repeated(), strict=True)
    print(
        f"\n{RUNS} runs of {cases.STEPS} steps and {cases.REQUESTS} requests finished, the last of them "
        f"{time.monotonic() - struck[0]:.0f} s after the kill; {sum(moved)} were taken over."
        f"\nRuns by steps redone: {dict(sorted(Counter(steps).items()))}"
        f"\nRuns by requests repeated: {dict(sorted(Counter(requests).items()))}"
    )
    assert max(steps) == 1 and sum(steps) <= sum(moved)
    for case, thread in enumerate(threads):
        state = survivor.client.threads.get_state(thread)["values"]
        assert (state["answer"], state["usage"]["model_calls"]) == (f"sign-case{case}a and sign-case{case}b", 8)
        assert [source["url"] for source in state["sources"]] == [f"{cluster.web.url}/log/case{case}{h}" for h in "ab"]
        assert [entry["kind"] for entry in state["transcript"]].count("question") == 1


def test_a_report_pauses_for_its_plan_and_is_finished_by_another_worker(cluster):
    model, web, stalled = cluster.model, cluster.web, threading.Event()
    replies = [search("Tern"), draft("Capacity"), "The report is complete."]

    def script(body):
        if is_explorer(body):
            return reports.cited(f"{reports.SEATS[:-1]} {{200}}.")(body)
        if len(replies) == 2 and not stalled.is_set():
            stalled.set()
            model.closing.wait()
        return replies.pop(0) if replies else ""

    web.pages, web.before_search, web.searches = dict(reports.PAGES), lambda *_: None, []
    model.script = script
    model.aux = {"plan": [reports.PLAN], "section": reports.cited(f"{reports.SEATS[:-1]} {{200}}.")}
    first, second = (worker.client for worker in cluster.workers)
    thread = first.threads.create()["thread_id"]
    paused = first.runs.wait(
        thread, "research", input={"question": reports.TOPIC, "mode": "report", "review_plan": True}
    )
    assert paused["status"] == "paused" and "- Capacity" in paused["plan"]

    run = second.runs.create(thread, "research", command={"resume": "accept"})
    eventually(stalled.is_set)
    cluster.holder(thread).kill()
    result = cluster.living().client.runs.join(thread, run["run_id"])
    assert "## Capacity" in result["report"] and result["citations"][0]["quote"] == reports.SEATS
    assert (web.searches, len(model.aux_requests["plan"])) == (["Tern"], 1)


def test_the_manuals_example_and_deleting_its_thread(servers, cli):
    worker = servers.living()
    servers.web.pages = {"/light": page("Lighthouse", "<p>The lighthouse was first lit in 1874.</p>")}
    servers.web.before_search = lambda *_: None
    servers.model.script = [search("lighthouse"), "It was first lit in 1874 [1].", "Answer: 1874 [1]"]
    [example] = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
    command = [aegra_python(), "-c", example.replace("http://127.0.0.1:2026", worker.url)]
    thread, answer = subprocess.check_output(command, env=servers.environment, text=True).split()
    assert answer == "1874"

    [(pages,)] = servers.sql("select count(*) from webthinker_pages")
    worker.client.threads.delete(thread)
    assert cli("runs", "delete", thread, "--database", servers.database).status == 0
    assert servers.sql("select count(*) from webthinker_pages") == [(pages - 1,)]
    assert not servers.sql("select 1 from checkpoints where thread_id = %s", thread)


def test_a_worker_is_on_loopback_and_wants_the_token(servers):
    worker = servers.living()
    sockets = psutil.Process(worker.process.pid).net_connections()
    assert [each.laddr for each in sockets if each.status == "LISTEN"] == [("127.0.0.1", worker.port)]
    run = {"assistant_id": "research", "input": {"question": "q"}}
    for header in ("", "Bearer", f"Bearer {TOKEN}x", f"Basic {TOKEN}", "Bearer 灯"):
        for path in ("/threads", "/threads/search", "/runs/wait", "/assistants/search", "/store/items/search"):
            refused = httpx.post(worker.url + path, json=run, headers={"Authorization": header.encode()})
            assert refused.status_code == 401 and "WEBTHINKER_TOKEN" in refused.text
    assert TOKEN not in worker.output and PASSWORD not in worker.output


@pytest.mark.parametrize(
    ("name", "value", "status"),
    [
        ("WEBTHINKER_TOKEN", "", 2),
        ("WEBTHINKER_DATABASE", "", 2),
        ("AEGRA_CONFIG", "missing.json", 2),
        ("REDIS_URL", "", 2),
        ("REDIS_URL", "redis://127.0.0.1:{unused}", 1),
    ],
)
@pytest.mark.slow
def test_a_worker_that_lacks_something_says_what(servers, home, name, value, status):
    given = {name: value.format(unused=free_port()), "WEBTHINKER_HOME": str(home)}
    with closing(Worker(servers.environment | given)) as worker:
        assert worker.process.wait(90) == status
        [line] = worker.output.splitlines()
        assert name in line
