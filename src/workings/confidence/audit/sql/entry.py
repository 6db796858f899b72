"""Sets the probes and the lineage going on the queries of one answer."""

import itertools
import logging
from collections.abc import Iterator
from typing import Any

from sqlglot import exp

from workings.checks import parse_sql
from workings.confidence.audit.comparison import is_same
from workings.confidence.audit.probe import Lookup, NotTried, Offer
from workings.confidence.audit.sql.blocks import Query
from workings.confidence.audit.sql.facts import Batcher, Inquiry
from workings.confidence.audit.sql.lineage import lineage
from workings.confidence.audit.sql.locating import Place
from workings.confidence.audit.sql.probes import PROBES
from workings.core.lineage import Provenance

MAX_QUERIES = 4
MAX_SELECTS = 30
_MOST_OF_A_PROBE = 12  # inquiries, for one SELECT
_MOST_SCANS = 160
_MOST_SCANS_ON_A_SERVER = 40
_QUICK_SECONDS = 0.25  # a run that took less says nothing about the cost of a scan

log = logging.getLogger("workings")


def examine(places: list[Place]) -> Iterator[Offer]:
    queries = [query for place in places[-MAX_QUERIES:] if (query := _read(place))]
    is_all = len(queries) == len(places)
    if not is_all:
        yield from _not_followed()
    if all(query.is_written_back_alike() for query in queries):
        yield from _offers(queries, with_lineage=is_all)
        return
    # Every changed query is written by sqlglot, so first see that its writing changes nothing.
    codes = queries[-1].subject.codes
    for query in queries:
        if not query.is_written_back_alike():
            codes = query.draft().codes()

    def if_alike(value: Any) -> Iterator[Offer]:
        is_alike = is_same(value, queries[0].subject.cells[-1].run.value)
        return _offers(queries, with_lineage=is_all) if is_alike else _not_followed()

    yield Lookup(about="", codes=codes, then=if_alike, failed=_not_followed)


def _read(place: Place) -> Query | None:
    statements = parse_sql(place.sql, place.dialect) if place.sql else []
    if not statements or not isinstance(statements[-1], exp.Query):
        return None
    has_parameters = place.call and any(each.find(exp.Placeholder) for each in statements)
    selects = sum(len(list(each.find_all(exp.Select))) for each in statements)
    return None if has_parameters or selects > MAX_SELECTS else Query(place, statements)


def _not_followed() -> Iterator[Offer]:
    yield NotTried("the checks of a query that is built at run time, or in a form that is unknown")
    yield Provenance(
        unknown="A query is built at run time, or is in a form that can't be followed."
    )


def _offers(queries: list[Query], *, with_lineage: bool) -> Iterator[Offer]:
    if not queries:
        return iter(())
    inquiries = [each for query in queries for each in _inquiries(query)]
    if with_lineage:
        inquiries.append(("", lineage(queries)))
    run = queries[0].subject.cells[-1].run
    is_server = queries[0].dialect == "postgres"
    scans = _MOST_SCANS_ON_A_SERVER if is_server else _MOST_SCANS
    if run.seconds > _QUICK_SECONDS:  # leave half of the time for the other choices
        scans = min(scans, int(run.limits.timeout / 2 / run.seconds))
    retries = 2 if is_server else 10
    return Batcher(inquiries, queries[-1].running, scans=scans, retries=retries).offers()


def _inquiries(query: Query) -> Iterator[tuple[str, Inquiry]]:
    for about, probe in PROBES.items():
        for block in query.blocks:
            try:
                found = list(itertools.islice(probe(block), _MOST_OF_A_PROBE))
            except Exception:  # one probe's failure must not cost the others their findings
                log.debug("The audit could not look for %s.", about, exc_info=True)
                found = [(NotTried(f"looking for {about}") for _ in range(1))]
            yield from ((about, inquiry) for inquiry in found)
