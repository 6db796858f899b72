"""Where a query departs from the question's own words."""

import re
from collections.abc import Iterator

from sqlglot import exp

from workings.confidence.audit.probe import Trial
from workings.confidence.audit.sql.blocks import Block, Query
from workings.confidence.audit.sql.facts import Inquiry
from workings.confidence.audit.sql.sources import Field
from workings.confidence.audit.sql.trees import (
    has_aggregate,
    negation_of,
)
from workings.confidence.audit.sql.words import mentions, says
from workings.confidence.audit.vocabulary import (
    is_identifier,
    named,
    singular,
    spelling_key,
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
_HIGH = r"highest|largest|biggest|greatest|longest|heaviest|maximum|latest|(?<!at )most"
_LOW = r"lowest|smallest|shortest|lightest|minimum|cheapest|earliest|fewest|(?<!at )least"
_COMMON_WORDS = {"yes", "all", "other", "none", "total", "new", "the", "and", "for", "not", "one"}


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
    wording = block.query.wording
    high, low = (re.search(rf"\b({words})\b", wording.text) for words in (_HIGH, _LOW))
    is_only_choice = sum(bool(each.limit) for each in block.query.blocks) == 1
    if block.limit and block.ordering and is_only_choice and bool(high) != bool(low):
        key = block.ordering[0]
        measure = block.meaning(key.this)
        said = high or low
        # "The most efficient" may be the least of something, so the measure must be named too.
        is_named = any(mentions(wording, field.name) for field in block.fields_in(measure))
        is_plain = (
            not measure.find(exp.Neg, exp.Sub, exp.Div)
            and "rank" not in block.words(measure).lower()
        )
        if (
            said
            and bool(key.args.get("desc")) != bool(high)
            and is_plain
            and (is_named or isinstance(measure, exp.Count))
        ):
            yield _direction(block, key, said[0])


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


def ignored_categories(block: Block) -> Iterator[Inquiry]:
    """A category that the question names, of a column that the query never looks at."""
    query = block.query
    if not block.is_result or not query.is_whole_program or len(query.subject.cells) > 1:
        return
    used = {c for each in query.blocks for c in each.origins(each.select)}
    written = " ".join(
        spelling_key(n.name) for s in query.statements for n in s.find_all(exp.Literal)
    )
    names = {
        singular(w)
        for t in query.catalog.tables
        for n in (t.name, *(c.name for c in t.columns))
        for w in words_of(n)
    }
    if says(
        query.wording, r"not|no|except|exclud\w+|other than|without|includ\w+|like|such as|leav\w+"
    ):
        return
    for source in block.sources:
        for column in source.table.of_kind("text") if source.table else ():
            found = [
                v
                for v in column.values
                if _is_named(query, v, names) and spelling_key(v) not in written
            ]
            if (
                column.complete
                and column not in used
                and len({spelling_key(v) for v in found}) == 1
            ):
                yield _ignored(block, block.field_of(source, column.name), found)


def _is_named(query: Query, value: str, names: set[str]) -> bool:
    text = " ".join(value.casefold().split())
    is_telling = (
        len(text) > 2 and not text[0].isdigit() and singular(text) not in names | _COMMON_WORDS
    )
    return is_telling and says(query.wording, f"{re.escape(text)}s?")


def _ignored(block: Block, field: Field, values: list[str]) -> Inquiry:
    query = block.query
    test = f"{field.sql} IN ({', '.join(map(query.literal, values))})"
    matching, count = yield [block.rows.count(test), block.rows.count()]
    if 0 < matching < count:
        yield Trial(
            kind="ignored_category",
            tried="keeping to the category that the question names",
            seen=f"The question names {named(values[:1])}, which is the {field.name} of "
            f"{matching:,} of {count:,} rows, and the query never tests {field.name}.",
            otherwise="For those alone",
            advice="If the question is about one category, filter by it.",
            line=block.line(block.select),
            codes=query.draft().add_condition(block.select, test).codes(),
        )


def missing_labels(block: Block) -> Iterator[Inquiry]:
    if block.is_result and block.query.is_whole_program and not block.select.is_star:
        yield _ids_for_names(block)
        yield _unlabelled_groups(block)


def _ids_for_names(block: Block) -> Inquiry:
    wording, selected = block.query.wording, [each.unalias() for each in block.select.expressions]
    fields = [block.field(each) for each in selected if not has_aggregate(each)]
    columns = [field.column for field in fields if field and field.column]
    are_ids = all(
        c.kind == "integer" or (c.refers_to and c.root.kind == "integer") or is_identifier(c.name)
        for c in columns
    )
    if (
        not says(wording, "names?")
        or says(wording, "(name|named) is|with (the )?name")
        or len(columns) < len(fields)
        or not are_ids
    ):
        return
    for node, field in zip(selected, map(block.field, selected), strict=True):
        key = field.column.root if field and field.column else None
        labels = (
            [c for c in key.table.of_kind("text") if {"name", "title"} & set(words_of(c.name))]
            if key
            else []
        )
        if field and key and key is key.table.key and labels:
            name = block.query.name
            lookup = (
                f"SELECT named.{name(labels[0].name)} FROM {key.table.sql} AS named WHERE "
                f"named.{name(key.name)} = {field.sql}"
            )
            draft = block.query.draft().extend(
                block.select, [f"({lookup}) AS {name(labels[0].name)}"]
            )
            yield Trial(
                kind="ids_for_names",
                tried="",
                seen=f"The question asks for names, and the query gives {field.name}, which is a "
                f"key of {key.table.name}.",
                otherwise=f"With {labels[0].name} beside it",
                advice="Join the table that has the names, and select those.",
                line=block.line(node),
                codes=draft.codes(),
                strong=True,
            )


def _unlabelled_groups(block: Block) -> Inquiry:
    value = block.query.subject.value
    if (
        block.group_keys
        and all(map(has_aggregate, block.select.expressions))
        and is_frame(value)
        and len(value) > 1
    ):
        keys = ", ".join(map(block.words, block.group_keys))
        yield Trial(
            kind="unlabelled_groups",
            tried="",
            seen=f"The result has {len(value):,} rows, one for each {keys}, and doesn't say which "
            "is which.",
            otherwise="With that shown",
            advice="Select the grouping column too; or, if one figure is wanted, count the groups.",
            line=block.line(block.select),
            codes=block.query.draft()
            .extend(block.select, map(block.sql, block.group_keys))
            .codes(),
        )
