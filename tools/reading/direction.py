"""Put text that is stored as it is seen, from left to right, into the order in which it is read."""

import re
import unicodedata

RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
LETTER = re.compile(r"[^\W\d_]")
ARABIC = re.compile("[\u0621-\u064a\ufb50-\ufdff\ufe70-\ufefc]")
# These match a text's classes: L and R for letters, 1 for digits, $ and % for units, and . and - for what joins digits.
CLASSES = {"L": "L", "R": "R", "AL": "R", "EN": "1", "AN": "1", "ET": "$", "CS": ".", "ES": "-"}
NUMBER = r"\$*+1(?:[.-]?1)*+[$%]*+"
ARABIC_NUMBER = r"\$*+1(?:\.?1)*+[$%]*+"
"""Among Arabic words, the two ends of a range such as 10-20 are set from right to left."""
LATIN = rf"(?:{NUMBER})?L(?:[^LR]*+L)*+(?:[ .-]?{NUMBER})*+"
LEFTWARD_ISLAND = re.compile(r"R(?:[^LR]*+R)*+")
ISLAND_IN_HEBREW = re.compile(rf"{LATIN}|{NUMBER}|\$++")
ISLAND_IN_ARABIC = re.compile(rf"{LATIN}|{ARABIC_NUMBER}|\$++")
SIGN_AFTER_NUMBER = re.compile(r"([\d.,]+%?)([-−+])")
BRACKET = re.compile(r"[()\[\]{}«»]")
OPENING = str.maketrans(")]}»", "([{«")
CLOSING = str.maketrans("([{«", ")]}»")


def runs_leftward(text: str) -> bool:
    """Tell whether most of the letters are of a script such as Arabic or Hebrew."""
    leftward = len(RIGHT_TO_LEFT.findall(text))
    return leftward > 0 and 2 * leftward > len(LETTER.findall(text))


def in_logical_order(seen: str, is_page_leftward: bool) -> str:
    """Unicode defines only the way from this order to what is seen, and the way back has to guess at times."""
    if is_page_leftward and (signed := SIGN_AFTER_NUMBER.fullmatch(seen)):
        return signed[2] + signed[1]
    if not RIGHT_TO_LEFT.search(seen):
        return seen
    classes = "".join(map(_class_of, seen))
    letters = classes.strip(" .-1$%")
    is_leftward = is_page_leftward or runs_leftward(seen)
    if letters[0] == letters[-1] == "L":  # It only quotes leftward words, unless it has little else.
        is_leftward = letters.count("R") > 2 * letters.count("L")
    if is_leftward:
        return _with_brackets_facing_inward(_reversed(seen, classes))
    parts = []
    done = 0
    for island in LEFTWARD_ISLAND.finditer(classes):
        parts += [seen[done : island.start()], _reversed(seen[slice(*island.span())], island[0])]
        done = island.end()
    return _with_brackets_facing_inward("".join(parts) + seen[done:])


def _class_of(char: str) -> str:
    if RIGHT_TO_LEFT.match(char):
        return "R"
    if char == "^":
        return "."
    if char in "%٪":  # It follows its number on whichever side it is seen.
        return "%"
    return CLASSES.get(unicodedata.bidirectional(char), " ")


def _reversed(seen: str, classes: str) -> str:
    """Numbers and Latin words keep their own order."""
    parts = []
    done = 0
    islands = ISLAND_IN_HEBREW
    if ARABIC.search(seen):
        islands = ISLAND_IN_ARABIC
    for island in islands.finditer(classes):
        parts += [seen[done : island.start()][::-1], seen[slice(*island.span())]]
        done = island.end()
    return "".join(reversed([*parts, seen[done:][::-1]]))


def _with_brackets_facing_inward(text: str) -> str:
    """Some programs store a bracket as it looks and others as it is meant, so its neighbours must tell."""
    chars = list(text)
    places = [bracket.start() for bracket in BRACKET.finditer(text)]
    unclosed = 0
    for place in places:
        before = text[place - 1 : place].strip()
        after = text[place + 1 : place + 2]
        if not before and (after.strip() or (not unclosed and place != places[-1])):
            chars[place] = chars[place].translate(OPENING)
            unclosed += 1
        elif (before or unclosed) and not after.isalnum():
            chars[place] = chars[place].translate(CLOSING)
            unclosed = max(unclosed - 1, 0)
    return "".join(chars)
