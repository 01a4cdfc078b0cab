"""The data of charts and the words of diagrams, which Word, PowerPoint and Excel store alike."""

from collections.abc import Iterator

from ..draft import one_line
from ..tables.grid import row_line
from .number_formats import shown
from .package import Element, Package, attribute, children, find, tag, text_of
from .runs import paragraph_text


def drawing_lines(package: Package, part: str, element: Element) -> Iterator[str]:
    """Write the part that a `chart` element, or a diagram's `relIds` element, points to."""
    is_chart = tag(element) == "chart"
    target = package.target(part, element, "id" if is_chart else "dm")
    if target not in package:
        return
    if is_chart:
        yield from chart_lines(package.root(target))
    else:
        yield from (f"- {words}" for line in package.root(target).iter("{*}p") if (words := _words(line)))


def _words(element: Element | None) -> str:
    if element is None:
        return ""
    styled = " ".join(map(paragraph_text, element.iter("{*}p")))
    return one_line(styled + "".join(map(text_of, element.iter("{*}v"))))


def _points(source: Element | None) -> dict[int, str]:
    """Categories in several levels are joined, the outer first."""
    if source is None:
        return {}
    code = text_of(next(source.iter("{*}formatCode"), None))
    numeric = next(source.iter("{*}numCache", "{*}numLit"), None) is not None
    values: dict[int, str] = {}
    for point in source.iter("{*}pt"):
        index = int(attribute(point, "idx"))
        value = _words(point)
        if numeric:
            value = shown(value, code)
        values[index] = f"{value} {values.get(index, '')}".strip()
    return values


def chart_lines(root: Element) -> Iterator[str]:
    chart = find(root, "chart")
    axes = [words for axis in children(find(chart, "plotArea")) if (words := _words(find(axis, "title")))]
    caption = "Chart"
    if title := _words(find(chart, "title")):
        caption += f": {title}"
    if axes:
        caption += f" (axes: {', '.join(axes)})"
    yield caption
    # Series share a table where they share their categories.
    tables: dict[tuple[tuple[int, str], ...], list[tuple[str, dict[int, str]]]] = {}
    for number, series in enumerate(root.iter("{*}ser"), 1):
        categories = _points(find(series, "cat")) or _points(find(series, "xVal"))
        values = _points(find(series, "val")) or _points(find(series, "yVal"))
        name = _words(find(series, "tx")) or f"Series {number}"
        tables.setdefault(tuple(categories.items()), []).append((name, values))
    for labels, columns in tables.items():
        yield from ("", row_line(["", *(name for name, _ in columns)]))
        categories = dict(labels)
        for index in sorted(set[int]().union(*(values for _, values in columns))):
            yield row_line([categories.get(index, str(index + 1)), *(values.get(index, "") for _, values in columns)])
