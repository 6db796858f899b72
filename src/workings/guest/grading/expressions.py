"""Formulas in Python's notation or LaTeX, as SymPy expressions, without running them as code."""

import ast
import operator
import re
from collections.abc import Callable
from typing import Any

import sympy
from latex2sympy2_extended import NormalizationConfig, latex2sympy
from latex2sympy2_extended.latex2sympy2 import ConversionConfig
from sympy.parsing import sympy_parser

from ..codec.digits import from_digits

_MAX_BITS = 2_000_000
_MAX_FACTORIAL = 50_000
_LATEX = NormalizationConfig(basic_latex=False, malformed_operators=True, boxed="none")
_KEEP_CASE = ConversionConfig(lowercase_symbols=False)

_SAME_NAME = (
    "sqrt cbrt root exp log sin cos tan cot sec csc asin acos atan acot asec acsc atan2 sinh cosh "
    "tanh asinh acosh atanh floor ceiling Abs Max Min Mod Rational sign conjugate erf LambertW"
)
_FUNCTIONS = {name: getattr(sympy, name) for name in _SAME_NAME.split()} | {
    "ln": sympy.log, "abs": sympy.Abs, "max": sympy.Max, "min": sympy.Min, "ceil": sympy.ceiling,
    "arcsin": sympy.asin, "arccos": sympy.acos, "arctan": sympy.atan, "Fraction": sympy.Rational,
    "log10": lambda x: sympy.log(x, 10), "log2": lambda x: sympy.log(x, 2),
    "factorial": lambda n: _factorial(n), "binomial": sympy.binomial, "comb": sympy.binomial,
}  # fmt: skip
_CONSTANTS = {
    "pi": sympy.pi, "e": sympy.E, "E": sympy.E, "i": sympy.I, "I": sympy.I,
    "nan": sympy.nan, "zoo": sympy.zoo, "GoldenRatio": sympy.GoldenRatio,
}  # fmt: skip
_GREEK = re.compile("alpha|beta|gamma|delta|theta|lambda|lamda|mu|rho|sigma|tau|phi|omega")
# In "\sin x \cdot y" the parser would take the whole product for the argument.
_BARE_ARGUMENT = (
    r"(\\(?:sin|cos|tan|cot|sec|csc|ln|log)(?: ?\^(?:\d|\{\d\}))?) "
    rf"(\d*[a-z]|\d+|\d*\\(?:{_GREEK.pattern}))(?= ?(?:\\cdot|\\times|\*|e\^))"
)
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.USub: operator.neg, ast.UAdd: operator.pos, ast.Pow: lambda x, y: _power(x, y),
}  # fmt: skip


class TooLarge(ValueError):
    """A number has too many digits to work out."""


def forbid_evaluation() -> None:
    """Make SymPy refuse to run text as code, for the rest of this process.

    The LaTeX parser and SymPy itself pass text to `sympify`, which calls `eval`. A prediction
    that got there could forge its verdict. They need only numbers and names from it.
    """

    def number_or_name(text: str, *args: Any, **options: Any) -> Any:
        if text.isidentifier():
            return sympy.Symbol(text)
        if not re.fullmatch(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,5})?", text := text.strip()):
            raise ValueError("text is not evaluated here")
        return _number(text)

    def refuse(*args: Any, **options: Any) -> Any:
        raise ValueError("text is not evaluated here")

    sympy_parser.parse_expr = number_or_name
    sympy_parser.eval_expr = refuse


def parse(text: str) -> Any:
    """Read one formula. Raises whatever the parsers do, if it is none."""
    if text.count(":") > 1:
        raise ValueError("a ratio of several terms is not a quotient")
    # With a \frac for its argument, the LaTeX parser would take f for a factor.
    text = re.sub(r"\b([fg]\( ?-?)\\frac\{(\w+)\}\{(\w+)\}", r"\1\2/\3", text)
    if not re.search(r"[\\{}!|]", text):
        try:
            return _from_python(text)
        except SyntaxError:
            pass
    return _evaluated(_from_latex(text))


