"""Bounds and directions that are not the question's."""

import re
from collections.abc import Iterator

from sqlglot import exp

from workings.confidence.audit.probe import Trial
from workings.confidence.audit.sql.blocks import Block
from workings.confidence.audit.sql.facts import Inquiry
from workings.confidence.audit.sql.trees import (
    negation_of,
)
from workings.confidence.audit.sql.words import (
    HIGH,
    LOW,
    found_in,
    mentions,
    says,
)
from workings.confidence.audit.vocabulary import (
    words_of,
)
from workings.core.values import is_frame

_BOUNDS: dict[str, type[exp.Expr]] = {
    r"(at least|not? (less|fewer) than) N|N( \w+)? or (more|over|above|higher|later)": exp.GTE,
    r"(at most|up to|not? more than) N|N( \w+)? or (less|fewer|under|below|earlier)": exp.LTE,
    r"(?<!no )(?<!not )((more|greater|higher|larger|older) than|over|above) N": exp.GT,
    r"(?<!no )(?<!not )((less|fewer|lower|smaller|younger) than|under|below) N": exp.LT,
}
_OTHER_BOUND = {exp.GT: exp.GTE, exp.GTE: exp.GT, exp.LT: exp.LTE, exp.LTE: exp.LT}
_RISING = (
    r"ascending|increasing|(?<!reverse )(?<!reversed )alphabetical(ly)?|low(est)? to high(est)?"
)
_FALLING = r"descending|decreasing|reversed? alphabetical|high(est)? to low(est)?"


def bounds(block: Block) -> Iterator[Inquiry]:
    """ "At least 3" written as `> 3`, and the like."""
    text = re.sub(r"(?<=\d),(?=\d{3})|[$€£]", "", block.query.wording.text)
    for test in block.own(exp.GT, exp.GTE, exp.LT, exp.LTE):
        if test.expression.is_number and not negation_of(test) and not test.find_ancestor(exp.Not):
            number = re.escape(test.expression.name) + r"(?![.,]?\d)"
            said = {
                kind: found[0]
                for form, kind in _BOUNDS.items()
                if (found := re.search(rf"\b(?:{form.replace('N', number)})", text))
            }
            other = _OTHER_BOUND[type(test)]
            if list(said) == [other]:
                yield _bound(
                    block,
                    test,
                    other(this=test.this.copy(), expression=test.expression.copy()),
                    said[other],
                )


def _bound(block: Block, test: exp.Expr, mended: exp.Expr, said: str) -> Inquiry:
    yield Trial(
        kind="wrong_bound",
        tried="the bound as the question words it",
        seen=f'The question says "{said}", and the query tests {block.words(test)}.',
        otherwise=f"With {block.words(mended)}",
        advice="Include or exclude the bound itself as the question says.",
        line=block.line(test),
        codes=block.query.replacing((test, block.query.sql(mended))),
        strong=True,
    )


def directions(block: Block) -> Iterator[Inquiry]:
    is_only_choice = sum(bool(each.limit) for each in block.query.blocks) == 1
    if not (block.limit and block.ordering and is_only_choice):
        return
    key = block.ordering[0]
    measure = block.meaning(key.this)
    if measure.find(exp.Neg, exp.Sub, exp.Div) or "rank" in block.words(measure).lower():
        return
    high, low = (found_in(block.query.wording, end) for end in _ends_of(block, measure))
    if bool(high) != bool(low) and bool(key.args.get("desc")) != bool(high):
        yield _direction(block, key, high or low)


def _ends_of(block: Block, measure: exp.Expr) -> tuple[str, str]:
    """The words that ask for the highest values of a measure, and for the lowest."""
    fields = block.fields_in(measure)
    words = {word for field in fields for word in words_of(field.name)}
    if "age" in words:
        return f"oldest|eldest|{HIGH}", f"youngest|{LOW}"
    if words & {"birth", "born", "birthday", "birthdate", "dob"}:
        return "youngest|latest", "oldest|eldest|earliest"
    # "The most efficient" may be the least of something, so the measure must be named too.
    is_named = any(mentions(block.query.wording, field.name) for field in fields)
    return (HIGH, LOW) if is_named or isinstance(measure, exp.Count) else ("", "")


def _direction(block: Block, key: exp.Expr, said: str) -> Inquiry:
    draft, is_falling = block.query.draft(), bool(key.args.get("desc"))
    draft[key].set("desc", not is_falling)
    draft[key].set("nulls_first", False)
    yield Trial(
        kind="wrong_direction",
        tried="sorting the other way",
        seen=f'The question says "{said}", and the query takes the '
        f"{'highest' if is_falling else 'lowest'} {block.words(block.meaning(key.this))}.",
        otherwise="Sorted the other way",
        advice="Check which end of the order the question asks for.",
        line=block.line(key),
        codes=draft.codes(),
        cause="ranking",
    )


def sorting(block: Block) -> Iterator[Inquiry]:
    """A list that is not in the order that was asked for."""
    query, value = block.query, block.query.subject.value
    rising, falling = (found_in(query.wording, way) for way in (_RISING, _FALLING))
    is_list = block.is_whole_answer and is_frame(value) and len(value) > 1
    if is_list and bool(rising) != bool(falling) and says(query.wording, r"order\w*|sort\w*"):
        is_sorted = any(each.ordering for each in query.blocks)
        ways = {bool(key.args.get("desc")) for key in block.ordering}
        if not is_sorted or (ways == {bool(rising)} and not block.limit):
            yield _unsorted(block, rising or falling)


def _unsorted(block: Block, said: str) -> Inquiry:
    does = "sorts the other way" if block.ordering else "does not sort"
    yield Trial(
        kind="wrong_direction",
        tried="",
        seen=f'The question says "{said}", and the query {does}.',
        advice="Sort the result as the question asks.",
        line=block.line(block.ordering[0] if block.ordering else block.select),
    )
