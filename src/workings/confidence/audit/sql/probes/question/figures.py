"""Another figure than the question asks for, or several for one."""

import re
from collections.abc import Iterator

from sqlglot import exp

from workings.confidence.audit.probe import Trial
from workings.confidence.audit.sql.blocks import Block
from workings.confidence.audit.sql.facts import Inquiry
from workings.confidence.audit.vocabulary import (
    words_of,
)
from workings.confidence.audit.words import (
    ASKS_FOR_EACH,
    HIGH,
    LOW,
    found_in,
    says,
    terms_of,
)
from workings.core.values import is_frame

_COUNTING = re.compile(r"how many|(what is|find|count|give|return) the (total )?number of")
_AGGREGATES = {
    "avg": "average|mean",
    "sum": "total|sum|combined",
    "max": "maximum|highest|largest|greatest",
    "min": "minimum|lowest|smallest",
}


def other_figures(block: Block) -> Iterator[Inquiry]:
    if block.is_whole_answer and not block.select.is_star:
        yield _other_aggregate(block)
        yield _several_for_one(block)
        yield _merged_rows(block)


def _other_aggregate(block: Block) -> Inquiry:
    """ "The average price" written as SUM(price), and the like."""
    query = block.query
    if len(query.blocks) > 1 or block.limit or block.own(exp.Div):
        return  # a later step may work it out
    made = {each.key for each in block.aggregates}
    for call in block.aggregates:
        field = block.field(call.this)
        words = _AGGREGATES.get(call.key, "how many|number|count")
        if not (field and field.column and field.column.is_amount) or says(query.wording, words):
            continue
        name = "[ _]".join(f"{re.escape(word)}s?" for word in words_of(field.name))
        for key in _AGGREGATES.keys() - made if call.key in (*_AGGREGATES, "count") else ():
            said = found_in(query.wording, f"({_AGGREGATES[key]})( of)?( the)? {name}")
            # "Which zone has the highest amount?" may well rank the zones' sums.
            if said and not (block.group_keys and key in ("min", "max") and block.ordering):
                yield Trial(
                    kind="wrong_aggregate",
                    tried="the aggregate that the question names",
                    seen=f'The question says "{said}", and the query takes {block.words(call)}.',
                    otherwise=f"With {key.upper()}",
                    line=block.line(call),
                    codes=query.replacing((call, f"{key.upper()}({field.sql})")),
                    strong=True,
                    cause="ignored",
                )


def _several_for_one(block: Block) -> Inquiry:
    value, wording = block.query.subject.value, block.query.wording
    if not is_frame(value) or len(value) < 2 or says(wording, ASKS_FOR_EACH):
        return
    if any(test.find(exp.In, exp.Or) and not test.find(exp.Query) for test in block.conditions):
        return  # the question lists some cases, and may want a figure for each
    if said := _one_count(block) or _one_extreme(block):
        keys = ", ".join(map(block.words, block.group_keys))
        yield Trial(
            kind="several_for_one",
            tried="",
            seen=f'The question asks for one figure ("{said}"), and the result has '
            f"{len(value):,} rows{keys and f', one for each {keys}'}.",
            advice="If one figure is wanted, count the rows or take the extreme of them all.",
            line=block.line(block.select),
            cause="columns",
        )


def _one_count(block: Block) -> str:
    wording = block.query.wording
    said = _COUNTING.match(wording.text)
    # "How many staff do the shops have?" may be looked up, and then each row has its own number.
    shown = (field.column for each in block.select.expressions for field in block.fields_in(each))
    is_looked_up = not block.group_keys and any(column and column.is_amount for column in shown)
    is_broken_down = block.group_keys and not block.select.args.get("having")
    has_more = says(wording, "and|or|which|list|what are")
    return said[0] if said and not (is_looked_up or is_broken_down or has_more) else ""


def _one_extreme(block: Block) -> str:
    said = re.match(rf"what is the ({HIGH}|{LOW})", block.query.wording.text)
    is_chosen = block.limit or block.select.args.get("having") or len(block.query.blocks) > 1
    is_listed = block.group_keys and block.own(exp.Min, exp.Max) and not is_chosen
    return said[0] if said and is_listed else ""


def _merged_rows(block: Block) -> Inquiry:
    """ "The grade of each student", where DISTINCT merges students with the same grade."""
    table = block.sources[0].table if len(block.sources) == 1 else None
    if not table or not block.select.args.get("distinct") or block.query.wording.wants_distinct:
        return
    noun = " ?".join("".join(terms_of(table.name)))
    if said := found_in(block.query.wording, f"(of|for) (each|every) {noun}"):
        draft = block.query.draft()
        draft[block.select].set("distinct", None)
        yield Trial(
            kind="merged_rows",
            tried="keeping a row for each",
            seen=f'The question says "{said}", and DISTINCT merges those that look alike.',
            otherwise="With a row for each",
            advice="Leave out DISTINCT, and select what tells the rows apart.",
            line=block.line(block.select),
            codes=draft.codes(),
        )
