"""Comparing new data with what a program relied on, before it gives a quietly wrong total."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from workings.core.answers import Input
from workings.core.errors import UsageError
from workings.core.steps import Program
from workings.core.stored import from_json
from workings.core.text import did_you_mean
from workings.inputs import Relation, Sources, uses_of
from workings.records.replay.locate_inputs import opens

if TYPE_CHECKING:
    from workings.tables import ColumnProfile, Profile

_MOST_LISTED = 5
_MOST_COMPARED = 2_000_000  # pairs of a value and a literal
_MOST_CODES = 50
_QUOTED = re.compile(r"""(?='([^'\n]{1,200})'|"([^"\n]{1,200})")""")
_IN_PART = re.compile(r"(?i)\.(contains|startswith|endswith|match|includes)\(|\bi?like\b")
_IGNORES_CASE = re.compile(r"(?i)\b(lower|upper|casefold|to\w+case)\(|case=False|\bilike\b|re\.I")
_AFTER_NAME = r"""['"`\]) ]*"""
_TESTS_CODES = (
    rf"{_AFTER_NAME}(?:[=!]=|<>|\.(?:isin|map|eq|ne)\(|\b(?:not +)?in *[(\[{{]|\bwhen +\d)"
)
_TESTS_TEXT = rf"{_AFTER_NAME}(?:\.str\.|\.replace\(|\.(?:starts|ends)with\(|\b(?:not +)?i?like\b)"
_A_MONTH = re.compile(r"\b(\d{4})(?:-|, ?)(\d\d?)\b")
_TESTS_MONTH = re.compile(r"(?i)\bmonth(?:\([^()]*\)| from [^()]*\))? *==? *(\d\d?)\b")
_KINDS = {"integer": "numbers", "decimal": "numbers", "date": "dates", "boolean": "truth values"}
_SQL_KINDS = {"bool": "boolean", "date|time": "date", "int|dec|num|real|floa|doub": "decimal"}


@dataclass(slots=True)
class Drift:
    """Reasons to stop, and what is only worth knowing."""

    stops: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def compare(recorded: Sequence[Input], sources: Sources, programs: Sequence[Program]) -> Drift:
    """Hold each of the `recorded` tables and databases against its successor in `sources`."""
    drift, inputs = Drift(), {each.name: each for each in sources.inputs}
    held = {each.input.name: each for each in sources.tables}
    for old in recorded:
        if old.kind == "table":
            from workings.tables import Profile

            new, before = held[old.name], Profile.from_json(old.details.get("profile"))
            _Comparison(old.name, programs, drift).tables(before, new.profile, new.frame)
        elif old.kind == "database":
            _compare_databases(old, inputs[old.name], programs, drift)
        elif old.kind == "document" and not any(opens(each.code, old) for each in programs):
            drift.stops.append(
                f"The document {old.name} has changed, and the program still has whatever "
                "figures the model took from the old one."
            )
    return drift


def _compare_databases(old: Input, new: Input, programs: Sequence[Program], drift: Drift) -> None:
    was, now = old.details.get("engine"), new.details["engine"]
    if was != now:
        drift.stops.append(f"The database is {now}, and the program was written for {was}.")
    code, found = "\n".join(program.code for program in programs), _profiles(new)
    for name, before in _profiles(old).items():
        if not _is_named(name.rpartition(".")[2], code):
            continue
        if name in found:
            _Comparison(name, programs, drift).tables(before, found[name], None)
        else:
            drift.stops.append(f"The table {name} is missing. {did_you_mean(name, found)}")


