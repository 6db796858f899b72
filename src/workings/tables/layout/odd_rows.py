"""Rows among the data that are no items: remarks, headings of sections, and text that runs on."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from workings.tables.cells import equals, text_at, unpacked
from workings.tables.layout.grid import Grid
from workings.tables.layout.patterns import Pattern, kind_of
from workings.tables.layout.vocabulary import is_sentence, is_totals_label
from workings.tables.options import Options
from workings.tables.table import Account, count

_MOST_HEADINGS = 5_000


def without_odd_rows(
    grid: Grid, pattern: Pattern, options: Options, account: Account, *, plain: bool
) -> Grid:
    """Set aside what is no item. With `plain`, only remarks and the rows that the options name."""
    if skipped := grid.rows_at(options.skip_rows):
        rows = [grid.row(at) for at in skipped]
        account.note(f"Set aside {account.set_aside(rows)}, as asked", matters=True)
        grid = grid.without(skipped)
    stub, width = min(pattern.used, default=0), len(grid.names)
    if width < 2 or stub >= width or not len(grid):
        return grid
    lone = grid.rows_with({at: "" for at in range(width) if at != stub})
    lone = np.setdiff1d(lone, grid.rows_at(options.keep_rows)).astype(np.intp)
    labels = {int(at): text_at(grid.columns[stub], at) for at in lone[:_MOST_HEADINGS]}
    if not plain and len(lone) < _MOST_HEADINGS and _are_headings(grid, labels, pattern, stub):
        grid = _headings_as_column(grid, labels, account)
    else:
        grid = _without_remarks(grid, labels, pattern, account, plain=plain)
    return grid if plain else _with_text_joined(grid, pattern, options, account)


def _are_headings(grid: Grid, labels: dict[int, str], pattern: Pattern, stub: int) -> bool:
    """Whether the rows that have only a label head sections, and aren't items without values."""
    rows = list(labels)
    heights = [below - row for row, below in pairwise([*rows, len(grid)])]
    if len(rows) < 2 or rows[0] or min(heights) < 2 or pattern.typical < 2:
        return False
    if any(kind_of(text) == pattern.kinds.get(stub) for text in labels.values()):
        return False
    return (
        stub in pattern.kinds
        or (pattern.typical > 2 and min(heights) > 2 and _are_unlike_items(grid, labels, stub))
        or all(text.endswith(":") for text in labels.values())
        or all(
            grid.lines[row] in grid.gaps or is_totals_label(grid.row(row - 1).filled[0])
            for row in rows[1:]
        )
    )


def _are_unlike_items(grid: Grid, labels: dict[int, str], stub: int) -> bool:
    """Whether each section lists the same items, or the labels alone are in capitals."""
    rows = (at for at in range(min(len(grid), 200)) if at not in labels)
    items = [text_at(grid.columns[stub], at) for at in rows]
    are_capitals = all(map(str.isupper, labels.values())) and not any(map(str.isupper, items))
    return are_capitals or len(set(items)) < len(items) * 0.7


def _headings_as_column(grid: Grid, labels: dict[int, str], account: Account) -> Grid:
    rows = [grid.row(at) for at in labels]
    account.briefs.append(count(len(rows), "section"))
    account.assume(
        "rows",
        f"Took {account.set_aside(rows)} for headings of sections, and not for rows of data",
        cells=list(labels.values()),
        options={"keep_rows": [row.line for row in rows]},
        otherwise="With those rows",
        settled=True,
    )
    starts = {row.line: row.filled[0].removesuffix(":") for row in rows}
    gaps = grid.gaps.union(int(grid.lines[at + 1]) for at in list(labels)[1:])
    return replace(grid, gaps=gaps, sections=grid.sections | starts).without(list(labels))


def _without_remarks(
    grid: Grid, labels: dict[int, str], pattern: Pattern, account: Account, *, plain: bool
) -> Grid:
    """Set aside lone words where a date or number belongs, and doubt other lone words."""
    wanted = pattern.kinds.get(0) if pattern.typical > 2 else None
    remarks = [
        at
        for at, text in labels.items()
        if text_at(grid.columns[0], at)
        and (text.startswith("# ") or (wanted and kind_of(text) not in ("", wanted)))
    ]
    others = [at for at, text in labels.items() if at not in remarks and kind_of(text) == "text"]
    if others and pattern.kinds and not plain:
        _doubt_lone_rows(grid, {at: labels[at] for at in others}, pattern, account)
    if remarks:
        account.briefs.append(f"{count(len(remarks), 'remark')} among the rows set aside")
        account.assume(
            "rows",
            f"Set aside {account.set_aside([grid.row(at) for at in remarks])}, "
            "remarks among the rows",
            cells=[labels[at] for at in remarks],
            options={"keep_rows": grid.lines[remarks].tolist()},
            otherwise="With those rows" if remarks[1:] else "With that row",
            warns=True,
        )
    return grid.without(remarks)


