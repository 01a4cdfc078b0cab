"""PDF and Office files, as the isolated process reads them. A format's libraries load when it is first met."""

from ...core.errors import ActionError
from ...core.evidence import Page


def read_binary(kind: str, data: bytes, url: str, name: str) -> Page:
    from .formats import zip_refusal
    from .office.package import open_package

    with open_package(data) as package:
        match package.main.partition("/")[0].lower():
            case "word":
                from .office.word import read_word

                return read_word(package, url, name)
            case "ppt":
                from .office.powerpoint import read_powerpoint

                return read_powerpoint(package, url, name)
            case "xl" if package.main.endswith(".bin"):
                raise ActionError("it is in Excel's binary format; save it as .xlsx")
            case "xl":
                from .office.excel import read_excel

                return read_excel(package, url, name)
        if "[Content_Types].xml" in package:
            raise ActionError("it is an Office file, but no whole Word, PowerPoint or Excel file; save it as PDF")
    raise zip_refusal(data)