def _profiles(database: Input) -> dict[str, "Profile"]:
    from workings.tables import ColumnProfile, Profile

    def column(each: Any) -> ColumnProfile:
        kinds = (k for words, k in _SQL_KINDS.items() if re.search(words, each.type, re.I))
        kind: Any = "text" if each.values else next(kinds, "text")
        values = each.values if each.complete else None
        return ColumnProfile(name=each.name, kind=kind, missing=0, categories=values)

    try:
        tables: list[Relation] = from_json(list[Relation], database.details.get("tables"))
    except UsageError as error:
        raise UsageError(f"The record's account of its database is damaged at {error}.") from None
    return {t.name: Profile(rows=1, columns=tuple(map(column, t.columns))) for t in tables}


class _Comparison:
    def __init__(self, table: str, programs: Sequence[Program], drift: Drift) -> None:
        self._table, self._drift = table, drift
        languages = dict.fromkeys(program.language for program in programs)
        self._codes = {
            language: "\n".join(each.code for each in programs if each.language == language)
            for language in languages
        }
        self._code = "\n".join(self._codes.values())
        self._literals = {single or double for single, double in _QUOTED.findall(self._code)}

    def tables(self, old: "Profile", new: "Profile", frame: Any) -> None:
        """`frame` has the new rows, if they are in memory."""
        uses = [uses_of(code, language, old) for language, code in self._codes.items()]
        columns = {column.name: column for column in new.columns}
        if old.rows and not new.rows:
            self._drift.stops.append(f"The table {self._table} has no rows.")
            return
        for before in old.columns:
            if not any(before.name in each.used for each in uses):
                continue
            if (after := columns.get(before.name)) is None:
                self._stop(before, f"is missing. {did_you_mean(before.name, columns)}")
            elif self._is_same_kind(before, after):
                is_tested = any(before.name in each.tested for each in uses)
                whole = not (old.sampled or new.sampled)
                self._compare_cells(before, after, frame, is_tested=is_tested, whole=whole)
        if not any(_is_named(column.name, self._code) for column in old.columns):
            self._compare_order(old, new)

    def _is_same_kind(self, old: "ColumnProfile", new: "ColumnProfile") -> bool:
        was, now = (_KINDS.get(column.kind, column.kind) for column in (old, new))
        if new.kind == "empty" != old.kind:
            self._stop(old, f"is empty, where it held {was}.")
        elif was != now and old.kind != "empty":
            words = [text for text in new.categories or () if not re.fullmatch(r"[-\d.,]+", text)]
            such_as = f", such as {_listed(words)}" if words else ""
            self._stop(old, f"held {was}, and now holds {now}{such_as}.")
        return was == now or old.kind == "empty"

    def _compare_order(self, old: "Profile", new: "Profile") -> None:
        """A program that names no column may go by position, or take them all."""
        was, now = ([column.name for column in each.columns] for each in (old, new))
        if was != now and set(was) <= set(now) and _is_named(self._table, self._code):
            self._drift.stops.append(
                f"The table {self._table} has more columns, or another order of them, and the "
                "program does not pick them by name."
            )

    def _compare_cells(
        self,
        old: "ColumnProfile",
        new: "ColumnProfile",
        frame: Any,
        *,
        is_tested: bool,
        whole: bool,
    ) -> None:
        for_codes = self._follows(old, _TESTS_CODES + "| *= *\\d" * ("sql" in self._codes))
        is_category = new.kind == "text" and (
            is_tested or for_codes or self._follows(old, _TESTS_TEXT)
        )
        if new.missing and not old.missing:
            blanks = f"has {new.missing:,} empty cell{'s' * (new.missing > 1)}, and had none."
            (self._stop if is_category else self._note)(old, blanks)
        if old.kind == new.kind == "integer" and for_codes:
            self._compare_codes(old, new)
        if old.kind == new.kind == "date":
            self._compare_months(old, new)
        if new.kind != "text" or not (is_category or old.categories is None):
            return
        values: Any = new.categories
        if values is None and frame is not None and list(frame.columns).count(new.name) == 1:
            values = [str(value) for value in frame[new.name].dropna().unique()]
        known = () if old.kind == "empty" else old.categories
        if is_category and known is not None and values is not None:
            if unseen := sorted(set(values) - set(known)):
                self._stop(
                    old,
                    f"has {_listed(unseen)}, which the program has not seen. It tests this "
                    f"column, which held {_listed(known) or 'nothing'}.",
                )
            elif not whole:
                self._note(old, "is too large to read whole, so only its first rows were compared.")
        elif is_category:
            self._compare_spelling(old, values or ())

    def _compare_codes(self, old: "ColumnProfile", new: "ColumnProfile") -> None:
        """Whole numbers that are tested for equality, such as a status or a month."""
        try:
            low, high, least, most = (int(n or "") for n in (old.low, old.high, new.low, new.high))
        except ValueError:
            return
        if high - low <= _MOST_CODES and (least < low or most > high):
            unseen = least if least < low else most
            self._stop(
                old,
                f"has {unseen}, which the program has not seen. It tests this column, "
                f"which ran from {low} to {high}.",
            )

    def _compare_months(self, old: "ColumnProfile", new: "ColumnProfile") -> None:
        """A program that picks November by name would give zero for December's file."""
        days = (old.low, old.high, new.low, new.high)
        first, last, start, end = (str(day)[:7] for day in days)
        if not all(days) or (start <= last and first <= end):
            return
        written = {f"{year}-{int(month):02}" for year, month in _A_MONTH.findall(self._code)}
        numbers = {int(month) for month in _TESTS_MONTH.findall(self._code)}
        by_number = first[5:] != start[5:] and any(f"{n:02}" == first[5:] for n in numbers)
        if by_number or any(first <= month <= last for month in written):
            self._stop(
                old,
                f"runs from {new.low} to {new.high}, and the program names a month of the old "
                f"data, which ran from {old.low} to {old.high}.",
            )

    def _compare_spelling(self, old: "ColumnProfile", values: Sequence[str]) -> None:
        """With no list of the old values, look for near misses of what the program writes."""
        as_written = str.casefold if _IGNORES_CASE.search(self._code) else str
        written = {as_written(text.strip("%^$")) for text in self._literals} - {""}
        loose = {_loosely(text): text for text in written if _loosely(text)}
        in_part = _IN_PART.search(self._code) and len(values) * len(loose) <= _MOST_COMPARED
        misses = {}
        for value in values:
            exact, near = as_written(value), _loosely(value)
            if not in_part:
                misses[value] = None if exact in written else loose.get(near)
            elif not any(text in exact for text in loose.values()):
                misses[value] = next((text for part, text in loose.items() if part in near), None)
        if missed := {value: text for value, text in misses.items() if text}:
            meant = _listed(sorted(set(missed.values())))
            self._stop(old, f"has {_listed(missed)}, where the program looks for {meant}.")
        else:
            checked = "Only misspellings of the program's own words were looked for. "
            self._note(
                old,
                "is tested, but has too many values to tell which of them are new. "
                f"{checked * bool(values)}".strip(),
            )

    def _follows(self, column: "ColumnProfile", pattern: str) -> bool:
        return bool(re.search(rf"(?i)(?<!\w){re.escape(column.name)}(?:{pattern})", self._code))

    def _stop(self, column: "ColumnProfile", what: str) -> None:
        self._drift.stops.append(f"The column '{column.name}' of {self._table} {what}")

    def _note(self, column: "ColumnProfile", what: str) -> None:
        self._drift.notes.append(f"The column '{column.name}' of {self._table} {what}")


def _is_named(name: str, code: str) -> bool:
    return bool(re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", code))


def _loosely(text: str) -> str:
    """A text without its case, accents, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def _listed(texts: Iterable[str]) -> str:
    quoted = [repr(text[:60]) for text in texts]
    more = f" and {len(quoted) - _MOST_LISTED:,} more" if len(quoted) > _MOST_LISTED else ""
    return ", ".join(quoted[:_MOST_LISTED]) + more
