"""Which files are tables: and of what format: by their names, first bytes and lines."""

import csv
import os
import re
from pathlib import Path

from workings.core.errors import UsageError
from workings.tables.readers.source import Source

_JSON = (".json", ".jsonl", ".ndjson")
_PACKED = (b"\x1f\x8b", b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf")
_OTHER = (b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"SQLite format", b"\x7fELF")
_MARKUP = re.compile(
    rb"(?i)<(\?xml|!doctype|!--|(html|table|head|meta|body|style|div|script|link|title|h\d|p|br"
    rb"|center|form|span|font|b)[\s>/])"
)
_TABLES = ".csv .tsv .tab .psv .parquet .pq .json .jsonl .ndjson .xlsx .xlsm .xls .ods"
_TEXTS = (".txt", ".dat")
_SAMPLE_BYTES = 2**16
_MOST_TITLE_LINES = 5
_MOST_WORDS_IN_A_NAME = 5


def format_of(source: Source) -> str:
    """What a file is, by its first bytes before its name: exports are often misnamed."""
    start, ending = source.start(512), source.path.suffix.lower()
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "workbook"
    if ending in (".parquet", ".pq") or (start.startswith(b"PAR1") and b"\x15" in start[:8]):
        return "parquet"
    if start.startswith(_PACKED):
        raise UsageError("it is compressed. Unpack it first.")
    text = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if _MARKUP.match(text):
        return "markup"
    is_wide = start.count(0) > len(start) / 6 or start.startswith((b"\xff\xfe", b"\xfe\xff"))
    controls = len(re.findall(rb"[\x01-\x08\x0e-\x19]", start))
    if start.startswith(_OTHER) or (controls > len(start) / 40 and not is_wide):
        raise UsageError("it is not a table. Tables are CSV, TSV, Excel, Parquet and JSON files.")
    return "json" if ending in _JSON or re.match(rb'(\[\s*)?\{\s*"', text) else "delimited"


def is_table_file(path: str | os.PathLike[str]) -> bool:
    """Whether a file's name says that it is a table."""
    return Path(path).suffix.lower() in _TABLES.split()


def is_plain_table(path: str | os.PathLike[str]) -> bool:
    """Whether a `.txt` or `.dat` file has a header, and rows of as many cells beneath it."""
    if Path(path).suffix.lower() not in _TEXTS:
        return False
    with open(path, "rb") as file:
        start = file.read(_SAMPLE_BYTES)
    # Separators and digits are the same in every encoding but for UTF-16's zeros.
    lines = re.split(r"[\r\n]+", start.replace(b"\0", b"").decode("latin-1"))
    lines = [line for line in lines[: -1 if len(start) == _SAMPLE_BYTES else None] if line.strip()]
    return any(_is_grid(lines, separator) for separator in "\t;,|") or _is_aligned(lines)


def _is_grid(lines: list[str], separator: str) -> bool:
    rows = list(csv.reader((f"{line}\n" for line in lines), delimiter=separator))
    width = len(rows[len(rows) // 2]) if rows else 0
    first = next((n for n, row in enumerate(rows) if len(row) == width), 0)
    table = rows[first:]
    even = [row for row in table if len(row) == width]
    if width < 2 or first > min(_MOST_TITLE_LINES, len(even) - 1) or len(even) < 2:
        return False
    # A sentence has a space after its commas, and a table drawn in Markdown starts with a bar.
    is_prose = separator in ",;" and all(row[1].startswith(" ") for row in even)
    has_numbers = any(all(_is_number(row[n]) for row in even[1:]) for n in range(width))
    is_drawn = separator == "|" and not any(row[0].strip() for row in even)
    has_names = all(len(name.split()) <= _MOST_WORDS_IN_A_NAME for name in table[0])
    is_even = len(even) >= 0.9 * len(table) - 1
    is_filled = sum(bool(name.strip()) for name in table[0]) > 1  # unlike statements of code
    return is_even and is_filled and has_names and not is_drawn and (has_numbers or not is_prose)


def _is_aligned(lines: list[str]) -> bool:
    """Columns set apart by spaces: words on the first line, and a column of numbers under one."""
    header, *rows = [line.split() for line in lines] or [[]]
    if len(header) < 2 or len(rows) < 2 or any(len(row) != len(header) for row in rows):
        return False
    has_numbers = any(all(_is_number(row[n]) for row in rows) for n in range(len(header)))
    return has_numbers and not any(map(_is_number, header))


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"\s*[-+]?\d[\d.,]*\s*", cell))
