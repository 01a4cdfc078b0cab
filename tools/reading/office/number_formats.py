"""A spreadsheet's number as its format shows it. Dates are written year first, which no reader can mistake."""

import re
from collections.abc import Callable
from datetime import datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache, partial

from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

# Chinese, Japanese and Korean Excel have dates and times of their own among the numbered formats.
NUMBERED_FORMATS = (
    dict.fromkeys([*range(27, 32), 36, *range(50, 59)], "yyyy-mm-dd")
    | dict.fromkeys(range(32, 36), "h:mm:ss")
    | BUILTIN_FORMATS
    | {44: '"$"#,##0.00;("$"#,##0.00)'}
)
TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|General|[Ee][+-]|.', re.IGNORECASE | re.DOTALL)
DIGITS = ("0", "#", "?")
FRACTION = re.compile(r"(?P<whole>[#0?] +)?[#0?]+ */ *(?:(?P<fixed>[1-9]\d*)|(?P<places>[#0?]+))")
EXACT = Context(prec=700, rounding=ROUND_HALF_UP)


def shown(stored: str, code: str, from_1904: bool = False, exact: bool = False) -> str:
    """With `exact`, the digits that the format would round away are kept."""
    try:
        return _formatter(code, from_1904, exact)(float(stored))
    except (ValueError, ArithmeticError):
        return stored


def _general(number: float) -> str:
    """Excel keeps 15 digits; the rest is the noise of binary fractions."""
    text = f"{number + 0:.15g}"
    if 1e-9 <= abs(number) < 1e-4:
        return format(Decimal(text), "f")
    return text


@lru_cache(maxsize=1024)
def _formatter(code: str, from_1904: bool, exact: bool) -> Callable[[float], str]:
    sections: list[list[str]] = [[]]
    for token in TOKEN.findall(code[:255]):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    letters = "".join(token for token in sections[0] if len(token) == 1).lower()
    if re.search(r"\[(h+|m+|s+)\]", code, re.IGNORECASE):
        return _duration
    if set(letters) & set("ymdhs"):
        return partial(_moment, letters, MAC_EPOCH if from_1904 else WINDOWS_EPOCH)
    if code in ("", "General") or re.search(r"\[[<>=]", code):
        return _general  # Formats with conditions are also shown as plain numbers.
    if "/" in letters:
        shape = FRACTION.search(_literal(sections[0]))
        if shape and not exact:
            return partial(_fraction, shape)
        return _general

    def by_sign(number: float) -> str:
        if number < 0 and len(sections) > 1 and set(sections[1]) & set(DIGITS):
            text = _number(sections[1], -number, exact)
            if re.search(r"[-−(▲△▼]", text):
                return text
            return f"-{text}"  # The format marks a negative number by its colour alone.
        return _sign(number) + _number(sections[0], abs(number), exact)

    return by_sign


def _sign(number: float) -> str:
    return "-" if number < 0 else ""


def _fraction(shape: re.Match[str], number: float) -> str:
    size = Fraction(abs(number))
    if shape["fixed"]:
        denominator = int(shape["fixed"])
        numerator = int(size * denominator + Fraction(1, 2))
    else:
        numerator, denominator = size.limit_denominator(10 ** len(shape["places"]) - 1).as_integer_ratio()
    whole, rest = divmod(numerator, denominator)
    text = f"{numerator}/{denominator}"
    if not rest:
        text = str(whole)
    elif whole and shape["whole"]:
        text = f"{whole} {rest}/{denominator}"
    before = shape.string[: shape.start()].rstrip("#0?")
    return f"{_sign(number)}{before}{text}{shape.string[shape.end() :]}".strip()


def _duration(days: float) -> str:
    minutes, seconds = divmod(round(abs(days) * 86400), 60)
    return f"{_sign(days)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def _moment(letters: str, epoch: datetime, days: float) -> str:
    moment = from_excel(days, epoch)
    if isinstance(moment, time):
        moment = datetime.combine(epoch, moment)
    moment += timedelta(seconds=0.5)
    clock = ""
    if "s" in letters:
        clock = "%H:%M:%S"
    elif "h" in letters:
        clock = "%H:%M"
    day = ""
    if "y" in letters and "d" not in letters:
        day = "%Y-%m" if "m" in letters else "%Y"
    elif "d" in letters or not clock:
        day = "%Y-%m-%d"
    return f"{moment:{day} {clock}}".strip()


def _literal(tokens: list[str]) -> str:
    text = ""
    for token in tokens:
        if token.startswith("[$"):
            text += token[2:-1].partition("-")[0]
        elif token[0] in '"\\':
            text += token[1:].removesuffix('"')
        elif token[0] not in "[_*,.@":
            text += token
    return text


def _number(tokens: list[str], number: float, exact: bool) -> str:
    places = [place for place, token in enumerate(tokens) if token in DIGITS or token.lower() == "general"]
    if not places:
        return _general(number)
    first = places[0]
    if first > 0 and tokens[first - 1] == ".":
        first -= 1
    before = tokens[:first]
    core = tokens[first : places[-1] + 1]
    after = tokens[places[-1] + 1 :]
    thousands = next((count for count, token in enumerate(after) if token != ","), len(after))
    value = Decimal(f"{number:.15g}").scaleb(2 * tokens.count("%") - 3 * thousands)
    unit = _literal(after) or ("", " thousand", " million", " billion")[min(thousands, 3)]
    return (_literal(before) + _digits(core, value, exact) + unit).strip()


def _digits(core: list[str], value: Decimal, exact: bool) -> str:
    pattern = "".join(core)
    if pattern.lower() == "general":
        return _general(float(value))
    mantissa, exponent, _ = pattern.upper().partition("E")
    whole, _, fraction = mantissa.partition(".")
    decimals = sum(map(fraction.count, DIGITS))
    if exact and (exponent or value.scaleb(decimals) != value.scaleb(decimals).to_integral_value()):
        return _general(float(value))
    if exponent:
        return f"{float(value):.{decimals}E}"
    rounded = value.quantize(Decimal(1).scaleb(-decimals), context=EXACT)
    integer, _, rest = format(rounded, ",f" if "," in whole else "f").partition(".")
    rest = rest.rstrip("0").ljust(fraction.count("0"), "0")
    integer = integer.zfill(whole.count("0"))
    if not rest and set(pattern) - set("0#?,.") and len(integer) == sum(map(core.count, DIGITS)):
        digits = iter(integer)  # The format is a mask, such as a telephone number's.
        return "".join(next(digits) if token in DIGITS else _literal([token]) for token in core)
    if rest:
        return f"{integer}.{rest}"
    return integer
