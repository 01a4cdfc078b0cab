import re

import pytest

from support import files
from support.reports import FARE, RAMP, SEATS, SPEED, also_script, by_heading, cited, sections_of
from support.servers import Reply, check, draft, edit, navigate, page, prompt_of, search
from webthinker.models.scripted import cases_in

DONE = "The report is complete."


def last_result(model):
    return model.requests[-1]["messages"][-1]["content"]


async def test_a_report_has_a_title_a_summary_sections_sources_and_a_tally(ferries, report, web):
    ferries.script = [search("ferry"), draft("Speed"), draft("Capacity"), DONE]
    result = await report()
    assert result["report"] == (
        "# Two ferries\n\n## Summary\n\nThe Tern carries 200 passengers [1].\n\n"
        f"## Capacity\n\n{SEATS[:-1]} [1].\n\n## Speed\n\n{SPEED[:-1]} [2].\n\n"
        f"## Sources\n\n- [1] [Tern ferry]({web.url}/tern)\n- [2] [Skua ferry]({web.url}/skua)\n\n"
        "Claims checked: 3 supported, 0 uncertain, 0 unsupported.\n"
    )
    assert [each["quote"] for each in result["citations"]] == [SEATS, SEATS, SPEED]
    assert (result["status"], result["answer"]) == ("done", "The Tern carries 200 passengers.")
    assert result["usage"]["model_calls"] == len(ferries.requests) + sum(map(len, ferries.aux_requests.values()))
    assert "- Speed: knots" in prompt_of(ferries.requests[0])


async def test_the_main_prompt_only_grows_and_shows_what_was_drafted(ferries, report):
    ferries.aux["section"] = cited("The Tern takes 200 passengers per crossing {200}.")
    ferries.script = [search("ferry"), draft("Capacity"), check(), search("Skua"), DONE]
    await report()
    prompts = list(map(prompt_of, ferries.requests))
    assert all(map(str.startswith, prompts[1:], prompts))
    number = re.search(r"\[(\d)\] Tern ferry", prompts[1])[1]
    assert prompts[2].endswith(f"The Tern takes 200 passengers per crossing [{number}].")


async def test_a_draft_draws_on_pages_that_were_clicked_and_passages_never_shown(model, report, web):
    filler = "".join(f"<p>Keeper number {n} kept the log of the lamp. {'Fog came. ' * 40}</p>" for n in range(30))
    last = "The station grew over the years and gained several buildings. The foghorn was installed in 1931."
    web.unlisted["/keepers"] = page("Keepers", f"{filler}<h2>Later years of the station</h2><p>{last}</p>")
    model.aux["section"] = cited("The foghorn was installed in 1931 {foghorn was}.")
    model.script = [search("lighthouse"), navigate("roll of keepers", intent="log"), draft("Foghorn"), DONE]
    result = await report("The lighthouse")
    assert "1931" not in prompt_of(model.requests[-2])
    assert result["sources"][0]["url"].endswith("/keepers")


async def test_calls_of_one_turn_write_after_they_search_and_in_order(ferries, report):
    calls = search("ferry").calls + draft("Speed").calls + draft("Fares").calls + check().calls
    ferries.script = [Reply(calls=calls), DONE]
    result = await report()
    assert list(sections_of(result["report"])) == ["Summary", "Speed", "Fares", "Sources"]
    assert "- Fares: 9 words" in last_result(ferries)


