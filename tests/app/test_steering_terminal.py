"""Steering from a real terminal, and the commands for a report's versions."""

import logging
import os
import sys
import threading
from contextlib import suppress

import pytest

from support.processes import Fork, eventually
from support.reports import TOPIC, sections_of
from support.servers import Reply, draft, edit, judge, prompt_of, search
from support.steering import WHICH, clarify
from webthinker.app.progress import Progress

needs_pty = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminal")
ANSWER = "Answer: 1874 [1]"


def in_terminal(name, arguments, environment, redirected):
    from webthinker.app.cli import main

    os.environ.clear()
    os.environ.update(environment)
    os.login_tty(os.open(name, os.O_RDWR))
    if redirected:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    with open(0) as sys.stdin, open(1, "w") as sys.stdout, open(2, "w", buffering=1) as sys.stderr:
        main(arguments)


class Terminal:
    def __init__(self, arguments, redirected):
        self.ours, self.theirs = os.openpty()
        os.set_blocking(self.ours, False)
        self.output = b""
        self.process = Fork(target=in_terminal, args=(os.ttyname(self.theirs), arguments, dict(os.environ), redirected))
        self.process.start()

    def shows(self, text):
        with suppress(BlockingIOError):
            self.output += os.read(self.ours, 100_000)
        return text.encode() in self.output

    def type(self, line, after):
        eventually(lambda: self.shows(after))
        os.write(self.ours, f"{line}\n".encode())

    def close(self):
        self.process.kill()
        os.close(self.ours)
        os.close(self.theirs)


@pytest.fixture
def terminal(flags):
    opened = []

    def start(*more, redirected=False):
        opened.append(Terminal(["ask", "When was it lit?", *flags, "--no-explorer", *more], redirected))
        return opened[-1]

    yield start
    for each in opened:
        print(each.output.decode())  # shown if the test has failed
        each.close()


@needs_pty
def test_a_question_is_answered_and_remarks_are_typed_at_the_terminal(terminal, model):
    sent = threading.Event()
    checking = threading.Event()
    typing = threading.Event()
    model.script = [clarify(), lambda _: sent.wait(60) and search("lighthouse"), ANSWER, "Answer: granite [1]"]
    model.aux["judge"] = lambda body: checking.set() or (typing.wait(60) and judge(body))
    shell = terminal()
    shell.type("2", after="press Enter to let the model decide")
    assert shell.shows(WHICH) and shell.shows("2. Marrow Head")
    eventually(lambda: len(model.requests) == 2)
    shell.type("请简短", after="")
    eventually(lambda: shell.shows("The remark waits"))
    sent.set()

    # The run ends while the second remark is being typed.
    eventually(lambda: shell.shows("Taken up: 请简短") and checking.is_set())
    shell.type("", after="")
    eventually(lambda: shell.shows("Type your remark"))
    typing.set()
    shell.type("And the rock?", after="")
    eventually(lambda: shell.shows("done ·"))
    assert "answers: Marrow Head" in prompt_of(model.requests[1]) and "请简短" in prompt_of(model.requests[2])
    assert "And the rock?" in prompt_of(model.requests[3]) and shell.shows("granite")


@needs_pty
@pytest.mark.parametrize(("flags_added", "redirected"), [(["--json"], False), ([], True)])
def test_a_program_that_is_started_from_a_terminal_is_not_asked(terminal, model, flags_added, redirected):
    model.script = ["Answer: 1874"]
    shell = terminal(*flags_added, redirected=redirected)
    eventually(lambda: shell.shows("done ·"))
    assert "clarify" not in str(model.requests[0]["tools"]) and not shell.shows("remark")


def test_a_section_is_edited_and_its_versions_are_compared(cli, flags, ferries, monkeypatch, tmp_path):
    editor = tmp_path / "editor.py"
    editor.write_text(
        "import sys, pathlib; file = pathlib.Path(sys.argv[1]); "
        "file.write_text(file.read_text().replace('200', '900').replace('Capacity', 'Seats'))"
    )
    monkeypatch.setenv("VISUAL", f'"{sys.executable}" "{editor}"')
    ferries.script = [search("ferry"), Reply(calls=draft("Capacity").calls + draft("Speed").calls), "Done."]
    first = cli("report", TOPIC, *flags, "--no-explorer", "--run-id", "r").out
    assert "Its sections are: Summary; Capacity; Speed" in cli("edit", "r", "Noise").err
    assert "900 passengers" in sections_of(cli("edit", "r", "capacity").out)["Seats"]
    cli("show", "r", "-o", "report.md")
    assert "900 passengers on each crossing [1] (*unsupported*)" in (tmp_path / "report.md").read_text()

    ferries.script = [Reply(calls=edit("Speed", operation="remove").calls + draft("Fares").calls), "Done."]
    cli("resume", "r", "Fares, not speed")
    assert cli("versions", "r").out == f"1  {TOPIC}\n2  Edit “Seats” by hand\n3  Fares, not speed\n"
    assert "## [-Capacity-]{+Seats+}\n\nThe Tern carries [-200-]{+900+} passengers" in cli("versions", "r", 2).out
    kinds = [(each["kind"], each["heading"][0][1]) for each in cli("versions", "r", 3, "--json").rows[0]]
    assert kinds[-2:] == [("added", "Fares"), ("removed", "Speed")]

    ferries.script = [edit("Fares", "first", operation="move"), "Done."]
    cli("resume", "r", "Fares first")
    assert cli("versions", "r", 4).out in ("## Fares (moved)\n", "## Seats (moved)\n")
    assert cli("versions", "r", 1, "--restore").out.startswith(first.rstrip())
    assert cli("versions", "r", 9).status == 2


def test_notices_are_held_back_while_the_user_types_and_come_from_any_thread(capsys):
    progress = Progress()
    progress.handle(logging.makeLogRecord({"msg": "first", "levelno": logging.INFO}))
    progress.hold_back()
    record = logging.makeLogRecord({"msg": "second", "levelno": logging.INFO})
    other = threading.Thread(target=progress.handle, args=(record,), daemon=True)
    other.start()
    other.join(60)
    assert not other.is_alive() and capsys.readouterr().err == "first\n"
    progress.catch_up()
    assert capsys.readouterr().err == "second\n"
