"""Which rows of the input tables each row of an intermediate result comes from."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np


class Link(NamedTuple):
    """Pairs of a result's row and an input's row, as two arrays of positions.

    With no `rows`, there is exactly one pair for each row of the result, in order. -1 is no row.
    """

    rows: Any
    sources: Any

    @property
    def every_row(self) -> Any:
        return np.arange(len(self.sources)) if self.rows is None else self.rows

    @property
    def distinct_sources(self) -> Any:
        return np.flatnonzero(np.bincount(self.sources[self.sources >= 0]))


Links = dict[str, Link]  # by the input table's name


def taken(links: Links, positions: Any) -> Links:
    """The links of a result that has these rows of another, in this order."""
    return {table: _taken(link, positions) for table, link in links.items()}


def regrouped(links: Links, groups: Any) -> Links:
    """The links of a result whose row `groups[n]` stands for row n of another, or none if -1."""
    found = {}
    for table, link in links.items():
        rows = groups if link.rows is None else groups[link.rows]
        found[table] = Link(rows[rows >= 0], link.sources[rows >= 0])
    return found


def combined(parts: Iterable[Links]) -> Links:
    """The links of a result whose rows each draw on the same rows of all the parts."""
    by_table: dict[str, list[Link]] = {}
    for links in parts:
        for table, link in links.items():
            if not any(link is other for other in by_table.setdefault(table, [])):
                by_table[table].append(link)
    return {table: _joined(links) for table, links in by_table.items()}


def _joined(links: list[Link]) -> Link:
    if len(links) == 1:
        return links[0]
    rows = np.concatenate([link.every_row for link in links])
    return Link(rows, np.concatenate([link.sources for link in links]))


def _taken(link: Link, positions: Any) -> Link:
    if link.rows is None:
        return Link(None, np.append(link.sources, -1)[positions])
    order = np.argsort(link.rows, kind="stable")
    starts = np.searchsorted(link.rows[order], positions, "left")
    counts = np.searchsorted(link.rows[order], positions, "right") - starts
    offsets = np.arange(counts.sum()) + np.repeat(starts - (np.cumsum(counts) - counts), counts)
    return Link(np.repeat(np.arange(len(positions)), counts), link.sources[order[offsets]])
