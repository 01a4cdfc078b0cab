"""An image, or a page of a PDF, as a picture to recognise or to show to a vision model."""

import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from io import BytesIO
from typing import NamedTuple

from PIL import Image, ImageOps

from ...core.errors import ActionError
from .formats import kind_of
from .isolation import isolated
from .limits import MAX_PIXELS, over_limit


class Size(NamedTuple):
    """The most pixels that a picture may have."""

    short_side: float = math.inf
    long_side: float = math.inf
    pixels: float = math.inf

    def scale_for(self, width: float, height: float) -> float:
        short, long = sorted((max(width, 1), max(height, 1)))
        return min(self.short_side / short, self.long_side / long, math.sqrt(self.pixels / (short * long)))


VISION_SIZE = Size(long_side=1600)
MAX_PIXELS_PER_POINT = 300 / 72
MAX_PNG_BYTES = 1_000_000
FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "TIFF", "BMP", "AVIF", "JPEG2000")
TOO_LARGE = f"the image has more than {MAX_PIXELS:,} pixels"


def picture_of(data: bytes, page: int | None) -> bytes:
    """Return a PNG, or a JPEG where a PNG would be large.

    `page` counts from 1, in a PDF or in a TIFF of several pages.
    """
    if kind_of(data) not in ("pdf", "picture"):
        raise ActionError("it is neither a picture nor a PDF")
    return isolated(_encoded, data, 1 if page is None else page)


def image_of(data: bytes, number: int, size: Size) -> Image.Image:
    """Only for use in an isolated process."""
    if kind_of(data) == "pdf":
        return _rendered(data, number, size)
    return _decoded(data, number, size)


def count_pages(data: bytes) -> int:
    """A TIFF may hold many pages. The later frames of other formats are animations or thumbnails."""
    with _opened(data) as image:
        if image.format == "TIFF":
            return int(getattr(image, "n_frames", 1))
        return 1


def _encoded(data: bytes, number: int) -> bytes:
    picture = image_of(data, number, VISION_SIZE)
    png = BytesIO()
    picture.save(png, "PNG")
    if png.tell() <= MAX_PNG_BYTES:
        return png.getvalue()
    jpeg = BytesIO()
    picture.save(jpeg, "JPEG", quality=88)
    return jpeg.getvalue()


def _check_page(number: int, count: int) -> None:
    if not 1 <= number <= count:
        pages = "1 page" if count == 1 else f"{count} pages"
        raise ActionError(f"it has {pages}, so there is no page {number}")


def _rendered(data: bytes, number: int, size: Size) -> Image.Image:
    from .pdf.pdfium import open_pdf

    with closing(open_pdf(data)) as document:
        _check_page(number, len(document))
        page = document[number - 1]
        scale = min(size.scale_for(*page.get_size()), MAX_PIXELS_PER_POINT) * 0.9999  # PDFium rounds each side up.
        picture: Image.Image = page.render(scale=scale).to_pil()
        return picture.convert("RGB")


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image]:
    try:
        yield Image.open(BytesIO(data), formats=FORMATS)
    except Image.DecompressionBombError as error:
        raise over_limit(TOO_LARGE) from error
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise ActionError("the image is damaged") from error


def _decoded(data: bytes, number: int, size: Size) -> Image.Image:
    with _opened(data) as image:
        if number != 1:
            _check_page(number, getattr(image, "n_frames", 1))
            image.seek(number - 1)
        image.draft(None, _fitted(image, size))  # A JPEG is then decoded at a fraction of its size.
        if image.width * image.height > MAX_PIXELS:
            raise over_limit(TOO_LARGE)
        if image.mode.startswith("I;16"):
            image = image.convert("I").point(lambda level: level / 256)
        ImageOps.exif_transpose(image, in_place=True)
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
        image.thumbnail(_fitted(image, size))
    # A new image has none of the old one's metadata, such as where a photograph was taken.
    white = Image.new("RGB", image.size, "white")
    white.paste(image, mask=image if image.mode == "RGBA" else None)
    return white


def _fitted(image: Image.Image, size: Size) -> tuple[int, int]:
    scale = size.scale_for(*image.size)
    return max(round(image.width * scale), 1), max(round(image.height * scale), 1)
