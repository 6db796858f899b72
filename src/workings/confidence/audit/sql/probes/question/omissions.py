"""Words of the question for which the query has nothing: a threshold, a "not", a column."""

import re
from collections.abc import Iterator

from sqlglot import exp

from workings.confidence.audit.probe import Trial
from workings.confidence.audit.sql.blocks import Block, Query
from workings.confidence.audit.sql.catalog import Column
from workings.confidence.audit.sql.facts import Inquiry
from workings.confidence.audit.vocabulary import (
    is_identifier,
    words_of,
)
from workings.confidence.audit.words import (
    GENERAL_WORDS,
    HIGH,
    HOLDS_A_STATISTIC,
    LOW,
    asked_items,
    found_in,
    says,
    terms_of,
)
from workings.core.values import is_frame

_THRESHOLD = re.compile(
    r"\b(?:than|at least|at most|above|below|over|under|before|after|exceeds?|top) "
    r"[$€£]?(\d+(?:,\d{3})*(?:\.\d+)?)(?![\w%/:-]|[.,]\d| (?:million|billion|thousand|percent"
    r"|hour|minute|day|week|month|year|[ap]m|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))"
)
_QUOTED = re.compile(r"""(?<!\w)["'“‘]([^"'“”‘’]{3,60})["'”’](?!\w)""")
_NEGATION = r"never|(do|does|did|have|has|is|are|was|were)( not|n't)(?! only)"
_INSTRUCTION = re.compile(r"(^|[.?!,;] |please |and |but )(do not|don't|never)")
_ORDERS = (exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between)
_CAN_NEGATE = (exp.Not, exp.NEQ, exp.NullSafeNEQ, exp.Except, exp.Is, exp.Boolean, exp.Sub)
_CAN_PICK = (exp.Order, exp.Min, exp.Max, exp.ArgMin, exp.ArgMax, exp.Greatest, exp.Least, exp.Mode)


def ignored_words(block: Block) -> Iterator[Inquiry]:
    query = block.query
    if block is query.blocks[-1] and query.stands_alone:
        for check in (_threshold, _quotation, _negation, _operation, _grouping, _column):
            if found := check(query):
                yield _omission(block, *found)
                return


def _omission(block: Block, said: str, lack: str) -> Inquiry:
    yield Trial(
        kind="ignored_words",
        tried="",
        seen=f'The question says "{said}", and the query {lack}.',
        advice="Check that the query covers every part of the question.",
        line=block.line(block.query.result),
        cause="ignored",
    )


def _written(query: Query) -> str:
    """The words of its names and texts, in the singular. An alias proves nothing."""
    parts = query.find_all(exp.Column, exp.Table, exp.Literal)
    parts += [name for join in query.find_all(exp.Join) for name in join.args.get("using") or ()]
    return " ".join(term for each in parts for term in terms_of(each.name))


def _threshold(query: Query) -> tuple[str, str] | None:
    written = " ".join(each.name for each in query.find_all(exp.Literal, exp.Column, exp.Table))
    numbers = [float(each) for each in re.findall(r"\d+(?:\.\d+)?", written)]
    for found in _THRESHOLD.finditer(query.wording.text):
        number = float(found[1].replace(",", ""))
        # It may be scaled to other units, or be the next whole number with the other bound.
        is_used = any(abs(n - number) <= 1 or _digits(n) == _digits(number) for n in numbers)
        if number > 1 and not is_used:
            return found[0], "has no such number"
    return None


def _digits(number: float) -> str:
    return f"{number:f}".replace(".", "").strip("0")


def _quotation(query: Query) -> tuple[str, str] | None:
    """A text in quotes that is no name, where the query tests nothing at all."""
    if query.find_all(exp.Where, exp.Literal) or _has_star(query):
        return None
    names = {t for each in query.find_all(exp.Identifier) for t in terms_of(each.name)}
    names |= _table_terms(query)
    for said in _QUOTED.findall(query.wording.text):
        if said[0].isalpha() and names.isdisjoint(terms_of(said)):
            return said, "never tests for it"
    return None


