"""Cutting a reply into its fenced and tagged blocks."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from workings.replies.python import parses

_OPENING = re.compile(
    r"(?P<fence>`{3,}|~{3,})[ \t]*\{?\.?(?P<tag>[\w+#-]*)(?P<rest>[^\n`]*)"
    r"|<(?P<element>code|python|output|interpreter)(?:[ \t][^<>\n]{0,80})?>"
)
_ALIASES = {
    "python": ("py", "python3", "py3", "ipython", "pycon", "tool_code", "sympy"),
    "javascript": ("js", "node", "ecmascript"),
    "bash": ("sh", "shell", "zsh"),
    "c": (),
    "cpp": ("c++", "cc", "cxx"),
    "go": ("golang",),
    "rust": ("rs",),
    "sql": ("duckdb", "sqlite", "postgres", "postgresql", "psql"),
    "output": ("out", "stdout", "result", "tool_output", "interpreter"),
}
_LANGUAGES = {alias: name for name, aliases in _ALIASES.items() for alias in (name, *aliases)}
_MOST_BLOCKS = 200
_MOST_CLOSINGS = 6


@dataclass(frozen=True, slots=True)
class Block:
    """A marked-off part of a reply.

    Attributes:
        language: Its tag, under the usual name: `python`, `output`, or empty if it has none.
        start: Where its opening mark begins in the reply.
        end: Where its closing mark ends, or the reply does.
    """

    text: str
    language: str
    start: int
    end: int
    closed: bool


def blocks(reply: str) -> Iterator[Block]:
    """Yield the blocks of a reply whose line ends are plain new lines."""
    position = 0
    for _ in range(_MOST_BLOCKS):
        if not (opening := _OPENING.search(reply, position)):
            return
        block = _fenced(reply, opening) if opening["fence"] else _tagged(reply, opening)
        position = block.end if block else opening.end()
        if block:
            yield block


def dedent(text: str) -> str:
    """Remove a shared indent and the blank lines around, and change nothing else."""
    lines = text.rstrip().split("\n")
    written = [line for line in lines if line.strip()]
    indents = [line[: -len(line.lstrip(" \t"))] for line in written]
    indent = os.path.commonprefix(indents)  # noqa: RUF071 - these are not paths
    first = lines.index(written[0]) if written else len(lines)
    return "\n".join(line.removeprefix(indent) for line in lines[first:])


def _fenced(reply: str, opening: re.Match[str]) -> Block | None:
    fence, tag = opening["fence"], opening["tag"].lower()
    known = tag in _LANGUAGES
    starts_line = not reply[reply.rfind("\n", 0, opening.start()) + 1 : opening.start()].strip()
    if reply.startswith(fence, opening.end()):  # all on one line
        text = opening["rest"] if known else opening["tag"] + opening["rest"]
        end = opening.end() + len(fence)
        return Block(text.strip(), _LANGUAGES.get(tag, ""), opening.start(), end, closed=True)
    if not starts_line and (fence[0] == "~" or opening["rest"].strip()):
        return None  # prose or a string that mentions a fence
    start = opening.end()
    if not known and re.search(r"[(=]|^\s*\w", opening["rest"]):  # the code starts on this line
        start, tag = opening.start("tag"), ""
    closing = rf"(?<![{fence[0]}]){fence}{fence[0]}*(?=[ \t]*(?:$|</code>))|^[ \t]*{fence}(?= )"
    return _closed(reply, opening, start, _LANGUAGES.get(tag, tag), rf"{closing}|</code>(?=\s|$)")


def _tagged(reply: str, opening: re.Match[str]) -> Block | None:
    if reply[opening.start() - 1 : opening.start()] in ("'", '"', "`"):
        return None
    language = _LANGUAGES.get(opening["element"], "")
    block = _closed(reply, opening, opening.end(), language, rf"</{opening['element']}>")
    if block.text.lstrip().startswith("```") and (inner := next(blocks(block.text), None)):
        return Block(inner.text, language or inner.language, block.start, block.end, block.closed)
    text = block.text.removesuffix("```").rstrip()
    return Block(text, language, block.start, block.end, block.closed)


def _closed(reply: str, opening: re.Match[str], start: int, language: str, closing: str) -> Block:
    """End a block at its first closing mark that is not inside one of its strings."""
    candidates: list[Block] = []
    for mark in re.compile(closing, re.MULTILINE).finditer(reply, start):
        text = dedent(reply[start : mark.start()])
        candidates.append(Block(text, language, opening.start(), mark.end(), closed=True))
        if language in ("python", "") and parses(text):
            return candidates[-1]
        if len(candidates) == _MOST_CLOSINGS or not re.search("['\"]", text):
            break
    if candidates:
        return candidates[0]
    return Block(dedent(reply[start:]), language, opening.start(), len(reply), closed=False)
