"""Subtitle files, as their programs write them."""

import random

import pytest

from support.recordings import SRT
from webthinker.core.errors import ActionError
from webthinker.tools.reading.documents import read_document

VTT = """WEBVTT - A talk
Kind: captions

STYLE
::cue { color: red }

welcome
00:01.000 --> 00:03.000 align:start
<i>Welcome</i> to the <c.loud>harbour</c>.

NOTE ask Ann
whether this is right

2
01:23.500 --> 01:26.000
The<00:01:24.000><c> ferry</c><00:01:24.500><c> carries</c> 212&nbsp;passengers.

00:02:30.000 --> 00:02:32.000
The lighthouse was lit in 1874.
"""
ASS = r"""[Script Info]
ScriptType: v4.00+

[V4+ Styles]

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 0,0:02:30.00,0:02:32.00,Default,,0,0,0,,The lighthouse was lit in 1874.
Dialogue: 0,0:00:01.00,0:00:03.00,Default,,0,0,0,,{\an8\i1}Welcome\Nto the harbour.
Dialogue: 1,0:00:01.00,0:00:03.00,Default,,0,0,0,,{\blur3}Welcome\Nto the harbour.
Comment: 0,0:00:05.00,0:00:06.00,Default,,0,0,0,,Ask Ann
Dialogue: 0,0:00:07.00,0:00:08.00,Default,,0,0,0,,{\p1}m 0 0 l 9 9{\p0}
Dialogue: 0,0:01:23.50,0:01:26.00,Default,,0,0,0,,The ferry carries 212 passengers.
"""
TTML = """<?xml version="1.0"?>
<tt xmlns="http://www.w3.org/ns/ttml"><body><div>
<p begin="00:00:01.000" end="00:00:03.000">Welcome<br/>to the harbour.</p>
<p begin="00:01:23.500" end="00:01:26.000">The ferry carries 212 passengers.</p>
<p begin="00:02:30.000" end="00:02:32.000">The lighthouse was lit in 1874.</p>
</div></body></tt>"""
SAMI = """<SAMI><BODY>
<SYNC Start=1000><P>Welcome<br>to the harbour.
<SYNC Start=3000><P>&nbsp;
<SYNC Start=83500><P>The ferry carries 212 passengers.
<SYNC Start=150000><P>The lighthouse was lit in 1874.
</BODY></SAMI>"""
MICRODVD = """{1}{1}10
{10}{30}Welcome|to the harbour.
{835}{860}The ferry carries 212 passengers.
{1500}{1520}The lighthouse was lit in 1874."""
SAID = "Welcome to the harbour.\n\nThe ferry carries 212 passengers.\n\nThe lighthouse was lit in 1874."


def read(text, name="talk.srt", encoding="utf-8"):
    return read_document(text.encode(encoding), f"http://example.org/{name}")


def subrip(*texts, seconds=2):
    def time(second):
        return f"00:{second // 60:02}:{second % 60:02},000"

    cues = [f"{n + 1}\n{time(n * seconds)} --> {time(n * seconds + seconds)}\n{text}" for n, text in enumerate(texts)]
    return "\n\n".join(cues)


def time_of(page, words):
    return page.time_at(page.text.index(words))


@pytest.mark.parametrize("text", [SRT, VTT, ASS, TTML, SAMI, MICRODVD], ids=lambda text: text[:6])
def test_each_format_gives_the_words_and_their_times_whatever_its_name(text):
    page = read(text, "captions")
    assert page.text == SAID and not page.recognised
    assert [time_of(page, words) for words in ("Welcome", "212", "1874")] == [1, 83.5, 150]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_other_encodings_and_line_ends(encoding, newline):
    assert read(SRT.replace("\n", newline), encoding=encoding).text == SAID


def test_numbers_brackets_and_times_in_a_cue_are_words():
    said = ["If x <y and z> 3, take {a}.", "From 1:02:03.5 to 1:02:04.5", "1873", "It was lit in\n1874"]
    for text in (subrip(*said), "WEBVTT\n\n" + subrip(*said).replace(",000", ".000")):
        assert read(text).text == " ".join(said).replace("\n", " ")


def test_speakers_are_named_when_they_change():
    cues = subrip("<v Ann>Is it lit?", "<v Bo>Yes.", "<v.loud Bo>Since 1874.</v>").replace(",000", ".000")
    assert read(f"WEBVTT\n\n{cues}").text == "Ann: Is it lit?\n\nBo: Yes. Since 1874."


def test_rolling_captions_say_each_word_once_at_its_first_time():
    page = read(subrip("the ferry", "the ferry \n ", "the ferry\ncarries 212", "carries 212", "carries 212\npeople"))
    assert page.text == "the ferry carries 212 people" and time_of(page, "212") == 4
    assert read(subrip("渡轮", "渡轮可以载客", "渡轮可以载客\n二百人")).text.replace(" ", "") == "渡轮可以载客二百人"


def test_what_people_say_twice_stays():
    said = ["No.", "No.", "We go on.", "We go on. And on.", "Why?", "Nobody knows.", "I do.", "Tell us."]
    assert read(subrip(*said)).text == " ".join(said)


@pytest.mark.parametrize("seed", range(20))
def test_any_rolling_of_lines_gives_the_lines(seed):
    chance = random.Random(seed)
    lines = [" ".join(f"w{n}x{m}" for m in range(chance.randint(1, 6))) for n in range(chance.randint(4, 40))]
    shown = chance.randint(2, 3)
    page = read(subrip(*("\n".join(lines[max(n - shown + 1, 0) : n + 1]) for n in range(len(lines)))))
    assert page.text.split() == " ".join(lines).split()
    assert [time_of(page, line) for line in lines] == [2 * n for n in range(len(lines))]


def test_a_text_about_subtitles_is_no_subtitle_file_and_a_heading_above_the_cues_is_kept():
    assert "-->" in read(f"The format looks like this:\n\n{SRT}", "notes.txt").text
    assert read(f"Harbour tour\n\n{SRT}").text.startswith("Harbour tour")
    assert read("Only words.").text == "Only words."


@pytest.mark.parametrize(
    ("text", "told"), [("WEBVTT\n", "no text"), ("{10}{30}Welcome", "no frame rate"), (TTML[:-30], "damaged")]
)
def test_what_cannot_be_read_says_why(text, told):
    with pytest.raises(ActionError, match=told):
        read(text)
