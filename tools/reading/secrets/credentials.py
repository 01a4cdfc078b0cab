"""Find the secrets in a document's text: by Kingfisher's rules for their shapes, and by the labels beside them."""

import re
import threading
from collections.abc import Iterator
from functools import cache
from pathlib import PurePath

from kingfisher_sdk import Rules, Scanner

from ..code import is_code
from ..formats import WRITTEN_SUFFIXES
from .fields import Span, in_json, in_pairs, in_tables, in_terraform_state
from .labels import HINT, LABEL, MIN_CHARS, SURE, is_placeholder, is_secret, looks_made_up, may_be_secret
from .lists import all_but_labels, is_list_of_secrets, is_named_for_secrets
from .programs import in_program, is_expression

SECRET_HALF = re.compile(r"(?:secret|secret-access-key|passphrase|security-token)$")
"""Kingfisher hides the findings that only complete another. Most are names of accounts, but these rules' are secret."""
# Kingfisher passes over a key that is cut short, and an address whose host looks like an example.
PRIVATE_KEY = re.compile(
    r"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn])*+((?:[A-Za-z\d+/]{40}|Proc-Type|Version|Comment).*?)(?=-----END|\Z)",
    re.DOTALL,
)
PUTTY_KEY = re.compile(r"PuTTY-User-Key-File(-\d.*?(?:Private-MAC: \w+|\Z))", re.DOTALL)
# A password in an address runs to the last @, since people leave its slashes and @ signs unescaped.
URL_PASSWORD = re.compile(
    r"://[^\s:/\[\"<>]{0,200}+:(?!(?:\d+|\W{0,2}(?i:port)\W?)[/?#\"',)])([^\s\"<>]{1,200})@(?=[\w\[/])"
)
DSN_PASSWORD = re.compile(r":(?<=\w:)(?!//)([^\s\"<>]{1,200})@(?:tcp6?\(|unix\(|\(|/\w|[\w.-]+:\d+/)")
ORACLE_PASSWORD = re.compile(r"(?:jdbc:oracle:\w+:|(?:sqlplus|expdp|impdp) (?:-\w )?)\w+/([^\s@]{1,200})")
PGPASS = re.compile(r"^[\w.*/-]++:(?:\d{4,5}|\*)(?::[A-Za-z_*][\w.@-]*+){2}:((?:\\:|[^\s:])++)\r?$", re.MULTILINE)
SHAPES = (PRIVATE_KEY, PUTTY_KEY, URL_PASSWORD, DSN_PASSWORD, ORACLE_PASSWORD, PGPASS)

