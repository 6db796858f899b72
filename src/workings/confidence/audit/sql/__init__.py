"""The audit of SQL, whether it is the whole program or a query inside Python.

A probe in `probes/` looks at one SELECT (`blocks.py`), asks the database for counts (`facts.py`),
and offers a changed query (`statements.py`). Read `probes/totals.py` first: it is a short example.
"""

from collections.abc import Iterator

from workings.confidence.audit.probe import Offer, Subject
from workings.confidence.audit.sql.locating import places_in


def probe(subject: Subject) -> Iterator[Offer]:
    """Offer the other choices, and the lineage, of the SQL that an answer rests on."""
    if places := list(places_in(subject)):
        from workings.confidence.audit.sql.entry import examine  # only this needs sqlglot

        yield from examine(places)
