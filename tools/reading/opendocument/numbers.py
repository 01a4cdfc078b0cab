"""A number's style as one of Excel's format codes, so that a workbook reads the same in both formats.

A cell also stores the text that it shows, but 1.234 and 03/04/24 mean different things in different countries.
"""

from ..office.package import Element, attribute, children, tag, text_of

DATE_PARTS = {"year": "yyyy", "month": "mm", "day": "dd", "hours": "h", "minutes": "mm", "seconds": "ss"}
MAX_DIGITS = 30


def format_code(style: Element, known: dict[str, str]) -> str:
    """`known` are the styles before it. A style for negative numbers points to the one for the others."""
    if tag(style) in ("date-style", "time-style"):
        code = " ".join(DATE_PARTS.get(tag(part), "") for part in children(style))
        if attribute(style, "truncate-on-overflow") == "false":
            return "[h]:mm:ss"
        return code
    own = "".join(_part(part, tag(style) == "percentage-style") for part in children(style))
    by_condition = {
        attribute(each, "condition").replace(" ", ""): known.get(attribute(each, "apply-style-name"), "")
        for each in children(style, "map")
    }
    positive = by_condition.get("value()>=0") or by_condition.get("value()>0")
    if positive:
        return f"{positive};{by_condition.get('value()<0', own)}"[:255]
    if by_condition:
        return ""
    return own


def _count(part: Element, name: str) -> int:
    return min(int(attribute(part, name) or 0), MAX_DIGITS)


def _part(part: Element, is_percentage: bool) -> str:
    match tag(part):
        case "number":
            return _digits(part)
        case "scientific-number":
            return f"{_digits(part)}E+00"
        case "fraction":
            return "# ?/?"
        case "text" | "currency-symbol":
            quoted = '"' + text_of(part).replace('"', "") + '"'
            if is_percentage:
                return quoted.replace("%", '"%"')
            return quoted
    return ""


def _digits(part: Element) -> str:
    if not attribute(part, "decimal-places"):
        return "General"
    code = "0" * _count(part, "min-integer-digits") or "#"
    if attribute(part, "grouping") == "true":
        code = f"#,##{code}"
    if places := _count(part, "decimal-places"):
        shown = places
        if attribute(part, "min-decimal-places"):
            shown = _count(part, "min-decimal-places")
        code += "." + ("0" * shown).ljust(places, "#")
    return code + "," * (attribute(part, "display-factor").partition(".")[0].count("0") // 3)