LABEL_ALONE = re.compile(rf"{SURE}\**[:：]\**\s*$", re.IGNORECASE)
LONE_COLUMN = re.compile(rf"[\w ]{{0,30}}?{SURE}\n", re.IGNORECASE)
"""A CSV file with one column is read as plain text."""
ASSIGNMENT = re.compile(
    rf"(?P<label>{LABEL})(?:\]|%5D)?\\?[\"'*`]{{0,2}} {{0,9}}(?:=>|:=|[:=：>])(?:\*\*(?= ))?[ \t]{{0,40}}",
    re.IGNORECASE,
)
MENTION = re.compile(
    rf"{SURE}(?:(?: (?:for|of|to)(?: \S{{1,40}}){{1,4}}?)?(?P<verb> is:? | was |是|为)| - | )|Bearer ", re.IGNORECASE
)
BEFORE_PASSWORD = re.compile(
    # Options of commands.
    r"(?:--password|(?:sshpass|mongo\w{0,9}|(?:docker|podman|az) login)(?: \S+){0,12}? -p|redis-cli(?: \S+){0,12}? -a"
    r"|(?:sqlcmd|zip)(?: \S+){0,12}? -P) +(?!-)"
    r"|(?:mysql|mariadb|sshpass)[\w-]{0,20}+(?: \S+){0,12}? -p(?=\S)|curl .{0,200}?-u \S+?:"
    # Files of settings that put a space between a name and its value, and a posted form.
    r"""|login \S+\s+password\s+|name=\\?"password\\?"\s+|^\s*+(?:password|requirepass) +(?=\S+\s*$)"""
    rf"|^\s*+(?:ENV|ARG|setenv|setx) \w*(?i:{SURE}|secret) +(?!=)"
    # SQL and function calls.
    rf"""|(?i:{SURE}(?: |\((?=\S{{1,100}}["']\)))|identified (?:with \w+ )?by )(?=["'][^\s,.)])"""
    r"|IDENTIFIED BY (?!PASSWORD|RANDOM)"
    rf"""|\w\( ?["']\w*(?i:{SURE})["'], ?(?=["'])"""
    # Beside a user's name.
    r"""|\b(?i:login|credentials)\**:\** [a-z][\w.@-]*+ ?/ ?(?=[^\s/]{1,100}(?:\s|$))"""
    r"""|\b(?:user|username|login)["']? ?[:=] ?\S{1,100} ["']?pass["']? ?[:=] ?"""
)
"""What follows one of these is a password, whatever it looks like."""
STAND_IN = re.compile(r"(?:[a-z]+_)*password")
"""A manual writes `PASSWORD 'new_password'` to show where one goes."""
COMMAND_HINT = re.compile("curl |mysql|mariadb|mongo|redis-cli|sqlcmd|zip |login|identified ")
NAMED_KEY = re.compile(r"""[_-](?<!public.)key["']? ?[:=] ?["']?([\w+/=-]{8,})""", re.IGNORECASE)
"""STRIPE_KEY holds a secret and sort_key does not. Only the value tells them apart."""
STATEMENT = re.compile(r"pass(?:word|phrase|code)\b.* is:? $|(?:密[码碼]|口令)[是为]$", re.IGNORECASE)
CONDITION = re.compile(r"\b(?:if|when|whether|unless|that|because|an?|no|each|every|any)\b[^.,;]*$", re.IGNORECASE)
STATE = re.compile(
    r"\w+(?:ed|ing|[ai]ble|[ae]nt|ive|al|ary|ory|ous|less|ful|ly)|(?:in|un)?(?:correct|valid|secure|safe|known|set)"
    r"|wrong|right|empty|blank|long|short|good|fine|easy|simple|secret|private|unique|given|shown|hidden|lost|stolen"
    r"|forgotten|reset|here|there|below|above|enough|dead|obsolete",
    re.IGNORECASE,
)
"""These words say something about a password, and do not give it."""
LAST_WORD = re.compile(r"([A-Za-z\d]+)(?:[.,;!](?:\s|$)|[，。]|\s*$)")
QUOTED = re.compile(r"""\\"(.+?)\\"|"((?:\\.|[^"\\])*+)"|'([^']*+)'|`([^`]*+)`|“([^”]{0,200})”""")
WORD = re.compile(r"\S{4,}?(?=[.,;)`\"']{0,4}(?:\s|$)|[&;][\w.%\[\] ]{1,30}=|</|[，。；]|\",|\"\})|\S+")
REST_OF_WORD = re.compile(r"\S*")
DESCRIPTION = re.compile(r"\b(?:the|an?|your?|of|to|is|for|if|or|and|must|be|not|see)\b|\.$", re.IGNORECASE)
OPEN_QUOTATION = re.compile(r"""(["'`])(?:set-|proxy-)?$""", re.IGNORECASE)
MAX_PASSPHRASE_WORDS = 8
MAX_LABEL_WORDS = 4
MAX_FIELD_CHARS = 300
MAX_VALUE_CHARS = 100

TOKEN = re.compile(r"[^\s\"'`&;,=|<>()\[\]{}:/?]{8,}")
LETTERS_AND_DIGITS = re.compile(r"[A-Za-z\d]{12,}")
SYLLABLE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")

_compiling = threading.Lock()


def in_document(path: PurePath, text: str) -> list[Span]:
    """The spans come in no order, and may overlap."""
    spans = [*in_text(text), *in_tables(text), *in_pairs(text)]
    if is_code(path.name) or path.suffix.lower() == ".ipynb":
        spans = [*(span for span in spans if not is_expression(text, span)), *in_program(text)]
    is_data = path.suffix.lower() not in WRITTEN_SUFFIXES
    if is_data:
        spans += [*in_json(text), *in_terraform_state(text)]
        if column := LONE_COLUMN.match(text):
            spans.append((column.end(), len(text)))
    if is_list_of_secrets(path, text):
        spans += all_but_labels(text)
    elif (is_data and spans) or is_named_for_secrets(path):
        # Where there is one secret, others may stand under labels that say nothing.
        spans += (token.span() for token in TOKEN.finditer(text) if _looks_random(token[0]))
    return spans


def in_text(text: str) -> Iterator[Span]:
    yield from _scanned(text)
    for shape in SHAPES:
        yield from (found.span(1) for found in shape.finditer(text) if not is_placeholder(found[1]))
    for key in NAMED_KEY.finditer(text):
        if _looks_random(key[1]) or (key[0].startswith("_KEY=") and looks_made_up(key[1])):
            yield key.span(1)
    start = 0
    is_announced = False
    for line in text.split("\n"):
        if is_announced and (words := line.split()):
            is_announced = False
            if len(words) == 1 and may_be_secret(words[0]) and not words[0].endswith(":") and "```" not in line:
                yield start, start + len(line)
        if HINT.search(line.lower()) or COMMAND_HINT.search(line.lower()):
            yield from ((start + first, start + last) for first, last in _in_line(line))
            is_announced = bool(LABEL_ALONE.search(line[-60:]))
        start += len(line) + 1


def repeats(text: str, secrets: set[str]) -> Iterator[Span]:
    """Find where a secret that was found comes again without its label."""
    tokens = {token for secret in secrets for token in TOKEN.findall(secret) if token == secret or _looks_random(token)}
    tokens = set(filter(looks_made_up, tokens))
    if tokens:
        yield from (token.span() for token in TOKEN.finditer(text) if token[0].rstrip(".") in tokens)


