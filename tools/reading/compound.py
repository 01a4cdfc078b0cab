"""The Compound File, in which Office kept its streams before 2007, and in which Outlook still does."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO

from olefile import OleFileIO

from ...core.errors import ActionError


@contextmanager
def open_compound(data: bytes) -> "Iterator[OleFileIO[str]]":
    try:
        with OleFileIO(BytesIO(data)) as file:
            # A stream's sectors can form a loop, which would be read again and again up to its declared size.
            small_streams = getattr(file.root, "size", 0)
            if max(small_streams, sum(map(file.get_size, file.listdir()))) > len(data):
                raise ValueError
            yield file
    except (OSError, ValueError, LookupError, OverflowError, struct.error) as error:
        raise ActionError("the file is damaged; get or save another copy") from error
