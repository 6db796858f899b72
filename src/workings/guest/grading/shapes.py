"""The outline of an answer: its lists, brackets and labels, with the formulas left as text."""

import re
from dataclasses import dataclass
from typing import Any, TypeAlias

from .moments import read_date
from .notation import tidy
from .quantities import read_quantity

MAX_DEPTH = 12


@dataclass(frozen=True, slots=True)
class Group:
    """Several answers.

    Attributes:
        kind: Its two brackets, such as "(]" or "{}"; "" if it has none; "list" for a program's
            list or a vector, whose brackets mean nothing; or "union".
    """

    kind: str
    items: tuple["Shape", ...]


@dataclass(frozen=True, slots=True)
class Named:
    """An answer with a label, such as "x = 5" or "Total: 5"."""

    name: str
    value: "Shape"


Shape: TypeAlias = str | Group | Named

_NAME = r"(?:\\angle ?)?\\?[A-Za-z]+(?:\{[A-Za-z]+\})?\d?'*(?:_(?:\w+|\{[^{}]*\}))?"
_FUNCTION = r"(?:[A-Za-z]'*(?:_\w|_\{{\w+\}}|\^\{{-1\}})?)\([\w, ]*\)"
_UNKNOWN = f"(?:{_FUNCTION}|{_NAME})"
_LABEL = re.compile(
    rf"({_UNKNOWN}|\((?:{_UNKNOWN} ?, ?)+{_UNKNOWN}\)|[A-Za-z]{{2,}}(?: [A-Za-z]+)+)"
    r" ?(?:=|\\in\b|\\approx) ?(.+)"
    r"|'?([A-Za-z][A-Za-z_ ]*(?:[ _]?\d)?)'?(?: ?: | is (?=[-\d\\(]))(.+)"
)
_CALLS = {
    "Interval": "[]", "Interval.open": "()", "Interval.Lopen": "(]", "Interval.Ropen": "[)",
    "Union": "union", "FiniteSet": "{}", "set": "{}", "Matrix": "list", "array": "list",
    "Point": "()", "Point2D": "()", "Point3D": "()",
}  # fmt: skip
_MATRIX = re.compile(
    r"(\d+|\\frac\{[^{}]*\}\{[^{}]*\})? ?[(\[]? ?"
    r"\\begin\{(?:[pbB]?matrix|array\}\{\w+)\}(.*)\\end\{\w+\} ?[)\]]?"
)
_SYSTEM = re.compile(r"\\begin\{cases\}([^&]*)\\end\{cases\}")
_ROOT = re.compile(r"\b([xz])_\{?[12]\}? ?=")
_SEPARATOR = r",? ?\b(?:and|or)\b|[,;]"
_NOTHING = re.compile(
    r"(?i)\\emptyset|empty ?set|no (?:real )?(?:solutions?|roots?)|none|does not exist"
)
_REALS = re.compile(r"\\mathbb ?\{?R\}?|Reals|(?i:all real(?: number)?s)")


def from_json(data: Any) -> Shape:
    """Read what the host made of a value: text, or a kind followed by its parts."""
    if isinstance(data, str):
        return tidy(data)
    kind, *parts = data
    if kind == "named":
        return Named(tidy(parts[0]), from_json(parts[1]))
    return Group(kind, tuple(map(from_json, parts)))


def outline(shape: Shape, depth: int = 0) -> Shape:
    """Split tidied text, at every level, as far as its punctuation allows."""
    if isinstance(shape, Named):
        return _simplest("", [Named(shape.name, outline(shape.value, depth + 1))])
    if isinstance(shape, Group):
        return _simplest(shape.kind, [outline(item, depth + 1) for item in shape.items])
    text = shape.strip()
    if depth > MAX_DEPTH or read_quantity(text) or read_date(text):
        return text
    opened = _list(text) or _labelled(text) or _union(text) or _signs(text) or _enclosed(text)
    return text if opened is None else outline(opened, depth)


def split(text: str, separator: str) -> list[str]:
    """Split `text` where the pattern `separator` matches outside all brackets."""
    parts, start, depth = [], 0, 0
    for found in re.finditer(rf"(?P<cut>{separator})|[(\[{{]|[)\]}}]|\\begin|\\end", text):
        if found["cut"] is None:
            depth += 1 if found[0] in ("(", "[", "{", r"\begin") else -1
        elif depth == 0:
            parts.append(text[start : found.start()].strip())
            start = found.end()
    return [*parts, text[start:].strip()]


