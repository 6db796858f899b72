"""The comparisons in SQL."""

import dataclasses
from collections.abc import Iterator, Mapping

from sqlglot import exp

from workings.checks import parse_sql
from workings.records.replay.drift.comparisons import Comparison, How, bound, mentions_in, pattern

_LOWER_BOUNDS, _STRICT = (exp.GT, exp.GTE), (exp.GT, exp.LT)
_WRAPPERS = (exp.Cast, exp.Paren, exp.Date, exp.TsOrDsToDate, exp.Lower, exp.Upper, exp.Trim)


def comparisons_in_sql(sql: str) -> list[Comparison]:
    """In the order in which they are written."""
    statements = parse_sql(sql)
    if not statements:
        return mentions_in(sql)
    nodes = [node for statement in statements for node in statement.dfs()]
    aliases = {node.alias.casefold(): node.this for node in nodes if isinstance(node, exp.Alias)}
    found = [
        dataclasses.replace(each, negated=each.negated != _is_negated(node))
        for node in nodes
        for each in _comparisons(node, aliases)
    ]
    tested = {value for each in found for value in each.values}
    texts = (node.name for node in nodes if node.is_string and "%" not in node.name)
    return found + [Comparison(how="mention", values=(t,)) for t in texts if t not in tested]


def _comparisons(node: exp.Expr, aliases: Mapping[str, exp.Expr]) -> Iterator[Comparison]:
    def among(how: How, subject: exp.Expr, others: list[exp.Expr]) -> Iterator[Comparison]:
        if values := tuple(filter(None, map(_literal, others))):
            words, negated = _words(subject, aliases), isinstance(node, exp.NEQ | exp.NullSafeNEQ)
            yield Comparison(how=how, values=values, subject=words, negated=negated)

    match node:
        case exp.EQ() | exp.NEQ() | exp.NullSafeEQ() | exp.NullSafeNEQ():
            yield from among("equal", node.this, [node.expression])
            yield from among("equal", node.expression, [node.this])
        case exp.In():
            yield from among("equal", node.this, node.expressions)
        case exp.Case() if node.this:
            yield from among("lookup", node.this, [branch.this for branch in node.args["ifs"]])
        case exp.StartsWith():
            yield from among("start", node.this, [node.expression])
        case exp.Contains():
            yield from among("within", node.this, [node.expression])
        case exp.RegexpLike() if text := _literal(node.expression):
            yield pattern(text, "within", _words(node.this, aliases), negated=False)
        case exp.Like() | exp.ILike() | exp.Glob() if text := _literal(node.expression):
            how: How = "start" if text[0] not in "%*" else "within" if text[-1] in "%*" else "end"
            part = next(filter(None, text.replace("*", "%").split("%")), "").rstrip("_")
            subject, negated = _words(node.this, aliases), bool(node.args.get("negate"))
            yield Comparison(how=how, values=(part,) * bool(part), subject=subject, negated=negated)
        case exp.Between():
            ends = _literal(node.args["low"]), _literal(node.args["high"])
            if any(ends):
                yield Comparison(how="range", values=ends, subject=_words(node.this, aliases))
        case exp.GT() | exp.GTE() | exp.LT() | exp.LTE():
            is_low, is_strict = isinstance(node, _LOWER_BOUNDS), isinstance(node, _STRICT)
            for one, other in ((node.this, node.expression), (node.expression, node.this)):
                if text := _literal(other):
                    yield bound(text, _words(one, aliases), is_low=is_low, is_strict=is_strict)
                is_low = not is_low


def _literal(node: exp.Expr | None) -> str:
    while isinstance(node, _WRAPPERS):
        node = node.this
    if isinstance(node, exp.DateFromParts):
        parts = [_literal(node.args.get(name)) for name in ("year", "month", "day")]
        return "-".join(parts) if all(parts) else ""
    return node.name if isinstance(node, exp.Literal) else ""


def _words(subject: exp.Expr, aliases: Mapping[str, exp.Expr]) -> frozenset[str]:
    words: set[str] = set()
    waiting = [subject]
    while waiting:
        for node in waiting.pop().walk():
            is_named = isinstance(node, exp.Column | exp.Literal | exp.Var | exp.Anonymous)
            word = (node.name if is_named else node.key).casefold()
            if not (is_named or isinstance(node, exp.Func)) or word in words:
                continue
            words.add(word)
            if isinstance(node, exp.Column) and word in aliases:
                waiting.append(aliases[word])
    return frozenset(words)


def _is_negated(node: exp.Expr) -> bool:
    negated = False
    while node.parent and not isinstance(node.parent, exp.Select):
        node = node.parent
        negated ^= isinstance(node, exp.Not)
    return negated