@pytest.mark.parametrize(
    ("change", "headings"),
    [
        (edit("Speed", operation="remove"), ["Capacity", "Fares"]),
        (edit('"speed"', "Remove."), ["Capacity", "Fares"]),
        (edit("Speed", "move first"), ["Speed", "Capacity", "Fares"]),
        (edit("Speed", "rename: Pace"), ["Capacity", "Pace", "Fares"]),
        (edit("Fares", "before Capacity", operation="move"), ["Fares", "Capacity", "Speed"]),
        (edit("Capacity", "move after Speed"), ["Speed", "Capacity", "Fares"]),
        (edit("2. Speed", 'Call it "Pace".', operation="rename"), ["Capacity", "Pace", "Fares"]),
        (edit("Access", "On ramps, after Capacity", operation="insert"), ["Capacity", "Access", "Speed", "Fares"]),
        (edit("Fares", "Remove the vagueness, and mention the ramp"), ["Capacity", "Speed", "Fares"]),
    ],
)
def test_an_edit_leaves_every_other_byte_alone(ferries, cli, flags, change, headings):
    ferries.script = [search("ferry"), draft("Capacity"), draft("Speed"), draft("Fares"), DONE, change, DONE]
    before = sections_of(cli("report", "Ferries", *flags, "--no-explorer", "--run-id", "r").out)
    after = sections_of(cli("resume", "r", "Please change it").out)
    assert list(after) == ["Summary", *headings, "Sources"]
    rewritten = ["Fares"] * ("ramp" in str(change.calls) and "Access" not in headings)
    assert [name for name in before if name in after and before[name] != after[name]] in (
        rewritten,
        [*rewritten, "Sources"],
    )
    assert after.get("Pace", before["Speed"]) == before["Speed"]
    text_changed = rewritten or len(headings) != 3
    assert len(ferries.aux_requests["summary"]) == (2 if text_changed else 1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (edit("Colour", "Add red"), "The sections are: Capacity"),
        (edit("Seating capacity", operation="remove"), "no section 'Seating capacity'. The sections are: Capacity"),
        (edit("Seating capacity", "remove"), "no section 'Seating capacity'"),
        (edit("Cap", "rename: Seats"), "no section 'Cap'"),
        (edit("Capacity in winter", "Add figures"), "no section 'Capacity in winter'"),
        (edit("Capacity", operation="melt"), "rewrite, insert"),
        (edit("Capacity", "somewhere", operation="move"), "say where"),
        (edit("Capacity"), "what to change"),
    ],
)
async def test_a_bad_edit_is_explained_and_changes_nothing(ferries, report, change, cause):
    ferries.script = [search("ferry"), draft("Capacity"), change, DONE]
    assert list(sections_of((await report())["report"])) == ["Summary", "Capacity", "Sources"]
    assert cause in last_result(ferries)


async def test_an_edit_need_not_write_out_or_check_again_what_it_keeps(ferries, report):
    kept = "The Tern takes 200 passengers per crossing"
    ferries.aux["section"] = by_heading(
        Facts=f"{kept} {{200}}.\n\n{FARE[:-1]} {{crowns}}.", Facts_edit=f"AFTER ¶0\n{SPEED[:-1]} {{knots}}.\nDELETE ¶2"
    )
    ferries.script = [search("ferry"), draft("Facts", "Tern ferry"), edit("Facts", "Skua knots, not fares"), DONE]
    assert sections_of((await report())["report"])["Facts"] == f"{SPEED[:-1]} [2].\n\n{kept} [1].\n\n"
    judged = [text for body in ferries.aux_requests["judge"] for text, _ in cases_in(prompt_of(body))]
    assert judged.count(f"{kept}.") == 1


async def test_check_names_each_kind_of_problem_and_may_be_repeated_after_a_change(ferries, report):
    ferries.aux["section"] = by_heading(
        Capacity=f"{SEATS[:-1]} {{200}}. Penguins nest in Paris {{200}}. The hull weighs 977 tonnes.",
        Speed=f"{SEATS[:-1]} {{200}}.",
    )
    ferries.script = [search("ferry"), draft("Capacity"), check(), draft("Speed", "Tern"), check(), DONE]
    await report()
    for line in (
        "- Capacity: 17 words, 1 of 3 claims supported",
        "Unsupported claim in Capacity: “Penguins",
        "Claim with no source in Capacity: “The hull",
        "Repetition in Speed, repeating Capacity",
        "Thin section to fill out: Speed",
        "not yet covered: Fares: tickets",
    ):
        assert line in last_result(ferries)
    assert "covered: Speed" not in last_result(ferries)


