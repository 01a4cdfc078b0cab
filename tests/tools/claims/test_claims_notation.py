"""The readers' notation stays true where claims are checked and tables are computed with."""

import pytest

from support.servers import prompt_of, search
from webthinker.tools.computing.typed import typed_table

TANK = "The tank holds {} litres."
TOLL = "The toll is ~~30~~45 crowns."


@pytest.mark.parametrize(
    ("claimed", "written"),
    [
        ("10⁶", "10^6"),
        ("10^{6}", "10⁶"),
        ("1,000,000", "10^6"),
        ("3.2 million", "3.2×10^6"),
        ("0.001", "10^−3"),
        ("1024", "2^10"),
        ("1.75", "1 3/4"),
        ("1¾", "1 3/4"),
        ("1,200", "1,200[^3]"),
    ],
)
def test_the_same_value_in_another_notation_is_supported(verify, claimed, written):
    [row] = verify([(TANK.format(claimed), TANK.format(written))])
    assert row["verdict"] == "supported"


def test_another_value_with_the_same_digits_is_never_supported(verify):
    pairs = [
        *((claimed, written) for claimed in ("106", "10", "6", "10^-6") for written in ("10^6", "10⁶")),
        *((claimed, written) for claimed in ("13/4", "134", "3/4", "1") for written in ("1 3/4", "1¾")),
        *[("10^6", "106"), ("34", "3/4"), ("3", "3/4"), ("8", "∛8"), ("10102", "1010₂"), ("10^-10", "10^-9")],
    ]
    rows = verify([(TANK.format(claimed), TANK.format(written)) for claimed, written in pairs])
    assert [pair for pair, row in zip(pairs, rows, strict=True) if row["verdict"] == "supported"] == []


def test_a_raised_number_that_may_be_a_footnotes_mark_refutes_nothing(verify):
    [row] = verify([(TANK.format("45"), TANK.format("45^2"))])
    assert row["verdict"] == "uncertain"


@pytest.mark.parametrize(
    ("claim", "evidence"),
    [
        ("The toll is 30 crowns.", TOLL),
        ("The toll is 3045 crowns.", "~~The toll is 3045 crowns.~~"),
        ("Dogs ride the ferry free.", "~~Cats pay.~~ ~~Dogs ride the ferry free.~~ Birds are banned."),
        ("The ferry sails on Monday.", "The ferry sails on ~~Monday~~ Friday."),
    ],
)
def test_a_claim_that_rests_on_struck_text_is_in_doubt(verify, claim, evidence):
    [row] = verify([(claim, evidence)])
    assert (row["verdict"], row["reason"]) == ("uncertain", "The source has struck this out.")
    assert row["quote"].count("~~") == 2


def test_what_stands_beside_struck_text_is_judged_as_usual(verify):
    rows = verify([(f"The toll is {toll} crowns.", TOLL) for toll in (45, 3045)])
    assert [(row["verdict"], row["quote"]) for row in rows] == [("supported", TOLL), ("unsupported", TOLL)]


def test_the_judge_is_told_what_the_marks_mean_only_where_there_are_some(verify, model):
    model.aux["judge"] = ["1 «The toll is» yes"] * 2
    for evidence in (TOLL, "The toll is 45 crowns."):
        verify([("The toll is 45 crowns.", evidence)], "--base-url", model.base_url)
    assert ["is struck out" in prompt_of(asked) for asked in model.aux_requests["judge"]] == [True, False]


async def test_the_thinker_is_told_what_the_marks_mean(model, ask, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "toll.html").write_text("<html><p>The toll is <s>30</s> 45 crowns.")
    model.script = [search("toll"), "The toll is 45 crowns [1]."]
    result = await ask(corpus=tmp_path / "docs")
    assert "is struck out" in prompt_of(model.requests[-1])
    assert result["citations"][0]["quote"] == "The toll is ~~30~~ 45 crowns."


def test_a_struck_figure_is_not_summed_and_the_result_says_so():
    table = typed_table("| Port | Toll\n| Ness | ~~30~~45\n| Tern | ~~20~~\n| ~~Skua~~ | ~~9~~\n| Marrow | 5[^1]")
    assert (table.columns[1].sql_type, table.columns[1].values.split("\n")) == ("BIGINT", ["45", "", "5"])
    assert table.notes == [
        "1 row(s) are struck out, and are left out (~~Skua~~ | ~~9~~)",
        """in "Toll", 2 cell(s) have text that is struck out ('~~30~~45', '~~20~~'), which is left out""",
    ]
