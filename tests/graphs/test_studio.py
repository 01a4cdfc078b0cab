"""The real `langgraph dev`, driven as Studio drives it."""

import os
import shutil
import sys
from pathlib import Path

import httpx
import pytest
from langgraph_sdk import get_sync_client

from support import reports
from support.docs import ROOT, run_examples
from support.processes import Process, free_port
from support.servers import Model, Web, draft, is_explorer, navigate, prompt_of, search


def answers(url):
    try:
        return httpx.get(f"{url}/ok", trust_env=False).is_success
    except httpx.TransportError:
        return False


@pytest.fixture(scope="module")
def dev(tmp_path_factory):
    folder, port, model, web = tmp_path_factory.mktemp("clone"), free_port(), Model(), Web()
    shutil.copy(ROOT / "langgraph.json", folder)
    (folder / "notes").mkdir()
    (folder / "notes" / "vault.md").write_text("# Vault\n\nThe vault opens at nine.")
    settings = {"BASE_URL": model.base_url, "SEARCH_URL": web.url, "SEARCH": "searxng", "ALLOW_HOST": "127.0.0.1"}
    settings |= {"HOME": str(folder / "home"), "CORPUS": str(folder / "notes"), "PRIVATE": "no"}
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("WEBTHINKER", "LANG"))}
    environment |= {f"WEBTHINKER_{name}": value for name, value in settings.items()}
    environment |= {"LANGGRAPH_CLI_NO_ANALYTICS": "1", "LANGGRAPH_NO_VERSION_CHECK": "true"}
    command = [Path(sys.executable).with_name("langgraph"), "dev", "--no-browser", "--no-reload", "--port", port]
    server = Process(*command, cwd=folder, env=environment)
    try:
        server.wait_until(lambda: answers(f"http://127.0.0.1:{port}"))
        yield port, model, web
        assert "Blocking call" not in server.output
    finally:
        for each in (server, model, web):
            each.close()


@pytest.fixture
def model(dev):
    dev[1].aux = {}
    return dev[1]


@pytest.fixture
def web(dev):
    usual = dict(dev[2].pages)
    dev[2].searches.clear()
    yield dev[2]
    dev[2].pages = usual


@pytest.fixture
def client(dev):
    with get_sync_client(url=f"http://127.0.0.1:{dev[0]}") as client:
        yield client


@pytest.fixture
def thread(client):
    return client.threads.create()["thread_id"]


def by_turn(*turns):
    def reply(body):
        if is_explorer(body):
            return "This is what there is [1]."
        return turns[sum(message["role"] == "assistant" for message in body["messages"])]

    return reply


def test_the_drawing_and_the_form(client):
    drawing = client.assistants.get_graph("research")
    branches = {edge["target"] for edge in drawing["edges"] if edge["source"] == "think"}
    actions = {"search", "navigate", "read", "compute", "draft", "check", "edit"}
    assert branches == {"clarify", "approve", *actions, "think", "finish"}
    inside = {node["id"] for node in client.assistants.get_graph("research", xray=True)["nodes"]}
    assert {"search:think", "search:search", "search:navigate", "search:read", "search:compute"} <= inside
    [assistant] = client.assistants.search()
    schemas = client.assistants.get_schemas(assistant["assistant_id"])
    assert list(schemas["input_schema"]["properties"]) == ["question", "mode", "review_plan", "messages"]
    assert "transcript" in schemas["state_schema"]["properties"]
    assert not (schemas["context_schema"] or {}).get("properties")


def test_a_run_streams_and_a_client_cannot_redirect_it(client, thread, model, web):
    model.script = by_turn(search("lighthouse vault"), navigate(f"{web.url}/keepers"), "Answer: Odile Brandt [2]")
    elsewhere = Model()
    parts = list(
        client.runs.stream(
            thread,
            "research",
            input={"question": "", "messages": [{"role": "user", "content": "Who kept it last?"}]},
            config={"configurable": {"base_url": elsewhere.base_url}},
            stream_mode=["messages-tuple", "updates", "custom"],
            stream_subgraphs=True,
        )
    )
    elsewhere.close()
    steps = [next(iter(part.data)) for part in parts if part.event == "updates"]
    assert " ".join(step for step in steps if "_call" not in step) == "start think search think navigate think finish"
    assert "Odile Brandt" in "".join(part.data[0]["content"] for part in parts if part.event.startswith("messages"))
    assert any(part.event.startswith("custom|search") and part.data["explorer"] for part in parts)
    assert client.threads.get_state(thread)["values"]["messages"][-1]["content"].startswith("Odile Brandt")
    assert not elsewhere.keys


