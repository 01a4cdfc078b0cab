"""Where a model's text is cut into claims."""

import pytest

from webthinker.core.evidence import Page, Passage
from webthinker.tools.citations import statements
from webthinker.tools.passages import sentences


@pytest.mark.parametrize("first", ["The total is 689700", "The total is 1234567", "It is rich in vitamin C"])
def test_a_cited_sentence_ends_at_its_full_stop(first):
    passage = Passage(Page(url="https://a.example/", title="", text=first), 0, len(first))
    found = statements(f"{first} [1]. Kestrel is led by Dr. Tern [1].", [passage])
    assert [each.claim for each in found if each.text] == [f"{first}.", "Kestrel is led by Dr. Tern."]


def test_a_figure_ends_a_sentence_and_an_items_number_does_not():
    text = "The total is 689700. Kestrel leads.\n12. Skua follows."
    cut = [text[start:end] for start, end in sentences(text)]
    assert cut == ["The total is 689700.", "Kestrel leads.", "12. Skua follows."]
