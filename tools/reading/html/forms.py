"""Find a page's forms: what can be filled in, what each field is called, and where it all goes."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from ....core.forms import BUTTON, Button, Choice, Field, Form
from ....core.text import well_formed
from ..links import absolute
from .labels import numbered

MARK = "data-webthinker-field"
"""The browser numbers a page's controls in this attribute before it fills them in."""
MAX_CONTROLS = 3000
MAX_CHOICES = 10_000
MAX_FORMS = 30
LABEL_CHARS = 80
LABEL_NODES = 40
BESIDE_CHARS = 40
TICKED = ("checkbox", "radio")
SENDING = ("submit", "image")
TYPES = (
    *("text", "search", "email", "tel", "url", "number", "range", "color", "hidden", "password", "file"),
    *("date", "time", "month", "week", "datetime-local", "button", "reset", *TICKED, *SENDING),
)
TABLE_PARTS = ("table", "tbody", "thead", "tr")
UNSEEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)


def forms_in(tree: LexborHTMLParser, url: str, base: str) -> tuple[Form, ...]:
    """Fields that belong to no <form> make one form together, which only the page's scripts can send."""
    if not url.startswith("http") or tree.css_first("form, input, select, textarea") is None:
        return ()
    finder = _Finder(tree, url, base)
    forms: dict[object, Form] = {}
    for element, controls in finder.controls_by_form():
        form = finder.form(element, controls)
        shown = tuple((each.name, each.kind, len(each.choices)) for each in form.fields if each.name)
        if shown or form.buttons:
            # A site repeats its search box at the top, at the bottom and for phones.
            hidden = () if shown else form.fields
            forms.setdefault((form.action, form.method, shown, hidden, *(each[:5] for each in form.buttons)), form)
    # Forms with nothing to fill in come last, since a shop has one for each of its goods.
    kept = sorted(forms.values(), key=lambda form: not any(field.name for field in form.fields))
    return _with_unique_names(kept[:MAX_FORMS])


def _with_unique_names(forms: list[Form]) -> tuple[Form, ...]:
    names = iter(numbered([BUTTON, *(field.name for form in forms for field in form.fields if field.name)])[1:])
    labels = iter(numbered(button.label for form in forms for button in form.buttons))
    named = []
    for form in forms:
        fields = [field._replace(name=next(names)) if field.name else field for field in form.fields]
        buttons = [button._replace(label=next(labels)) for button in form.buttons]
        named.append(form._replace(fields=tuple(fields), buttons=tuple(buttons)))
    return tuple(named)


class _Finder:
    def __init__(self, tree: LexborHTMLParser, url: str, base: str) -> None:
        self._tree = tree
        self._url = url
        self._base = base
        self._has_scripts = tree.css_first(f"script, [{MARK}]") is not None
        self._labels = {_get(label, "for"): label for label in reversed(tree.css("label[for]"))}

    @cached_property
    def _by_id(self) -> dict[str, LexborNode]:
        return {_get(node, "id"): node for node in reversed(self._tree.css("[id]"))}

    def controls_by_form(self) -> Iterator[tuple[LexborNode | None, list[LexborNode]]]:
        groups: dict[int, tuple[LexborNode | None, list[LexborNode]]] = {}
        emptied = None
        for node in self._tree.css("form, input, select, textarea, button")[:MAX_CONTROLS]:
            if node.tag == "form":
                # The parser empties a form that is written between a table's rows, but its fields still belong to it.
                emptied = node if node.parent and node.parent.tag in TABLE_PARTS else None
            elif not _is_disabled(node):
                owner = self._owner(node) or emptied
                groups.setdefault(owner.mem_id if owner else 0, (owner, []))[1].append(node)
        return (group for group in groups.values() if group[0] or self._has_scripts)

    def _owner(self, node: LexborNode) -> LexborNode | None:
        if name := _get(node, "form"):
            return self._by_id.get(name)
        return _enclosing(node, "form")

    def form(self, element: LexborNode | None, controls: list[LexborNode]) -> Form:
        fields = self._fields([node for node in controls if _kind(node) not in (*SENDING, "button", "reset")])
        if element is None:
            return Form("", "GET", tuple(field for field in fields if field.name), scripted=True)
        action = self._address(_get(element, "action"))
        method = _method(_get(element, "method"))
        buttons = [self._button(node, action, method) for node in controls if _kind(node) in SENDING]
        has_handlers = "onsubmit" in element.attributes or any(map(_has_handler, controls))
        has_only_script_buttons = not buttons and any(_kind(node) == "button" for node in controls)
        is_plain = (
            action
            and _get(element, "action").partition("#")[0]
            and not (has_handlers or has_only_script_buttons)
            and all(field.sent_as for field in fields)
            and all(field.choices for field in fields if field.kind == "select")
        )
        return Form(
            action,
            method,
            tuple(fields),
            tuple(buttons),
            scripted=not is_plain and (self._has_scripts or has_handlers),
            multipart=_get(element, "enctype").lower() == "multipart/form-data",
            charset=_get(element, "accept-charset").replace(",", " ").strip().partition(" ")[0],
        )

    def _address(self, written: str) -> str:
        if not written.partition("#")[0].strip():
            return self._url.partition("#")[0]
        return well_formed(absolute("", written, self._base) or "")

    def _button(self, node: LexborNode, action: str, method: str) -> Button:
        if written := _get(node, "formaction"):
            action = self._address(written)
        method = _method(_get(node, "formmethod") or method)
        shown = _get(node, "value") if node.tag == "input" else _text(node)
        label = _tidy(shown or _get(node, "aria-label") or _get(node, "alt") or _get(node, "title")) or "Submit"
        name = _get(node, "name")
        if _kind(node) == "image":
            return Button(label, action, method, name, "", _get(node, MARK), is_picture=True)
        return Button(label, action, method, name, _get(node, "value"), _get(node, MARK))

    def _fields(self, controls: list[LexborNode]) -> list[Field]:
        groups: dict[object, list[LexborNode]] = {}
        for node in controls:
            key: object = node.mem_id
            if _kind(node) in TICKED and _get(node, "name"):
                key = _kind(node), _get(node, "name")
            if _get(node, "role") != "button":  # A style sheet opens a menu by such a box.
                groups.setdefault(key, []).append(node)
        return [self._field(group) for group in groups.values()]

    def _field(self, group: list[LexborNode]) -> Field:
        node = group[0]
        kind = _kind(node)
        label = self._label(node)
        choices: list[Choice] = []
        values = [_get(node, "value")]
        if kind in TICKED:
            choices = [Choice(self._label(box) or _ticked(box), _ticked(box), _get(box, MARK)) for box in group]
            values = [_ticked(box) for box in group if "checked" in box.attributes]
            if len(group) > 1:
                fieldset = _enclosing(node, "fieldset")
                first = fieldset and next(fieldset.iter(), None)
                label = _text(first) if first and first.tag == "legend" else ""
        elif node.tag == "select":
            choices, values = _options(node)
        elif kind == "textarea":
            values = [well_formed(node.text())]
        sent_as = _get(node, "name")
        # A field that is hidden from people is sent as it is. Sites catch programs that fill it in.
        is_unseen = "hidden" in node.attributes or UNSEEN.search(_get(node, "style"))
        if kind == "hidden" or (is_unseen and not choices and kind not in ("password", "file")):
            return Field("", "", "hidden", sent_as, tuple(values))
        name = _tidy(sent_as) or _tidy(_get(node, "id")) or label or kind
        return Field(name, label, kind, sent_as, tuple(values), tuple(choices), _get(node, MARK))

    def _label(self, node: LexborNode) -> str:
        if _kind(node) == "hidden":
            return ""
        referred = [_text(self._by_id.get(name)) for name in _get(node, "aria-labelledby").split()[:3]]
        written = self._labels.get(_get(node, "id")) or _enclosing(node, "label")
        names = (" ".join(referred), _get(node, "aria-label"), _text(written), _get(node, "placeholder"))
        return next(filter(None, map(_tidy, (*names, _get(node, "title"), _beside(node)))), "").rstrip(":： ")


