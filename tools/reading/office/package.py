"""The ZIP file of XML parts that Word, PowerPoint and Excel share. OpenDocument and EPUB are packed alike.

Names are matched in any namespace, so that files saved as Strict Open XML read the same.
"""

import posixpath
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import IO, NamedTuple
from urllib.parse import unquote
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from lxml import etree

from ....core.errors import ActionError
from ..limits import MAX_PARTS, MAX_UNPACKED_BYTES, over_limit
from ..titles import real_title

Element = etree._Element


def tag(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def find(element: Element | None, path: str) -> Element | None:
    """Follow a path of children's names, such as "pPr/pStyle"."""
    for name in path.split("/"):
        if element is None:
            return None
        element = next(element.iterchildren("{*}" + name), None)
    return element


def children(element: Element | None, name: str = "*") -> list[Element]:
    if element is None:
        return []
    return list(element.iterchildren("{*}" + name))


def attribute(element: Element | None, name: str = "val") -> str:
    """Where a name comes twice, as a slide's `id` does, the one with a namespace is meant."""
    if element is None:
        return ""
    matches = [(key, value) for key, value in element.items() if str(key).rpartition("}")[2] == name]
    _, value = max(matches, default=("", ""))  # A key with a namespace begins with "{", which sorts after letters.
    return str(value)


def text_of(element: Element | None) -> str:
    if element is None:
        return ""
    return element.text or ""


def is_on(switch: Element | None) -> bool:
    """A switch such as `strike` is on by being there, unless its value says otherwise."""
    return switch is not None and attribute(switch) not in ("0", "false", "off")


class Relation(NamedTuple):
    kind: str
    target: str


class Package:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._parts = {part.filename.replace("\\", "/").lower(): part for part in archive.infolist()}
        self._relations: dict[str, dict[str, Relation]] = {}
        self._unpacked = 0

    def __contains__(self, part: str) -> bool:
        return part.lower() in self._parts

    def _open(self, part: str) -> IO[bytes]:
        """Open a part and count its size each time, since many slides can point to one part.

        ZipFile stops at the declared size.
        """
        entry = self._parts[part.lower()]
        self._unpacked += entry.file_size
        if self._unpacked > MAX_UNPACKED_BYTES:
            raise over_limit(f"it unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB")
        if entry.flag_bits & 1:
            raise ActionError("it needs a password")
        if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise BadZipFile
        return self._archive.open(entry)

    def read(self, part: str) -> bytes:
        return self._open(part).read()

    def root(self, part: str) -> Element:
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        return etree.parse(self._open(part), parser).getroot()

    def stream(self, part: str, *names: str) -> Iterator[Element]:
        """Yield the elements with those names, and forget each once it has been used."""
        wanted = ["{*}" + name for name in names]
        for _, element in etree.iterparse(self._open(part), tag=wanted, resolve_entities=False):
            yield element
            element.clear()
            while element.getprevious() is not None:
                del element.getparent()[0]

    def relations(self, part: str) -> dict[str, Relation]:
        """Return the part's relations by their ids. A target is a part's name, or a link's address."""
        if part not in self._relations:
            folder, name = posixpath.split(part)
            listing = posixpath.join(folder, "_rels", f"{name}.rels")
            found = self._relations[part] = {}
            if listing not in self:
                return found
            for entry in children(self.root(listing)):
                target = attribute(entry, "Target")
                if entry.get("TargetMode") != "External":
                    target = posixpath.normpath(posixpath.join("/", folder, unquote(target))).lstrip("/")
                found[attribute(entry, "Id")] = Relation(attribute(entry, "Type").rpartition("/")[2], target)
        return self._relations[part]

    def target(self, part: str, element: Element | None, name: str = "id") -> str:
        """Return what an element of the part points to."""
        return self.relations(part).get(attribute(element, name), Relation("", "")).target

    def related(self, part: str, kind: str) -> list[str]:
        return [each.target for each in self.relations(part).values() if each.kind == kind and each.target in self]

    def related_root(self, part: str, kind: str) -> Element | None:
        return next(map(self.root, self.related(part, kind)), None)

    @property
    def main(self) -> str:
        return next(iter(self.related("", "officeDocument")), "")

    def title(self) -> str:
        properties = self.related_root("", "core-properties")
        return real_title(text_of(find(properties, "title")))


@contextmanager
def open_package(data: bytes) -> Iterator[Package]:
    if data.count(b"PK\x01\x02") > MAX_PARTS:
        raise over_limit(f"it is a ZIP file of more than {MAX_PARTS:,} parts")
    try:
        with ZipFile(BytesIO(data)) as archive:
            yield Package(archive)
    except etree.XMLSyntaxError as error:
        if "depth" in str(error):
            raise over_limit("its XML is nested more than 256 levels deep") from error
        raise ActionError("the file is damaged; get or save another copy") from error
    except (BadZipFile, zlib.error, EOFError, NotImplementedError, LookupError, ValueError) as error:
        raise ActionError("the file is damaged; get or save another copy") from error
