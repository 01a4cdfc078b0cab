"""Compound Files and binary workbooks, which no library of ours writes."""

import struct

from .files import RELATION, zipped

FREE, END, TABLE = 0xFFFFFFFF, 0xFFFFFFFE, 0xFFFFFFFD


def _padded(data, size, filler=b"\0"):
    return data + filler * (-len(data) % size)


def _chained(table, data, size):
    """Enter the data's sectors in an allocation table, and return the first."""
    if not data:
        return END
    first = len(table)
    table += [*range(first + 1, first + -(-len(data) // size)), END]
    return first


def compound(tree):
    """`tree` maps names to bytes, or to further trees. All of it must be under 60 kB."""
    entries = [["Root Entry", 5, FREE, FREE, END, 0]]  # Each has a name, a kind, a neighbour, a child, a start, a size.
    table, small_table, sectors, small = [TABLE], [], [], []

    def add(parent, children):
        link = parent, 3
        for name, content in children.items():
            link[0][link[1]] = len(entries)
            entries.append(entry := [name, 1, FREE, FREE, 0, 0])
            link = entry, 2
            if isinstance(content, dict):
                add(entry, content)
                continue
            chains, pieces, size = (small_table, small, 64) if len(content) < 4096 else (table, sectors, 512)
            entry[1], entry[4], entry[5] = 2, _chained(chains, content, size), len(content)
            pieces.append(_padded(content, size))

    def store(data, filler=b"\0"):
        sectors.append(_padded(data, 512, filler))
        return _chained(table, data, 512)

    add(entries[0], tree)
    entries[0][4:] = store(b"".join(small)), 64 * len(small_table)
    small_start = store(struct.pack(f"<{len(small_table)}I", *small_table), b"\xff")
    listing = b"".join(
        struct.pack("<64sHBB3I36xIQ", name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, FREE, *rest)
        for name, kind, *rest in entries
    )
    counts = 0, 1, store(listing), 0, 4096, small_start, -(-len(small_table) // 128), END, 0, 0
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack("<16x5H6x10I", 0x3E, 3, 0xFFFE, 9, 6, *counts)
    allocation = _padded(struct.pack(f"<{len(table)}I", *table), 512, b"\xff")
    return _padded(header, 512, b"\xff") + allocation + b"".join(sectors)


def outlook_properties(properties, header_bytes=8):
    """The streams of a message, a recipient or an attachment, from its properties by their numbers."""
    streams = {"__properties_version1.0": bytes(header_bytes)}
    for number, value in properties.items():
        kind = {str: 0x1F, bytes: 0x102, dict: 0x0D, int: 3}[type(value)]
        if isinstance(value, int):
            kind = 0x40 if value >> 32 else kind
            fixed = value
        else:
            stream = value.encode("utf-16-le") if isinstance(value, str) else value
            streams[f"__substg1.0_{number:04X}{kind:04X}"] = stream
            fixed = len(stream)
        streams["__properties_version1.0"] += struct.pack("<HHIQ", kind, number, 6, fixed)
    return streams


def record(kind, *fields):
    """A record of an .xlsb file. A field is bytes, a string, or an integer of four bytes."""

    def packed(field):
        if isinstance(field, str):
            return struct.pack("<I", len(field)) + field.encode("utf-16-le")
        return struct.pack("<i", field) if isinstance(field, int) else field

    def varying(number):
        return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varying(number >> 7)

    body = b"".join(map(packed, fields))
    return varying(kind) + varying(len(body)) + body


def xlsb(sheets, strings, styles):
    """`sheets` maps a name and whether it is hidden to the sheet's records."""

    def relations(*entries):
        listed = (f'<Relationship Id="{id_}" Type="{RELATION}/{kind}" Target="{to}"/>' for id_, kind, to in entries)
        namespace = "http://schemas.openxmlformats.org/package/2006/relationships"
        return f'<Relationships xmlns="{namespace}">{"".join(listed)}</Relationships>'

    listing = [record(156, hidden, n, f"s{n}", name) for n, (name, hidden) in enumerate(sheets, 1)]
    main_type = "application/vnd.ms-excel.sheet.binary.macroEnabled.main"
    return zipped(
        {
            "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">'
            f'<Default Extension="bin" ContentType="{main_type}"/></Types>',
            "_rels/.rels": relations(("main", "officeDocument", "xl/workbook.bin")),
            "xl/workbook.bin": b"".join(
                [record(131), record(143), *listing, record(144), record(157, bytes(26)), record(132)]
            ),
            "xl/_rels/workbook.bin.rels": relations(
                ("strings", "sharedStrings", "sharedStrings.bin"),
                ("styles", "styles", "styles.bin"),
                *((f"s{n}", "worksheet", f"worksheets/sheet{n}.bin") for n in range(1, len(sheets) + 1)),
            ),
            "xl/sharedStrings.bin": b"".join([record(159, len(strings), len(strings)), *strings, record(160)]),
            "xl/styles.bin": b"".join([record(278), *styles, record(279)]),
            **{
                f"xl/worksheets/sheet{n}.bin": b"".join([record(129), record(148, 0, 9, 0, 9), *records, record(130)])
                for n, records in enumerate(sheets.values(), 1)
            },
        }
    )


def sales_xlsb():
    def font(flags=0, script=0):
        return record(43, struct.pack("<4H13x", 220, flags, 400, script), "Calibri")

    def style(code, font=0):
        return record(47, struct.pack("<3H8xH", 0, code, font, 0x3F))

    def row(number, *cells):
        return record(0, number, bytes(13)) + b"".join(record(kind, *fields) for kind, *fields in cells)

    def double(number):
        return struct.pack("<d", number)

    styles = [
        *(record(615, 1), record(44, struct.pack("<H", 164), '"$"#,##0.00'), record(616)),
        *(record(611, 3), font(), font(script=1), font(flags=8), record(612)),
        *(record(626, 1), style(0), record(627)),
        *(record(617, 5), style(0), style(14), style(9), style(164), style(0, font=2), record(618)),
    ]
    strings = [record(19, b"\0", "Kiel"), record(19, b"\1", "106", 1, struct.pack("<HH", 2, 1))]
    names = ["Port", "Day", "Share", "Price", "Note"]
    cents = 12 << 2 | 3
    cells = [
        row(0, *((6, column, 0, name) for column, name in enumerate(names))),
        row(1, (7, 0, 0, 0), (2, 1, 1, 45355 << 2 | 2), (2, 2, 2, cents), (5, 3, 3, double(1234.567)), (7, 4, 0, 1)),
        row(2, (2, 1, 1, 45631 << 2 | 2), (2, 2, 2, double(0.5)[4:]), (2, 3, 3, -5 << 2 | 2), (2, 4, 4, 30 << 2 | 2)),
    ]
    merges = [record(177, 1), record(176, 1, 2, 0, 0), record(178)]
    old = [record(145), row(0, (4, 0, 0, b"\1"), (3, 1, 0, b"\7")), record(146)]
    return xlsb({("Sales", 0): [record(145), *cells, record(146), *merges], ("Old", 1): old}, strings, styles)
