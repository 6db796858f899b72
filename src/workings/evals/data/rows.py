"""The rows of a JSON Lines, JSON or CSV file, one at a time, whichever program saved it."""

import codecs
import csv
import gzip
import io
import itertools
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, TypeAlias

from workings.core.errors import UsageError

MAX_LINE_MB = 16
MAX_DOCUMENT_MB = 256

# Where a row is, in words, and its fields.
Row: TypeAlias = tuple[str, dict[str, Any]]

_DELIMITERS = ",\t;|"


def read_rows(path: Path) -> Iterator[Row]:
    """Yield a file's rows. Its kind is told from its content.

    Raises:
        UsageError: It can't be read. The message names the line.
    """
    try:
        with io.TextIOWrapper(_open(path), _encoding(path), "replace", newline=None) as file:
            lines = _lines(file, path)
            start, first = next(((n, line) for n, line in lines if line.strip()), (1, ""))
            numbered = itertools.chain([(start, first)], lines)
            if "\0" in first or first.startswith("PK\x03"):
                raise UsageError(f"{path} is not text. Save it as CSV or JSON Lines.")
            if not first.lstrip().startswith(("{", "[")):
                yield from _csv_rows(first, (line for _, line in numbered), start, path)
            elif _is_one_row(first) or path.suffix in (".jsonl", ".ndjson"):
                for number, line in numbered:
                    if line.strip():
                        yield from _rows_in(_parsed(line, number, path), f"line {number}", path)
            else:
                yield from _rows_in(_parsed(_whole(numbered, path), start, path), "", path)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise UsageError(f"Can't read {path}: {cause}. Check the file.") from error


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


def _is_one_row(line: str) -> bool:
    return line.lstrip().startswith("{") and line.rstrip().endswith("}")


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


def _csv_rows(first: str, lines: Iterator[str], start: int, path: Path) -> Iterator[Row]:
    delimiter = max(_DELIMITERS, key=first.count)
    if first.strip("\r\n")[:-1].lower() == "sep=":  # Excel's way to name the delimiter
        delimiter, start = next(lines).strip("\r\n")[-1], start + 1
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_MB << 20))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = start
    try:
        header = [name.strip() for name in next(reader, [])]
        number = start + reader.line_num
        for cells in reader:
            if any(cell.strip() for cell in cells[len(header) :]):
                raise csv.Error(f"it has {len(cells)} cells, and the header has {len(header)}")
            if any(cell.strip() for cell in cells):
                yield f"line {number}", dict(zip(header, cells, strict=False))
            number = start + reader.line_num
    except csv.Error as error:
        raise UsageError(
            f"Line {number} of {path} is not valid CSV: {error}. Check its quotation marks."
        ) from None
