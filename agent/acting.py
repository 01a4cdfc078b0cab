"""Decide whether a form could change something, and so needs the user's approval."""

import re
from urllib.parse import urlsplit

from ..core.evidence import Page
from ..core.forms import BUTTON, NEVER_FILLED, NO_FORM, Button, Form
from ..tools.forms.fields import MAX_FIELDS, describe
from ..tools.forms.steps import Values, as_json, filled_by
from .context import Context

HIDDEN_CHARS = 1000
# A page can mislead the model that judges it. These plainest cases are therefore not left to the model.
PLAIN_ACT = re.compile(
    r"\W*(?:(?:delete|remove|(?:un)?subscribe|buy|purchase|pay|check ?out|vote|(?:log|sign) ?(?:out|up))\b"
    r"|删除|刪除|退订|退訂|购买|購買)",
    re.IGNORECASE,
)


async def press_could_change(context: Context, page: Page, label: str) -> bool:
    """A button that is pressed after fields were filled in may send them, so it is judged as their form would be."""
    return await could_change(context, page, NO_FORM, Button("", "", "GET"), {BUTTON: [label]})


async def could_change(context: Context, page: Page, form: Form, button: Button, values: Values) -> bool:
    """A GET is meant only to read, but not every site keeps to that. Without a verdict, the form is taken to act."""
    if button.method != "GET" or any(each.kind in NEVER_FILLED or each.sent_as == "_method" for each in form.fields):
        return True
    hidden = {field.sent_as: list(field.values) for field in form.fields if field.kind == "hidden"}
    names = [button.label, *values.get(BUTTON, []), urlsplit(button.action).path.rstrip("/").rpartition("/")[2]]
    if any(map(PLAIN_ACT.match, names)):
        return True
    reply = await context.aux.ask(
        "form",
        title=page.title,
        url=page.url,
        fields=describe(form, MAX_FIELDS),
        hidden=hidden and as_json(hidden)[:HIDDEN_CHARS],
        action=button.action,
        values=as_json(filled_by(page.pressed) | values),
    )
    return not reply or re.findall(r"\b(?:reads|acts)\b", reply["text"].casefold())[:1] != ["reads"]
