"""A value as a JSON, YAML, XML, CSV or Markdown document."""

import csv
import io
import json
import re
from collections.abc import Callable, Sequence
from typing import Any
from xml.etree import ElementTree

from workings.core.text import printable
from workings.formats.data import as_data
from workings.formats.formulas import looks_like_a_formula
from workings.formats.grid import Grid
from workings.formats.text import (
    as_text,
    cell_text,
    is_number,
    named_grids,
    numeric_columns,
    row_texts,
)


def as_json(value: Any) -> str:
    """Write strict JSON."""
    text = json.dumps(as_data(value), indent=2, ensure_ascii=False)
    return text if printable(text) == text else json.dumps(as_data(value), indent=2)


def as_yaml(value: Any) -> str:
    """Write YAML that a safe loader reads."""
    import yaml

    text = yaml.safe_dump(as_data(value), allow_unicode=True, sort_keys=False)
    return text.removesuffix("...\n").rstrip("\n")


def as_xml(value: Any) -> str:
    """Write XML. A key that can't be an element's name becomes an attribute."""

    def legal(text: str) -> str:
        return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))

    def fill(element: ElementTree.Element, data: Any) -> ElementTree.Element:
        if isinstance(data, dict):
            for key, item in data.items():
                named = re.fullmatch(r"(?!xml)[A-Za-z_][\w.-]*", key, re.ASCII | re.IGNORECASE)
                tag, attributes = (key, {}) if named else ("item", {"key": legal(key)})
                fill(ElementTree.SubElement(element, tag, attributes), item)
        elif isinstance(data, list):
            for item in data:
                fill(ElementTree.SubElement(element, "item"), item)
        elif data is not None:
            text = legal(as_text(data, all_digits=True))
            element.text = text.lower() if isinstance(data, bool) else text
        return element

    root = fill(ElementTree.Element("answer"), as_data(value))
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode")


def as_csv(value: Any, *, separator: str = ",") -> str:
    """Write CSV, with an apostrophe before any text that a spreadsheet would take for a formula."""

    def cell(item: Any) -> str:
        text = cell_text(item, all_digits=True)
        is_figure = is_number(item) or re.fullmatch(r"-\d+(\.\d+)?", text)
        return f"'{text}" if looks_like_a_formula(text) and not is_figure else text

    blocks: list[Sequence[Any]] = []
    for name, grid in named_grids(value):
        blocks += [[], *([[name]] if name else []), grid.header, *grid.rows]
    output = io.StringIO()
    for row in ([cell(item) for item in row] for row in blocks[1:]):
        quoting: Any = csv.QUOTE_ALL if any("\r" in item for item in row) else csv.QUOTE_MINIMAL
        csv.writer(output, delimiter=separator, lineterminator="\n", quoting=quoting).writerow(row)
    return output.getvalue().removesuffix("\n")


def as_markdown(value: Any) -> str:
    """Write a Markdown table, in which text stays text."""

    def escaped(cell: Any) -> str:
        text = re.sub(r"[\\|`*<>\[\]&~]|\b_|_\b", r"\\\g<0>", cell_text(cell))
        return " ".join(text.splitlines())

    def table(name: str, grid: Grid) -> str:
        rule = ["---:" if is_numeric else "---" for is_numeric in numeric_columns(grid)]
        rows = (map(escaped, grid.header), rule, *(map(escaped, row) for row in row_texts(grid)))
        title = f"**{escaped(name)}**\n\n" if name else ""
        return title + "\n".join(f"| {' | '.join(row)} |" for row in rows)

    return "\n\n".join(table(name, grid) for name, grid in named_grids(value))


FORMATS: dict[str, Callable[[Any], str]] = {
    "text": as_text,
    "json": as_json,
    "yaml": as_yaml,
    "xml": as_xml,
    "csv": as_csv,
    "markdown": as_markdown,
}
