"""What a probe asks the database, and the batching that answers many probes with one query."""

import logging
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from workings.confidence.audit.comparison import is_empty
from workings.confidence.audit.probe import Checked, Codes, Lookup, NotTried, Offer

_SEPARATOR = "\x1f"
_MOST_SCANS_IN_A_QUERY = 40  # SQLite joins at most 64 tables

log = logging.getLogger("workings")


@dataclass(frozen=True, slots=True)
class Rows:
    """A set of rows, as the text of the clauses that give it."""

    dialect: str
    tables: str
    conditions: tuple[str, ...] = ()
    with_clause: str = ""

    def where(self, *conditions: str) -> "Rows":
        return replace(self, conditions=(*self.conditions, *conditions))

    def select(self, columns: str, ending: str = "") -> str:
        where = " AND ".join(f"({each})" if " OR " in each else each for each in self.conditions)
        clauses = (self.with_clause, "SELECT", columns, self.tables and f"FROM {self.tables}")
        return " ".join(filter(None, (*clauses, where and f"WHERE {where}", ending)))

    def derived(self, columns: str, ending: str = "") -> "Rows":
        """The rows that selecting from these gives."""
        return Rows(self.dialect, f"({self.select(columns, ending)}) AS derived")

    def fact(self, aggregate: str) -> "Fact":
        return Fact(self, aggregate)

    def count(self, when: str = "") -> "Fact":
        return Fact(self, f"COUNT(CASE WHEN {when} THEN 1 END)" if when else "COUNT(*)")

    def distinct(self, expression: str) -> "Fact":
        return Fact(self, f"COUNT(DISTINCT {expression})")

    def texts(self, expression: str, most: int = 20) -> "Fact":
        """The commonest values of an expression as a list of texts, without blanks."""
        ending = f"GROUP BY 1 ORDER BY COUNT(*) DESC, 1 LIMIT {most}"
        listed = self.derived(f"CAST({expression} AS TEXT) AS v", ending)
        return Fact(listed, joined("v", _SEPARATOR, self.dialect), is_list=True)


@dataclass(frozen=True, slots=True)
class Fact:
    """One aggregate over a set of rows. Those over the same rows cost one scan together."""

    rows: Rows
    aggregate: str
    is_list: bool = False


class NoFactsError(Exception):
    """The database failed to give a fact, or there was no time for it."""


# An inquiry yields a list of facts and is sent their values, as often as it needs to.
# Whatever else it yields goes to the auditor.
Inquiry: TypeAlias = Generator[list[Fact] | Offer, Any, None]


def joined(expression: str, separator: str, dialect: str) -> str:
    """The aggregate that joins texts."""
    return f"{'GROUP_CONCAT' if dialect == 'sqlite' else 'STRING_AGG'}({expression}, '{separator}')"


@dataclass(slots=True)
class _Progress:
    about: str
    inquiry: Inquiry
    wanted: list[Fact] | None = None
    offers: list[Offer] = field(default_factory=list)
    is_done: bool = False


class Batcher:
    """Takes inquiries forward together, so that each round of their facts costs one rerun.

    Args:
        inquiries: Each with what it looks for. Their offers are passed on in this order.
        codes_for: Makes the program that runs a query.
        scans: How many scans there is time for.
        retries: How often a batch that fails may be halved, to save the facts that can be had.
    """

    def __init__(
        self,
        inquiries: Sequence[tuple[str, Inquiry]],
        codes_for: Callable[[str], Codes],
        *,
        scans: int,
        retries: int,
    ) -> None:
        self._all = [_Progress(*each) for each in inquiries]
        self._codes_for, self._scans, self._retries = codes_for, scans, retries
        self._known: dict[Fact, Any] = {}
        self._failed: set[Fact] = set()
        self._batches: list[list[Fact]] = []

    def offers(self) -> Iterator[Offer]:
        """The next lookup, which leads back here; or at last, what the inquiries came to."""
        while not self._batches and not all(each.is_done for each in self._all):
            for each in self._all:
                self._advance(each)
            self._plan()
        if self._batches:
            yield self._lookup(self._batches.pop())
            return
        offers = [offer for each in self._all for offer in each.offers]
        busy = {each.about for each in self._all if each.offers}
        yield from (Checked(each.about) for each in self._all if each.about not in busy)
        yield from offers

    def _advance(self, each: _Progress) -> None:
        while not each.is_done and not self._missing(each):
            wanted, each.wanted = each.wanted, None
            try:
                if wanted and self._failed.intersection(wanted):
                    step = each.inquiry.throw(NoFactsError())
                else:
                    values = None if wanted is None else [self._known[fact] for fact in wanted]
                    step = each.inquiry.send(values)
            except StopIteration:
                each.is_done = True
            except Exception:  # one probe's failure must not cost the others their findings
                log.debug("The audit could not look for %s.", each.about, exc_info=True)
                each.offers.append(NotTried(each.about and f"looking for {each.about}"))
                each.is_done = True
            else:
                if isinstance(step, list):
                    each.wanted = step
                else:
                    each.offers.append(step)

    def _missing(self, each: _Progress) -> list[Fact]:
        return [f for f in each.wanted or () if f not in self._known and f not in self._failed]

    def _plan(self) -> None:
        missing = dict.fromkeys(fact for each in self._all for fact in self._missing(each))
        scans = sorted(_by_rows(list(missing)).values(), key=len, reverse=True)
        affordable, too_many = scans[: self._scans], scans[self._scans :]
        self._scans -= len(affordable)
        self._failed.update(fact for scan in too_many for fact in scan)
        for start in range(0, len(affordable), _MOST_SCANS_IN_A_QUERY):
            together = affordable[start : start + _MOST_SCANS_IN_A_QUERY]
            self._batches.append([fact for scan in together for fact in scan])

    def _lookup(self, batch: list[Fact]) -> Lookup:
        names = {fact: f"f{n}" for n, fact in enumerate(batch)}
        scans = (
            rows.select(", ".join(f"{fact.aggregate} AS {names[fact]}" for fact in facts))
            for rows, facts in _by_rows(batch).items()
        )
        tables = " CROSS JOIN ".join(f"({scan}) AS s{n}" for n, scan in enumerate(scans))

        def learn(frame: Any) -> Iterator[Offer]:
            for fact, name in names.items():
                value = frame[name].tolist()[0]
                value = None if is_empty(value) else value
                if fact.is_list:
                    value = [] if value is None else value.split(_SEPARATOR)
                self._known[fact] = value
            return self.offers()

        def halve() -> Iterator[Offer]:
            self._retries -= 1
            if len(batch) > 1 and self._retries >= 0:
                self._batches += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
            else:
                self._failed.update(batch)
            return self.offers()

        # With a second column, a single fact comes as a table too.
        codes = self._codes_for(f"SELECT *, 1 AS one FROM {tables}")
        return Lookup(about="", codes=codes, then=learn, failed=halve)


def _by_rows(facts: list[Fact]) -> dict[Rows, list[Fact]]:
    grouped: dict[Rows, list[Fact]] = {}
    for fact in facts:
        grouped.setdefault(fact.rows, []).append(fact)
    return grouped