@pytest.fixture
def written(ferries, report):
    async def run(text, **overrides):
        ferries.aux["section"] = cited(text)
        ferries.aux.pop("summary")
        ferries.script = [search("ferry"), draft("Facts", "Tern Skua ferry"), DONE]
        result = await report(**overrides)
        return result, sections_of(result["report"])["Facts"].strip()

    return run


async def test_a_failed_claim_goes_back_to_the_writer_once_and_otherwise_stays_marked(written, ferries):
    ferries.aux["rewrite"] = cited("1. The Tern carries 200 passengers {200}.\n2. The Skua reaches 45 knots {knots}.")
    result, text = await written(
        "The Tern carries 900 passengers {200}. The Skua reaches 40 knots {knots}. "
        f"{FARE[:-1]} {{200}}. The hull weighs 977 tonnes. So take the Tern."
    )
    assert text == (
        f"The Tern carries 200 passengers [1]. The Skua reaches 40 knots [2] (*unsupported*). "
        f"{FARE[:-1]} [1] (*unsupported*). The hull weighs 977 tonnes (*no source*). So take the Tern."
    )
    assert len(ferries.aux_requests["rewrite"]) == 1
    assert result["uncited"] == ["The hull weighs 977 tonnes."]
    tally = "2 unsupported. Claims with no source: 1. Sentences of analysis or advice, which cite nothing: 1.\n"
    assert result["report"].endswith(tally)


async def test_each_cell_of_a_table_is_checked_with_its_row_and_column(written, ferries, web):
    web.pages["/both"] = page("Ferry crews", "<table><tr><th>Ferry<th>Crew<th>Cars<tr><td>Tern<td>11<td>35</table>")
    ferries.aux["judge"] = ["1 no: The crew is 11.\n2 «Tern | 11 | 35» yes"]
    result, text = await written("Ferry | Crew | Cars\n--|--|--\nTern | 35 | 35 | {Crew}")
    assert text == "| Ferry | Crew | Cars |\n| --- | --- | --- |\n| Tern | 35 [1] (*unsupported*) | 35 [1] |"
    assert [each["claim"] for each in result["citations"]] == ["Tern, Crew: 35", "Tern, Cars: 35"]
    assert "Tern | 11 | 35" in result["citations"][1]["quote"]


async def test_a_heading_that_cites_is_a_claim_and_a_cells_mark_is_not_lent_to_the_next(written):
    _, text = await written(
        "### It carries 900 {200}\n\n| Ferry | Seats | Verdict |\n|--|--|--|\n| Tern | 200 {200} | Good |"
    )
    assert text.startswith("It carries 900 [1] (*unsupported*)") and text.endswith("| Tern | 200 [1] | Good |")


@pytest.mark.parametrize("form", ["{chart}\n{table}", "Seats differ.\n{chart}\n\n{table}", "{table}\n\n{chart}"])
async def test_a_table_is_marked_as_a_chart_and_no_figure_in_it_goes_unchecked(written, form):
    table = "| Ferry | Passengers |\n|---|---|\n| Tern | 200 {200} |\n| Skua | 90 |"
    result, text = await written(form.format(chart="<!-- chart: bar -->", table=table))
    assert text.endswith(
        "<!-- chart: bar -->\n\n| Ferry | Passengers |\n| --- | --- |\n| Tern | 200 [1] |\n| Skua | 90 (*no source*) |"
    )
    assert result["uncited"] == ["Skua, Passengers: 90"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("SEATS (Source {200}) SPEED<sup>{knots}</sup>", "SEATS [1]. SPEED [2]."),
        ('"SEATS" {200} It is popular.', '"SEATS." [1] It is popular.'),
        ("1、SEATS{200}\n2、SPEED{knots}", "1. SEATS [1].\n2. SPEED [2]."),
        ("- Ferries\n\t- SEATS {200}", "- Ferries\n    - SEATS [1]."),
        ("- **Seating Capacity:** SEATS {200}", "- **Seating Capacity:** SEATS [1]."),
        ("Source: the operator\nSEATS {200}", "SEATS [1]."),
        ("```\nThe Tern carries 200 passengers on each crossing {200}.\n```", "SEATS [1]."),
        ("SEATS {200}\n\n**It weighs 977 tonnes**", "SEATS [1].\n\n**It weighs 977 tonnes** (*no source*)"),
    ],
)
async def test_markdown_as_models_write_it(written, ferries, text, expected):
    _, section = await written(text.replace("SEATS", SEATS).replace("SPEED", SPEED))
    assert section == expected.replace("SEATS", SEATS[:-1]).replace("SPEED", SPEED[:-1])


