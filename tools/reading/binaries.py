"""Office files and books, as the isolated process reads them. A format's libraries load when it is met."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...core.errors import ActionError
from ...core.evidence import Page

if TYPE_CHECKING:
    from .office.package import Package
    from .workbooks.sheets import Sheet

COMPOUND_KINDS = {
    "WordDocument": "doc",
    "PowerPoint Document": "ppt",
    "Workbook": "xls",
    "Book": "xls",
    "__properties_version1.0": "outlook",
}
"""A Compound File is known by a stream at its top. Those of the objects that it embeds lie deeper."""


def compound_kind(data: bytes) -> str:
    from .compound import open_compound

    with open_compound(data) as file:
        if file.exists("EncryptedPackage"):
            raise ActionError("the Office file needs a password; save a copy without one")
        kinds = [kind for stream, kind in COMPOUND_KINDS.items() if file.exists(stream)]
    if not kinds:
        raise ActionError("it is in an old format of a program other than Word, PowerPoint or Excel; save it as PDF")
    return kinds[0]


def read_binary(kind: str, data: bytes, url: str, name: str, exact: bool = False) -> Page:
    match kind:
        case "rtf":
            from .rtf.reader import read_rtf

            return read_rtf(data, url, name)
        case "xls":
            from .workbooks.sheets import workbook_page
            from .workbooks.xls import xls_sheets

            return workbook_page(xls_sheets(data, exact), url, name)
        case "flat opendocument":
            from .opendocument.reader import read_flat

            return read_flat(data, url, name, exact)
    from .office.package import open_package

    with open_package(data) as package:
        return _read_package(package, url, name, exact)


def _read_package(package: "Package", url: str, name: str, exact: bool) -> Page:
    match package.main.partition("/")[0].lower():
        case "word":
            from .office.word import read_word

            return read_word(package, url, name)
        case "ppt":
            from .office.powerpoint import read_powerpoint

            return read_powerpoint(package, url, name)
        case "xl" if package.main.endswith(".bin"):
            from .workbooks.sheets import workbook_page
            from .workbooks.xlsb import xlsb_sheets

            return workbook_page(xlsb_sheets(package, exact), url, package.title() or name)
        case "xl":
            from .office.excel import xlsx_sheets
            from .workbooks.sheets import workbook_page

            return workbook_page(xlsx_sheets(package, exact), url, package.title() or name)
    if "META-INF/container.xml" in package:
        from .epub import read_epub

        return read_epub(package, url, name)
    if _is_opendocument(package):
        from .opendocument.reader import read_opendocument

        return read_opendocument(package, url, name, exact)
    if "[Content_Types].xml" in package:
        raise ActionError("it is an Office file, but no whole Word, PowerPoint or Excel file; save it as PDF")
    if "Index/Document.iwa" in package:
        raise ActionError("it is a Pages, Numbers or Keynote file; export it in an Office format")
    raise ActionError("it is a ZIP archive; unpack it")


def _is_opendocument(package: "Package") -> bool:
    return "META-INF/manifest.xml" in package and ("content.xml" in package or "encrypted-package" in package)


def read_sheets(kind: str, data: bytes) -> "Iterator[Sheet]":
    """Yield a workbook's sheets, for those who need its cells and not its text."""
    from .office.excel import xlsx_sheets
    from .office.package import open_package
    from .opendocument.reader import flat_sheets, packed_sheets
    from .workbooks.xls import xls_sheets
    from .workbooks.xlsb import xlsb_sheets

    if kind == "xls":
        yield from xls_sheets(data, exact=False)
    elif kind == "flat opendocument":
        yield from flat_sheets(data, exact=False)
    elif kind == "zip":
        with open_package(data) as package:
            if package.main.lower().startswith("xl/"):
                read = xlsb_sheets if package.main.endswith(".bin") else xlsx_sheets
            elif _is_opendocument(package):
                read = packed_sheets
            else:
                raise ActionError("it is no workbook; if it is an archive, unpack it")
            yield from read(package, False)
    else:
        raise ActionError("it is no workbook")
