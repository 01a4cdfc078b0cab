"""Find the short answer in a model's free text."""

import re

from ...core.transcript import Final

LABEL = re.compile(
    r"^[#*_ \t]*(?:(?:final|short) answer|answer|(?:简短|簡短|最终|最終)?(?:答案|回答))[*_ ]*[:：][*_]*\s*(.+)",
    re.IGNORECASE | re.MULTILINE,
)
FINDINGS = re.compile(r"^[#* ]*Final Information[*: ]*", re.IGNORECASE | re.MULTILINE)
LATEX_TEXT = re.compile(r"\\(?:text|textbf|mathrm)\{([^{}]*)\}")
LEAD_IN = re.compile(r"\A[#*_\s]*(?:explanation|evidence|说明|說明|解释|解釋)[*_ ]*[:：][*_]*", re.IGNORECASE)


def parse_final(text: str, exploring: bool) -> Final:
    if exploring:
        return {"answer": "", "explanation": FINDINGS.split(text)[-1].strip()}
    if box := _last_box(text):
        start, end, inside = box
        answer = LATEX_TEXT.sub(r"\1", inside).replace("\\%", "%").replace("\\ ", " ").strip()
        before = re.sub(r"(\$+|\\[\[(])\s*\Z", "", text[:start])
        after = re.sub(r"\A\s*(\$+|\\[\])])", "", text[end:])
        alone = not before.rpartition("\n")[2].strip() and not after.partition("\n")[0].strip(" .。")
        explanation = before + after.lstrip(" .。") if alone else before + answer + after
        return _final(answer, LABEL.sub(r"\1", explanation))
    if labelled := LABEL.search(text):
        return _final(labelled[1], text[: labelled.start()] + text[labelled.end() :])
    first, _, rest = text.strip().partition("\n")
    return _final(first, text if first.startswith("|") else rest)


def _final(answer: str, explanation: str) -> Final:
    answer = re.sub(r"\A\*\*(.+)\*\*", r"\1", answer.strip().removeprefix("# "))
    return {"answer": answer.strip(), "explanation": LEAD_IN.sub("", explanation).strip()}


def _last_box(text: str) -> tuple[int, int, str] | None:
    start = text.rfind("\\boxed{")
    if start < 0:
        return None
    inside, depth = start + len("\\boxed{"), 1
    for index in range(inside, len(text)):
        depth += {"{": 1, "}": -1}.get(text[index], 0)
        if not depth:
            return start, index + 1, text[inside:index]
    return None