async def test_no_number_link_or_source_that_was_not_read_reaches_the_report(written, web):
    result, text = await written(
        f"## Facts\n{SEATS[:-1]} {{200}}[42]. See [this](http://made.up/a), www.made.up or ![x](https://made.up/i.png)"
        " <img src=x> [^9].\n\n**References**\n[1] Made Up, 2020. http://made.up/b\n- Another Made Up"
    )
    assert "made.up" not in result["report"].lower().replace("made up", "made.up")
    assert text == f"{SEATS[:-1]} [1]. See this, … or x \\<img src=x> (*no source*)."
    assert re.findall(r"\]\((.+?)\)", result["report"]) == [f"{web.url}/tern"]


@pytest.mark.parametrize(
    ("topic", "given", "asked", "heading"),
    [
        ("Ferries, in 600-800 words", {}, "About 210 words, in the topic's language", "Summary"),
        ("Trends in Chinese ferries", {"words": 1000}, "About 300 words, in the topic's", "Summary"),
        ("Ferries. Write it in Chinese.", {}, "characters, in Simplified Chinese", "摘要"),
        ("介紹渡輪的發展，約一千字", {}, "About 300 characters, in Traditional Chinese", "來源"),
        ("请用英文写一份渡轮报告", {}, "words, in English", "Sources"),
        ("Ferry names of 12 characters in French", {}, "About 600 words, in the topic's", "Sources"),
        ("渡轮的发展，写一千二百字", {}, "About 360 characters", "来源"),
        ("渡轮，1.5万字左右", {}, "About 4500 characters", "来源"),
        ("Ferries in 900 words", {"words": 100}, "About 30 words", "Sources"),
        ("Ferries", {"language": "zh-TW"}, "in Traditional Chinese", "來源"),
    ],
)
async def test_language_and_length_come_from_the_topic_or_the_settings(ferries, report, topic, given, asked, heading):
    ferries.script = [search("ferry"), draft("Capacity"), DONE]
    assert heading in sections_of((await report(topic, **given))["report"])
    assert asked in prompt_of(ferries.aux_requests["section"][0])


async def test_side_calls_that_cannot_be_parsed_end_nothing(ferries, report):
    ferries.aux |= {"plan": ["I would rather not."], "summary": ["<think>hm"]}
    ferries.script = [search("ferry"), draft("Capacity"), DONE]
    result = await report("Ferries")
    assert result["report"].startswith(f"# Ferries\n\n## Summary\n\n{SEATS[:-1]} [1].")


async def test_no_report_is_written_from_nothing(ferries, report):
    ferries.script = [search("zeppelin"), draft("Capacity"), "Zeppelins are long."]
    result = await report()
    assert (result["report"], result["answer"]) == ("", "Nothing was found.")
    assert not ferries.aux_requests["section"]


@pytest.mark.parametrize("limit", [{"max_steps": 3}, {"max_steps": 6}, {"max_steps": 11}, {"max_tokens": 8000}])
async def test_limits_cover_every_role_and_leave_a_report(ferries, report, limit):
    ferries.aux["section"] = cited("On each crossing the Tern carries 200 passengers {200}.")
    ferries.script = [search("ferry"), *(draft(f"Part {letter}", "Tern capacity") for letter in "abcdefghijklmn")]
    result = await report(**limit)
    usage = result["usage"]
    assert usage["model_calls"] <= limit.get("max_steps", 99)
    assert usage["prompt_tokens"] + usage["completion_tokens"] <= limit.get("max_tokens", 10**6)
    assert result["status"] == "budget"
    assert len(sections_of(result["report"])) >= 3 and "## Summary" in result["report"]


