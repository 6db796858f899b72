"""Choosing among a file's sheets or lists, and naming the tables that they hold."""

import copy
from dataclasses import dataclass
from typing import Protocol

import pandas as pd

from workings.core.errors import UsageError
from workings.core.text import did_you_mean
from workings.tables.layout.grid import Grid
from workings.tables.layout.sheet import Sheet
from workings.tables.names import distinct_names
from workings.tables.options import Options, flag
from workings.tables.parts import Part
from workings.tables.readers.source import NoDataError
from workings.tables.table import Account, listed, quoted

_NOTES_LENGTH = 2_000


class Book(Protocol):
    """A file with named parts, each of which gives its cells, or records with their names."""

    noun: str
    parts: list[str]

    @property
    def hidden(self) -> set[str] | frozenset[str]: ...

    def cells(self, part: str, account: Account) -> Sheet | Grid: ...


@dataclass(frozen=True, slots=True)
class Found:
    """A table, with the words that tell it from the file's others."""

    label: str
    frame: pd.DataFrame
    account: Account
    is_main: bool


def read_sheet(sheet: Sheet, options: Options, account: Account, every: bool) -> list[Found]:
    """Read the main table of a text file, or all its tables."""
    tables = Part(sheet, options, account).tables(every=every, known=[])
    return [Found(label, frame, its, not label) for label, frame, its in tables]


def read_book(book: Book, options: Options, shared: Account, every: bool) -> list[Found]:
    """Read the chosen sheet or list, or the one that holds the data, or all that hold any."""
    chosen = _chosen(book, options, every)
    parts, failures = _parts(book, book.parts if chosen is None else [chosen], options, shared)
    full = [name for name, part in parts.items() if part.has_data]
    if not full and (failures or not parts):
        raise next(iter(failures.values()), NoDataError())
    full = full or list(parts)[:1]
    notes = [name for name, part in parts.items() if part.is_notes(name) and [name] != full]
    lists = [name for name, part in parts.items() if part.is_list and name not in notes]
    tables = [name for name in parts if name in full or name in lists]
    main = _main([name for name in full if name not in notes] or full, parts, book)
    picked = tables if every else [main]
    account = parts[main].account
    for name, why in failures.items():
        fact = f"The {book.noun} {quoted(name)} can't be read"
        account.note(fact, mend=f"That is because {why}", warns=True)
    if chosen is None and (left := [name for name in book.parts if name not in picked]):
        others = [name for name in full if name in left and name not in notes]
        _tell_choice(book.noun, picked, left, others, account)
    for name in (name for name in notes if name != main):
        text = parts[name].text(_NOTES_LENGTH // len(notes))
        account.sheet_notes.append(f"The sheet {quoted(name)} says: {text}")
    known = [column for name in picked for column in parts[name].names] if options.types else []
    found = []
    for name in picked:
        label = name if name not in full or (every and len(full) > 1) else ""
        for own, frame, its in _tables(book, name, parts[name], known, every):
            found.append(Found(f"{label} {own}".strip(), frame, its, name in full and not own))
    return found


def names_for(stem: str, found: list[Found]) -> list[str]:
    """Each sheet's main table has the first claim on its name."""
    order = sorted(range(len(found)), key=lambda at: not found[at].is_main)
    names = distinct_names(f"{stem} {found[at].label}" for at in order)
    return [name for _, name in sorted(zip(order, names, strict=True))]


def _parts(
    book: Book, names: list[str], options: Options, shared: Account
) -> tuple[dict[str, Part], dict[str, UsageError]]:
    parts, failures = {}, {}
    for name in names:
        account = copy.deepcopy(shared)
        account.carried["sheet"] = account.place["sheet"] = name
        if name in book.hidden:
            account.note("This sheet is hidden in the workbook")
        try:
            parts[name] = Part(book.cells(name, account), options, account)
        except NoDataError:
            continue
        except UsageError as error:
            failures[name] = error
    return parts, failures


def _tables(
    book: Book, name: str, part: Part, known: list[str], every: bool
) -> list[tuple[str, pd.DataFrame, Account]]:
    try:
        return part.tables(every=every, known=known)
    except UsageError as error:
        place = f"in the {book.noun} {quoted(name)}, " * (len(book.parts) > 1)
        raise UsageError(f"{place}{error}") from error


def _tell_choice(
    noun: str, picked: list[str], left: list[str], others: list[str], account: Account
) -> None:
    fact = f"Read the {noun}{'s' * (len(picked) > 1)} {listed(picked)}, and not {listed(left, 6)}"
    mend = "Choose another with --sheet."
    if not others:
        account.note(fact, mend=mend)
        return
    account.assume(
        "table",
        fact,
        options={"sheet": others[0], "block": None},
        otherwise=f"From the {noun} {quoted(others[0])}",
        mend=mend,
        warns=True,
    )


def _chosen(book: Book, options: Options, every: bool) -> str | None:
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


def _main(tables: list[str], parts: dict[str, Part], book: Book) -> str:
    """The first visible table, unless it is a cover or summary beside a far larger one."""
    shown = [name for name in tables if name not in book.hidden] or tables
    largest = max(parts[name].size for name in shown)
    return next(name for name in shown if parts[name].size >= largest / 3)
