"""The reader's assumptions about a file, each tried the other way. It serves every language."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pandas as pd

from workings.confidence.audit.comparison import is_empty, is_same
from workings.confidence.audit.probe import Offer, Subject, Trial
from workings.confidence.audit.vocabulary import is_total_label
from workings.core.text import is_named
from workings.inputs import InputTable
from workings.tables import Assumption

# Reading a file again takes as long as it did at first. That is spent on real doubts only.
_MOST_CELLS_FOR_SETTLED = 100_000
_MOST_SETTLED = 3


def probe(subject: Subject) -> Iterator[Offer]:
    code = "\n".join(subject.codes)
    for table in subject.sources.tables:
        if is_named(table.input.name, code):
            yield from _assumptions(table, code, subject.value)
            yield from _doubts(table, code)


def _assumptions(table: InputTable, code: str, value: Any) -> Iterator[Offer]:
    name, every = table.input.name, getattr(table.table, "assumptions", ())
    bearing = [each for each in every if _bears_on(code, each.columns, table)]
    bearing = [each for each in bearing if not _is_known_to(code, each)]
    is_small = table.frame is not None and table.frame.size <= _MOST_CELLS_FOR_SETTLED
    settled = [each for each in bearing if is_small and _is_worth_telling(each)][:_MOST_SETTLED]
    for each in (*(each for each in bearing if not each.settled), *settled):
        is_warned_of = each.message.rstrip(".") in " ".join(table.table.warnings)
        yield Trial(
            kind="reading",
            tried=f"the other reading of the {each.kind.replace('_', ' ')} in {name}",
            seen=f"In {name}: {each.message}",
            otherwise=each.otherwise,
            table=name,
            options=None if _is_only_text(each) else each.options,
            settled=each.settled,
            # A program that fails on another table of the file plainly meant this one.
            stands_untried=is_warned_of and each.kind != "table",
            cause=f"{name} {each.message}",
            matters=_is_like(value),
        )


def _is_known_to(code: str, assumption: Assumption) -> bool:
    """Whether the program names the label of the totals that the reader was unsure of."""
    cells = re.split(r"'| \| ", assumption.message.partition(": '")[2])
    is_written = any(
        is_total_label(each) and f"{each}'" in code.replace('"', "'") for each in cells
    )
    return is_written and assumption.message.startswith("Kept")


def _is_like(value: Any) -> Callable[[Any], bool]:
    """A reading that leaves nothing, or joins texts in place of a sum, is not the one meant."""
    return lambda other: (
        not (is_empty(other) or is_same(other, 0))
        and (isinstance(value, str) or not isinstance(other, str))
    )


def _is_worth_telling(assumption: Assumption) -> bool:
    """Of course a value depends on which table is read, and on its having a header."""
    is_obvious = assumption.kind in ("header", "table") or _is_only_text(assumption)
    return assumption.settled and not is_obvious


def _is_only_text(assumption: Assumption) -> bool:
    """Whether the other reading only leaves amounts or times as text, which gives nonsense."""
    types = assumption.options.get("types", {})
    is_text = any(types.get(column) == "text" for column in assumption.columns)
    return is_text and (assumption.settled or assumption.kind != "type")


def _doubts(table: InputTable, code: str) -> Iterator[Offer]:
    for doubt in getattr(table.table, "doubts", ()):
        if _bears_on(code, doubt.columns, table):
            seen = f"In {table.input.name}: {doubt.message}"
            words = [_words_among_numbers(table, column) for column in doubt.columns]
            is_about_text = bool(words) and all(each is not None for each in words)
            # Words with no digit in them hide no amount, and a wrong order is another probe's.
            is_harmless = is_about_text and not any(re.search(r"\d", each or "") for each in words)
            cause = "numbers_as_text" if is_about_text else seen
            cause = "mixed_units" if "different units" in doubt.message else cause
            yield Trial(kind="file_warning", tried="", seen=seen, settled=is_harmless, cause=cause)


def _words_among_numbers(table: InputTable, column: str) -> str | None:
    """The cells that keep a column of numbers from being read as such, or None if it isn't one."""
    if table.frame is None or not pd.api.types.is_string_dtype(table.frame.get(column)):
        return None
    cells = table.frame[column].dropna().drop_duplicates()
    words = cells[~cells.str.fullmatch(r"[-+(]?[$€£]? ?[\d.,' ]+ ?[%€)]?")]
    return None if len(words) == len(cells) else " ".join(words.head(1000))


def _bears_on(code: str, columns: Sequence[str], table: InputTable) -> bool:
    """A program that names no column may go by position, or take them all."""
    if not columns or any(is_named(column, code) for column in columns):
        return True
    names_another = any(is_named(column.name, code) for column in table.profile.columns)
    only_counts = re.search(r"(?i)\blen\(|\.shape\b|\bcount\(\*\)", code)
    return bool(re.search(r"\.iloc\[[^]]*,", code)) or not (names_another or only_counts)