def _options(select: LexborNode) -> tuple[list[Choice], list[str]]:
    """The choices of a list, and the values that are chosen."""
    choices = []
    chosen = []
    for option in select.css("option")[:MAX_CHOICES]:
        value = " ".join(well_formed(option.text()).split())
        if "value" in option.attributes:
            value = _get(option, "value")
        if "disabled" not in option.attributes:
            choices.append(Choice(_tidy(_get(option, "label") or option.text()) or value, value))
        if "selected" in option.attributes:
            chosen.append(value)
    if "multiple" in select.attributes:
        return choices, chosen
    if _get(select, "size").strip() not in ("", "0", "1"):  # A list that shows several rows starts with none chosen.
        return choices, chosen[-1:]
    return choices, chosen[-1:] or [choice.value for choice in choices[:1]]


def _is_disabled(node: LexborNode) -> bool:
    fieldset = _enclosing(node, "fieldset")
    return "disabled" in node.attributes or bool(fieldset and "disabled" in fieldset.attributes)


def _has_handler(node: LexborNode) -> bool:
    """Whether a script takes part when the control is used. One that clears a text field on a click does not count."""
    if _kind(node) in SENDING:
        return "onclick" in node.attributes
    return "onchange" in node.attributes


def _beside(node: LexborNode) -> str:
    """A field with no label has its words before it, and a box has them after it."""
    beside = node.next if _kind(node) in TICKED else node.prev
    if beside is not None and beside.tag == "-text" and len(words := _tidy(beside.text_content or "")) < BESIDE_CHARS:
        return words
    return ""


def _kind(node: LexborNode) -> str:
    written = _get(node, "type").lower()
    if node.tag == "select":
        return "multiple" if "multiple" in node.attributes else "select"
    if node.tag == "textarea":
        return "textarea"
    if node.tag == "button":
        return written if written in ("button", "reset") else "submit"
    return written if written in TYPES else "text"


def _method(written: str) -> str:
    """A browser takes PUT and DELETE for GET, but a page that writes them means a script to send them."""
    if written.upper() in ("POST", "PUT", "PATCH", "DELETE"):
        return written.upper()
    return "GET"


def _ticked(box: LexborNode) -> str:
    if "value" in box.attributes:
        return _get(box, "value")
    return "on"


def _enclosing(node: LexborNode, tag: str) -> LexborNode | None:
    outer = node.parent
    while outer is not None and outer.tag != tag:
        outer = outer.parent
    return outer


def _text(node: LexborNode | None) -> str:
    """Without the text of a list that a label wraps."""
    if node is None:
        return ""
    parts = []
    for part in islice(node.traverse(include_text=True), LABEL_NODES):
        if part.tag == "-text" and part.parent and part.parent.tag not in ("option", "textarea", "script", "style"):
            parts.append((part.text_content or "")[: 10 * LABEL_CHARS])
    return _tidy("".join(parts))


def _tidy(text: str) -> str:
    return " ".join(well_formed(text[: 10 * LABEL_CHARS]).split())[:LABEL_CHARS].strip()


def _get(node: LexborNode, name: str) -> str:
    return well_formed(node.attributes.get(name) or "")
