"""What people call the columns of their own files, as `field_name` spells them."""

import re
from collections import Counter

from ...core.errors import UsageError

# The first that a file has is the question: "topic" beside "question" is a group.
QUESTION = (
    *("question", "question text", "问题", "問題", "题目", "題目", "questions"),
    *("prompt", "problem", "query", "input", "q", "task", "topic", "topics", "主题", "主題"),
)
ANSWER = re.compile(
    r"(?:(?:correct|final|gold|golden|expected|reference|accepted|alternative|other) )?answers?(?: \d+| text)?"
    r"|(?:answer )?aliases|(?:标准|参考|正确|標準|參考|正確)?答案\d*"
)
# These count only where no column is plainly the answer. Beside such a column, a "reference" is more likely a source.
ANSWER_OTHERWISE = (
    *("ground truth", "gold", "expected", "expected output", "target", "ideal"),
    *("correct choice", "correct option", "correct"),
    *("reference", "solution", "output", "response", "回答", "a"),
)
START = ("start", "start url")
CHOICES = ("choices", "options")
EVIDENCE = ("evidence", "证据", "證據")
GROUPS = (
    *("level", "difficulty", "domain", "category", "subject", "topic", "type", "language", "lang"),
    *("难度", "難度", "类别", "類別", "领域", "領域"),
)


def is_answer(name: str) -> bool:
    return bool(ANSWER.fullmatch(name)) or name in ANSWER_OTHERWISE


def header_rank(names: list[str]) -> tuple[bool, ...]:
    """Rank a row as a header, the weightiest sign first. A title like "Topic,Rivers" loses to a row with answers."""
    if any(name in QUESTION for name in names):
        return any(map(is_answer, names)), "question" in names, len(names) > 1
    return ()


def check_names(names: list[str], place: str) -> None:
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise UsageError(f'{place}: two columns are named "{twice[0]}". Rename or remove one.')


def no_questions(label: str, seen: str) -> UsageError:
    return UsageError(f'{label} has no column of questions: {seen}. Name one "question", and the answers "answer".')
