"""The word-level difference between two texts."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webthinker.report.differences import compared

PARTS = ["the", "Tern", " ", " ", ". ", "\n", "渡", "轮", "。", "[1]", "3.5", "é", "🙂"]
TEXTS = st.lists(st.sampled_from(PARTS)).map("".join)


@given(TEXTS, TEXTS)
def test_both_texts_can_be_read_back(old, new):
    stretches = compared(old, new)
    assert "".join(text for kind, text in stretches if kind != "added") == old
    assert "".join(text for kind, text in stretches if kind != "removed") == new


@pytest.mark.parametrize(
    ("old", "new", "removed", "added"),
    [
        ("It carries 1,200 people [1]. It is new.", "It carries 1,900 people [1]. It is new.", "1,200", "1,900"),
        ("The ferry is very slow in winter.", "The ferry is quite fast in winter.", "very slow", "quite fast"),
        ("这艘渡轮在冬天很慢[1]。", "这艘渡轮在夏季很慢[1]。", "冬天", "夏季"),
        ("Tern号载客200人。", "Skua号载客200人。", "Tern", "Skua"),
        ("It is fast [1].", "It is fast [12].", "[1]", "[12]"),
        ("Tickets are sold on the quay.", "Dogs may ride the upper deck.", None, None),
    ],
)
def test_only_the_words_that_changed_are_marked(old, new, removed, added):
    changed = [each for each in compared(old, new) if each[0] != "same"]
    assert changed == [("removed", removed or old), ("added", added or new)]
