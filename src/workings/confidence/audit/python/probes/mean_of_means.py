"""An average of the groups' averages, in which a small group weighs as much as a large one."""

from collections.abc import Iterator

from workings.confidence.audit.probe import Offer, Trial
from workings.confidence.audit.python.script import receiver
from workings.confidence.audit.python.watched import Watched
from workings.confidence.audit.vocabulary import (
    counted,
)


def probe(watched: Watched) -> Iterator[Offer]:
    if watched.wording.wants_mean_of_means:
        return
    script = watched.script
    for fact, node in watched.facts("mean_of_means"):
        grouping = watched.node(fact["group"])
        rows = next(
            (s["rows_in"] for s in watched.steps("group") if s["rows_out"] == fact["groups"]), None
        )
        as_one = f"{script.operand(receiver(grouping))}.groupby(lambda row: 'all')"
        yield Trial(
            kind="mean_of_means",
            tried="one average over all the rows",
            seen=f"This is an average of {fact['groups'] or 'several'} groups' averages, so a "
            "small group weighs as much as a large one.",
            otherwise=f"Over all {counted(rows, 'row') if rows else 'the rows'} at once",
            line=script.line(node),
            codes=script.replacing((grouping, as_one)),  # type: ignore[arg-type]
        )
