"""Score short answers on a file of questions: `python -m webthinker.evals.answers FILE [options]`.

Rows are HotpotQA's (whose paragraphs become the corpus) or `{question, answer}`. Each finished question is appended to
`--output`, and a second start carries on from there.
"""

import argparse
import asyncio
import json
import logging
import re
import statistics
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..core.language import HAN
from ..core.settings import Settings
from ..graphs import research_graph


def words(text: str) -> list[str]:
    plain = re.sub(r"[^\w\s]", "", text.casefold())
    return [word for word in re.findall(f"[{HAN}]|[^\\s{HAN}]+", plain) if word not in ("a", "an", "the")]


def is_right(answer: str, gold: str) -> bool:
    """Token F1 of 0.5 or more, or the gold answer within the answer."""
    given, wanted = words(answer), words(gold)
    shared = (Counter(given) & Counter(wanted)).total()
    return bool(shared) and (
        4 * shared >= len(given) + len(wanted) or f" {' '.join(wanted)} " in f" {' '.join(given)} "
    )


def write_corpus(rows: list[dict[str, Any]], folder: Path) -> None:
    folder.mkdir(parents=True)
    paragraphs = {context["title"]: context["paragraph_text"] for row in rows for context in row["contexts"]}
    for number, (title, text) in enumerate(paragraphs.items()):
        (folder / f"{number}.md").write_text(f"# {title}\n\n{text}\n", "utf-8")


def read_rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines() if line.strip()]


def score(rows: list[dict[str, Any]], numbers: list[int], settings: Settings, output: Path) -> dict[str, Any]:
    graph = research_graph(settings)
    done = {row["row"]: row for row in read_rows(output)} if output.exists() else {}
    for number in (number for number in numbers if number not in done):
        row = rows[number - 1]
        question = row.get("question") or row["question_text"]
        gold = row.get("answer") or row["answers_objects"][0]["spans"][0]
        result = asyncio.run(graph.ainvoke({"question": question}))
        done[number] = {
            "row": number,
            "question": question,
            "gold": gold,
            "right": is_right(result["answer"], gold),
            **result,
        }
        with output.open("a", encoding="utf-8") as file:
            file.write(json.dumps(done[number], ensure_ascii=False) + "\n")
        logging.warning(
            "%d %s %.0f s: %s (gold: %s)", number, done[number]["right"], result["seconds"], result["answer"], gold
        )
    results = [done[number] for number in numbers]
    usages = [result["usage"] for result in results]
    return {
        "n": len(results),
        "right": sum(result["right"] for result in results),
        "right_and_cited": sum(result["right"] and bool(result["citations"]) for result in results),
        "mean_seconds": round(statistics.mean(result["seconds"] for result in results), 1),
        "most_seconds": max(result["seconds"] for result in results),
        "mean_tokens_read": round(statistics.mean(usage["prompt_tokens"] - usage["cached_tokens"] for usage in usages)),
        "mean_tokens_written": round(statistics.mean(usage["completion_tokens"] for usage in usages)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Settings come from WEBTHINKER_* variables.")
    parser.add_argument("file", type=Path)
    parser.add_argument("--rows", default="1-30", help="counted from 1, such as 1-30 or 2,5,9")
    parser.add_argument("--output", type=Path, required=True)
    arguments = parser.parse_args()
    rows, settings = read_rows(arguments.file), Settings.load()
    if "contexts" in rows[0]:
        settings = replace(settings, corpus=arguments.output.with_suffix(".corpus"))
        if settings.corpus and not settings.corpus.exists():
            write_corpus(rows, settings.corpus)
    ranges = [part.partition("-") for part in arguments.rows.split(",")]
    numbers = [number for low, _, high in ranges for number in range(int(low), int(high or low) + 1)]
    print(json.dumps(score(rows, numbers, settings, arguments.output)))


if __name__ == "__main__":
    main()
