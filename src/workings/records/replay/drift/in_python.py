"""The comparisons in Python, whether it uses pandas or plain loops."""

import ast
import dataclasses
import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from workings.core.syntax import parse_python
from workings.records.replay.drift.comparisons import Comparison, How, bound, mentions_in, pattern
from workings.records.replay.drift.in_sql import comparisons_in_sql

_DATES = ("date", "datetime", "Timestamp", "Period", "to_datetime", "datetime64")
_CONVERSIONS = (*_DATES, "fromisoformat", "strptime", "set", "frozenset", "tuple", "list")
_ORDERINGS = {"gt": ast.Gt, "ge": ast.GtE, "lt": ast.Lt, "le": ast.LtE}
_IS_SQL = re.compile(r"(?i)\s*(select|with|create|--)\s")
_DEEPEST = 4  # variables that are set from other variables


def comparisons_in_python(code: str, columns: Collection[str]) -> list[Comparison]:
    """In the order in which they are written. `columns` are the data's, in lower case."""
    tree = parse_python(code)
    try:
        return _Reader(tree, columns).comparisons(tree) if tree else mentions_in(code)
    except RecursionError:
        return mentions_in(code)


class _Reader:
    def __init__(self, tree: ast.Module, columns: Collection[str]) -> None:
        self._columns = columns
        self._variables: dict[str, list[ast.expr]] = defaultdict(list)
        self._new_columns: dict[str, list[ast.expr]] = defaultdict(list)
        self._tested: set[ast.AST] = set()
        nodes = list(ast.walk(tree))
        self._functions = {n.name: n for n in nodes if isinstance(n, ast.FunctionDef)}
        for node in nodes:
            self._learn(node)

    def comparisons(self, tree: ast.AST) -> list[Comparison]:
        found = list(self._beneath(tree, negated=False))
        for node in ast.walk(tree):
            is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
            if (is_text or _called(node) in _DATES) and node not in self._tested:
                texts = (t for t in self._literals(node) if t.casefold() not in self._columns)
                found += [Comparison(how="mention", values=(text,)) for text in texts]
        return found

    def _learn(self, node: ast.AST) -> None:
        match node:
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                self._assign(target, value)
            case ast.For(target, value) | ast.comprehension(target, value):
                self._assign(target, value)
            case ast.Call(ast.Attribute(attr="assign"), keywords=keywords):
                for keyword in keywords:
                    self._new_columns[keyword.arg or ""].append(keyword.value)
            case ast.Call(ast.Name(name), arguments, keywords) if name in self._functions:
                signature = self._functions[name].args
                names = [each.arg for each in signature.args]
                given = dict(zip(reversed(names), reversed(signature.defaults), strict=False))
                given |= dict(zip(names, arguments, strict=False))
                given |= {keyword.arg or "": keyword.value for keyword in keywords}
                for parameter, argument in given.items():
                    self._variables[parameter].append(argument)

    def _assign(self, target: ast.expr, value: ast.expr) -> None:
        match target, value:
            case ast.Name(name), _:
                self._variables[name].append(value)
            case ast.Subscript(slice=ast.Constant(str(name))), _:
                self._new_columns[name].append(value)
            case ast.Tuple(targets), ast.Tuple(values):
                for one, other in zip(targets, values, strict=False):
                    self._assign(one, other)

    def _beneath(self, node: ast.AST, *, negated: bool) -> Iterator[Comparison]:
        for each in self._at(node):
            yield dataclasses.replace(each, negated=each.negated != negated)
        for child in ast.iter_child_nodes(node):
            is_statement = isinstance(child, ast.stmt)
            yield from self._beneath(child, negated=not is_statement and negated != _flips(node))

    def _at(self, node: ast.AST) -> Iterator[Comparison]:
        match node:
            case ast.Compare(first, operators, others):
                pairs = itertools.pairwise([first, *others])
                for (left, right), operator in zip(pairs, operators, strict=True):
                    yield from self._compared(left, operator, right)
            case ast.Call(ast.Attribute(ast.Name("re"), name), [text, *_, subject]):
                yield from self._patterns(name, subject, text)
            case ast.Call(ast.Attribute(subject, name), [_, *_] as arguments):
                yield from self._method(subject, name, arguments)
            case ast.Subscript(slice=ast.Slice(ast.expr() as low, ast.expr() as high)):
                if all("-" in text[1:] for text in self._literals(low) or [""]):  # of dates
                    yield from self._range(ast.Pass(), low, high)
            case ast.Dict(keys) if node not in self._tested:
                texts = [
                    k for k in keys if isinstance(k, ast.Constant) and isinstance(k.value, str)
                ]
                yield from self._among("lookup", ast.Pass(), ast.List([*texts]))
            case ast.Match(subject, cases):
                values = (n for case in cases for n in ast.walk(case.pattern))
                constants = [each for each in values if isinstance(each, ast.Constant)]
                yield from self._among("lookup", subject, ast.List([*constants]))
            case ast.Constant(str(text)) if _IS_SQL.match(text):
                self._tested.add(node)
                yield from comparisons_in_sql(text)
            case ast.JoinedStr(parts) if _IS_SQL.match(text := "".join(map(self._filled, parts))):
                self._tested.update(parts)
                yield from comparisons_in_sql(text)

    def _compared(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> Iterator[Comparison]:
        negated = isinstance(op, ast.NotEq | ast.NotIn)
        if isinstance(op, ast.Eq | ast.NotEq | ast.In | ast.NotIn):
            yield from self._among("equal", left, right, negated=negated)
            how: How = "equal" if isinstance(op, ast.Eq | ast.NotEq) else "within"
            yield from self._among(how, right, left, negated=negated)
        elif isinstance(op, ast.Gt | ast.GtE | ast.Lt | ast.LtE):
            is_low, is_strict = isinstance(op, ast.Gt | ast.GtE), isinstance(op, ast.Gt | ast.Lt)
            for subject, other in ((left, right), (right, left)):
                for text in self._literals(other):
                    yield bound(text, self._words(subject), is_low=is_low, is_strict=is_strict)
                is_low = not is_low

    def _method(self, subject: ast.expr, name: str, given: list[ast.expr]) -> Iterator[Comparison]:
        if name in ("isin", "eq", "ne"):
            yield from self._among("equal", subject, given[0], negated=name == "ne")
        elif name == "get" and type(getattr(given[0], "value", None)) is int:
            yield from self._among("mention", subject, given[0])
        elif name == "map":
            yield from self._among("lookup", subject, given[0])
        elif name in ("startswith", "endswith"):
            yield from self._among("start" if name == "startswith" else "end", subject, given[0])
        elif name == "between" and len(given) > 1:
            yield from self._range(subject, given[0], given[1])
        elif name in _ORDERINGS:
            yield from self._compared(subject, _ORDERINGS[name](), given[0])
        elif name in ("query", "eval"):
            parts = given[0].values if isinstance(given[0], ast.JoinedStr) else given[:1]
            text = re.sub("`([^`]*)`", r'_["\1"]', "".join(map(self._filled, parts)))
            if inner := parse_python(text.replace("@", "").strip()):
                self._tested.update(parts)
                yield from self._beneath(inner, negated=False)
        else:
            yield from self._patterns(name, subject, given[0])

    def _patterns(self, name: str, subject: ast.expr, given: ast.expr) -> Iterator[Comparison]:
        if name in ("contains", "search", "match", "fullmatch"):
            how: How = "start" if name.endswith("match") else "within"
            for text in self._literals(given):
                yield pattern(text, how, self._words(subject), negated=False)

    def _among(
        self, how: How, subject: ast.AST, other: ast.expr, *, negated: bool = False
    ) -> Iterator[Comparison]:
        if values := tuple(self._literals(other)):
            yield Comparison(how=how, values=values, subject=self._words(subject), negated=negated)

    def _range(self, subject: ast.AST, low: ast.expr, high: ast.expr) -> Iterator[Comparison]:
        ends = itertools.zip_longest(self._literals(low), self._literals(high), fillvalue="")
        for each in ends:
            yield Comparison(how="range", values=each, subject=self._words(subject))

    def _filled(self, part: ast.expr) -> str:
        """A part of an f-string, with a variable's value if that is written out."""
        inner = part.value if isinstance(part, ast.FormattedValue) else part
        text = next(iter(self._literals(inner)), "unknown")
        spec = ast.unparse(part.format_spec) if getattr(part, "format_spec", None) else ""  # type: ignore[attr-defined]
        return text.zfill(2) if "02" in spec else text

    def _literals(self, node: ast.AST | None, depth: int = 0) -> list[str]:
        """The values that a node stands for, if they are written out. They then count as tested."""
        if node is None or depth > _DEEPEST:
            return []
        match node:
            case ast.Constant(str() | int() as value) if not isinstance(value, bool):
                self._tested.add(node)
                return [str(value)] if isinstance(value, str) or abs(value) < 10**18 else []
            case ast.Name(name):
                given = self._variables.get(name, [])[:20]
                each = [self._literals(value, depth + 1) for value in given]
                return [text for texts in each for text in texts][:1000] if all(each) else []
            case ast.List(items) | ast.Tuple(items) | ast.Set(items) | ast.Dict(items):
                self._tested.add(node)
                return [text for item in items[:1000] for text in self._literals(item, depth + 1)]
            case ast.JoinedStr(parts) if depth < _DEEPEST - 1:
                inner = [getattr(p, "value", p) if _is_field(p) else p for p in parts]
                is_known = all(self._literals(each, _DEEPEST - 1) for each in inner)
                return ["".join(map(self._filled, parts))] if is_known else []
            case ast.Call(ast.Attribute(inner, "date" | "lower" | "upper" | "casefold"), []):
                return self._literals(inner, depth)
            case ast.Call(_, arguments, keywords) if _called(node) in _CONVERSIONS:
                named = {keyword.arg: keyword.value for keyword in keywords}
                given = [*arguments, *(named[n] for n in ("year", "month", "day") if n in named)]
                each = [self._literals(argument, depth + 1) for argument in given[:3]]
                self._tested.add(node)
                if len(each) == 3 and all(len(t) == 1 and t[0].isdecimal() for t in each):
                    return ["-".join(texts[0].zfill(2) for texts in each)]
                return each[0] if each and (len(each) == 1 or "%" in "".join(each[1])) else []
        return []

    def _words(self, subject: ast.AST) -> frozenset[str]:
        """What a tested expression is made of, through the variables and columns that it reads."""
        words: set[str] = set()
        waiting = [subject]
        while waiting:
            node = waiting.pop()
            word, inner = self._word_at(node)
            if word.casefold() not in words:
                is_variable = isinstance(node, ast.Name) and word.casefold() not in self._columns
                waiting += (self._variables if is_variable else self._new_columns).get(word, [])
            waiting += inner
            words.update([word.casefold()] * bool(word))
        return frozenset(words)

    def _word_at(self, node: ast.AST) -> tuple[str, list[ast.AST]]:
        """The table that a column is taken from says nothing about the test, and is left out."""
        match node:
            case ast.Subscript(slice=ast.Constant(str(word))) | ast.Constant(str(word)):
                return word, []
            case ast.Name(word):
                return word, []
            case ast.Attribute(inner, word):
                is_column = word.casefold() in self._columns or word in self._new_columns
                return word, [] if is_column and isinstance(inner, ast.Name) else [inner]
            case ast.Subscript(inner, ast.Slice()):
                return "substring", [inner]
        return "", list(ast.iter_child_nodes(node))


def _is_field(node: ast.AST) -> bool:
    return isinstance(node, ast.FormattedValue)


def _called(node: ast.AST) -> str:
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return name
    return ""


def _flips(node: ast.AST) -> bool:
    """Whether the rows that match a test inside this node are the ones that are left out."""
    match node:
        case ast.UnaryOp(ast.Not() | ast.Invert()) | ast.If(body=[ast.Continue()]):
            return True
    return _called(node) == "drop"
