"""A Word file as lines of text, with its tracked changes taken as accepted."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from workings.core.errors import UsageError
from workings.inputs.documents.passages import Line, check_length, table_row

MAX_XML_MB = 50
_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_MARKS = {f"{_W}tab": " ", f"{_W}br": " ", f"{_W}cr": " ", f"{_W}noBreakHyphen": "-"}
_NOTES = ("footnote", "endnote")
_MOST_SPANNED = 63  # Word's own limit on columns


def read_word(path: Path) -> tuple[list[Line], int]:
    """Return the lines, and the number of paragraphs. A table counts as one."""
    import docx
    from docx.oxml import parse_xml

    try:
        document = docx.Document(_text_parts(path))
        styles = {style.style_id: style.name or "" for style in document.styles}
        parts = [document.element.body]
        for part in document.part.package.iter_parts():
            if re.search(r"/(footnotes|endnotes|header\d*|footer\d*)\.xml$", part.partname):
                parts.append(parse_xml(part.blob))
        return _lines(block for part in parts for block in _blocks(part, styles))
    except UsageError:
        raise
    except Exception as error:  # those of zip files, XML and python-docx have no common kind
        raise UsageError(
            "it is damaged, has a password, or is not a Word file. Save it again as .docx."
        ) from error


def _lines(blocks: Iterable[Iterable[str]]) -> tuple[list[Line], int]:
    """Merged cells repeat their text, so a small file can have any length. Count as it comes."""
    lines, size, number = list[Line](), 0, 0
    for number, block in enumerate(blocks, 1):
        for text in block:
            check_length(size := size + len(text))
            lines.append((number, text))
        lines.append((number, ""))
    return lines, number


def _text_parts(path: Path) -> io.BytesIO:
    """The file with its pictures emptied. python-docx would unpack all of it, with no limit."""
    parts, room = io.BytesIO(), MAX_XML_MB * 2**20
    with zipfile.ZipFile(path) as file, zipfile.ZipFile(parts, "w") as copy:
        for entry in file.infolist():
            data = b""
            if entry.filename.endswith((".xml", ".rels")):
                if (room := room - entry.file_size) < 0:
                    raise UsageError(
                        f"it unpacks to over {MAX_XML_MB} MB of text. Save the part that matters."
                    )
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise zipfile.BadZipFile("Word uses no other method")
                with file.open(entry) as part:
                    data = part.read(entry.file_size)
            copy.writestr(entry.filename, data)
    return parts


def _blocks(parent: Any, styles: dict[str, str]) -> Iterator[Iterable[str]]:
    for element in parent:
        if element.tag == f"{_W}tbl":
            yield _rows(element)
        elif element.tag != f"{_W}p":  # a content control or a note holds paragraphs of its own
            is_note = element.tag in [f"{_W}{kind}" for kind in _NOTES]
            mark = f"[^{element.get(f'{_W}id')}]: " if is_note else ""
            yield from (map(mark.__add__, block) for block in _blocks(element, styles))
        elif text := _text(element).strip():
            style = styles.get(element.style, "")
            is_item = style.startswith("List") or element.find(f"{_W}pPr/{_W}numPr") is not None
            yield [("# " if style.startswith(("Heading", "Title")) else "- " * is_item) + text]


def _rows(table: Any) -> Iterator[str]:
    """A merged cell's text is repeated in each place that it covers."""
    above: list[str] = []
    for row in _own(table, "tr", "tbl"):
        if row.find(f"{_W}trPr/{_W}del") is not None:
            continue
        cells = [""] * min(row.grid_before, _MOST_SPANNED)
        for cell in _own(row, "tc", "tr"):
            is_continued = cell.vMerge == "continue" and len(cells) < len(above)
            text = above[len(cells)] if is_continued else _text(cell)
            cells += [text] * min(cell.grid_span, _MOST_SPANNED)
        check_length(sum(map(len, cells)))
        yield table_row(above := cells)


def _own(parent: Any, tag: str, parent_tag: str) -> list[Any]:
    """Rows or cells, even inside content controls, but not those of a nested table."""
    inside = parent.iter(f"{_W}{tag}")
    return [each for each in inside if next(each.iterancestors(f"{_W}{parent_tag}")) is parent]


def _text(element: Any) -> str:
    # python-docx's own `text` leaves out tracked insertions, content controls and equations.
    if element.tag in (f"{_W}del", f"{_W}moveFrom", f"{_W}pPr") or "}Fallback" in str(element.tag):
        return ""
    if str(element.tag).endswith("}t"):
        return str(element.text or "")
    if element.tag in [f"{_W}{kind}Reference" for kind in _NOTES]:
        return f"[^{element.get(f'{_W}id')}]"
    text = _MARKS.get(element.tag) or "".join(map(_text, element))
    raised = element.find(f"{_W}rPr/{_W}vertAlign[@{_W}val='superscript']") is not None
    if raised and text.isdigit():  # or 10 to the 3rd would read as 103
        return f"^{text}"
    return f"{text} " if element.tag == f"{_W}p" else text
