"""Audio and video files: their subtitles, their sound, their frames and their limits."""

import io
import logging
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from support.recordings import RATE, SRT, recording, silence, speech, tone
from webthinker.core.errors import ActionError, NotNow, UsageError
from webthinker.core.settings import Settings
from webthinker.tools import library
from webthinker.tools.engines.corpus import Corpus
from webthinker.tools.reading.documents import read_document, read_file
from webthinker.tools.reading.recognition import NOT_YET, Recognition
from webthinker.tools.reading.recordings import reader, sound, weights, whisper
from webthinker.tools.reading.recordings.transcript import Cue

TINY = "openai/whisper-tiny"
COLOURS = ("red", "lime", "blue")


def time_of(page, words):
    return page.time_at(page.text.index(words))


def test_a_text_track_in_the_spoken_language_is_read(tmp_path):
    tracks = [("fre", SRT.replace("ferry", "bac")), ("eng", SRT.replace("Welcome", "<i>Welcome</i>"))]
    page = read_file(recording(tmp_path / "talk.mkv", silence(1), COLOURS, tracks))
    assert page.text.startswith("Welcome to") and time_of(page, "The ferry") == pytest.approx(83.5, abs=0.2)
    assert not page.recognised and page.unread == "only one of its 2 subtitle tracks was read"
    assert f"{page.url}#t=84" in [figure.url for figure in page.figures]


@pytest.mark.parametrize("name", ["talk.srt", "Talk.en-GB.SRT", "talk.mp4.srt", "talk.eng.sdh.srt"])
def test_a_subtitle_file_beside_it_is_read_and_the_recording_is_not_loaded(tmp_path, name):
    path = recording(tmp_path / "talk.mp4", colours=COLOURS, seconds_each=60)
    with path.open("r+b") as file:
        file.truncate(3_000_000_000)
    (tmp_path / name).write_text(SRT)
    page = read_file(path)
    assert page.url == path.as_uri() and time_of(page, "1874") == 150 and page.times[-1][1] == 180


async def test_the_corpus_follows_the_subtitle_file_and_no_link_or_other_talk(corpus, home, tmp_path):
    recording(corpus / "talk.mp4", colours=COLOURS)
    for other in (tmp_path / "outside.srt", corpus / "talk.part2.srt", corpus / "talk.en.forced.srt"):
        other.write_text(SRT)
    (corpus / "talk.de.srt").symlink_to(tmp_path / "outside.srt")
    skipped = {each.path: each.reason for each in (await Corpus(corpus, home).listing()).skipped}
    assert skipped["talk.mp4"].startswith("it has no speech and no subtitles; a vision model can look")
    for year in ("1874", "1875"):
        (corpus / "talk.en.srt").write_text(SRT.replace("1874", year))
        opened = Corpus(corpus, home)
        assert "talk.mp4" in [each.path for each in (await opened.listing()).documents]
        assert year in (await opened.open("talk.mp4")).text


async def test_without_the_extra_it_is_named_with_the_cure_and_read_once_that_is_done(corpus, home, monkeypatch):
    recording(corpus / "talk.mkv", colours=COLOURS, subtitles=[("eng", SRT)])
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "faster_whisper", None)
        [skipped] = (await Corpus(corpus, home).listing()).skipped
    assert 'pip install ".[media]"' in skipped.reason
    assert [each.path for each in (await Corpus(corpus, home).listing()).documents] == ["talk.mkv"]


def test_speech_is_transcribed_in_stored_pieces_with_its_times(tmp_path, caplog):
    first, second = speech("The ferry carries many people."), speech("The lighthouse stands on a rock.")
    samples = np.concatenate([tone(4), first, silence(36 - len(first) / RATE), second, silence(1)])
    path = recording(tmp_path / "talk.mp3", samples, codec="mp3")
    stored = Recognition(tmp_path / "pieces", speech_model=TINY)
    begun = read_file(path, replace(stored, max_new_pieces=1))
    assert begun.unread == f"0:29-0:43 is {NOT_YET}" and "house" not in begun.text
    with caplog.at_level(logging.INFO):
        page = read_file(path, stored)
    assert "Transcribing talk.mp3: 50%" in caplog.text
    assert time_of(page, "people") == pytest.approx(4, abs=1) and time_of(page, "house") == pytest.approx(40, abs=1)
    assert len(page.text.split()) <= 13 and page.recognised == ((0, len(page.text)),) and not page.unread
    assert read_file(path, replace(stored, max_new_pieces=0)) == page


async def test_a_model_that_is_missing_is_named_and_fetched_another_time(corpus, home, monkeypatch):
    path = recording(corpus / "talk.wav", speech("The ferry carries many people."), codec="pcm_s16le")
    with pytest.raises(UsageError, match="--speech-model"):
        read_file(path, Recognition(speech_model="./no model"))
    with pytest.raises(ActionError, match="not recognised yet"):  # A search downloads no model.
        read_file(path, Recognition(max_new_pieces=0, speech_model="nobody/nothing"))
    tries = []

    def offline(model):
        tries.append(model)
        raise NotNow("the hub is away")

    monkeypatch.setattr(weights, "model_folder", offline)
    for opened in (Corpus(corpus, home, TINY), Corpus(corpus, home, TINY)):
        list(opened.refresh())
        list(opened.refresh())
        assert [each.reason for each in (await opened.listing()).skipped] == ["the hub is away"]
    assert tries == [TINY, TINY]


