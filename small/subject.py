"""A report's subject: the words of its topic that every planned section repeats."""

import re

from ..agent.context import Context
from ..agent.plans import planned_items
from ..tools.terms import terms

WORD = re.compile(r"[A-Za-z0-9À-ӿ]+(?:[-_.][A-Za-z0-9À-ӿ]+)*[+#]*")


def subject_of(context: Context) -> str:
    """As the topic spells and orders them. Chinese words are left out, since nothing marks where one ends."""
    topic = context.topic
    items = planned_items(context.transcript.plan)
    if len(items) < 2:
        return ""
    shared = set(terms(topic)).intersection(*map(terms, items))
    words = dict.fromkeys(WORD.findall(topic))
    return " ".join(word for word in words if terms(word) and shared.issuperset(terms(word)))
