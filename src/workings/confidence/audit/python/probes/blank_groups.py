"""Rows that fall out of every group, because the column that groups them is blank."""

from collections.abc import Iterator

from workings.confidence.audit.comparison import is_empty
from workings.confidence.audit.probe import Checked, Offer, Trial
from workings.confidence.audit.python.watched import Watched
from workings.confidence.audit.vocabulary import counted


def probe(watched: Watched) -> Iterator[Offer]:
    if watched.steps("group", "pivot"):
        yield Checked("blanks in a grouping column")
    if watched.wording.settles_blanks:
        return
    for fact, node in watched.facts("blank_keys"):
        yield Trial(
            kind="blanks_in_groups",
            tried=f"keeping the rows with no {fact['column']} as a group",
            seen=f"{fact['blanks']:,} of {counted(fact['rows'], 'row')} "
            f"{'has' if fact['blanks'] == 1 else 'have'} no {fact['column']}, and the grouping "
            "leaves them out.",
            otherwise="With them as a group",
            line=watched.script.line(node),
            codes=watched.script.with_keywords(node, dropna="False"),
            matters=lambda other: not is_empty(other),  # the blank group itself came first
        )
