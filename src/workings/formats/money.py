"""Which parts of a value are money, so that 49342.8 is shown as 49342.80.

An amount starts at `round_money` or at a column that has a currency, and is followed through the
program's text. A wrong guess costs or adds only a trailing zero: no digit is ever changed.
"""

import ast
import math
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from workings.core.answers import Input
from workings.core.steps import Program
from workings.core.syntax import parse_python
from workings.core.values import is_frame, is_series, plain

_CURRENCIES_WITH_CENTS = """
    AED ARS AUD BDT BGN BRL CAD CHF CNY COP CZK DKK EGP EUR GBP HKD HUF IDR ILS INR KES MAD MXN MYR
    NGN NOK NZD PEN PHP PKR PLN QAR RMB RON RUB SAR SEK SGD THB TRY TWD UAH USD ZAR KR ZŁ KČ FR RS
"""
_SIGNS_WITHOUT_CENTS = "¥￥₩₫¢"
# Functions, methods and attributes that give money if they are given money.
_KEEPS_MONEY = """
    Decimal T abs agg as_decimal astype at clip copy cumsum dict diff dropna fillna float fsum get
    head iat iloc item items list loc max mean median min nlargest nsmallest quantile quantize
    rename reset_index round sort_index sort_values sorted squeeze std sum tail to_dict to_frame
    to_list tolist tuple unstack values
"""
_KEEPERS = frozenset(_KEEPS_MONEY.split())
_SQL_KEEPERS = frozenset(
    ["abs", "alias", "avg", "cast", "coalesce", "filter", "max", "median", "min", "neg"]
) | {"paren", "round", "subquery", "sum", "window"}


def with_cents(value: Any, programs: Iterable[Program], inputs: Sequence[Input]) -> Any:
    """The value that `programs` gave, with each amount of money as a Decimal of two places."""
    programs = list(programs)
    flow = _MoneyFlow(
        str(column).lower()
        for each in inputs
        for column, unit in dict(each.details.get("units") or {}).items()
        if has_cents(str(unit))
    )
    if not (flow.labels or any("round_money" in each.code for each in programs)):
        return value
    is_money = False
    try:
        for program in programs:
            flow.variables["previous"] = is_money
            is_sql = program.language == "sql"
            is_money = flow.read_sql(program.code) if is_sql else flow.read_python(program.code)
    except RecursionError:
        return value
    return _padded(value, is_money, flow.labels)


def has_cents(unit: str) -> bool:
    """Whether a unit is a currency that is written with two decimal places."""
    signs = {sign for sign in unit[-1:] if unicodedata.category(sign) == "Sc"}
    is_named = unit.upper().rstrip(".") in _CURRENCIES_WITH_CENTS.split()
    return is_named or bool(signs.difference(_SIGNS_WITHOUT_CENTS))


