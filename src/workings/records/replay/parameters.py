"""A program's named inputs, such as `price = 12.5`, and giving them other values."""

import ast
import dataclasses
import functools
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from workings.core.errors import UsageError
from workings.core.steps import Program
from workings.core.syntax import parse_python
from workings.records.replay.literals import is_literal, rewritten, rewritten_plainly

_NUMBER_OR_TEXT = r"""-?\d+(?:\.\d+)?|"[^"\\$`\n]*"|'[^'\\\n]*'"""
_ASSIGNMENTS = {
    "javascript": rf"(?m)(?:^|;)[ \t]*(?:const|let|var) +(\w+) *= *({_NUMBER_OR_TEXT}) *(?=;|$|//)",
    "bash": rf"(?m)^(\w+)=({_NUMBER_OR_TEXT})[ \t]*(?=;|$| #)",
    "sql": rf"(?i)\bSET +VARIABLE +(\w+) *= *({_NUMBER_OR_TEXT}) *(?=;)",
}
# `long n = 3;`, `n := 3` or `let n: i64 = 3;`, on a line of its own.
_DECLARED = (
    r"(?m)^[ \t]*(?!else\b)(?:(?:var|const) +(?=\w+ +(?:u?int|float|string)\d* *=)"
    r"|(?:\w+ +){1,5}?(?=\w+(?:: *\w+)? *=)|(?=\w+ *:=))"
    r"(\w+)(?:: *\w+| +\w+)? *:?= *"
)
_ASSIGNMENTS |= dict.fromkeys(
    ("c", "cpp", "go", "rust"), rf"""{_DECLARED}(-?\d+(?:\.\d+)?|"[^"\\\n]*") *(?=;|$|//)"""
)
_RESULTS = ("answer", "ans")


@dataclass(frozen=True, slots=True)
class _Place:
    """Where one of the programs gives a name a value that is written out."""

    program: int
    start: int
    end: int
    text: str


def with_values(
    programs: Sequence[Program], values: Mapping[str, Any]
) -> tuple[list[Program], list[str]]:
    """Return the programs with the new values written in, and each change in words.

    Raises:
        UsageError: A name is not an input, or its value is not a literal of the same kind.
    """
    if not isinstance(values, Mapping):
        raise UsageError("set= takes a mapping from names to values, such as {'price': 12.5}.")
    inputs = _inputs(programs) if values else {}
    edits: list[tuple[_Place, str]] = []
    changes = []
    for name, value in values.items():
        places = _chosen(name, inputs)
        for place in places:
            language = programs[place.program].language
            try:
                text = (
                    rewritten(place.text, value)
                    if language == "python"
                    else rewritten_plainly(place.text, value, language)
                )
            except ValueError as error:
                raise UsageError(
                    f"Can't set {name}, which is {place.text[:100]}: it takes {error}."
                ) from None
            edits.append((place, text))
        if text != place.text:
            changes.append(f"{name} is {text[:200]}, where it was {place.text[:200]}.")
    changed = list(programs)
    for place, text in sorted(edits, key=lambda edit: -edit[0].start):
        code = changed[place.program].code
        changed[place.program] = dataclasses.replace(
            changed[place.program], code=code[: place.start] + text + code[place.end :]
        )
    return changed, changes


def named_inputs(programs: Sequence[Program]) -> dict[str, str]:
    """The names that can be set, with their values as the programs write them."""
    return {name: places[-1].text for name, places in _inputs(programs).items()}


def _chosen(name: str, inputs: Mapping[str, list[_Place]]) -> list[_Place]:
    """A later cell's value replaces an earlier one's. Within one program, it can't be told."""
    if name not in inputs:
        listed = ", ".join(f"{each} = {places[-1].text[:40]}" for each, places in inputs.items())
        has = f"It has: {listed}." if inputs else "It gives no name a plain value."
        raise UsageError(f"The program has no input named '{name}'. {has}")
    last = inputs[name][-1]
    if any(p.program == last.program and p.text != last.text for p in inputs[name]):
        raise UsageError(
            f"The program gives {name} several values, so it is not clear which to set. "
            "Export it as a script, and edit that."
        )
    return [place for place in inputs[name] if place.text == last.text]


def _inputs(programs: Sequence[Program]) -> dict[str, list[_Place]]:
    found: dict[str, list[_Place]] = {}
    read: set[str] = set()
    for number, program in enumerate(programs):
        code = program.code
        if program.language == "python":
            tree = parse_python(code) or ast.Module([], [])
            spans = [(name, *span_of(node, code)) for name, node in _assignments(tree.body)]
            read |= _names_read(tree)
        else:
            matches = re.finditer(_ASSIGNMENTS.get(program.language, "(?!)"), code)
            spans = [(match[1], *match.span(2)) for match in matches]
            read |= {name for name, _, _ in spans}
        for name, start, end in spans:
            found.setdefault(name, []).append(_Place(number, start, end, code[start:end]))
    return {name: places for name, places in found.items() if name in read and name not in _RESULTS}


def _assignments(body: list[ast.stmt]) -> Iterator[tuple[str, ast.expr]]:
    """Those at the top of a program or a function. One in a loop or a branch is no input."""
    for statement in body:
        match statement:
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                yield from _paired(target, value)
            case ast.FunctionDef(name, parameters, inner):
                last = reversed((*parameters.posonlyargs, *parameters.args))
                for each, default in zip(last, reversed(parameters.defaults), strict=False):
                    if name in ("solution", "main"):  # any other is called with its own values
                        yield from _paired(ast.Name(each.arg), default)
                yield from _assignments(inner)
            case ast.If(ast.Compare(ast.Name("__name__")), inner):
                yield from _assignments(inner)


def _paired(target: ast.expr, value: ast.expr) -> Iterator[tuple[str, ast.expr]]:
    match target, value:
        case ast.Name(name), _ if is_literal(value):
            yield name, value
        case ast.Tuple(names), ast.Tuple(values) if len(names) == len(values):
            for pair in zip(names, values, strict=True):
                yield from _paired(*pair)


def _names_read(tree: ast.AST) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(name, ast.Load()) | ast.AugAssign(ast.Name(name)):
                names.add(name)
            case ast.Constant(str(text)):
                names.update(re.findall(r"@(\w+)", text))  # in a pandas query
    return names


def span_of(node: ast.expr | ast.stmt, code: str) -> tuple[int, int]:
    """Where a node starts and ends in `code`, in characters."""

    def offset(line: int, column: int) -> int:
        start, text = _lines(code)[line - 1]
        return start + len(text[:column].decode())  # the parser counts in bytes

    assert node.end_lineno is not None and node.end_col_offset is not None
    return offset(node.lineno, node.col_offset), offset(node.end_lineno, node.end_col_offset)


@functools.lru_cache(maxsize=1)
def _lines(code: str) -> list[tuple[int, bytes]]:
    """Each line as the parser sees it, after the number of characters before it."""
    lines = code.encode().splitlines(keepends=True)
    starts = itertools.accumulate((len(line.decode()) for line in lines), initial=0)
    return list(zip(starts, lines, strict=False))
