"""Probes of SQL, whether it is the whole program or a query inside Python."""

from collections.abc import Iterable

from workings.confidence.audit.probe import Offer, Subject


def probe(subject: Subject) -> Iterable[Offer]:
    return ()
