"""A tested column with a new spelling, a new category, or without a value that is tested for."""

import re
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from workings.records.replay.drift.changed import ChangedTable, Remark, listed
from workings.records.replay.drift.comparisons import PATTERNS, Comparison, How
from workings.records.replay.drift.spelling import loosely, matches, matches_loosely, resembles
from workings.records.replay.drift.trials import Trials

if TYPE_CHECKING:
    from workings.tables import ColumnProfile

_MOST_COMPARED = 2_000_000  # pairs of a value and a literal
_MOST_CODES = 50
_MOST_CATEGORIES = 20
_NAMES_THINGS = re.compile(
    r"(?i)(^|[\W_])(id|no|nr|number|ref|reference|name|customer|client|supplier|vendor|payee|kunde"
    r"|email|description|memo|notes?|comments?|text|subject)\W*$"
)
_CUTS = {"substring", "substr", "left", "right", "split", "splitpart", "extract", "slice"}


async def remarks(
    table: ChangedTable,
    comparisons: Sequence[Comparison],
    columns: Mapping[str, int],
    code: str,
    trials: Trials,
) -> AsyncIterator[Remark]:
    """`columns` counts the tables that have a column of each name, in lower case."""
    for old, new in table.pairs():
        tests = [each for each in comparisons if _is_of(each, table, old, columns)]
        column = _Column(table, old, new, tests, trials)
        if new.missing and not old.missing and new.kind != "empty":
            blanks = f"has {new.missing:,} empty cell{'s' * (new.missing > 1)}, and had none."
            is_category = new.kind == "text" and bool(tests) and not column.is_open_ended
            yield table.remark(old, blanks, stops=is_category)
        if tests and new.kind in ("text", "integer") and old.kind in (new.kind, "empty"):
            async for each in column.remarks(code, is_shared=columns[old.name.casefold()] > 1):
                yield each


def _is_of(
    test: Comparison, table: ChangedTable, old: "ColumnProfile", columns: Mapping[str, int]
) -> bool:
    """Whether a comparison tests this column: by its name, or else by its values."""
    name = old.name.casefold()
    if test.how == "range":
        return False
    if old.kind == "integer":
        return name in test.subject and all(re.fullmatch(r"-?\d{1,18}", v) for v in test.values)
    if name in test.subject and (columns[name] == 1 or old.categories is None):
        return True
    if name not in test.subject and not test.subject.isdisjoint(columns):
        return False
    if old.categories is None:
        return old.kind == "text" and test.how == "mention"
    is_near = (matches_loosely(c, v, test.how) for c in old.categories for v in test.values)
    return old.name in table.tested and any(is_near)


