"""Excel and OpenDocument workbooks."""

import io
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import date, datetime, timedelta
from typing import Any, TypeAlias
from xml.etree.ElementTree import ParseError

import python_calamine as calamine

from workings.core.errors import UsageError
from workings.tables.cells import UNCALCULATED, Elapsed, Native, equals, tidy
from workings.tables.layout.grid import Grid
from workings.tables.layout.sheet import Sheet
from workings.tables.options import Options, flag
from workings.tables.readers.ods import ods_formats
from workings.tables.readers.source import Source, check_shape
from workings.tables.readers.xlsx import Survey, check_unpacked_size, main_part, survey_sheet
from workings.tables.table import Account, count, quoted
from workings.tables.types.numerals import parse_numeral

Merged: TypeAlias = list[tuple[tuple[int, int], tuple[int, int]]]  # first and last (row, column)
SHEET_CELL_COST = 4  # a sheet's cells are all objects at once, unlike a CSV file's
_DAMAGE = (
    calamine.CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    ParseError,
    EOFError,
    KeyError,
    ValueError,
    RuntimeError,
)


class Workbook:
    """An open workbook. `parts` names its sheets, and `hidden` those that Excel doesn't show."""

    noun = "sheet"

    def __init__(self, source: Source, options: Options, stack: ExitStack) -> None:
        self._options = options
        self._archive = archive = None
        with _explained():
            if source.start(2) == b"PK":
                archive = stack.enter_context(zipfile.ZipFile(stack.enter_context(source.open())))
                self._archive = archive if main_part(archive) else None
                if not self._archive and "content.xml" not in archive.namelist():
                    raise UsageError(
                        "it is a zip archive, but no xlsx or ods workbook. "
                        "Unpack it, or save it as xlsx."
                    )
                check_unpacked_size(archive, options.max_file_mb)
            self._book = stack.enter_context(_opened(source, archive))
        self._formats = {}
        if not archive:
            from workings.tables.readers.xls import xls_formats

            self._formats = xls_formats(source)
        elif not self._archive:
            with _explained():
                self._formats = ods_formats(archive)
        sheets = [
            s for s in self._book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet
        ]
        self.parts = [sheet.name for sheet in sheets]
        self.hidden = {s.name for s in sheets if s.visible != calamine.SheetVisibleEnum.Visible}

    def cells(self, part: str, account: Account) -> Sheet:
        account.unit = "row"
        table, merged = self._cells(part, account)
        _unmerge(table, merged, account)
        return Sheet.of(table, self._options)

    def _cells(self, part: str, account: Account) -> tuple[list[list[str]], Merged]:
        account.briefs.append(f"sheet {quoted(part)}")
        with _explained():
            survey = survey_sheet(self._archive, part) if self._archive else Survey()
            survey.formats |= self._formats.get(part, {})
            self._check_extent(survey)
            sheet = self._book.get_sheet_by_name(part)
            values = sheet.to_python(skip_empty_area=False) if sheet.start else []
            merged = sheet.merged_cell_ranges or []
        table = [[_text(value) for value in row] for row in values]
        del values
        _overlay(table, survey)
        _apply_formats(table, survey)
        if survey.hidden_rows:
            account.note(f"Included {count(survey.hidden_rows, 'hidden row')}", warns=True)
        return table, merged

    def _check_extent(self, survey: Survey) -> None:
        try:
            check_shape(survey.rows, survey.columns, self._options.max_file_mb / SHEET_CELL_COST)
        except UsageError as error:
            raise type(error)(f"{error} A stray cell far from the table can cause this.") from None


def check_calculated(grid: Grid, options: Options, account: Account) -> None:
    """Refuse formulas without results, which would be summed as nothing."""
    if UNCALCULATED in options.missing:
        return
    for name, column in zip(grid.names, grid.columns, strict=True):
        if (where := equals(column, UNCALCULATED)).any():
            raise UsageError(
                f"the column {quoted(name)} has formulas whose results were never saved, at "
                f"{account.places(grid.lines[where].tolist())}. Open the workbook in a spreadsheet "
                f"program and save it, or read them as missing: give '{UNCALCULATED}' to "
                f"{flag('missing')}."
            )


def _opened(source: Source, archive: zipfile.ZipFile | None) -> calamine.CalamineWorkbook:
    try:
        with source.open() as file:
            return calamine.CalamineWorkbook.from_filelike(file)
    except calamine.CalamineError:
        if not archive:
            raise
    # calamine refuses flaws in a zip's own headers that Excel ignores, so the parts are repacked.
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            with archive.open(name) as part, copy.open(name, "w") as target:
                shutil.copyfileobj(part, target)
    packed.seek(0)
    return calamine.CalamineWorkbook.from_filelike(packed)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except UsageError:
        raise
    except calamine.PasswordError as error:
        raise UsageError("it has a password. Save a copy without one.") from error
    except BaseException as error:  # a panic in the reader's Rust code is no `Exception`
        if not isinstance(error, _DAMAGE) and type(error).__name__ != "PanicException":
            raise
        raise UsageError(
            f"it is damaged, has a password, or is no workbook ({str(error)[:100]}). "
            "Save it again as xlsx."
        ) from error


def _text(value: Any) -> str:
    if isinstance(value, str):
        return tidy(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        # Spreadsheets keep 15 digits; any beyond those are noise, as in 0.30000000000000004.
        is_whole = abs(value) <= 2**53 and value == int(value)
        return Native(int(value) if is_whole else f"{value:.15g}")
    if isinstance(value, timedelta):
        return Elapsed(value)
    if isinstance(value, datetime):
        return value.isoformat(" ")
    return value.isoformat() if isinstance(value, date) else str(value)


def _overlay(table: list[list[str]], survey: Survey) -> None:
    if not survey.texts:
        return
    width = max(len(table[0]) if table else 0, *(column + 1 for _, column in survey.texts))
    table += [[] for _ in range(max(row + 1 for row, _ in survey.texts) - len(table))]
    for cells in table:
        cells += [""] * (width - len(cells))
    for (row, column), text in survey.texts.items():
        table[row][column] = text


def _apply_formats(table: list[list[str]], survey: Survey) -> None:
    for (row, column), shown in survey.formats.items():
        cell = table[row][column] if row < len(table) and column < len(table[row]) else ""
        if type(cell) is not Native:
            continue
        if shown.side:
            table[row][column] = Native(f"{cell} {shown.side}")
        else:
            cell.unit = shown.unit


def _unmerge(table: list[list[str]], merged: Merged, account: Account) -> None:
    """Repeat a label down the rows that it spans. An amount isn't: it would count twice."""
    labels, amounts = [], []
    for (top, left), (bottom, _) in merged:
        if top == bottom or top >= len(table) or left >= len(table[top]) or not table[top][left]:
            continue
        cell = table[top][left]
        is_amount = type(cell) is Native or (parse_numeral(cell) and not cell.isdigit())
        if is_amount and any(table[top][:left]):
            amounts.append(top + 1)
            continue
        labels.append(top + 1)
        for cells in table[top + 1 : bottom + 1]:
            if any(cells):
                cells[left] = cell
    if labels:
        places = account.places(sorted(set(labels)))
        account.note(f"Merged labels were repeated in each row that they span, from {places}")
    if amounts:
        places = account.places(sorted(set(amounts)))
        account.note(f"Merged numbers stand in their first row only, at {places}", warns=True)
