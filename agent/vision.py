"""Have the vision model say what an image, a chart, a scanned page or a video's frame shows."""

import asyncio
import logging
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from ..core.blocking import in_thread
from ..core.errors import ActionError, WebThinkerError
from ..core.evidence import Page, clock
from ..core.language import chinese_script
from ..core.phrases import say
from ..models.protocols.base import whole_sentences
from ..tools.library import Library
from ..tools.reading.recordings.reader import frame_of
from .context import Context

log = logging.getLogger(__name__)


async def look_at(context: Context, library: Library, address: str, number: int | None, caption: str) -> Page:
    url, data = await library.load(address)
    page = await _reading(context, url, await asyncio.to_thread(_picture, data, number), caption)
    if not number and data[:1024].lstrip().startswith(b"%PDF-"):
        number = 1
    if not number:
        return page
    alone = f"this is page {number} alone; add #page=N to the address for another"
    return replace(
        page,
        url=f"{url}#page={number}",
        page_starts=(0,) * number,  # So a citation gives this page's number.
        unread="; ".join(filter(None, (page.unread, alone))),
    )


async def look_at_frame(context: Context, library: Library, address: str, second: float) -> Page:
    """Raises NoFrames if the address is no video's."""
    url, recording = await library.load_recording(address)
    picture = await in_thread(_frame, recording, second)
    page = await _reading(context, url, picture, f"The frame at {clock(second)}")
    return replace(page, url=f"{url}#t={second:g}", times=((0, second),))


async def _reading(context: Context, url: str, picture: bytes, caption: str) -> Page:
    """The title says that this is a model's reading, since the title goes wherever a passage or a source is shown."""
    assert context.agent.vision_role
    try:
        # It shares the list of replies, so the step counts what it uses.
        vision = replace(context.aux, backend=await context.agent.vision_role.backend())
        reply = await vision.ask("picture", picture=picture, caption=caption, intent=context.intent)
    except WebThinkerError as error:
        # The research can go on without its pictures.
        log.warning("The vision model failed: %s", error)
        raise ActionError("the vision model failed") from error
    if not reply:
        raise ActionError("the vision model gave no reading. " + vision.failures[-1]["message"].rstrip("."))

    text = reply["text"]
    unread = ""
    if reply["cut"]:
        text = whole_sentences(text)
        unread = "the vision model's reading was cut off"
    name = " · ".join(filter(None, (caption, unquote(url.rstrip("/").rpartition("/")[2]))))
    return Page(
        url,
        (say("a reading", chinese_script(context.transcript.question["text"])) + name)[:200],
        text,
        unread=unread,
        read_by=vision.backend.name,
    )


def _picture(data: bytes, number: int | None) -> bytes:
    from ..tools.reading.pictures import picture_of  # It is slow to import.

    return picture_of(data, number)


def _frame(recording: Path | bytes, second: float) -> bytes:
    return _picture(frame_of(recording, second), None)
