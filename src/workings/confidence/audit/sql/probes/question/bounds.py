"""Bounds and directions that are not the question's."""

from collections.abc import Iterator

from sqlglot import exp

from workings.confidence.audit.probe import Trial
from workings.confidence.audit.sql.blocks import Block
from workings.confidence.audit.sql.facts import Inquiry
from workings.confidence.audit.sql.trees import (
    negation_of,
)
from workings.confidence.audit.words import (
    OTHER_BOUND,
    bound_said,
    end_said,
    found_in,
    says,
)
from workings.core.values import is_frame

_SIGNS: dict[type[exp.Expr], str] = {exp.GT: ">", exp.GTE: ">=", exp.LT: "<", exp.LTE: "<="}
_TESTS = {sign: kind for kind, sign in _SIGNS.items()}
_RISING = (
    r"ascending|increasing|(?<!reverse )(?<!reversed )alphabetical(ly)?|low(est)? to high(est)?"
)
_FALLING = r"descending|decreasing|reversed? alphabetical|high(est)? to low(est)?"


def bounds(block: Block) -> Iterator[Inquiry]:
    """ "At least 3" written as `> 3`, and the like."""
    for test in block.own(exp.GT, exp.GTE, exp.LT, exp.LTE):
        if test.expression.is_number and not negation_of(test) and not test.find_ancestor(exp.Not):
            other = OTHER_BOUND[_SIGNS[type(test)]]
            if said := bound_said(block.query.wording, test.expression.name, other):
                mended = _TESTS[other](this=test.this.copy(), expression=test.expression.copy())
                yield _bound(block, test, mended, said)


def _bound(block: Block, test: exp.Expr, mended: exp.Expr, said: str) -> Inquiry:
    yield Trial(
        kind="wrong_bound",
        tried="the bound as the question words it",
        seen=f'The question says "{said}", and the query tests {block.words(test)}.',
        otherwise=f"With {block.words(mended)}",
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
    names = [field.name for field in block.fields_in(measure)]
    said, is_high = end_said(block.query.wording, names, is_count=isinstance(measure, exp.Count))
    if said and bool(key.args.get("desc")) != is_high:
        yield _direction(block, key, said)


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
