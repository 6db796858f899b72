"""What a workbook's XML says and the reader of its values doesn't.

That reader gives errors and formulas without results as empty cells, knows nothing of the format
that shows 1067 as 01067, and allocates the whole rectangle out to the furthest cell.
"""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree

from workings.tables.cells import UNCALCULATED
from workings.tables.readers.source import MB, too_large

_MAX_INDEX_BYTES = 32 * MB
_REFERENCE = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]+)(\d+)["'](?![^>]*/>)""")
_CELL = re.compile(rb"<(?:\w+:)?c\s([^>]*?)(?<!/)>(.*?)</(?:\w+:)?c>", re.DOTALL)
_ATTRIBUTE = re.compile(rb"""(\w+)=["']([^"']*)""")
_FORMULA = re.compile(rb"<(?:\w+:)?f[\s>/]")
_VALUE = re.compile(rb"<(?:\w+:)?v>([^<]*)")
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row\s[^>]*hidden="(?:1|true)"')


@dataclass(slots=True)
class Survey:
    """One sheet's extent, and the text to show in place of some cells, by row and column."""

    rows: int = 0
    columns: int = 0
    hidden_rows: int = 0
    texts: dict[tuple[int, int], str] = field(default_factory=dict)


def check_unpacked_size(archive: zipfile.ZipFile, max_file_mb: float) -> None:
    """Refuse a workbook that unpacks to too much, or to more than it declares."""
    if sum(entry.file_size for entry in archive.infolist()) > max_file_mb * MB:
        raise too_large(f"it unpacks to over {max_file_mb:,g} MB")
    for entry in archive.infolist():  # a false size fails the checksum
        with archive.open(entry) as file:
            while file.read(MB):
                pass


def survey_sheet(archive: zipfile.ZipFile, sheet: str) -> Survey:
    survey = Survey()
    book = _xml(archive, "xl/workbook.xml")
    paddings = _paddings(archive)
    results: dict[tuple[int, int], bytes] = {}
    for block in _blocks(archive, _sheet_path(archive, book, sheet)):
        if references := _REFERENCE.findall(block):
            letters, rows = map(set, zip(*references, strict=True))
            survey.rows = max(survey.rows, *map(int, rows))
            survey.columns = max(survey.columns, *map(_column, letters))
        if b"hidden=" in block:
            survey.hidden_rows += len(_HIDDEN_ROW.findall(block))
        if paddings or b't="e"' in block or _FORMULA.search(block):
            _note_cells(block, paddings, survey, results)
    # Libraries that can't calculate write 0 for every formula, and ask Excel to calculate on load.
    stale = any(each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr"))
    if stale and set(results.values()) == {b"0"}:
        survey.texts |= dict.fromkeys(results, UNCALCULATED)
    return survey


def _note_cells(
    block: bytes, paddings: dict[bytes, int], survey: Survey, results: dict[tuple[int, int], bytes]
) -> None:
    for tag, content in _CELL.findall(block):
        is_formula = _FORMULA.search(content)
        if not (is_formula or paddings or b't="e"' in tag):
            continue
        if not (reference := _REFERENCE.search(b" " + tag)):
            continue
        place = int(reference[2]) - 1, _column(reference[1]) - 1
        attributes = dict(_ATTRIBUTE.findall(tag))
        kind = attributes.get(b"t", b"n")
        value = found[1] if (found := _VALUE.search(content)) else b""
        if kind == b"e":
            survey.texts[place] = value.decode(errors="replace") or "#N/A"
        elif is_formula and not value and kind not in (b"str", b"inlineStr"):
            survey.texts[place] = UNCALCULATED
        elif kind == b"n" and value.isdigit() and attributes.get(b"s") in paddings:
            survey.texts[place] = value.decode().zfill(paddings[attributes[b"s"]])
        elif is_formula:
            results[place] = value


def _paddings(archive: zipfile.ZipFile) -> dict[bytes, int]:
    """For each style whose format is all zeros, how many."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = _xml(archive, "xl/styles.xml")
    widths = {
        each.get("numFmtId"): len(code)
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
        if re.fullmatch("0{2,30}", code := each.get("formatCode", ""))
    }
    formats = (each.get("numFmtId") for each in styles.iterfind("{*}cellXfs/{*}xf"))
    return {b"%d" % style: widths[each] for style, each in enumerate(formats) if each in widths}


def _sheet_path(archive: zipfile.ZipFile, book: ElementTree.Element, sheet: str) -> str:
    entries = {each.get("name"): each for each in book.iterfind("{*}sheets/{*}sheet")}
    links = {key.rpartition("}")[2]: value for key, value in entries[sheet].items()}
    relations = _xml(archive, "xl/_rels/workbook.xml.rels")
    targets = {each.get("Id"): each.get("Target", "") for each in relations}
    path = posixpath.normpath(posixpath.join("/xl", targets[links["id"]])).lstrip("/")
    return {name.lower(): name for name in archive.namelist()}[path.lower()]


def _xml(archive: zipfile.ZipFile, path: str) -> ElementTree.Element:
    if archive.getinfo(path).file_size > _MAX_INDEX_BYTES:
        raise ValueError(f"{path} is over {_MAX_INDEX_BYTES // MB} MB")
    return ElementTree.fromstring(archive.read(path))


def _blocks(archive: zipfile.ZipFile, path: str) -> Iterator[bytes]:
    """The sheet's XML, cut between rows."""
    with archive.open(path) as file:
        held = b""
        while block := file.read(max(MB, len(held))):
            whole, end, held = (held + block).rpartition(b"row>")
            yield whole + end
        yield held


def _column(letters: bytes) -> int:
    number = 0
    for letter in letters.upper()[:8]:
        number = number * 26 + letter - ord("A") + 1
    return number
