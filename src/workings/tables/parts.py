"""From one sheet's cells to its finished tables."""

import copy
from dataclasses import replace

import pandas as pd

from workings.core.errors import UsageError
from workings.tables.cells import Row
from workings.tables.layout import vocabulary
from workings.tables.layout.blocks import Block, block_as_given, find_blocks, main_block
from workings.tables.layout.body import gather
from workings.tables.layout.continued import doubt_continued_rows
from workings.tables.layout.grid import Grid, column_names
from workings.tables.layout.headings import names_of
from workings.tables.layout.sections import with_sections
from workings.tables.layout.sheet import Batch, Sheet
from workings.tables.layout.stacks import is_list
from workings.tables.layout.totals import without_totals
from workings.tables.layout.touching import doubt_touching_tables
from workings.tables.options import Options, flag
from workings.tables.readers.source import NoDataError
from workings.tables.readers.workbook import check_calculated
from workings.tables.released import block_as_released, grid_as_released, without_released_totals
from workings.tables.table import Account, count, listed, quoted
from workings.tables.types.columns import typed_frame

_MAX_TABLES = 100  # from one sheet
_MAX_TITLE_WORDS = 5


class Part:
    """A sheet, a text file or a list of records, with its layout worked out."""

    def __init__(self, cells: Sheet | Grid, options: Options, account: Account) -> None:
        self.account, self._options, self._cells = account, options, cells
        if isinstance(cells, Grid):
            self.names, self.is_list = cells.names, False
            height, breadth = len(cells), len(cells.names)
            last = [cells.row(at).cells[0] for at in range(max(height - 3, 0), height)]
        else:
            if not cells.outline:
                raise NoDataError
            self._blocks = find_blocks(cells)
            self._main = self._wanted(cells)
            self._block = self._as_given(cells)
            self._block.keep(options.keep_rows)
            self.names = [
                name for block in (self._block, *self._blocks) for name in self._names(block)
            ]
            height, breadth = self._block.height(cells), self._block.breadth
            section = self._block.sections[-1]
            last = [row.filled[0] for row in section.body[-3:]]
            breadth = max([breadth, *(len(row.filled) for row in section.head.rows)])
            self.is_list = is_list([*section.head.rows, *section.body], least=3)
        self.size = height * breadth
        self.has_data = height > 0 and (breadth > 1 or any(cell[:1].isdigit() for cell in last))

    def is_notes(self, name: str) -> bool:
        """Whether the sheet has words about the data, by its name or by having sentences only."""
        if isinstance(self._cells, Grid):
            return False
        rows = self._cells.outline
        is_prose = sum(any(map(vocabulary.is_sentence, row.filled)) for row in rows) > len(rows) / 2
        if vocabulary.says(vocabulary.NOTES_SHEET, name):
            return len(rows) < 200 and "number" not in self._block.head.pattern.kinds.values()
        return (is_prose and self._block.breadth < 2) or not (self.has_data or self.is_list)

    def text(self, limit: int) -> str:
        rows = [] if isinstance(self._cells, Grid) else self._cells.outline
        return quoted(" / ".join(" | ".join(row.filled) for row in rows), limit)

    def tables(self, *, every: bool, known: list[str]) -> list[tuple[str, pd.DataFrame, Account]]:
        """The main table or all, in their order. Each but the main one has a label."""
        sheet, options = self._cells, self._options
        if isinstance(sheet, Grid):
            without = without_released_totals if options.as_released else without_totals
            grid = without(sheet, options, self.account)
            return [("", self._typed(grid, known, self.account), self.account)]
        if options.as_released:
            return [("", self._released(sheet, known), self.account)]
        is_chosen = bool(options.header or options.last_row) or options.block is not None
        every &= not is_chosen and len(self._blocks) <= _MAX_TABLES
        others = [block for block in self._blocks if every and block is not self._main]
        accounts = {id(block): copy.deepcopy(self.account) for block in others}
        if is_chosen or (options.earlier and options.earlier.block):
            if self._blocks[1:] and not every:
                self.account.note(
                    f"This is one of {len(self._blocks):,} tables that stand together"
                )
        elif not every:
            self._tell_others(sheet)
        if blanks := self._block.blank_rows(sheet):
            self.account.note(f"Skipped {count(blanks, 'blank row')}")
        taken = {id(block): block.batches(sheet) for block in (self._block, *others)}
        sheet.release()
        known = [*known, *self.names] if every else known
        found = {}
        for block in others:
            try:
                frame = self._frame(block, block, taken[id(block)], known, accounts[id(block)])
                found[id(block)] = (self._label(block), frame, accounts[id(block)])
            except UsageError as error:
                self.account.set_aside(Row(row.number, row.cells) for row in block.outline())
                fact = f"The table at {self._place(block)} can't be read"
                self.account.note(fact, mend=f"That is because {error}", warns=True)
        frame = self._frame(self._block, self._main, taken[id(self._block)], known, self.account)
        found[id(self._main)] = ("", frame, self.account)
        return [found[id(block)] for block in self._blocks if id(block) in found]

    def _wanted(self, sheet: Sheet) -> Block:
        """The block that the options name, or that an earlier reading had, or the main one."""
        options, blocks, earlier = self._options, self._blocks, self._options.earlier
        if options.block:
            if options.block > len(blocks):
                raise UsageError(f"it has {count(len(blocks), 'table')}. Check {flag('block')}.")
            return blocks[options.block - 1]
        if options.last_row:
            blocks = [block for block in blocks if block.lines[0] <= options.last_row] or blocks
        if earlier and len(blocks) > 1:
            same = self._blocks[earlier.block - 1 : earlier.block] if earlier.block else []
            alike = [each for each in same + blocks if set(earlier.names) == set(self._names(each))]
            if found := (same if earlier.is_same_file else []) or alike or same:
                return found[0]
        return main_block(blocks, sheet)

    def _as_given(self, sheet: Sheet) -> Block:
        options = self._options
        if options.as_released:
            return block_as_released(sheet, options, self.account.unit)
        if not (options.header or options.last_row or options.block == 0):
            return self._main
        is_whole = options.block == 0 or (bool(options.header) and not options.block)
        return block_as_given(sheet, None if is_whole else self._main, options, self.account.unit)

    def _names(self, block: Block) -> list[str]:
        names = names_of(block.head, self._options, Account())[0]
        return column_names([name for name in names if name], Account())

    def _frame(
        self, block: Block, found: Block, batches: list[Batch], known: list[str], account: Account
    ) -> pd.DataFrame:
        options = self._options
        if len(self._blocks) > 1 and (options.block or not (options.header or options.block == 0)):
            account.place["block"] = account.detected["block"] = self._number(found)
        account.detected["names"] = self._names(block)[:200]
        grid = without_totals(gather(block, batches, options, account), options, account)
        doubt_touching_tables(grid, block.head, account)
        doubt_continued_rows(grid, options, account)
        return self._typed(with_sections(grid, account), known, account)

    def _released(self, sheet: Sheet, known: list[str]) -> pd.DataFrame:
        today = replace(self._options, earlier=None)
        try:
            part = Part(sheet, today, Account(unit=self.account.unit))
            grid = gather(part._block, part._block.batches(sheet), today, part.account)
            corrected = with_sections(without_totals(grid, today, part.account), part.account)
        except UsageError:
            corrected = None
        grid = grid_as_released(sheet, self._block, corrected, self._options, self.account)
        return self._typed(grid, known, self.account)

    def _typed(self, grid: Grid, known: list[str], account: Account) -> pd.DataFrame:
        if account.unit == "row":
            check_calculated(grid, self._options, account)
        account.lines = grid.lines
        return typed_frame(grid, self._options, account, known=[*grid.names, *known])

    def _tell_others(self, sheet: Sheet) -> None:
        """Say which tables were left, and warn unless they only sum up or break down this one."""
        account, main = self.account, self._main
        others = [block for block in self._blocks if block is not main]
        if not others:
            return
        account.briefs.append(f"{count(len(others), 'other table')} set aside")
        for block in others[:_MAX_TABLES]:
            account.set_aside(Row(row.number, row.cells) for row in block.outline())
        minor = [
            block
            for block in others
            if block.is_breakdown or (block.lines[1] < main.lines[0] and block.is_summary(sheet))
        ]
        for block in minor[:4]:
            texts = [" | ".join(row.filled) for row in block.outline()]
            account.titles += [cell for row in block.outline() for cell in row.filled]
            account.assume(
                "table",
                f"Set aside the table at {self._place(block)}, a summary or a breakdown",
                cells=texts,
                options={"block": self._number(block)},
                otherwise="From that table",
                mend=f"Read it with --block {self._number(block)}.",
                settled=True,
                matters=True,
            )
        if rest := [block for block in others if not any(block is each for each in minor)]:
            self._warn_of(rest)

    def _warn_of(self, others: list[Block]) -> None:
        more = f" and {len(others) - 1:,} more" * (len(others) > 1)
        self.account.assume(
            "table",
            f"Read the table at {self._place(self._main)}, and set aside another table at "
            f"{self._place(others[0])}{more}",
            cells=[listed(self._names(others[0]), 6).replace("'", "")],
            options={"block": self._number(others[0])},
            otherwise="From that table",
            mend=f"Read that with --block {self._number(others[0])}, or all as one with --block 0.",
            warns=True,
        )

    def _number(self, block: Block) -> int:
        return next(number for number, each in enumerate(self._blocks, 1) if each is block)

    def _place(self, block: Block) -> str:
        first, last = block.lines
        side = f", from column {block.left + 1}" if block.left else ""
        return self.account.places(range(first, last + 1)) + side

    def _label(self, block: Block) -> str:
        """The block's title if it has a short one, or else its number."""
        titles = [row.filled[0] for row in block.sections[0].titles[-1:] if row.is_lone]
        short = [title for title in titles if len(title.split()) <= _MAX_TITLE_WORDS]
        return next((t for t in short if any(map(str.isalnum, t))), str(self._number(block)))
