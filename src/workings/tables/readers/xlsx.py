"""What a workbook's XML says and the reader of its values doesn't.

That reader gives errors and formulas without results as empty cells, knows nothing of the formats
that show 1067 as 01067 or as €1,067, and allocates the whole rectangle out to the furthest cell.
"""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree

from workings.tables.cells import UNCALCULATED
from workings.tables.readers.cell_formats import CellFormat, parse_format
from workings.tables.readers.source import MB, too_large

_MAX_INDEX_BYTES = 32 * MB
_REFERENCE = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]+)(\d+)["'](?![^>]*/>)""")
_CELL = re.compile(rb"<(?:\w+:)?c\s([^>]*?)(?<!/)>(.*?)</(?:\w+:)?c>", re.DOTALL)
_ATTRIBUTE = re.compile(rb"""(\w+)=["']([^"']*)""")
_STYLE = re.compile(rb"""(?:^|\s)s=["'](\d+)""")
_FORMULA = re.compile(rb"<(?:\w+:)?f[\s>/]")
_VALUE = re.compile(rb"<(?:\w+:)?v>([^<]*)")
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row\s[^>]*hidden="(?:1|true)"')


@dataclass(slots=True)
class Survey:
    """One sheet's extent, and by row and column, some cells' true text and some cells' formats."""

    rows: int = 0
    columns: int = 0
    hidden_rows: int = 0
    texts: dict[tuple[int, int], str] = field(default_factory=dict)
    formats: dict[tuple[int, int], CellFormat] = field(default_factory=dict)


def check_unpacked_size(archive: zipfile.ZipFile, max_file_mb: float) -> None:
    """Refuse a workbook that unpacks to too much, or to more than it declares."""
    if sum(entry.file_size for entry in archive.infolist()) > max_file_mb * MB:
        raise too_large(f"it unpacks to over {max_file_mb:,g} MB")
    for entry in archive.infolist():  # a false size fails the checksum
        with archive.open(entry) as file:
            while file.read(MB):
                pass


def main_part(archive: zipfile.ZipFile) -> str | None:
    """Where the list of sheets is, if this is an xlsx workbook."""
    paths = [path for _, kind, path in _relations(archive, "") if kind == "officeDocument"]
    for path in (*paths, "xl/workbook.xml"):
        is_xml = path.endswith(".xml") and path in archive.namelist()
        if is_xml and not path.startswith(("word/", "ppt/")):
            return path
    return None


def survey_sheet(archive: zipfile.ZipFile, sheet: str) -> Survey:
    survey, main = Survey(), main_part(archive) or ""
    book, relations = _xml(archive, main), _relations(archive, main)
    styles = [path for _, kind, path in relations if kind == "styles"]
    formats = _formats(_xml(archive, styles[0])) if styles else {}
    results: dict[tuple[int, int], bytes] = {}
    paths = {link: path for link, _, path in relations}
    for block in _blocks(archive, paths[_link(book, sheet)]):
        if references := _REFERENCE.findall(block):
            letters, rows = map(set, zip(*references, strict=True))
            survey.rows = max(survey.rows, *map(int, rows))
            survey.columns = max(survey.columns, *map(_column, letters))
        if b"hidden=" in block:
            survey.hidden_rows += len(_HIDDEN_ROW.findall(block))
        if formats or b't="e"' in block or _FORMULA.search(block):
            _note_cells(block, formats, survey, results)
    # Libraries that can't calculate write 0 for every formula, and ask Excel to calculate on load.
    stale = any(each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr"))
    if stale and set(results.values()) == {b"0"}:
        survey.texts |= dict.fromkeys(results, UNCALCULATED)
    return survey


def _note_cells(
    block: bytes,
    formats: dict[bytes, CellFormat],
    survey: Survey,
    results: dict[tuple[int, int], bytes],
) -> None:
    for tag, content in _CELL.findall(block):
        is_formula = _FORMULA.search(content)
        shown = formats.get(style[1] if (style := _STYLE.search(tag)) else b"0")
        if not (is_formula or shown or b't="e"' in tag):
            continue
        if not (reference := _REFERENCE.search(b" " + tag)):
            continue
        place = int(reference[2]) - 1, _column(reference[1]) - 1
        attributes = dict(_ATTRIBUTE.findall(tag))
        kind = attributes.get(b"t", b"n")
        value = found[1] if (found := _VALUE.search(content)) else b""
        if shown and not shown.width:
            survey.formats[place] = shown
        if kind == b"e":
            survey.texts[place] = value.decode(errors="replace") or "#N/A"
        elif is_formula and not value and kind not in (b"str", b"inlineStr"):
            survey.texts[place] = UNCALCULATED
        elif kind == b"n" and value.isdigit() and shown and shown.width:
            survey.texts[place] = value.decode().zfill(shown.width)
        elif is_formula:
            results[place] = value


def _formats(styles: ElementTree.Element) -> dict[bytes, CellFormat]:
    """The styles whose number format means something, by their number."""
    meanings = {
        each.get("numFmtId"): parse_format(each.get("formatCode", ""))
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    used = (meanings.get(each.get("numFmtId")) for each in styles.iterfind("{*}cellXfs/{*}xf"))
    return {b"%d" % style: each for style, each in enumerate(used) if each}


def _link(book: ElementTree.Element, sheet: str) -> str:
    entries = {each.get("name"): each for each in book.iterfind("{*}sheets/{*}sheet")}
    return {key.rpartition("}")[2]: value for key, value in entries[sheet].items()}["id"]


def _relations(archive: zipfile.ZipFile, part: str) -> list[tuple[str, str, str]]:
    """The id, kind and path of each part that this one refers to. "" is the whole package."""
    names = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
    folder, name = posixpath.split(part.replace("\\", "/"))
    index = names.get(posixpath.join(folder, "_rels", f"{name}.rels").lower())
    found = []
    for each in _xml(archive, index) if index else ():
        target = posixpath.normpath(posixpath.join("/", folder, each.get("Target", "")))
        if path := names.get(target.lstrip("/").lower()):
            found.append((each.get("Id", ""), each.get("Type", "").rpartition("/")[2], path))
    return found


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