@cache
def _scanner() -> Scanner:
    """It only matches patterns. Kingfisher asks providers about a secret through its Validator, which we never use."""
    return Scanner(Rules(confidence="low"))


def _scanned(text: str) -> Iterator[Span]:
    with _compiling:
        scanner = _scanner()
    data = text.encode()
    spans = [
        (finding.location["start_offset"], finding.location["end_offset"])
        for finding in scanner.scan(data)
        if (finding.visible or SECRET_HALF.search(finding.rule_id)) and not is_placeholder(finding.secret)
    ]
    # Kingfisher counts bytes, and a page counts characters.
    places = {0: 0}
    previous = 0
    for offset in sorted({offset for span in spans for offset in span}):
        places[offset] = places[previous] + len(data[previous:offset].decode(errors="ignore"))
        previous = offset
    yield from ((places[start], places[end]) for start, end in spans)


def _in_line(line: str) -> Iterator[Span]:
    done = 0
    for found in ASSIGNMENT.finditer(line):
        if found.end() >= done and (span := _assigned(line, found)):
            start, done = _whole(line, span)
            yield start, done
    done = 0
    for found in MENTION.finditer(line):
        if found.end() >= done and (span := _mentioned(line, found)):
            start, done = _whole(line, span)
            yield start, done
    for found in BEFORE_PASSWORD.finditer(line):
        if span := _value_at(line, found.end()):
            value = line[slice(*span)]
            if may_be_secret(value) and not STAND_IN.fullmatch(value):
                yield _whole(line, span)


def _assigned(line: str, found: re.Match[str]) -> Span | None:
    start = found.end()
    label = found["label"]
    if found["sure"]:
        label = "password"
    value = _value_at(line, start)
    if not value:
        return None
    word = line[slice(*value)]
    if value[0] > start:  # It is in quotation marks.
        if is_secret(label, word):
            return value
        return None
    if found["header"] or found["cookie"]:
        end = _header_end(line, found)
        if is_secret(label, line[start : min(end, start + MAX_FIELD_CHARS)]):
            return start, end
        return None
    if _is_field_to_the_end(line, found):
        rest = line[start:].rstrip()
        if is_secret(label, rest) and (len(word) < MIN_CHARS or may_be_secret(word)):
            return start, start + len(rest)
    # In a sentence, an ordinary word after the colon is only the next word.
    stands_alone = found[0].endswith("=") or not line.startswith(" ", value[1]) or word.isdigit()
    if is_secret(label, word) and (stands_alone or looks_made_up(word)):
        return value
    return None


def _mentioned(line: str, found: re.Match[str]) -> Span | None:
    value = _value_at(line, found.end())
    if not value:
        return None
    word = line[slice(*value)]
    is_quoted = value[0] > found.end()
    if found["verb"] and is_quoted and may_be_secret(word):
        return value
    if looks_made_up(word) and "=" not in word.rstrip("="):
        return value
    if _states_a_password(line, found):
        return value
    return None


def _states_a_password(line: str, found: re.Match[str]) -> bool:
    """Tell "The password is otter." from "The password is wrong." and "If the password is short, …"."""
    word = LAST_WORD.match(line, found.end())
    if not word or not STATEMENT.match(found[0]) or CONDITION.search(line, max(found.start() - 60, 0), found.start()):
        return False
    return may_be_secret(word[1]) and not STATE.fullmatch(word[1])


def _value_at(line: str, start: int) -> Span | None:
    if quoted := QUOTED.match(line, start):
        return quoted.span(quoted.lastindex or 0)
    if word := WORD.match(line, start, start + MAX_VALUE_CHARS):
        return word.span()
    return None


def _whole(line: str, value: Span) -> Span:
    """A long word is judged by its beginning, but all of it is masked."""
    start, end = value
    if end - start == MAX_VALUE_CHARS and (rest := REST_OF_WORD.match(line, end)):
        return start, rest.end()
    return value


def _header_end(line: str, found: re.Match[str]) -> int:
    """A header runs to the end of its line, or of the quotation that holds it."""
    opening = OPEN_QUOTATION.search(line, max(found.start() - 10, 0), found.start())
    if opening and (closing := line.find(opening[1], found.end())) >= 0:
        return closing
    return len(line)


def _is_field_to_the_end(line: str, found: re.Match[str]) -> bool:
    """Tell whether the line is a short label and one value, which may be a phrase."""
    if len(line) > MAX_FIELD_CHARS or len(line[: found.start()].split()) > MAX_LABEL_WORDS or found[0].endswith(">"):
        return False
    words = line[found.end() :].split()
    if len(words) == 1:
        return not re.search(r"[&;]\S+=|[，。`]", words[0])
    return len(words) <= MAX_PASSPHRASE_WORDS and not DESCRIPTION.search(line, found.end()) and "=" not in line


def _looks_random(token: str) -> bool:
    """In a random string, capitals, small letters and digits take turns more often than in a name."""
    return any(len(SYLLABLE.findall(run)) * 3 > len(run) for run in LETTERS_AND_DIGITS.findall(token))