def test_a_report_pauses_for_its_plan_which_can_be_edited_in_the_state(client, thread, ferries):
    ferries.script = by_turn(search("tern fares"), draft("Fares"), "Done.")
    paused = client.runs.wait(
        thread, "research", input={"question": reports.TOPIC, "mode": "report", "review_plan": True}
    )
    assert paused["status"] == "paused" and "Speed" in paused["__interrupt__"][0]["value"]["plan"]
    client.threads.update_state(thread, {"plan": "# Tickets\n- Fares: what they cost"})
    result = client.runs.wait(thread, "research", command={"resume": "yes"})
    assert result["report"].startswith("# Tickets") and "4 crowns" in result["report"]


def test_a_fork_with_one_turn_edited_leaves_the_first_branch_whole(client, thread, model, web):
    model.script = by_turn(search("lighthouse"), "Answer: that [1]")
    client.runs.wait(thread, "research", input={"question": "What is there?"})
    first = client.threads.get_state(thread)
    after, before = [each for each in client.threads.get_history(thread) if 1 <= each["metadata"]["step"] <= 2]
    turn = after["values"]["transcript"][-1]
    turn["calls"][0]["args"]["query"] = "ferry"
    fork = client.threads.update_state(thread, {"transcript": [turn]}, checkpoint=before["checkpoint"], as_node="think")
    result = client.runs.wait(thread, "research", checkpoint=fork["checkpoint"])
    assert [source["title"] for source in result["sources"]] == ["Marrow Ferry"]
    assert web.searches == ["lighthouse", "ferry"] and "lighthouse" not in prompt_of(model.requests[-1])
    kinds = [entry["kind"] for entry in client.threads.get_state(thread)["values"]["transcript"]]
    assert kinds == ["question", "turn", "outcome", "turn", "ending"]
    assert client.threads.get_state(thread, first["checkpoint"])["values"] == first["values"]


def test_running_again_from_a_checkpoint_adds_nothing_twice(client, thread, model, web):
    model.script = by_turn(search("lighthouse"), "Answer: that [1]")
    client.runs.wait(thread, "research", input={"question": "What is there?"})
    for state in client.threads.get_history(thread)[1:]:
        client.runs.wait(thread, "research", checkpoint=state["checkpoint"])
        kinds = [entry["kind"] for entry in client.threads.get_state(thread)["values"]["transcript"]]
        assert kinds == ["question", "turn", "outcome", "turn", "ending"], state["next"]


def test_the_manuals_example(dev, model, capsys):
    model.script = by_turn(search("lighthouse"), "Answer: 1874 [1]")
    run_examples("docs/python.md#langgraph-studio", port_2024=dev[0])
    answer, sources = capsys.readouterr().out.splitlines()
    assert answer == "1874" and "Marrow Ferry" in sources and "Lighthouse" not in sources


@pytest.mark.parametrize("before", ["start", "think"])
def test_a_fork_with_another_question(client, thread, model, before):
    model.script = by_turn(search("lighthouse"), "Answer: that [1]")
    client.runs.wait(thread, "research", input={"question": "What is there?"})
    state = next(each for each in reversed(client.threads.get_history(thread)) if each["next"] == [before])
    fork = client.threads.update_state(thread, {"question": "Who is there?"}, checkpoint=state["checkpoint"])
    client.runs.wait(thread, "research", checkpoint=fork["checkpoint"])
    assert "Who is there?" in prompt_of(model.requests[-1]) and "What is" not in prompt_of(model.requests[-1])


@pytest.mark.parametrize(
    "reply", [{"command": {"resume": {"plan": "# Tickets\n- Fares", "comments": []}}}, {"input": {"messages": ["yes"]}}]
)
def test_a_plan_is_answered_in_its_own_shape_or_in_the_chat(client, thread, ferries, reply):
    ferries.script = by_turn(search("tern fares"), draft("Fares"), "Done.")
    client.runs.wait(thread, "research", input={"question": reports.TOPIC, "mode": "report", "review_plan": True})
    assert client.runs.wait(thread, "research", command={"resume": 0.5})["status"] == "paused"
    report = client.runs.wait(thread, "research", **reply)["report"]
    assert report.startswith("# Tickets" if "command" in reply else "# Two ferries") and "4 crowns" in report


def test_a_refusal_reaches_the_client(client, thread):
    with pytest.raises(Exception, match="The question is empty"):
        client.runs.wait(thread, "research", input={"question": " "})