@pytest.mark.parametrize(("name", "codec"), [("a.wav", "pcm_s16le"), ("a.flac", "flac"), ("a.ts", "mp2")])
def test_pieces_end_in_pauses_and_hold_all_of_the_sound(tmp_path, name, codec):
    samples = np.concatenate([tone(24), silence(0.4), tone(27), silence(0.4), tone(9)])
    pieces = list(sound.pieces_of(recording(tmp_path / name, samples, codec=codec), []))
    assert [piece.start for piece in pieces] == pytest.approx([0, 24.2, 51.6], abs=0.15)
    assert [piece.end for piece in pieces] == pytest.approx([24.2, 51.6, 60.8], abs=0.15)


def test_music_gives_no_words_and_a_file_that_breaks_off_says_so(tmp_path):
    path = recording(tmp_path / "tune.flac", tone(20), codec="flac")
    with pytest.raises(ActionError, match="it has no speech and no subtitles"):
        read_file(path, Recognition(speech_model="./never needed"))
    with pytest.raises(ActionError, match=r"its sound ends at 0:0\d, though the file gives its length as 0:20"):
        read_document(path.read_bytes()[: path.stat().st_size // 3], "http://example.org/tune")
    with pytest.raises(ActionError, match="the recording is damaged"):
        read_document(b"\0\0\0\x18ftypisom" + bytes(500), "http://example.org/talk.mp4")


def test_limits_of_length_and_size(tmp_path, monkeypatch):
    path = recording(tmp_path / "long.wav", silence(5), codec="pcm_s16le")
    for limit, told in (("MAX_SECONDS", "longer than"), ("MAX_RECORDING_BYTES", "larger than")):
        monkeypatch.setattr(reader, limit, 3)
        with pytest.raises(ActionError, match=f"{told} .* which is the limit"):
            read_file(path)


def test_a_playlist_opens_no_other_file_or_address(tmp_path, site):
    recording(tmp_path / "secret.mkv", colours=COLOURS, subtitles=[("eng", SRT)])
    playlists = {
        "a.mp4": "ffconcat version 1.0\nfile secret.mkv\n",
        "b.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{site.url}/a.ts\n#EXT-X-ENDLIST\n",
    }
    for name, text in playlists.items():
        (tmp_path / name).write_bytes(text.encode())
        with pytest.raises(ActionError, match="format that is not read"):
            reader.frame_of(tmp_path / name, 0)
    assert site.connections == 0


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_the_frame_at_a_time(tmp_path, name):
    path = recording(tmp_path / name, colours=COLOURS)
    for second, channel in ((0, 0), (9.9, 0), (10, 1), (29.5, 2)):
        assert np.argmax(Image.open(io.BytesIO(reader.frame_of(path, second))).getpixel((9, 9))) == channel
    with pytest.raises(ActionError, match="it ends at 0:30"):
        reader.frame_of(path, 31)


async def test_a_recording_at_an_address_may_be_larger_than_a_document(tmp_path, site, monkeypatch):
    data = recording(tmp_path / "a.mkv", colours=COLOURS, subtitles=[("eng", SRT)]).read_bytes() + bytes(51_000_000)
    site.pages["/talk"] = lambda request: request.send(data, kind="video/x-matroska")
    opened = library.reading_library(Settings.load(allow_host="127.0.0.1", cache_size=0))
    assert "212 passengers" in (await opened.open(f"{site.url}/talk")).text
    monkeypatch.setattr(library, "MAX_RECORDING_DOWNLOAD_BYTES", 50_500_000)
    with pytest.raises(ActionError, match=r"a recording of over 50\.5 MB"):
        await opened.open(f"{site.url}/talk")


def test_the_read_command_prints_the_times(cli, tmp_path):
    (tmp_path / "talk.srt").write_text(SRT)
    assert "\n[1:23] The ferry carries" in cli("read", "talk.srt").out
    assert {"offset": 25, "second": 83.5} in cli("read", "talk.srt", "--json").rows[0]["times"]


def test_whispers_words_are_cut_at_pauses_and_speech_without_words_is_found():
    words = [Cue(0, 1, "這座"), Cue(1, 2, "橋,"), Cue(2, 3, "很老"), Cue(3, 6, "謝謝")]
    utterances = [(0.1, 3), (5, 6), (8, 11)]
    clauses = [(cue.start, whisper._in_simplified_chinese(cue.text)) for cue in whisper._clauses(words, utterances)]
    assert clauses == [(0.1, "这座桥，"), (2, "很老"), (5, "谢谢")]
    assert whisper._wordless(utterances, words) == [(8, 11)]


def test_a_pages_players_are_links():
    players = """<video title="Tour"><source src="a.webm#t=3"><track src="a.vtt" srclang="en">
        <track kind="metadata" src="thumbs.vtt"></video><audio src="/b.mp3"></audio><video src="blob:x"></video>"""
    page = read_document(f"<html><p>Watch the tour.</p>{players}".encode(), "http://example.org/v/")
    assert [link[:2] for link in page.links] == [
        ("Video subtitles (en): Tour", "http://example.org/v/a.vtt"),
        ("Video: Tour", "http://example.org/v/a.webm"),
        ("Audio: b.mp3", "http://example.org/b.mp3"),
    ]
