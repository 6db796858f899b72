"""The first or the last of rows that are in no order."""

from collections.abc import Iterator
from typing import Any

from workings.confidence.audit.probe import Offer, Trial
from workings.confidence.audit.python.watched import Fact, Watched, columns_of
from workings.confidence.audit.vocabulary import counted
from workings.inputs import InputTable

_IN_SEQUENCE = {"shift", "diff", "pct_change", "rolling", "cumsum", "ffill", "bfill", "sample"}


def probe(watched: Watched) -> Iterator[Offer]:
    if watched.wording.settles_order:
        return
    script = watched.script
    if _IN_SEQUENCE.isdisjoint(script.names):
        tables = {table.input.name: table for table in watched.tables}
        for fact, node in watched.facts("unordered"):
            if fact["table"] in tables:
                yield from _unordered(watched, tables[fact["table"]], fact, node)


def _unordered(watched: Watched, table: InputTable, fact: Fact, node: Any) -> Iterator[Trial]:
    name, script = table.input.name, watched.script
    dates = [c.name for c in watched.named_in(table, "date") or columns_of(table, "date")]
    times = table.frame[dates[0]].dropna() if dates else None
    takes_oldest = fact.get("is_last") and watched.wording.wants_latest  # if the newest is first
    in_order = times is not None and (
        times.is_monotonic_increasing or (times.is_monotonic_decreasing and not takes_oldest)
    )
    seen = (
        f"The program picks by position among {counted(fact['rows'], 'row')} that it has not sorted"
    )
    if "keys" in fact:
        seen = (
            f"The program keeps the last of {fact['rows']:,} rows for each of {fact['keys']:,} keys"
        )
    if dates and watched.wording.wants_by_time:
        if in_order:
            return
        setup = f"{name} = {name}.sort_values({dates[0]!r}, kind='stable', ignore_index=True)"
        seen, otherwise = f"{seen}, and {name} is not in order of {dates[0]}.", "In that order"
    elif watched.wording.wants_by_time:
        return  # with no dates, the file's own order is the only one that there is
    else:
        setup = f"{name} = {name}.iloc[::-1].reset_index(drop=True)"
        seen, otherwise = f"{seen}, and they differ.", "With the rows in reverse order"
    yield Trial(
        kind="unordered_rows",
        tried="putting the rows in another order",
        seen=seen,
        otherwise=otherwise,
        line=script.line(node),
        codes=script.after(setup),
        strong=bool(dates) and watched.wording.wants_by_time,
    )
