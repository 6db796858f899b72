"""A PDF as lines of text. Pieces of text that stand in columns become a table."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from workings.core.errors import UsageError
from workings.inputs.documents.passages import Line, table_row

MAX_PAGES = 2000
MAX_SECONDS = 60
_STRETCH = 1.3  # room for pieces whose letters are narrower than most
_WIDEST = 300
_MOST_COLUMNS = 100  # more are a drawing, and would take long to sort out
_BULLET = re.compile(r"\W|\(?\w{1,3}[.)]")


class _Piece(NamedTuple):
    left: float
    right: float
    text: str


def read_pdf(path: Path) -> tuple[list[Line], int]:
    """Return the lines, and the number of pages."""
    worker = Path(__file__).with_name("pdf_worker.py")
    command = [sys.executable, "-P", str(worker), str(path.absolute()), str(MAX_PAGES)]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=MAX_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        raise UsageError(
            f"it takes over {MAX_SECONDS} seconds to read. Save the pages that matter."
        ) from None
    found = json.loads(done.stdout) if done.returncode == 0 else {}
    if found.get("locked"):
        raise UsageError("it has a password. Save a copy without one.")
    if "count" not in found:
        raise UsageError("it is damaged, or is not a PDF. Save or download it again.")
    if "pages" not in found:
        raise UsageError(
            f"it has {found['count']:,} pages, and the limit is {MAX_PAGES:,}. "
            "Save the pages that matter."
        )
    lines = [
        (number, text)
        for number, page in enumerate(found["pages"], 1)
        for text in _texts([[_Piece(*piece) for piece in line] for line in page])
    ]
    return lines, found["count"]


def _texts(lines: list[list[_Piece]]) -> Iterator[str]:
    table: list[list[_Piece]] = []
    widest: list[_Piece] = []
    for line in lines:
        is_item = len(line) == 2 and _BULLET.fullmatch(line[0].text)
        is_row = len(line) > 1 and (bool(table) or not is_item)
        if is_row or (table and sum(_overlap(line[0], each) > 0 for each in widest) <= 1):
            widest = max(widest, line, key=len) if table else line
            table.append(line)
            continue
        yield from _rows(table)
        table = []
        yield " ".join(piece.text for piece in line)
    yield from _rows(table)


def _rows(lines: list[list[_Piece]]) -> Iterator[str]:
    """Put each piece under the column that it overlaps, so that an empty cell stays empty."""
    if sum(len(line) > 1 for line in lines) < 2:
        yield from ("  ".join(piece.text for piece in line) for line in lines)
        return
    if not (columns := _columns(lines)):
        yield from _as_laid_out(lines)
        return
    rows: list[dict[int, str]] = []
    for line in lines:
        places = [max(range(len(columns)), key=lambda n: _overlap(p, columns[n])) for p in line]
        # Words that start under the last cell, or beyond it, are the rest of a wrapped row.
        goes_on = rows and places[0] >= max(1, *rows[-1]) and re.search(r"[^\W\d]", line[0].text)
        if not goes_on:
            rows.append({})
        for place, piece in zip(places, line, strict=True):
            rows[-1][place] = f"{rows[-1].get(place, '')} {piece.text}".lstrip()
    for row in rows:
        if row.keys() == {0}:
            yield row[0]
        else:
            yield table_row(row.get(n, "") for n in range(len(columns)))


def _columns(lines: list[list[_Piece]]) -> list[_Piece] | None:
    """The bands that the pieces fall into, or None if two pieces of a line would share one."""
    columns: list[_Piece] = []
    for piece in sorted(piece for line in lines if line[1:] for piece in line):
        if columns and piece.left < columns[-1].right:
            columns[-1] = columns[-1]._replace(right=max(piece.right, columns[-1].right))
        else:
            columns.append(piece)
    if len(columns) > _MOST_COLUMNS:
        return None
    is_shared = (sum(_overlap(p, c) > 0 for p in line) > 1 for line in lines for c in columns)
    return None if any(is_shared) else columns


def _as_laid_out(lines: list[list[_Piece]]) -> Iterator[str]:
    """With spaces that keep each piece where it stands, as under a heading of several columns."""
    pieces = [piece for line in lines for piece in line]
    margin = min(piece.left for piece in pieces)
    width = max(sum(p.right - p.left for p in pieces) / sum(len(p.text) for p in pieces), 1)
    for line in lines:
        text = ""
        for piece in line:
            indent = min(round(_STRETCH * (piece.left - margin) / width), _WIDEST)
            text = (f"{text}  " if text else "").ljust(indent) + piece.text
        yield text


def _overlap(one: _Piece, other: _Piece) -> float:
    return min(one.right, other.right) - max(one.left, other.left)
