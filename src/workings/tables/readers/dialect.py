"""How a text file divides its fields, and splitting it accordingly."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from workings.core.errors import UsageError
from workings.tables.cells import Row, tidy
from workings.tables.layout.patterns import kind_of
from workings.tables.options import SEPARATORS

MAX_FIELD = 2**24
_END = "\0end"
_SAMPLE_ROWS = 100
_FOREIGN = re.compile(r'[;\t|]|,(?! )|^"|"$')
_RULE = re.compile(r"```\w*|(?=.*(?:---|===|--:|:--))[-=+:| ]*|\*{4,}")


class OpenQuoteError(UsageError):
    """The text ends inside a quoted field."""


@dataclass(frozen=True, slots=True)
class Dialect:
    separator: str
    escape: str | None = None

    @property
    def name(self) -> str:
        names = {mark: name for name, mark in SEPARATORS.items()}
        return names.get(self.separator, repr(self.separator))

    @property
    def is_simple(self) -> bool:
        """Whether the fast parsers can split it."""
        return not self.escape and self.separator != " " and self.separator.isascii()

    def reader(self, text: str, *, strict: bool = False) -> Any:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_FIELD))
        return csv.reader(
            io.StringIO(text, newline="\n"),
            delimiter=self.separator,
            escapechar=self.escape,
            skipinitialspace=True,
            strict=strict,
        )


def detect_dialect(sample: str, separator: str | None) -> Dialect:
    """The separator that gives the most even rows and the cleanest cells."""
    if not separator:
        merits = {mark: _merit(sample, mark) for mark in "\t;|,"}
        separator = max(merits, key=merits.__getitem__)
        if not merits[separator]:
            unused = [mark for mark in ",;\t|\x1f" if mark not in sample]
            quoted = all(len(row) < 2 for row in _start(sample, ","))
            separator = " " if _is_spaced(sample) else "," if quoted else (unused or [","])[0]
    dialect = Dialect(separator)
    if '\\"' in sample and not is_well_quoted(sample, dialect):
        escaped = replace(dialect, escape="\\")
        return escaped if is_well_quoted(sample, escaped) else dialect
    return dialect


def split_rows(text: str, dialect: Dialect, first_line: int) -> list[Row]:
    """Split whole lines into rows of tidy cells. A rule of dashes or stars counts as blank."""
    reader = dialect.reader(f"{text}{_END}")
    rows, done = [], 0
    lines: list[str] = []
    same: dict[str, str] = {}  # one object for each distinct cell
    try:
        for fields in reader:
            if reader.line_num > done + 1 and not fields[-1].endswith(_END):
                lines = lines or text.split("\n")
                _check_quotes("\n".join(lines[done : reader.line_num]), dialect, first_line + done)
            cells = [same.get(field) or same.setdefault(field, tidy(field)) for field in fields]
            is_rule = cells and cells[0][:1] in "-=+`:*" and _is_rule(cells)
            rows.append(Row(first_line + done, [] if is_rule else cells))
            done = reader.line_num
    except csv.Error as error:
        raise UsageError(f"line {first_line + done} is not a row of a table ({error}).") from error
    if (last := rows.pop()).cells != [_END]:
        raise OpenQuoteError(f"a quote at line {last.line} is never closed. Close or remove it.")
    return rows


def _is_rule(cells: list[str]) -> bool:
    return any(cells) and all(_RULE.fullmatch(cell) for cell in cells if cell)


def _check_quotes(record: str, dialect: Dialect, line: int) -> None:
    """A stray quote swallows lines down to the next quote, which is seldom at a field's end."""
    if not is_well_quoted(re.sub(r'" +', '"', record), dialect):
        raise UsageError(
            f"a quote at line {line} is not closed where its field ends, so that the next lines "
            "would be read as part of that field. Close or remove it."
        )


def is_well_quoted(text: str, dialect: Dialect) -> bool:
    try:
        for _ in dialect.reader(text, strict=True):
            pass
    except csv.Error as error:
        return "unexpected end" in str(error)
    return True


def _start(sample: str, separator: str) -> list[list[str]]:
    try:
        rows = islice(Dialect(separator).reader(sample), _SAMPLE_ROWS)
        return [row for row in rows if any(row) and not row[0].startswith(("# ", "```"))]
    except csv.Error:
        return []


def _merit(sample: str, separator: str) -> float:
    rows = _start(sample, separator)
    split = [row for row in rows if len(row) > 1]
    if not split or (len(rows[0]) == 1 and _is_one_column(rows, split, separator)):
        return 0
    even = Counter(map(len, split)).most_common(1)[0][1]
    cells = [cell.strip() for row in split for cell in row[:30] if cell]
    clean = sum(not _FOREIGN.search(cell) or kind_of(cell) == "number" for cell in cells)
    return (even + len(split)) / len(rows) * (1 + clean / max(len(cells), 1))


def _is_one_column(rows: list[list[str]], split: list[list[str]], separator: str) -> bool:
    """Whether the separators are part of the values: "1,25", or a list with a few commas."""
    if all(kind_of(separator.join(row)) == "number" for row in split):
        return True
    if split == rows[-1:] and len(rows) < 5 and not any(c[:1].isdigit() for c in split[0]):
        return len(split[0]) < 3  # titles and a header, with no rows
    whole_after = sum(len(row) == 1 for row in rows[rows.index(split[0]) :])
    has_numbers = any(kind_of(cell.strip()) == "number" for row in split for cell in row)
    return len(split) < 2 or (whole_after >= len(split) / 2 and not has_numbers)


def _is_spaced(sample: str) -> bool:
    rows = [[cell for cell in row if cell] for row in _start(sample, " ")]
    if len(rows) < 2 or len(rows[0]) < 2 or any(len(row) != len(rows[1]) for row in rows[2:]):
        return False
    # R quotes the names, and has none for the rows' own.
    if len(rows[1]) - len(rows[0]) not in (0, sample.startswith('"')):
        return False
    columns = zip(*rows[1:], strict=True)
    return kind_of(" ".join(rows[1])) != "number" and any(
        all(kind_of(cell) == "number" for cell in column) for column in columns
    )