async def test_the_papers_tags(ferries, report, monkeypatch):
    also_script(ferries, monkeypatch, "edit", "You read a request", ["Section: Fares\nChange: add to it"])
    ferries.script = [
        "<|begin_search_query|>ferry<|end_search_query|>",
        "<|begin_write_section|>Fares\nThe price of tickets<|end_write_section|>",
        "Now a look. <|begin_check_article|>It is perfect.<|end_check_article|>",
        "<|begin_edit_article|>In the Fares section, mention the ramp.<|end_edit_article|>",
        "<think>I have finished my work.",
    ]
    assert "ramp" in sections_of((await report(protocol="inline"))["report"])["Fares"]
    thought = prompt_of(ferries.requests[-1])
    assert re.search(r"Now a look. <\|begin_check_article\|>\nOutline.*?\n<\|end_check_article\|>", thought, re.DOTALL)
    assert "perfect" not in thought


async def test_a_small_model_writes_on_one_subject_at_a_time(ferries, report):
    ferries.aux["paragraph"] = lambda body: f"From 1: {SPEED if '(Skua)' in prompt_of(body) else SEATS}"
    ferries.script = [
        "Missing: facts\nSearch: ferry",
        "Missing: a section\nDraft: Overview\nInstructions: capacity and speed",
        "Missing: a check\nCheck: the report",
        "Missing: nothing\nFinish: the report",
    ]
    result = await report(small=True)
    assert (
        sections_of(result["report"])["Overview"]
        == f"### Tern\n\n{SEATS[:-1]} [1].\n\n### Skua\n\n{SPEED[:-1]} [2].\n\n"
    )
    tasks = [body["messages"][-1]["content"] for body in ferries.aux_requests["paragraph"]]
    assert not any(SEATS in task and SPEED in task for task in tasks)


async def test_a_small_models_figures_go_into_a_table_and_its_flourishes_are_cut(ferries, report, web):
    def sizes(name, *values):
        rows = "".join(
            f"<tr><td>{item}<td>{value} metres"
            for item, value in zip(("length", "beam", "draught"), values, strict=True)
        )
        return page(
            f"{name} ferry size",
            f"<table>{rows}</table><h2>Hull</h2><p>The {name} has a hull of steel plates for its size.</p>",
        )

    def about(body):
        return "Tern" if "(Tern)" in body["messages"][-1]["content"] else "Skua"

    web.pages = {"/tern": sizes("Tern", 41, 9, 3), "/skua": sizes("Skua", 28, 6, 2)}
    ferries.aux["rows"] = lambda body: f"From 1: length | {41 if about(body) == 'Tern' else 82} metres"
    ferries.aux["paragraph"] = lambda body: (
        f"From 1: The {about(body)} has a hull of steel plates, making it very safe."
    )
    ferries.aux["judge"] = lambda _: "Yes"
    ferries.script = [
        "Missing: facts\nSearch: ferry",
        "Missing: it\nDraft: Size",
        "Missing: nothing\nFinish: the report",
    ]
    section = sections_of((await report(small=True))["report"])["Size"]
    assert "| Tern | length | 41 metres [1]" in section and "| Skua | length | 82 metres [2] (*un" in section
    assert "The Tern has a hull of steel plates [1]" in section and "very safe" not in section


async def test_the_writer_and_the_reader_are_told_a_passages_file(ferries, report, corpus):
    (corpus / "fleet.pdf").write_bytes(files.pdf_of(files.written(RAMP), files.written(SEATS)))
    ferries.script = [search("Tern passengers"), draft("Capacity"), DONE]
    result = await report(corpus=corpus, private=False)
    assert "fleet.pdf>" in prompt_of(ferries.aux_requests["section"][0])
    assert "), fleet.pdf, p. 2\n" in result["report"]