def _negation(query: Query) -> tuple[str, str] | None:
    text, said = query.wording.text, found_in(query.wording, _NEGATION)
    if not said or _INSTRUCTION.search(text) or query.find_all(*_CAN_NEGATE, *_ORDERS):
        return None
    for node in query.find_all(exp.Expr):
        if node.args.get("negate") or node.args.get("side") or node.args.get("kind") == "ANTI":
            return None
    # "Did not pass" may rightly be `result = 'failed'`, `passed = 0`, `failed` or `SUM(failures)`.
    tested = [each.name.strip("%").casefold() for each in query.find_all(exp.Literal)]
    is_reworded = any(len(each) < 3 or each not in text or "no" in each for each in tested)
    is_in_a_column = not tested and any(
        block.sums or any(map(block.field, block.conditions)) for block in query.blocks
    )
    return None if is_reworded or is_in_a_column else (said, "has no negative test")


def _operation(query: Query) -> tuple[str, str] | None:
    """An average or an extreme that is never worked out, and that no column holds."""
    if _has_star(query) or query.find_all(exp.Anonymous):
        return None
    if HOLDS_A_STATISTIC.search(_written(query)):
        return None
    mean = found_in(query.wording, "(than|above|below) (the )?(average|mean)")
    if mean and not query.find_all(exp.Avg, exp.Div):
        return mean, "takes no average"
    extreme = found_in(query.wording, f"the ({HIGH}|{LOW}|youngest|oldest)")
    is_list = is_frame(query.subject.value) and len(query.subject.value) > 1
    if extreme and is_list and not query.find_all(*_CAN_PICK, *_ORDERS, exp.Where):
        return extreme, "neither sorts nor takes an extreme"
    return None


def _grouping(query: Query) -> tuple[str, str] | None:
    said = found_in(query.wording, r"(for|in|of|from) each \w+")
    block = query.blocks[-1]
    # Only a plain count, since "the average spent for each order" is one figure.
    selected = [each.unalias() for each in block.select.expressions]
    is_count = len(selected) == 1 and isinstance(selected[0], exp.Count) and not block.group_keys
    return (
        (said, "gives one count for all") if said and is_count and len(query.blocks) == 1 else None
    )


def _column(query: Query) -> tuple[str, str] | None:
    """A column of a table that is read, whose words the question has and the query lacks."""
    if _has_star(query) or says(query.wording, r"regardless|ignor\w+|whatever|irrespective"):
        return None
    written = _written(query)
    general = GENERAL_WORDS | _table_terms(query)
    read = (source.table for block in query.blocks for source in block.sources if source.table)
    for column in (c for table in read for c in table.columns if c not in query.used):
        terms = _terms_that_name(query, column)
        if any(len(term) > 2 and term not in general and term not in written for term in terms):
            return " ".join(terms), f"never uses {column}"
    return None


def _terms_that_name(query: Query, column: Column) -> list[str]:
    """The words by which the question names a column, unless it does so only in passing."""
    terms, asked = terms_of(column.name), " ".join(terms_of(query.wording.text))
    others = (each for each in column.table.columns if each in query.used)
    # Of two references to one table, such as a sender and a receiver, the wrong one may be used.
    is_role = column.refers_to and any(each.refers_to is column.refers_to for each in others)
    if is_role and is_identifier(column.name):
        terms = terms[:-1]
    elif words_of(column.name)[:1] in (["is"], ["has"]):
        terms = terms[1:]
    elif len(terms) == 1 and not column.is_amount:
        is_asked = any(terms_of(item)[-1:] == terms for item in asked_items(query.wording)[1:])
        is_chosen_by = re.search(rf"\b(each|{HIGH}|{LOW}) {terms[0]}\b", asked)
        return terms if (is_asked or is_chosen_by) and not column.refers_to else []
    return terms if f" {' '.join(terms)} " in f" {asked} " else []


def _table_terms(query: Query) -> set[str]:
    return {term for table in query.catalog.tables for term in terms_of(table.name)}


def _has_star(query: Query) -> bool:
    return any(b.select.is_star for b in query.blocks) or bool(query.find_all(exp.Columns))