def _padded(value: Any, is_money: bool, labels: set[str]) -> Any:
    def part(name: Any, item: Any) -> Any:
        return _padded(item, is_money or (isinstance(name, str) and name.lower() in labels), labels)

    if is_frame(value):
        frame = value.copy(deep=False)
        for number, (name, column) in enumerate(value.items()):
            frame.isetitem(number, part(name, column))
        return frame
    if is_series(value):
        has_amounts = is_money and value.dtype.kind in "fO"
        return value.astype(object).map(lambda cell: _amount(plain(cell))) if has_amounts else value
    value = plain(value)
    if type(value) is dict:
        return {name: part(name, item) for name, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(part(None, item) for item in value)
    return _amount(value) if is_money else value


def _amount(number: Any) -> Any:
    if isinstance(number, float) and abs(number) < 1e13:
        cents = f"{number + 0.0:.2f}"
        is_whole_cents = math.isclose(float(cents), number, rel_tol=1e-12)
        return Decimal(cents) if is_whole_cents and abs(float(cents) - number) < 1e-4 else number
    if isinstance(number, Decimal) and number.as_tuple().exponent in (0, -1):
        return Decimal(f"{number:.2f}")
    return number


class _MoneyFlow:
    """What is known to be money: `labels` are columns and keys, in lower case."""

    def __init__(self, labels: Iterable[str]) -> None:
        self.labels = set(labels)
        self.variables: dict[str, bool] = {}

    def read_python(self, code: str) -> bool:
        """Take in a program, and say whether its whole value is money."""
        statements = (
            n for n in ast.walk(parse_python(code) or ast.Pass()) if isinstance(n, ast.stmt)
        )
        found: dict[str, bool] = {}
        for statement in sorted(statements, key=lambda node: getattr(node, "lineno", 0)):
            match statement:
                case ast.Assign([target, *_], value) | ast.AnnAssign(
                    target, _, ast.expr() as value
                ):
                    found[getattr(target, "id", "")] = self._bind(target, self._is_money(value))
                case ast.AugAssign(target, operator, value):
                    is_money = self._is_money(ast.BinOp(target, operator, value))
                    found[getattr(target, "id", "")] = self._bind(target, is_money)
                case ast.For(target, items):
                    self._bind(target, self._is_money(items))
                case ast.Return(ast.expr() as value) | ast.Expr(value):
                    found["<last>"] = self.variables["solution"] = self._is_money(value)
        return next((found[name] for name in ("answer", "ans", "<last>") if name in found), False)

    def _bind(self, target: ast.expr, is_money: bool) -> bool:
        match target:
            case ast.Name(name):
                self.variables[name] = is_money
            case ast.Subscript(_, ast.Constant(str(label))) | ast.Constant(str(label)) if is_money:
                self.labels.add(label.lower())
            case ast.Subscript(ast.Name(name)) if is_money:
                self.variables[name] = True
            case ast.Tuple([*_, last]):
                self._bind(last, is_money)
        return is_money

    def _is_money(self, node: ast.expr) -> bool:
        match node:
            case ast.Name(name):
                return self.variables.get(name, False)
            case ast.Subscript(_, ast.Constant(str(key)) | ast.Tuple([_, ast.Constant(str(key))])):
                return key.lower() in self.labels
            case ast.Attribute(inner, name):
                return name.lower() in self.labels or (name in _KEEPERS and self._is_money(inner))
            case ast.Subscript(inner) | ast.UnaryOp(_, inner) | ast.IfExp(_, inner):
                return self._is_money(inner)
            case ast.Tuple([*_, inner]) | ast.List([*_, inner]):
                return self._is_money(inner)
            case ast.BinOp(left, operator, right):
                name = type(operator).__name__.lower()
                return _combined(name, self._is_money(left), self._is_money(right))
            case ast.Dict(keys, values):
                for label, item in zip(keys, values, strict=True):
                    self._bind(label or item, bool(label) and self._is_money(item))
            case (
                ast.ListComp(inner, loops)
                | ast.GeneratorExp(inner, loops)
                | ast.DictComp(_, inner, loops)
            ):
                for loop in loops:
                    self._bind(loop.target, self._is_money(loop.iter))
                return self._is_money(inner)
            case ast.Call():
                return self._call_gives_money(node)
        return False

    def _call_gives_money(self, call: ast.Call) -> bool:
        name = getattr(call.func, "id", None) or getattr(call.func, "attr", "")
        for keyword in call.keywords:  # as in `assign(net=...)` and `agg(net=("amount", "sum"))`
            match keyword.value:
                case ast.Tuple([ast.Constant(str(column)), ast.Constant(how)]):
                    is_money = column.lower() in self.labels and how in _KEEPERS
                case other:
                    is_money = self._is_money(other)
            self._bind(ast.Constant(keyword.arg), is_money)
        given = [self._is_money(each) for each in call.args]
        last = call.keywords[-1].value if call.keywords else call.args[-1] if call.args else None
        constant = last.value if isinstance(last, ast.Constant) else None
        if name in ("round", "round_money") and type(constant) is int and constant != 2:
            return name == "round_money" and len(call.args + call.keywords) == 1
        if name == "query" and call.args and isinstance(sql := call.args[0], ast.Constant):
            return isinstance(call.func, ast.Name) and self.read_sql(str(sql.value))
        receiver = call.func.value if isinstance(call.func, ast.Attribute) else call.func
        is_given_money = self._is_money(receiver) or any(given[:1])
        return name == "round_money" or (
            name in (*_KEEPERS, "print", "solution") and is_given_money
        )

    def read_sql(self, code: str) -> bool:
        """Take in SQL, and say whether every column of its last query is money."""
        import sqlglot
        from sqlglot import exp

        try:
            trees = [tree for tree in sqlglot.parse(code, read="duckdb") if tree]
        except sqlglot.errors.SqlglotError:
            return False
        aliases = [alias for tree in trees for alias in tree.find_all(exp.Alias)]
        for alias in reversed(aliases):  # inner queries first
            self._bind(ast.Constant(alias.alias), self._is_sql_money(alias))
        return bool(trees) and self._is_sql_money(trees[-1])

    def _is_sql_money(self, node: Any) -> bool:
        if node.key == "column":
            return node.name.lower() in self.labels
        if node.key in ("select", "union"):
            return bool(node.selects) and all(map(self._is_sql_money, node.selects))
        if node.key == "case":
            return any(self._is_sql_money(branch.args["true"]) for branch in node.args["ifs"])
        if node.key in ("add", "sub", "mul", "div"):
            return _combined(
                node.key, self._is_sql_money(node.left), self._is_sql_money(node.right)
            )
        if node.key == "round" and getattr(node.args.get("decimals"), "name", "") != "2":
            return False
        return node.key in _SQL_KEEPERS and self._is_sql_money(node.this)


def _combined(operator: str, left: bool, right: bool) -> bool:
    """Whether an operation gives money. An amount divided by an amount is a ratio."""
    if operator in ("mul", "mult"):
        return left != right
    if operator == "div":
        return left and not right
    return operator in ("add", "sub") and (left or right)
