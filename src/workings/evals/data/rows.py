"""The rows of a JSON Lines, JSON or CSV file, one at a time, whichever program saved it."""

import codecs
import csv
import gzip
import io
import itertools
import json
import logging
import re
import zlib
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO, Any, TypeAlias

from workings.core.errors import UsageError

log = logging.getLogger("workings")

MAX_LINE_MB = 16
MAX_DOCUMENT_MB = 256

# Where a row is, in words, and its fields.
Row: TypeAlias = tuple[str, dict[str, Any]]

_DELIMITERS = ",\t;|"
_LINES_FOR_A_HEADER = 20
_DECIMAL_COMMA = re.compile(r"-?(\d+|\d{1,3}(\.\d{3})+),\d+")


def read_rows(path: Path, names: Collection[str] = ()) -> Iterator[Row]:
    """Yield a file's rows. Its kind is told from its content.

    Args:
        names: What a column may be called, by which a header is found below a title.

    Raises:
        UsageError: It can't be read. The message names the line.
    """
    try:
        with io.TextIOWrapper(_open(path), _encoding(path), "replace", newline=None) as file:
            lines: Iterator[tuple[int, str]]
            lines = itertools.dropwhile(lambda line: not line[1].strip(), _lines(file, path))
            head = list(itertools.islice(lines, _LINES_FOR_A_HEADER))
            lines = itertools.chain(head, lines)
            if not head:
                return
            start, first = head[0]
            if "\0" in first or first.startswith("PK\x03"):
                raise UsageError(f"{path} is not text. Save it as CSV or JSON Lines.")
            if not (first.lstrip().startswith(("{", "[")) or ".json" in "".join(path.suffixes)):
                skipped, delimiter = _find_header([line for _, line in head], names)
                rows = _csv_rows(itertools.islice(lines, skipped, None), delimiter, path)
                yield from _with_decimal_points(rows, path) if delimiter == ";" else rows
            elif first.lstrip().startswith("{") and first.rstrip().endswith("}"):
                for number, line in lines:
                    if line.strip():
                        yield from _rows_in(_parsed(line, number, path), f"line {number}", path)
            else:
                yield from _rows_in(_parsed(_whole(lines, path), start, path), "", path)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise UsageError(f"Can't read {path}: {cause}. Check the file.") from error


def field_name(heading: str) -> str:
    """A column's or a key's name, whatever its case, spaces and quotation marks."""
    return re.sub(r"[\s-]+", "_", heading.strip().strip('"').strip().lower())


def _open(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    return gzip.open(path) if zipped else path.open("rb")  # type: ignore[return-value]


def _encoding(path: Path) -> str:
    with _open(path) as file:
        block = file.read(2**16)
        if block[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            return "utf-16"
        decoder = codecs.getincrementaldecoder("utf-8")()
        try:
            while block:
                decoder.decode(block)
                block = file.read(2**16)
        except UnicodeDecodeError:
            return "cp1252"
    return "utf-8-sig"


def _lines(file: IO[str], path: Path) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_MB << 20), ""), 1):
        if len(line) == MAX_LINE_MB << 20:
            raise UsageError(
                f"Line {number} of {path} is over {MAX_LINE_MB} MB. Put one problem on each line."
            )
        yield number, line


def _whole(lines: Iterator[tuple[int, str]], path: Path) -> str:
    text = io.StringIO()
    for _, line in lines:
        text.write(line)
        if text.tell() > MAX_DOCUMENT_MB << 20:
            raise UsageError(f"{path} is over {MAX_DOCUMENT_MB} MB. Save it as JSON Lines.")
    return text.getvalue()


def _parsed(text: str, first_line: int, path: Path) -> Any:
    try:
        return json.loads(text.strip().lstrip("\ufeff"))
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        cause = getattr(error, "msg", "it is too deep or too long")
        raise UsageError(f"Line {line} of {path} is not valid JSON: {cause}. Mend it.") from None


def _rows_in(data: Any, place: str, path: Path) -> Iterator[Row]:
    """One row, a list of rows, such a list under a usual key, or rows keyed by their ids."""
    if isinstance(data, dict):
        held = (data.get(key) for key in ("examples", "problems", "data", "rows"))
        if not (rows := next((each for each in held if _is_list_of_rows(each)), None)):
            if not (data and all(isinstance(each, dict) for each in data.values())):
                yield place or "line 1", data
                return
            rows = [{"id": key, **each} for key, each in data.items()]
        data = rows
    if not _is_list_of_rows(data):
        raise UsageError(f"In {path}, {place or 'an item'} is not a JSON object. Mend it.")
    yield from ((f"item {number}", row) for number, row in enumerate(data, 1))


def _is_list_of_rows(data: Any) -> bool:
    return isinstance(data, list) and all(isinstance(each, dict) for each in data)


def _find_header(lines: list[str], names: Collection[str]) -> tuple[int, str]:
    """Return the line and the delimiter that give the most known names, the earliest of equals."""

    def fitness(choice: tuple[int, str]) -> tuple[int, int, int]:
        cells = {field_name(cell) for cell in lines[choice[0]].split(choice[1])}
        return min(2, len(cells.intersection(names))), -choice[0], len(cells)

    return max(itertools.product(range(len(lines)), _DELIMITERS), key=fitness)


def _csv_rows(lines: Iterator[tuple[int, str]], delimiter: str, path: Path) -> Iterator[Row]:
    start, first = next(lines)
    texts = itertools.chain([first], (line for _, line in lines))
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_MB << 20))
    reader = csv.reader(texts, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = start
    try:
        header = [name.strip() for name in next(reader)]
        if twice := [
            name for name, n in Counter(map(field_name, header)).items() if name and n > 1
        ]:
            raise csv.Error(f"two columns are called '{twice[0]}'")
        number = start + reader.line_num
        for cells in reader:
            filled = [place for place, cell in enumerate(cells) if cell.strip()]
            if filled and filled[-1] >= len(header):
                raise csv.Error(f"it has {len(cells)} cells, and the header has {len(header)}")
            if filled and [cell.strip() for cell in cells] != header:
                yield f"line {number}", dict(zip(header, cells, strict=False))
            number = start + reader.line_num
    except csv.Error as error:
        raise UsageError(
            f"Line {number} of {path} is not valid CSV: {error}. Mend it, and put quotation marks "
            f"around a cell that holds a {delimiter!r}."
        ) from None


def _with_decimal_points(rows: Iterator[Row], path: Path) -> Iterator[Row]:
    """Spreadsheets put semicolons between cells where the comma is the decimal mark."""
    told = False
    for place, row in rows:
        for name, cell in row.items():
            if _DECIMAL_COMMA.fullmatch(cell.strip()):
                row[name] = cell.replace(".", "").replace(",", ".")
                if not told:
                    log.warning("In %s, %s is read as %s, and so on.", path, cell, row[name])
                told = True
        yield place, row
