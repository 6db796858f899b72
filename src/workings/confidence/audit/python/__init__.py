"""The audit of a Python program: one watched run, and then each probe in `probes/`."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from workings.confidence.audit.probe import Checked, Deferred, Lookup, NotTried, Offer, Subject
from workings.confidence.audit.python.instrumenting import instrumented
from workings.confidence.audit.python.lineage import provenance_of
from workings.confidence.audit.python.probes import PROBES
from workings.confidence.audit.python.script import Script
from workings.confidence.audit.python.watched import Watched
from workings.confidence.audit.words import Wording

__all__ = ["probe"]


def probe(subject: Subject) -> Iterator[Offer]:
    script = Script(subject)
    loaded = (each for each in subject.sources.tables if each.frame is not None)
    tables = tuple(each for each in loaded if each.input.name in script.names)
    if not script.texts.isdisjoint(
        each.name for each in subject.sources.inputs if each.kind == "file"
    ):
        yield NotTried("the data in a file that the program opens by itself")
    if not tables:
        return
    unwatched = Watched(script, Wording(subject.question), tables)

    def with_report(report: Any) -> Iterator[Offer]:
        watched = dataclasses.replace(unwatched, report=report)
        yield provenance_of(watched)
        yield from _of_each_probe(watched)

    def without_report() -> Iterator[Offer]:
        yield NotTried("watching its joins, groups and filters while it ran")
        yield from _of_each_probe(unwatched)

    if len(subject.cells) - 1 not in script.trees:  # a chain that ends in another language
        yield from without_report()
        return
    codes = instrumented(script, [each.input.name for each in tables], unwatched.counted_columns)
    yield Lookup(about="", codes=codes, then=with_report, failed=without_report)


def _of_each_probe(watched: Watched) -> Iterable[Offer]:
    """As separate offers, so that a probe that fails, or is slow, holds up no other."""
    return [Deferred(functools.partial(_offers_of, each, watched)) for each in PROBES]


def _offers_of(probe: Callable[[Watched], Iterable[Offer]], watched: Watched) -> list[Offer]:
    """What a probe looked for counts as not found only if it has nothing to try."""
    offers = list(probe(watched))
    trials: list[Offer] = [each for each in offers if not isinstance(each, Checked)]
    return trials or offers
