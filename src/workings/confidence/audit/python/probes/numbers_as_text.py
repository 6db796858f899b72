"""Numbers in a column of text, which sort and compare by their first digit."""

import ast
import re
from collections.abc import Iterator

import pandas as pd

from workings.confidence.audit.probe import Codes, Offer, Trial
from workings.confidence.audit.python.script import Script, called_name, receiver
from workings.confidence.audit.python.watched import Watched, column_text
from workings.confidence.audit.vocabulary import is_identifier, named

_ORDERING = {"sort_values", "sorted", "sort", "max", "min", "idxmax", "idxmin", "rank", "sum"}
_CONVERTS = {"to_numeric", "astype", "float", "int", "Decimal", "extract"}
_NOT_PART_OF_A_NUMBER = r"[\s$€£¥%]|,(?=\d{3}\b)"
_SAMPLE = 2000


def probe(watched: Watched) -> Iterator[Offer]:
    yield from _of_columns(watched)
    for _, node in watched.facts("text_order"):
        yield Trial(
            kind="numbers_as_text",
            tried="putting texts in order as numbers",
            seen="The program puts numbers in order while they are still text, which goes by the "
            "first digit, as in 9 > 10.",
            otherwise="As numbers",
            line=watched.script.line(node),
            codes=_by_number(watched.script, node),
            strong=True,
        )


def _by_number(script: Script, call: ast.Call) -> Codes:
    if isinstance(call.func, ast.Name):
        return script.with_keywords(call, key="float")
    if called_name(call) == "sort_values":
        return script.with_keywords(call, key="lambda texts: texts.astype(float)")
    texts = script.operand(receiver(call))
    return script.replacing((call, f"{called_name(call)}({texts}.dropna(), key=float)"))


def _of_columns(watched: Watched) -> Iterator[Trial]:
    script = watched.script
    if {"isdigit", "isnumeric", "isdecimal"} & script.names:  # it would fail on numbers
        return
    compares = any(isinstance(node, ast.Lt | ast.LtE | ast.Gt | ast.GtE) for node in script.nodes)
    if not (compares or _ORDERING & script.words):
        return
    for table, column in watched.columns("text"):
        cells = table.frame[column.name].head(_SAMPLE).dropna().astype(str)
        numbers = pd.to_numeric(
            cells.str.replace(_NOT_PART_OF_A_NUMBER, "", regex=True), errors="coerce"
        )
        is_code = is_identifier(column.name) or cells.str.match(r"0\d").any()
        if is_code or not numbers.notna().mean() >= 0.6 or _is_converted(script, column.name):
            continue
        text, words = column_text(table, column.name), cells[numbers.isna()].unique()
        cleaned = f"{text}.str.replace({_NOT_PART_OF_A_NUMBER!r}, '', regex=True)"
        setup = f"import pandas as pd\n{text} = pd.to_numeric({cleaned}, errors='coerce')"
        because = f", because it also holds {named(words)}" if len(words) else ""
        yield Trial(
            kind="numbers_as_text",
            tried=f"taking {column.name} as numbers",
            seen=f"{column.name} is text{because}, so its {numbers.count():,} numbers are put in "
            "order by their first digit, as in 9 > 10.",
            otherwise="As numbers",
            line=script.first_mention(column.name),
            codes=tuple(_with_numbers_unquoted(code) for code in script.after(setup)),
            strong=True,
            matters=lambda other: str(other).removesuffix(".0") != str(script.subject.value),
        )


def _is_converted(script: Script, column: str) -> bool:
    """Whether the column is named in the line of a conversion, and isn't compared with a text."""
    lines = {script.line(call) for call in script.calls(*_CONVERTS)}
    mentions = [
        script.parent(node) if isinstance(node, ast.Constant) else node
        for node in script.nodes
        if column in (getattr(node, "attr", None), getattr(node, "value", None))
    ]
    for node in filter(None, mentions):
        match script.parent(node):
            case ast.Compare(
                ops=[ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()], comparators=[ast.Constant(str())]
            ):
                return False
    return not lines.isdisjoint(map(script.line, mentions))


def _with_numbers_unquoted(code: str) -> str:
    """`> "500"` must become `> 500` once the column holds numbers."""
    return re.sub(r"""([<>]=?\s*)(['"])(-?\d+(?:\.\d+)?)\2""", r"\1\3", code)
