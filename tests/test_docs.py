"""The manual's Python examples run."""

import re
from pathlib import Path

import pytest

from support.servers import search

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(("page", "printed"), [("README.md", "1874 [{"), ("docs/python.md", "search {'query'")])
def test_example(model, web, monkeypatch, capsys, page, printed):
    values = {"BASE_URL": model.base_url, "SEARCH_URL": web.url, "ALLOW_HOST": "127.0.0.1", "EXPLORER": "no"}
    for name, value in values.items():
        monkeypatch.setenv(f"WEBTHINKER_{name}", value)
    model.script = [search("lighthouse"), "Answer: 1874 [1]"]
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    exec(example, {})
    assert capsys.readouterr().out.startswith(printed)
