"""Choosing among the sheets of a workbook, or the lists of a JSON file."""

import copy

import pandas as pd

from workings.core.errors import UsageError
from workings.core.text import did_you_mean
from workings.tables.layout.body import Grid
from workings.tables.layout.totals import without_totals
from workings.tables.options import Options, flag
from workings.tables.readers.json_files import Document
from workings.tables.readers.source import NoDataError
from workings.tables.readers.workbook import Workbook, check_calculated
from workings.tables.table import Account, listed, quoted
from workings.tables.types.columns import typed_frame


def finished(
    grid: Grid, options: Options, account: Account, known: list[str] | None = None
) -> pd.DataFrame:
    """A grid without its totals, and with its types. `known` names the whole file's columns."""
    grid = without_totals(grid, options, account)
    if account.unit == "row":
        check_calculated(grid, options, account)
    account.lines = grid.lines
    return typed_frame(grid, options, account, known=known)


def read_parts(
    book: Workbook | Document, options: Options, shared: Account, every: bool
) -> list[tuple[str, pd.DataFrame, Account]]:
    """Read the chosen sheet or list, or the one that holds the data, or all that hold any."""
    chosen = _chosen(book, options, every)
    grids, failures = _grids(book, book.parts if chosen is None else [chosen], shared)
    tables = [part for part, (grid, _) in grids.items() if _is_table(grid)]
    if not tables and (failures or not grids):
        raise next(iter(failures.values()), NoDataError())
    tables = tables or list(grids)[:1]
    picked = tables if every else [_main(tables, grids, book)]
    account = grids[picked[0]][1]
    for part, why in failures.items():
        fact = f"The {book.noun} {quoted(part)} can't be read"
        account.note(fact, mend=f"That is because {why}", warns=True)
    if chosen is None and (left := [part for part in book.parts if part not in picked]):
        account.note(
            f"Read the {book.noun}{'s' * (len(picked) > 1)} {listed(picked)}, "
            f"and not {listed(left, 6)}",
            mend="Choose another with --sheet.",
            warns=len(tables) > len(picked),
        )
    known = [name for part in picked for name in grids[part][0].names]
    return [
        (part, _frame(book, part, *grids[part], options, known), grids[part][1]) for part in picked
    ]


def _grids(
    book: Workbook | Document, parts: list[str], shared: Account
) -> tuple[dict[str, tuple[Grid, Account]], dict[str, UsageError]]:
    grids, failures = {}, {}
    for part in parts:
        account = copy.deepcopy(shared)
        try:
            grids[part] = book.grid(part, account), account
        except NoDataError:
            continue
        except UsageError as error:
            failures[part] = error
    return grids, failures


def _frame(
    book: Workbook | Document,
    part: str,
    grid: Grid,
    account: Account,
    options: Options,
    known: list[str],
) -> pd.DataFrame:
    account.carried["sheet"] = account.place["sheet"] = part
    if part in book.hidden:
        account.note("This sheet is hidden in the workbook")
    try:
        return finished(grid, options, account, known)
    except UsageError as error:
        place = f"in the {book.noun} {quoted(part)}, " * (len(book.parts) > 1)
        raise UsageError(f"{place}{error}") from error


def _chosen(book: Workbook | Document, options: Options, every: bool) -> str | None:
    sheet = options.sheet
    if sheet is None:
        earlier = options.carried.sheet if options.carried and not every else None
        return str(earlier) if earlier in book.parts else None
    for spelled in (str, lambda name: str(name).strip().casefold()):
        if found := [part for part in book.parts if spelled(part) == spelled(sheet)]:
            return found[0]
    if str(sheet).isdecimal() and len(str(sheet)) < 9 and 0 < int(sheet) <= len(book.parts):
        return book.parts[int(sheet) - 1]
    raise UsageError(
        f"it has no {book.noun} {quoted(str(sheet))}. {did_you_mean(str(sheet), book.parts[:50])} "
        f"Give one with {flag('sheet')}."
    )


def _is_table(grid: Grid) -> bool:
    """Whether a sheet holds more than notes, which are one column of words."""
    if not len(grid.lines):
        return False
    return len(grid.columns) > 1 or any(cell[:1].isdigit() for cell in grid.columns[0][-3:])


def _main(
    tables: list[str], grids: dict[str, tuple[Grid, Account]], book: Workbook | Document
) -> str:
    """The first visible table, unless it is a cover or summary beside a far larger one."""
    shown = [part for part in tables if part not in book.hidden] or tables
    sizes = {part: len(grids[part][0].lines) * len(grids[part][0].names) for part in shown}
    return next(part for part in shown if sizes[part] >= max(sizes.values()) / 3)
