"""The page translates the server's messages by their English, which must therefore stay the source's."""

import json
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PUT_TOGETHER = {"The search failed", "The navigate failed", "No space left on device", "the PDF is a scan of 1 page"}


def test_each_translated_message_is_one_that_the_server_gives():
    folders = ("app", "runs", "nodes", "report", "agent", "tools", "models", "core")
    source = "".join(file.read_text("utf-8") for folder in folders for file in (ROOT / folder).rglob("*.py"))
    source = re.sub(r'"\n *f?"', "", source)
    rows = re.findall(r'^  (\[".*"\]),$', (ROOT / "app/web/static/messages-zh-Hans.js").read_text("utf-8"), re.M)
    assert len(rows) > 100
    stale = []
    for english, chinese in map(json.loads, rows):
        assert all(int(place) <= english.count("{}") for place in re.findall(r"\{(\d)\}", chinese)), english
        phrases = {phrase.strip() for phrase in re.split(r"\{\}|[().,:]| (?=that may)", english)} - PUT_TOGETHER
        stale += [phrase for phrase in phrases if phrase not in source]
    assert not stale, "Reword these in messages-zh-Hans.js as the source now has them"