class _Column:
    def __init__(
        self,
        table: ChangedTable,
        old: "ColumnProfile",
        new: "ColumnProfile",
        tests: list[Comparison],
        trials: Trials,
    ) -> None:
        self._table, self._old, self._new, self._trials = table, old, new, trials
        self._tests, self._known = tests, _known_values(old)

    @property
    def is_open_ended(self) -> bool:
        """Whether it holds identifiers, names or free text, of which new ones are expected."""
        known, rows = self._known, self._table.old.rows - self._old.missing
        if known is None or _NAMES_THINGS.search(self._old.name):
            return True
        if self._old.kind == "integer":
            return False
        if len(known) > _MOST_CATEGORIES or (rows >= 8 and len(known) >= 0.8 * rows):
            return True
        if known and all(re.search(r"\d{3}", value) for value in known):
            return True
        are_labels = all(len(value.split()) <= 2 for value in known) and len(known) <= rows / 2
        return all(
            _how(test) in PATTERNS and not (test.negated and are_labels) for test in self._tests
        )

    async def remarks(self, code: str, *, is_shared: bool) -> AsyncIterator[Remark]:
        counts = await self._trials.counts(self._table, self._old.name)
        values = list(self._new.categories or ()) if counts is None else list(counts)
        if len(values) * sum(len(each.values) for each in self._tests) > _MOST_COMPARED:
            values = []
        # Of a large file the record knows only the first rows, so the same are compared.
        seen = self._new.categories or () if self._table.old.sampled else values
        unseen = sorted(set(seen) - set(self._known or ()))
        variants = self._variants(sorted(set(values) - set(self._known or ())))
        if variants and not await self._trials.same_replaced(self._table, self._old.name, variants):
            yield self._remark(
                f"has {listed(variants)}, which the program has not seen. "
                f"It looks for {listed(sorted(set(variants.values())))}."
            )
            return
        unseen = [each for each in unseen if each not in variants and self._known is not None]
        if values and (counts is not None or not self._table.new.sampled):
            for each in self._absent(values, unseen, is_shared=is_shared):
                yield each
                if each.stops:
                    return
        is_measure = self._old.kind == "integer" and self._is_also_computed_with(code)
        if unseen and not is_measure and (remark := await self._on_unseen(unseen)):
            yield remark
        elif self._known is None and self._old.kind == "text" and self._is_certainly_tested(values):
            yield self._remark(
                "is tested, but has too many values to tell which of them are new. "
                "Only the program's own words were looked for.",
                stops=False,
            )

    def _variants(self, values: Sequence[str]) -> dict[str, str]:
        """New values that fail the tests but look meant to pass, each with the text tested for."""
        if self._old.kind == "integer":
            return {}
        texts = [(text, _how(test)) for test in self._tests for text in test.values]
        is_category = not self.is_open_ended
        variants = {}
        for value in values:
            if any(matches(value, text, how) for text, how in texts):
                continue
            for text, how in texts:
                is_like = is_category and how not in PATTERNS and resembles(value, text)
                if matches_loosely(value, text, how) or (is_like and self._had(text, how)):
                    variants[value] = text
                    break
        return variants

    def _absent(
        self, values: Sequence[str], unseen: Sequence[str], *, is_shared: bool
    ) -> Iterator[Remark]:
        """A test that the old data passed, and that no new row does."""
        emptied, may_be_renamed = self._trials.became_nothing, unseen and not self.is_open_ended
        named = {loosely(text) for test in self._tests for text in test.values}
        is_breakdown = len(self._known or ()) > 2 and named >= set(map(loosely, self._known or ()))
        for test in (each for each in self._tests if not each.negated):
            how = _how(test)
            gone = [
                text
                for text in test.values
                if self._had(text, how) and not any(_passes(v, text, how) for v in values)
            ]
            is_sure = self._known is not None or (
                test.how == "equal" and not is_shared and _is_plain(test, self._old.name)
            )
            if not gone or (self._known is None and self._trials.was_nothing):
                continue
            is_all = len(gone) == len(test.values)
            is_picked = is_sure and how == "equal" and not is_breakdown
            if not is_sure and not (emptied and is_all and test.how != "mention"):
                continue
            instead = f" It now has {listed(unseen)}." if unseen else ""
            yield self._remark(
                f"no longer has {listed(gone)}, which the program looks for.{instead}",
                stops=bool(may_be_renamed) or (is_all and (emptied or is_picked)),
            )

    async def _on_unseen(self, unseen: Sequence[str]) -> Remark | None:
        known, name = self._known or (), self._old.name
        if self._lists_every_category():  # so a new one has no rate, price or group
            as_known = dict.fromkeys(unseen, known[0])
            is_harmless = await self._trials.same_replaced(self._table, name, as_known)
        elif self.is_open_ended:
            return None
        else:
            is_harmless = True
        has = f"has {listed(unseen)}, which the program has not seen"
        if is_harmless and await self._trials.same_without(self._table, name, unseen):
            return self._remark(f"{has}. Those rows make no difference to the value.", stops=False)
        return self._remark(
            f"{has}, and which can change the value. It tests this column, which held "
            f"{listed(known) or 'nothing'}."
        )

    def _lists_every_category(self) -> bool:
        """Whether each old value has a branch or an entry of its own."""
        own = (t for t in self._tests if t.how == "lookup" or len(t.values) == 1)
        named = {loosely(text) for test in own if test.how != "mention" for text in test.values}
        known = set(map(loosely, self._known or ()))
        is_lookup = any(each.how == "lookup" and each.subject for each in self._tests)
        if self._old.kind == "integer" and is_lookup:  # the record has only its least and greatest
            known = {loosely(each or "") for each in (self._old.low, self._old.high)}
        return len(known) > (not is_lookup) and known <= named

    def _had(self, text: str, how: How) -> bool:
        if self._known is None and self._old.kind == "integer" and self._old.low and self._old.high:
            return _number(self._old.low) <= int(text) <= _number(self._old.high)
        return self._known is None or any(_passes(each, text, how) for each in self._known)

    def _is_certainly_tested(self, values: Sequence[str]) -> bool:
        texts = {text for test in self._tests for text in test.values}
        return any(test.how != "mention" for test in self._tests) or not texts.isdisjoint(values)

    def _is_also_computed_with(self, code: str) -> bool:
        """As a quantity is, which is tested for zero and then added up."""
        uses = re.findall(rf"(?i)(?<!\w){re.escape(self._old.name)}(?!\w)", code)
        return len(uses) > len(self._tests) or all(each.values == ("0",) for each in self._tests)

    def _remark(self, what: str, *, stops: bool = True) -> Remark:
        return self._table.remark(self._old, what, stops=stops)


def _known_values(old: "ColumnProfile") -> Sequence[str] | None:
    """All that the column held, if the record tells. Of whole numbers, all in their range."""
    if old.kind == "integer" and old.low and old.high:
        low, high = _number(old.low), _number(old.high)
        return [str(n) for n in range(low, high + 1)] if high - low <= _MOST_CODES else None
    return () if old.kind == "empty" else old.categories


def _number(text: str) -> int:
    return int(text) if re.fullmatch(r"-?\d{1,60}", text) else 0


def _how(test: Comparison) -> How:
    """A test of a part of each value, such as its first letters, is a pattern."""
    return "within" if test.how == "equal" and test.subject & _CUTS else test.how


def _passes(value: str, text: str, how: How) -> bool:
    return matches(value, text, how) or matches_loosely(value, text, how)


def _is_plain(test: Comparison, column: str) -> bool:
    """Whether it tests the column's own values, and nothing that was worked out from them."""
    folds = {"str", "lower", "upper", "strip", "trim", "casefold", "get"}
    return len(test.subject - folds - {column.casefold()}) <= ("get" in test.subject)
