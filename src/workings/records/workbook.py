"""An analysis as an Excel workbook: its answers, findings, source rows and workings."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from workings.core.answers import Answer
from workings.core.errors import NoValueError
from workings.core.lineage import SourceRows
from workings.core.steps import Alternative
from workings.core.text import excerpt, printable
from workings.formats import (
    EXCEL_CHARACTERS,
    EXCEL_ROWS,
    Grid,
    as_grid,
    as_sheets,
    cell_text,
    displayed,
    holds_tables,
    is_number,
    is_tabular,
    named_grids,
    sheet_names,
    units_of,
)
from workings.records import outline

_ANSWERS = ("No.", "Question", "Answer", "Confidence", "Notes", "Source rows")
_FINDINGS = ("No.", "Question", "Doubt", "Answer", "Other value", "Line")
_INPUTS = ("Name", "Kind", "File", "Used for", "How it was read", "SHA-256")


def analysis_workbook(
    name: str, answers: Sequence[Answer], *, remarks: Sequence[str] = ()
) -> bytes:
    """A sheet that lists the answers, then their tables and evidence, each under its number."""
    sheets = _Sheets()
    values = [sheets.value_of(number, answer) for number, answer in enumerate(answers, 1)]
    listed, findings, workings = [], [], []
    for number, (answer, value) in enumerate(zip(answers, values, strict=True), 1):
        notes = "\n".join(filter(None, [*remarks[number - 1 : number], *_notes(answer)]))
        rows = sheets.source_rows_of(number, answer)
        listed.append([number, answer.question, value, outline.trust(answer), notes, rows])
        for finding in answer.findings:
            instead = finding.alternative and _other_value(finding.alternative)
            doubt = outline.doubt_text(finding)
            findings.append([number, answer.question, doubt, value, instead, finding.line])
        workings += [[number, label, text] for label, text in _workings(answer)]
    inputs = [
        [given.name, given.kind, given.source, used, "\n".join(given.notes), given.sha256]
        for given, used in outline.inputs_used(answers)
    ]
    tables = [
        ("Answers", _shortened(_ANSWERS, listed)),
        *[("Findings", _shortened(_FINDINGS, findings))] * bool(findings),
        *sheets.tables,
        ("Workings", _shortened(("No.", "Step", "Text"), workings)),
        *[("Inputs", _shortened(_INPUTS, inputs))] * bool(inputs),
    ]
    return as_sheets(tables, units_of(*answers), mixed=("Answer", "Other value"), title=name)


class _Sheets:
    """The sheets of single answers. Each method adds some, and returns the cell that names them."""

    def __init__(self) -> None:
        self.tables: list[tuple[str, Grid]] = []

    def value_of(self, number: int, answer: Answer) -> Any:
        if answer.status != "answered":
            return None
        value = displayed(answer)
        is_list = isinstance(value, list | tuple | dict) and len(value) > 1
        if not (is_list or is_tabular(value) or holds_tables(value)):
            return value
        grids = named_grids(value)
        return "\n".join(
            self._add(f"{number} {title or 'Answer'}", grid, len(grid.rows))
            for title, grid in grids
        )

    def source_rows_of(self, number: int, answer: Answer) -> str:
        if answer.provenance is None or answer.status != "answered":
            return ""
        if answer.provenance.unknown:
            return f"Not known. {answer.provenance.unknown}"
        return "\n".join(
            self._add(f"{number} Rows of {each.table}", as_grid(_rows(each)), each.count)
            for each in answer.provenance.rows
        )

    def _add(self, wanted: str, grid: Grid, count: int) -> str:
        name = sheet_names([*(taken for taken, _ in self.tables), wanted])[-1]
        kept = _shortened(grid.header, grid.rows[:EXCEL_ROWS])
        self.tables.append((name, kept))
        part = f"the first {len(kept.rows):,} of " if len(kept.rows) < count else ""
        return f"Sheet “{name}”: {part}{count:,} row{'s' * (count != 1)}"


def _rows(source: SourceRows) -> Any:
    """A record keeps only the first rows."""
    try:
        return source.load() if source.load else source.preview
    except NoValueError:
        return source.preview


def _other_value(other: Alternative) -> Any:
    """Its text has the cents, if it is money."""
    if not is_number(other.value):
        return other.text
    return Decimal(other.text) if re.fullmatch(r"-?\d+\.\d\d", other.text) else other.value


def _notes(answer: Answer) -> list[str | None]:
    if answer.status != "answered":
        return [answer.error]
    doubts = [f"Doubt: {finding.message}" for finding in answer.findings]
    return [answer.explanation, *doubts]


def _workings(answer: Answer) -> Iterator[tuple[str, str]]:
    yield "Question", answer.question
    for entry in outline.entries(answer, earlier=False):
        yield entry.label or ("Note" if entry.kind == "note" else ""), entry.text
    yield from (("Origin", line) for line in outline.origins(answer))
    yield "Verdict", outline.verdict(answer)
    yield from (fact for fact in outline.run_facts(answer) if fact[0] in ("Model", "Clock"))


def _shortened(header: Sequence[Any], rows: list[list[Any]]) -> Grid:
    """One long text must not cost the whole workbook. The excerpt says what it leaves out."""

    def fitted(cell: Any) -> Any:
        if cell is None or isinstance(cell, float):
            return cell
        text = printable(cell_text(cell))
        return cell if len(text) <= EXCEL_CHARACTERS else excerpt(text, EXCEL_CHARACTERS - 200)

    return Grid(list(header), [list(map(fitted, row)) for row in rows])
