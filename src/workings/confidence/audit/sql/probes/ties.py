"""Rows that are kept or dropped by chance: in a tie, or where nothing sorts them."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

from sqlglot import exp

from workings.confidence.audit.probe import Codes, Trial
from workings.confidence.audit.sql.blocks import Block
from workings.confidence.audit.sql.facts import Inquiry
from workings.confidence.audit.sql.stages import result_rows
from workings.confidence.audit.sql.trees import (
    is_aggregate,
    verbatim,
)
from workings.confidence.audit.vocabulary import (
    counted,
)
from workings.confidence.audit.words import says
from workings.core.values import is_frame

_MOST_TIED = 200


def at_the_cut(block: Block) -> Iterator[Inquiry]:
    clause = block.select.args.get("limit")
    options = clause and clause.args.get("limit_options")
    is_sorted = block.ordering and not isinstance(block.ordering[0].this, exp.Var | exp.Rand)
    if (
        block.limit
        and is_sorted
        and not block.is_correlated
        and not (options and options.args.get("with_ties"))
    ):
        yield _tie_at_limit(block, block.limit)
    for call in block.own(exp.ArgMax, exp.ArgMin):
        if is_aggregate(call):
            keys = [block.sql(key) for key in block.group_keys]
            order = (
                f"{block.sql(call.expression)} "
                f"{'DESC' if isinstance(call, exp.ArgMax) else 'ASC'} NULLS LAST"
            )
            yield _tie_in_arg_max(block, call, keys, order)
    for window in block.own(exp.Window):
        if (
            isinstance(window.this, exp.RowNumber)
            and window.args.get("order")
            and (not block.is_result or block.select.args.get("qualify"))
        ):
            yield _tie_in_numbering(block, window)


def _tie_at_limit(block: Block, limit: int) -> Inquiry:
    query, offset = block.query, block.select.args.get("offset")
    skipped = int(offset.expression.name) if offset and offset.expression.is_int else 0
    cut, keys = skipped + limit, [block.meaning(each.this) for each in block.ordering]
    select = block.select.copy()
    select.set("offset", None)
    select.set("limit", exp.Limit(expression=exp.Literal.number(cut + _MOST_TIED)))
    for n, key in enumerate(keys):
        select.append("expressions", verbatim(f"{block.sql(key)} AS _key_{n}"))
    order = _order(block, [f"_key_{n}" for n in range(len(keys))])
    ranks = (
        f"rank() OVER (ORDER BY {order}) AS place, COUNT(*) OVER (ORDER BY {order}) AS last, _key_0"
    )
    tied = (
        block.as_rows(select)
        .derived(ranks)
        .where(f"(place <= {cut} AND last > {cut}) OR (place <= {skipped} AND last > {skipped})")
    )
    count, place, score = yield [
        tied.count(),
        tied.fact("MIN(place)"),
        tied.fact("MIN(CAST(_key_0 AS TEXT))"),
    ]
    if not count:
        return
    many = f"Over {_MOST_TIED}" if count > _MOST_TIED else f"{count:,}"
    trial = Trial(
        kind="tie",
        tried="",
        seen=f"{many} {'groups' if block.group_keys else 'rows'} tie for place {place} with "
        f"{block.words(block.meaning(block.ordering[0].this))} "
        f"{'blank' if score is None else f'= {score}'}, "
        f"and LIMIT {limit} chooses among them by chance.",
        otherwise="With the tie broken another way",
        line=block.line(block.select.args["limit"]),
        settled=query.wording.settles_order,
        cause="ranking",
    )
    if (
        block.is_result
        and query.is_whole_program
        and not skipped
        and not block.select.is_star
        and not block.select.args.get("distinct")
    ):
        yield dataclasses.replace(
            trial,
            otherwise="With all of them",
            codes=_with_ties(block, keys, limit),
            matters=functools.partial(_has_new_rows, query.subject.value),
        )
        return
    places = range(1, 2 if block.select.is_star else len(block.select.expressions) + 1)
    for way in ("DESC", "ASC"):
        draft = query.draft().extend(block.select.args["order"], (f"{n} {way}" for n in places))
        yield dataclasses.replace(trial, codes=draft.codes())


def _order(block: Block, keys: list[str]) -> str:
    """The block's own ordering, on other expressions."""
    copies = [each.copy() for each in block.ordering]
    for copy, key in zip(copies, keys, strict=True):
        copy.set("this", verbatim(key))
    return ", ".join(map(block.query.sql, copies))


def _with_ties(block: Block, keys: list[exp.Expr], limit: int) -> Codes:
    query, select = block.query, block.select.copy()
    names = [
        each.alias_or_name if isinstance(each, exp.Alias | exp.Column) else query.sql(each)
        for each in select.expressions
    ]
    names = [
        query.name(f"{name} {n + 1}" if name in names[:n] else name) for n, name in enumerate(names)
    ]
    columns = [
        verbatim(f"{query.sql(each.unalias())} AS {name}")
        for each, name in zip(select.expressions, names, strict=True)
    ]
    rank = f"rank() OVER (ORDER BY {_order(block, [block.sql(key) for key in keys])}) AS tied_place"
    select.set("expressions", [*columns, verbatim(rank)])
    for clause in ("order", "limit"):
        select.set(clause, None)
    outer = (
        exp.select(*map(verbatim, names))
        .from_(select.subquery("ranked"))
        .where(verbatim(f"tied_place <= {limit}"))
        .order_by(verbatim("tied_place"))
    )
    draft = query.draft()
    draft[block.select].replace(outer)
    return draft.codes()


