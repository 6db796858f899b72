"""A result with other columns than the question asks for."""

import re
from collections.abc import Iterator

from sqlglot import exp

from workings.confidence.audit.probe import Trial
from workings.confidence.audit.sql.blocks import Block
from workings.confidence.audit.sql.catalog import Column
from workings.confidence.audit.sql.facts import Inquiry
from workings.confidence.audit.sql.sources import Field
from workings.confidence.audit.sql.trees import has_aggregate
from workings.confidence.audit.vocabulary import (
    counted,
    is_identifier,
    named,
    words_of,
)
from workings.confidence.audit.words import (
    asked_items,
    found_in,
    says,
    terms_of,
)
from workings.core.values import is_frame


def other_columns(block: Block) -> Iterator[Inquiry]:
    if not (block.is_result and block.query.is_whole_program) or block.select.is_star:
        return
    yield _ids_for_names(block)
    yield _unlabelled_groups(block)
    selected = [each.unalias() for each in block.select.expressions]
    fields = [(node, field) for node in selected if (field := block.field(node))]
    columns = [field.column for _, field in fields if field.column]
    if len(columns) == len(selected):  # what is computed may stand for anything
        yield _missing(block, columns)
    yield from (_more_specific(block, *each) for each in fields)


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
                cause="columns",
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
            cause="columns",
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


def _more_specific(block: Block, node: exp.Expr, field: Field) -> Inquiry:
    """ "The name of the song", answered with `name` where there is also `song_name`."""
    query = block.query
    for other in field.source.table.columns if field.source.table else ():
        terms = terms_of(other.name)
        if len(terms) != 2 or terms[1:] != terms_of(field.name) or other in query.used:
            continue
        owner, own = terms
        of_owner = rf"{own}s?( and( \w+){{1,3}})? (of|for)( all)?( the)? {owner}s?"
        said = found_in(query.wording, f"{owner} {own}s?|{of_owner}")
        if said and owner not in terms_of(other.table.name):
            meant = block.field_of(field.source, other.name)
            yield Trial(
                kind="missing_column",
                tried="",
                seen=f'The question says "{said}", and the query gives {field.name}, though '
                f"{other.table.name} also has {other.name}.",
                otherwise="With that",
                advice="Select the column that the question names.",
                line=block.line(node),
                codes=query.draft().replace(node, meant.sql, keeps_name=False).codes(),
                cause="columns",
            )


def _missing(block: Block, columns: list[Column]) -> Inquiry:
    wording = block.query.wording
    items = asked_items(wording)
    known = {term for s in block.sources for name in s.outputs or () for term in terms_of(name)}
    are_columns = all(known.intersection(terms_of(item)[-1:]) for item in items)
    count = found_in(wording, r"and (how many|the (number|count) of) \w+")
    is_chosen_by_count = block.conditions or block.is_aggregated
    if len(items) > len(columns) and are_columns:
        seen = f"asks for {named(items, 6)}, and the result has {counted(len(columns), 'column')}"
    elif {"id", "ids"} & set(items) and all(map(_is_only_words, columns)):
        seen = "asks for ids, and the result has none"
    elif count and all(map(_is_only_words, columns)) and not is_chosen_by_count:
        seen = f'says "{count}", and the result has no number'
    else:
        return
    yield Trial(
        kind="missing_column",
        tried="",
        seen=f"The question {seen}.",
        advice="Select everything that the question asks for.",
        line=block.line(block.select),
        cause="columns",
    )


def _is_only_words(column: Column) -> bool:
    is_key = is_identifier(column.name) or column.refers_to or column.is_referred_to
    has_digits = any(re.search(r"\d", value) for value in column.values)
    return column.kind == "text" and bool(column.values) and not (is_key or has_digits)