def _from_python(text: str) -> Any:
    text = re.sub(r"\b(?:math|sympy|sp|np|numpy)\.", "", text).replace("^", "**")
    text = re.sub(r"\b(sqrt|sin|cos|tan|ln|log) (\w+)", r"\1(\2)", text)
    # Spell out implied products: 2x, 2(x + 1), (x + 1)(x - 1) and x y.
    number = r"(?<![\w.])((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?+)"
    text = re.sub(number + r"(?!j\b) ?(?=[A-Za-z(])", r"\1*", text)
    text = re.sub(r"(?<=\)) ?(?=[\w(])|(?<=[A-Za-z]) (?=[A-Za-z])", "*", text)
    text = re.sub(r"\b[A-Za-z]{2,4}\b", _letters_multiplied, text)
    text = re.sub(r"\b([A-Za-z]\w*) ?\(", _call_or_product, text).strip()
    return _build(ast.parse(text, mode="eval").body, text)


def _letters_multiplied(found: re.Match[str]) -> str:
    name = found[0]
    is_word = name in _FUNCTIONS or name in _CONSTANTS or _GREEK.fullmatch(name)
    return name if is_word else "*".join(name)


def _call_or_product(found: re.Match[str]) -> str:
    return found[0] if found[1] in _FUNCTIONS or found[1] in ("f", "g") else f"{found[1]}*("


def _build(node: ast.expr, source: str) -> Any:
    """Only the nodes listed here have a meaning: no attribute, subscript, string or other call."""
    match node:
        case ast.Constant(value=int() | float()):
            return _number(ast.get_source_segment(source, node) or "")
        case ast.Constant(value=complex()):
            return _number((ast.get_source_segment(source, node) or "")[:-1]) * sympy.I
        case ast.Name(id=name):
            return _named(name)
        case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_build(operand, source))
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_build(left, source), _build(right, source))
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
            function = _FUNCTIONS.get(name) or sympy.Function(name)
            return function(*(_build(argument, source) for argument in arguments))
    raise ValueError("not a formula")


def _number(text: str) -> Any:
    if text.isdigit():
        return sympy.Integer(from_digits(text))
    if re.search(r"[eE][-+]?\d{6}", text):
        raise TooLarge
    return sympy.Float(text, 30)


def _named(name: str) -> Any:
    if name in _CONSTANTS:
        return _CONSTANTS[name]
    return sympy.Symbol(re.sub(r"[\\{}_ ]", "", name))


def _from_latex(text: str) -> Any:
    # The parser takes a(b + c) for a call, and 2(3) for the mixed number 2 + 3.
    text = re.sub(r"(?<![\\A-Za-z_^])([A-Za-z]*[A-Za-ei-z]) ?\(", _latex_product, text)
    text = re.sub(r"((?<![\d_^.])\d+|\)) ?(?=\(|\\binom)", r"\1 \\cdot ", text)
    text = re.sub(r"(?<![\\A-Za-z])(pi|sin|cos|tan|log|ln)\b", r"\\\1", text)
    text = re.sub(_BARE_ARGUMENT, r"\1(\2)", text)
    text = re.sub(r"(?<![\\A-Za-z])d(?= ?[A-Za-z\\])", r"{d}", text) if "int" not in text else text
    text = text.replace("**", "^").replace("...", r"\omega_{0}")
    return latex2sympy(text, normalization_config=_LATEX, conversion_config=_KEEP_CASE)


def _latex_product(found: re.Match[str]) -> str:
    return found[0] if found[1] in _FUNCTIONS else rf"{found[1]} \cdot ("


def _evaluated(expression: Any) -> Any:
    """Work out what the LaTeX parser left unevaluated, from the leaves up, minding sizes."""
    if isinstance(expression, sympy.MatrixBase):
        return expression.applyfunc(_evaluated)
    if expression.is_Symbol:
        return _named(expression.name)
    if not expression.args:
        return expression
    arguments = [_evaluated(argument) for argument in expression.args]
    guarded = {sympy.Pow: _power, sympy.factorial: _factorial, sympy.UnevaluatedExpr: operator.pos}
    build: Any = guarded.get(expression.func, expression.func)
    return build(*arguments)


def _power(base: Any, exponent: Any) -> Any:
    if exponent.is_Number and base.is_number and abs(base) not in (0, 1):
        bits = max(base.p.bit_length(), base.q.bit_length()) if base.is_Rational else 8
        if exponent.is_finite and abs(exponent) * bits > _MAX_BITS:
            raise TooLarge
    if base.is_Rational and base < 0 and exponent.is_Rational and exponent.q % 2:
        return (-1) ** exponent.p * (-base) ** exponent  # the real cube root, as in school
    return base**exponent


def _factorial(number: Any) -> Any:
    if number.is_Number and number > _MAX_FACTORIAL:
        raise TooLarge
    return sympy.factorial(number)