def _has_new_rows(value: Any, other: Any) -> bool:
    """Rows that tie and look alike, as when only the score is shown, are no other answer."""
    before, after = (
        len(each.astype(str).drop_duplicates()) if is_frame(each) else 1 for each in (value, other)
    )
    return after > before


def _tie_in_arg_max(block: Block, call: exp.Expr, keys: list[str], order: str) -> Inquiry:
    shown, partition = block.sql(call.this), f"PARTITION BY {', '.join(keys)} " * bool(keys)
    group = f"dense_rank() OVER (ORDER BY {', '.join(keys)})" if keys else "1"
    ranked = block.rows.derived(
        f"{shown} AS v, {group} AS g, rank() OVER ({partition}ORDER BY {order}) AS place"
    )
    (ties,) = yield [
        ranked.where("place = 1").derived("g", "GROUP BY g HAVING COUNT(DISTINCT v) > 1").count()
    ]
    for way in ("DESC", "ASC") if ties else ():
        yield Trial(
            kind="tie",
            tried="",
            seen="Several rows tie in "
            f"{block.words(call)}{f' in {ties:,} of the groups' * bool(keys)}, and it takes any "
            "one.",
            otherwise="With the tie broken another way",
            line=block.line(call),
            codes=block.query.replacing((call, f"first({shown} ORDER BY {order}, {shown} {way})")),
            settled=block.query.wording.settles_order,
        )


def _tie_in_numbering(block: Block, window: exp.Expr) -> Inquiry:
    """ROW_NUMBER gives rows that tie different numbers, by chance."""
    shown = [
        e.unalias() for e in block.select.expressions if not e.is_star and not e.find(exp.Window)
    ]
    breakers = [block.sql(each) for each in shown]
    if block.select.is_star:
        breakers += [block.field_of(s, name).sql for s in block.sources for name in s.outputs or ()]
    for way in ("DESC", "ASC") if breakers else ():
        yield Trial(
            kind="tie",
            tried="breaking any tie in ROW_NUMBER another way" * (way == "ASC"),
            seen=f"Some rows tie in {block.words(window.args['order'])}, and ROW_NUMBER numbers "
            "them by chance.",
            otherwise="With the tie broken another way",
            line=block.line(window),
            codes=block.query.draft()
            .extend(window.args["order"], (f"{each} {way}" for each in breakers[:8]))
            .codes(),
            settled=block.query.wording.settles_order,
        )


def unordered(block: Block) -> Iterator[Inquiry]:
    if block.is_correlated or not block.sources or block.select.find_ancestor(exp.Exists):
        return
    if block.is_aggregated and not block.group_keys:
        return
    outer = block.select.parent.parent if isinstance(block.select.parent, exp.Subquery) else None
    is_presorted = any(inner and inner.ordering for inner in map(block.inner, block.sources))
    if block.limit and not block.ordering and not is_presorted:
        yield _unordered_limit(block, block.limit)
    elif (
        isinstance(outer, exp.EQ | exp.NEQ)
        and not block.limit
        and not block.ordering
        and block.query.dialect == "sqlite"
    ):
        yield _one_of_several(block, outer)


def _unordered_limit(block: Block, limit: int) -> Inquiry:
    (count,) = yield [result_rows(block, without=("limit", "offset")).count()]
    wording = block.query.wording
    for way in ("DESC", "ASC") if count > limit else ():
        draft = block.query.draft()
        draft[block.select].set("order", exp.Order(expressions=[verbatim(f"1 {way}")]))
        yield Trial(
            kind="unordered_rows",
            tried="",
            seen=f"LIMIT {limit} keeps {limit} of {counted(count, 'row')}, and nothing sorts them.",
            otherwise="In another order",
            line=block.line(block.select.args["limit"]),
            codes=draft.codes(),
            strong=wording.wants_by_time or says(wording, r"top|most|\w{3,}est"),
            settled=wording.settles_order or says(wording, "some|a few|examples|any"),
        )


def _one_of_several(block: Block, test: exp.Binary) -> Inquiry:
    """SQLite compares with a subquery's first row, where other databases refuse."""
    (count,) = yield [result_rows(block).derived("DISTINCT *").count()]
    if count > 1 and test.right is block.select.parent:
        query = block.query
        mended = (
            f"{query.sql(test.this)} {'NOT ' * isinstance(test, exp.NEQ)}IN {query.sql(test.right)}"
        )
        yield Trial(
            kind="unordered_rows",
            tried="comparing with every row of the subquery",
            seen=f"The subquery gives {count:,} values, and {query.sql(test.this)} is compared "
            "with the first alone.",
            otherwise="With all of them",
            advice="Use IN to compare with every row of a subquery.",
            line=block.line(test),
            codes=query.replacing((test, mended)),
            strong=True,
        )