def _doubt_lone_rows(
    grid: Grid, labels: dict[int, str], pattern: Pattern, account: Account
) -> None:
    lines = grid.lines[list(labels)].tolist()
    runs = sum(at > 0 and at - 1 not in labels for at in labels)
    may_run_on = _is_ledger(pattern) and runs >= max(len(grid) / 6, 2)
    may_be_headings = (pattern.typical > 2 and 0 in labels and len(labels) > 1) or any(
        text.endswith(":") or is_sentence(text) or line in grid.gaps
        for line, text in zip(lines, labels.values(), strict=True)
    )
    if may_run_on or may_be_headings:
        account.assume(
            "rows",
            f"Kept {account.places(lines)}, with words but no values; "
            "a heading or text that runs on would be counted as a row",
            cells=list(labels.values()),
            options={"skip_rows": lines},
            otherwise="Without those rows" if lines[1:] else "Without that row",
            mend="To leave them out, give their numbers to --skip-rows.",
            warns=may_run_on,
            matters=True,
        )


def _is_ledger(pattern: Pattern) -> bool:
    return set(pattern.kinds.values()) == {"date", "number"}


def _is_statement(pattern: Pattern) -> bool:
    """Whether each item starts with its date, and has amounts."""
    return _is_ledger(pattern) and pattern.kinds.get(min(pattern.used)) == "date"


def _with_text_joined(grid: Grid, pattern: Pattern, options: Options, account: Account) -> Grid:
    """Join each row that only goes on with the text of the row above to that row."""
    rows = np.setdiff1d(_run_on(grid, pattern), grid.rows_at([*options.keep_rows, *grid.gaps]))
    if not len(rows) or not _has_free_text(grid, rows := rows.astype(np.intp), pattern):
        return grid
    columns = list(grid.columns)
    for at, column in enumerate(columns):
        if len(filled := rows[~equals(column[rows], "")]):
            cells = columns[at] = unpacked(column).copy()
            items = np.setdiff1d(np.arange(len(grid)), rows)
            for row, item in zip(filled, items[np.searchsorted(items, filled) - 1], strict=True):
                cells[item] = f"{cells[item]} {cells[row]}" if cells[item] else cells[row]
    is_plain = _is_statement(pattern) and len(rows) > 1
    account.briefs.append("run-on rows joined")
    account.assume(
        "rows",
        f"Took {account.set_aside([grid.row(at) for at in rows])} for text that runs on, "
        "and joined each to the row above",
        options={"keep_rows": grid.lines[rows].tolist()},
        otherwise="With each as a row of its own,",
        mend="If they are rows of their own, give their numbers to --keep-rows.",
        settled=is_plain,
        warns=not is_plain,
    )
    return replace(grid, columns=columns).without(rows)


def _run_on(grid: Grid, pattern: Pattern) -> NDArray[np.intp]:
    """Rows with no first cell or date, and with numbers only if the row above has none."""
    stub, none = min(pattern.used, default=0), np.empty(0, np.intp)
    kinds = {at: kind for at, kind in pattern.kinds.items() if at < len(grid.names)}
    numbers = [grid.columns[at] for at, kind in kinds.items() if kind == "number" and at != stub]
    if not numbers or pattern.typical < 2 or not len(blank := grid.rows_with({stub: ""})):
        return none
    rows = blank[blank > 0]
    for at in (at for at, kind in kinds.items() if kind == "date"):
        rows = rows[equals(grid.columns[at][rows], "")]

    def have_numbers(some: NDArray[np.intp]) -> NDArray[np.bool_]:
        return np.asarray(np.any([~equals(column[some], "") for column in numbers], axis=0))

    if _is_ledger(pattern):
        ends_item = ~have_numbers(rows - 1) & ~np.isin(rows - 1, blank)
        return rows[~have_numbers(rows) | ends_item]
    rows = rows[~have_numbers(rows)]
    # Where the first column is often blank, it labels groups of rows.
    return rows if len(rows) > 1 and len(blank) - len(rows) < 2 else none


def _has_free_text(grid: Grid, rows: NDArray[np.intp], pattern: Pattern) -> bool:
    """Whether these rows' words are unlike the other rows', where a category would recur."""
    items = grid.start(2000).without(rows[rows < 2000])
    found = [(at, cell) for row in rows[:30] for at, cell in enumerate(grid.row(row).cells) if cell]
    words = [(at, cell) for at, cell in found if at not in pattern.kinds]
    recurring = sum(bool(equals(items.columns[at], cell).any()) for at, cell in words)
    is_narrow = 0 < len({at for at, _ in words}) <= 3
    last = grid.row(rows[-1]).filled
    is_total = len(last) > 1 and is_totals_label(last[0])
    if is_total or not is_narrow or any(at not in pattern.used for at, _ in words):
        return False
    # Outside a statement, a name under a name is the next item, with its key left blank.
    is_prose = any(" " in cell or cell[0].islower() for _, cell in words) or any(
        " " in text_at(grid.columns[at], rows[0] - 1) for at, _ in words
    )
    if _is_statement(pattern):  # it may name one payee twice, but then dates all its items
        return recurring < len(words) / 2 or not len(items.rows_with({min(pattern.used): ""}))
    return recurring < len(words) / 2 and is_prose
