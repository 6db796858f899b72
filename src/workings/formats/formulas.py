"""Keeps text from being a formula in a CSV file or a workbook that a program wrote.

The files are untrusted. They are edited in place with patterns that take linear time, so that
nothing else in them changes, and no XML parser meets them.
"""

import codecs
import io
import re
import zipfile
from collections import Counter

_MOST_PARTS = 5000
_SAMPLE_CHARACTERS, _SAMPLE_LINES = 100_000, 50

_QUOTED = r'"[^"]*+(?:""[^"]*+)*+"?'
_FIGURE = re.compile(
    r"[+-]*|[+-](?:inf|[$€£¥]?[.,]?\d++(?:[.,']\d++|[ \xa0\u202f]\d{3}(?!\d))*+\.?"
    r"(?:e[+-]?\d++)?\s?[%$€£¥]?)",
    re.IGNORECASE,
)
_ANY_FORMULA = re.compile(rb"<(?:[^<>:\s]++:)?f[\s>/]")
_FORMULA_CELL = re.compile(
    rb"<(?P<prefix>(?:\w++:)?)c(?P<cell>\s[^<>]*+)?>\s*+"
    rb"<(?P=prefix)f(?P<how>\s[^<>/]*+)?(?:/>|>(?P<text>[^<]*+)</(?P=prefix)f>)\s*+"
    rb"(?P<value><(?P=prefix)v(?:\s[^<>/]*+)?(?:/>|>[^<]*+</(?P=prefix)v>))?"
)
_TYPE = re.compile(rb"""\s(?:t|cm)=(?:"[^"]*+"|'[^']*+')""")
_CALCULATION_ORDER = re.compile(
    rb"<(?:Override|Relationship)\s(?=[^<>]*?calcChain\.xml)[^<>]*+(?<=/)>"
)


def looks_like_a_formula(text: str) -> bool:
    """Whether a spreadsheet would compute this text, if it were typed or read from CSV."""
    return text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))


def csv_without_formulas(data: bytes) -> tuple[bytes, int]:
    """The file with an apostrophe before each formula, and how many there were."""
    encoding = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}.get(data[:2])
    how = (encoding, "surrogatepass") if encoding else ("utf-8", "surrogateescape")
    text = data.decode(*how)
    mark = text[:1] if text.startswith("\ufeff") else ""
    text = text.removeprefix(mark)
    ends = re.escape(_separator(text)) + r"\r\n"
    rest_of_field = re.compile(f"[^{ends}]*")
    count = 0

    def guarded(found: re.Match[str]) -> str:
        nonlocal count
        if found["quoted"]:
            field = found[0][1:].removesuffix('"')
        elif found["start"] is not None and (rest := rest_of_field.match(text, found.start())):
            field = rest[0]
        else:
            field = "="
        if not field.lstrip().startswith(tuple("=+-@")) or _FIGURE.fullmatch(field.strip()):
            return found[0]
        count += 1
        return f"\"'{found[0][1:]}" if found["quoted"] else "'"

    # Excel splits at its own country's separator, so `=` is guarded after any of them.
    fields = (
        rf"(?<![^{ends}])(?:(?P<quoted>{_QUOTED})|(?P<start>)(?=[^\S{ends}]*+[=+\-@]))"
        r"|(?<=[,;\t])(?==)"
    )
    text = re.sub(fields, guarded, text)
    return ((mark + text).encode(*how) if count else data), count


def _separator(text: str) -> str:
    """The one that most of the first lines have equally often."""
    lines = re.sub(_QUOTED, "", text[:_SAMPLE_CHARACTERS]).splitlines()[:_SAMPLE_LINES]

    def agreement(separator: str) -> int:
        counts = Counter(line.count(separator) for line in lines if separator in line)
        return max(counts.values(), default=0)

    best = max("\t;,|", key=agreement)
    return best if 2 * agreement(best) > len(lines) else ","


def unpacked_size(data: bytes) -> int:
    """How many bytes a workbook says that it holds. No more are ever read from it."""
    with zipfile.ZipFile(io.BytesIO(data)) as book:
        return sum(part.file_size for part in book.infolist())


def workbook_without_formulas(data: bytes) -> tuple[bytes, int]:
    """The workbook with its formulas as text, and their number. Check `unpacked_size` first.

    Raises:
        ValueError: It holds what can't be checked. A damaged archive raises
            whatever `zipfile` does.
    """
    with zipfile.ZipFile(io.BytesIO(data)) as book:
        parts = book.infolist()
        if len(parts) > _MOST_PARTS:
            raise ValueError(f"it has over {_MOST_PARTS:,} parts")
        if any(p.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for p in parts):
            raise ValueError("it is not packed as a workbook is")  # the others unpack unbounded
        contents, count = [], 0
        for part in parts:
            with book.open(part) as file:
                content, found = _sheet_without_formulas(file.read(part.file_size))
            contents.append(content)
            count += found
    if not count:
        return data, 0
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as book:
        for part, content in zip(parts, contents, strict=True):
            # Excel calls a workbook damaged if this list names a cell that has no formula.
            if part.filename.endswith(("[Content_Types].xml", ".rels")):
                content = _CALCULATION_ORDER.sub(b"", content)
            if not part.filename.endswith("calcChain.xml"):
                entry = zipfile.ZipInfo(part.filename, part.date_time)
                book.writestr(entry, content, part.compress_type)
    return output.getvalue(), count


def _sheet_without_formulas(xml: bytes) -> tuple[bytes, int]:
    if "sheetData".encode("utf-16-le")[:-1] in xml:
        raise ValueError("a sheet is not in UTF-8")
    start, end = xml.find(b"sheetData"), xml.rfind(b"sheetData")
    if start < 0:
        return xml, 0
    if b"<!DOCTYPE" in xml:
        raise ValueError("a sheet defines XML entities")
    if not _ANY_FORMULA.search(xml, start, end):
        return xml, 0
    cells, count = _FORMULA_CELL.subn(_as_text_cell, xml[start:end])
    if _ANY_FORMULA.search(cells):
        raise ValueError("a formula in it can't be made text")
    return xml[:start] + cells + xml[end:], count


def _as_text_cell(found: re.Match[bytes]) -> bytes:
    prefix, attributes = found["prefix"], found["cell"] or b""
    if not found["text"] and b"shared" in (found["how"] or b""):
        # It only repeats another cell's formula, so its last value is all that it has.
        return b"<%bc%b>%b" % (prefix, attributes, found["value"] or b"")
    text = b"=" + re.sub(rb"_xl(?:fn|ws)\.", b"", found["text"] or b"")
    if b"array" in (found["how"] or b"") and b" cm=" not in attributes:
        text = b"{%b}" % text
    opening = b'<%bc%b t="inlineStr">' % (prefix, _TYPE.sub(b"", attributes))
    return opening + b'<%bis><%bt xml:space="preserve">%b</%bt></%bis>' % (
        (prefix, prefix, text, prefix, prefix)
    )