def inside(text: str) -> tuple[str, str] | None:
    """If one pair of brackets encloses all of `text`, return the pair and what is between."""
    found = re.fullmatch(r"\\?([(\[{])(.*?)\\?([)\]}])", text)
    if not found:
        return None
    depth = 0
    for bracket in re.findall(r"[(\[{}\])]", found[2]):
        depth += 1 if bracket in "([{" else -1
        if depth < 0:
            return None
    return found[1] + found[3], found[2].strip()


def _simplest(kind: str, items: list[Shape]) -> Shape:
    """One item stands for itself, as in `solve`'s [5]; lists within a bare list or set join it."""
    if kind in ("", "{}"):
        items = [part for item in items for part in _loose(item)]
    if len(items) == 1:
        return items[0]
    return Group(kind, tuple(items))


def _loose(item: Shape) -> tuple[Shape, ...]:
    if isinstance(item, Named) and isinstance(item.value, Group) and item.value.kind == "":
        return tuple(Named(item.name, part) for part in item.value.items)
    return item.items if isinstance(item, Group) and item.kind == "" else (item,)


def _list(text: str) -> Group | None:
    if ", " in text or " and " in text:  # then a comma with no space separates thousands
        text = re.sub(r"(?<![\d,.])\d{1,3}(?:,\d{3})+(?!\d|,\d)", _without_commas, text)
    parts = [part for part in split(text, _SEPARATOR) if part]
    if len(parts) < 2:
        return None
    if len(parts) == len(roots := _ROOT.findall(text)) and len(set(roots)) == 1:
        parts = [_ROOT.sub(r"\1 =", part) for part in parts]  # x_1 and x_2 may swap
    kind = "union" if re.search(r"\bor\b", text) and re.search("[<>]", text) else ""
    return Group(kind, tuple(parts))


def _without_commas(number: re.Match[str]) -> str:
    return number[0].replace(",", "")


def _labelled(text: str) -> Shape | None:
    if found := re.fullmatch(r"\((?:\d|i{1,3})\) (?![-+*/^(\\])(.+)|[A-Z](\(.*,.*\))", text):
        return found[1] or found[2]  # a numbered part, or a point with its name
    if found := _LABEL.fullmatch(text):
        return Named((found[1] or found[3]).strip(), found[2] or found[4])
    if found := re.fullmatch(r"Eq\((.*)\)", text):
        return " = ".join(split(found[1], ","))
    exact, *rounded = split(text, r"\\approx")
    return exact if exact and len(rounded) == 1 else None


def _union(text: str) -> Group | None:
    parts = split(text, r"\\cup\b|(?<=[)\]] )[U|](?= [(\[])|(?<=[)\]])U(?=[(\[])")
    return Group("union", tuple(parts)) if len(parts) > 1 else None


def _signs(text: str) -> Group | None:
    """Spell out the two answers of a formula with a plus-or-minus sign."""
    if r"\pm" not in text.replace(r"\pmod", "") or ((pair := inside(text)) and pair[0] == "{}"):
        return None
    both = (text.replace(r"\pm", up).replace(r"\mp", down) for up, down in ("+-", "-+"))
    return Group("", tuple(both))


def _enclosed(text: str) -> Shape | None:
    if _NOTHING.fullmatch(text):
        return Group("{}", ())
    if _REALS.fullmatch(text):
        return Group("()", (r"-\infty", r"\infty"))
    if found := _SYSTEM.fullmatch(text):
        return Group("", tuple(row for row in split(found[1], r"\\\\") if row))
    if (found := _MATRIX.fullmatch(text)) and r"\begin" not in found[2]:
        rows = [split(row, "&") for row in split(found[2], r"\\\\") if row]
        if factor := found[1]:
            rows = [[rf"{factor} \cdot ({cell})" for cell in row] for row in rows]
        return Group("list", tuple(Group("list", tuple(row)) for row in rows))
    name = text.partition("(")[0]
    if not (pair := inside(text.removeprefix(name) if name in _CALLS else text)):
        return None
    kind, content = _CALLS.get(name, pair[0]), pair[1]
    if kind == "list":
        content = content.replace("[", "array(").replace("]", ")")  # rows are not intervals
    elif kind == "[]" and re.fullmatch(r"[-\d.e]+(?: [-\d.e]+)+", content):
        return Group("list", tuple(content.split()))  # as NumPy prints
    if kind == "{}" and re.match(r"\w ?(?:\\in [^|:]*)?(?:\||\\mid|:(?=.*[<>]))", content):
        return re.split(r"\||\\mid|:", content, maxsplit=1)[1]  # {x | x < 1} is its condition
    return Group(kind, tuple(tidy(part) for part in split(content, "[,;]") if part))
