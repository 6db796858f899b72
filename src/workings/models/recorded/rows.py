"""Reading a file of saved replies, and making each run as it did where it was recorded."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workings.core.errors import UsageError

MAX_ROW_MB = 16
MAX_FILE_MB = 1024

_OUTPUT_BLOCK = re.compile(r"```output\b.*?```", re.DOTALL)
_SYMPY_NAMES = ("Symbol", "Eq", "solve", "simplify")
_SUPPLIED = {
    "math": "import math",
    "np": "import numpy as np",
    **{name: f"from sympy import {name}" for name in _SYMPY_NAMES},
    "solve_it": """\
import sympy
def solve_it(equations, variables):
    found = sympy.solve(equations, variables, dict=True)
    unknowns = variables if isinstance(variables, (list, tuple)) else [variables]
    return found[0] if found else dict.fromkeys(unknowns)""",
}
_VALUES = {"variable ans": "ans", "variable answer": "answer", "function solution": "solution()"}


@dataclass(frozen=True, slots=True)
class Turn:
    """One reply. `code` is what it sent to an interpreter through a native function call."""

    text: str
    code: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Row:
    """What was saved for one question.

    Attributes:
        samples: Each independent try, as its turns.
        table: The table that the question was about, which tells equal wordings apart.
        has_material: Whether a table, options or context stood beside the question.
    """

    question: str
    samples: tuple[tuple[Turn, ...], ...]
    reasoning: str
    table: str
    has_material: bool


def read_rows(path: Path) -> list[Row]:
    """Read JSON Lines, gzipped or not.

    Raises:
        UsageError: It can't be read, or a line is not a saved reply.
    """
    rows = []
    for number, line in _lines(path):
        try:
            rows.append(_row(json.loads(line)))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise UsageError(
                f"Line {number} of {path} is not a saved reply. Each line must be a JSON object "
                'with text under "question" and "reply".'
            ) from error
    if not rows:
        raise UsageError(f"{path} holds no replies. Check the file.")
    return rows


def fenced(code: str) -> str:
    """Put Python code in a Markdown fence that nothing in it can close."""
    fence = max(["``", *re.findall("`{3,}", code)], key=len) + "`"
    body = code.strip("\n")
    return f"{fence}python\n{body}\n{fence}"


def _lines(path: Path) -> Iterator[tuple[int, bytes]]:
    try:
        with path.open("rb") as raw:
            file = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
            size = 0
            for number, line in enumerate(iter(lambda: file.readline(MAX_ROW_MB << 20), b""), 1):
                size += len(line)
                if len(line) == MAX_ROW_MB << 20 or size > MAX_FILE_MB << 20:
                    raise UsageError(
                        f"{path} is too large at line {number}: the limits are {MAX_ROW_MB} MB a "
                        f"line and {MAX_FILE_MB:,} MB in all. Split it."
                    )
                if line.strip():
                    yield number, line
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise UsageError(f"Can't read {path}: {cause}. Check the file.") from error


def _row(data: dict[str, Any]) -> Row:
    extra = data.get("extra") or {}
    samples = data.get("samples") or [data]
    replies = [each["reply"] if isinstance(each, dict) else each for each in samples]
    return Row(
        question=_text(data["question"]),
        samples=tuple(_turns(reply, data) for reply in replies),
        reasoning=_text(extra.get("reasoning") or ""),
        table=str(extra.get("table") or ""),
        has_material=any(extra.get(key) for key in ("table", "options", "choices", "context")),
    )


def _turns(reply: Any, data: dict[str, Any]) -> tuple[Turn, ...]:
    if events := (data.get("extra") or {}).get("turns"):
        return _native_turns(events)
    if isinstance(reply, list) and reply:
        return tuple(Turn(_text(each)) for each in reply)
    if data.get("method") == "tool-integrated":
        # The harness wrote the output blocks, so a turn is what lies between two of them.
        return tuple(Turn(part.strip()) for part in _OUTPUT_BLOCK.split(_text(reply)))
    return (Turn(_runnable(_text(reply), data)),)


def _native_turns(events: list[dict[str, str]]) -> tuple[Turn, ...]:
    turns, text = [], ""
    for event in events:
        if event["type"] == "text":
            text += event["text"]
        elif event["type"] == "call":
            turns.append(Turn(text, _text(event["text"])))
            text = ""
    return (*turns, Turn(text))


def _runnable(reply: str, data: dict[str, Any]) -> str:
    """Give a program what its harness gave it, and have it give what its harness took."""
    value = _VALUES.get(data.get("answer_from", ""))
    programs = (data.get("programs") or []) if not data.get("samples") else []
    bare = "```" not in reply and bool(reply.strip()) and (programs or data.get("samples"))
    if value is None or not (bare or programs):
        return reply
    code = reply if bare else _text(programs[-1])  # a harness runs the last of several
    names = [
        name for name in data.get("preamble") or () if re.search(rf"\b{re.escape(name)}\b", code)
    ]
    before = [_SUPPLIED[name] for name in names if name in _SUPPLIED]
    rivals = set(re.findall(r"^(answer|ans) *=", code, re.MULTILINE)) - {value}
    after = [f"answer = {value}"] if rivals and value != "answer" else []
    if bare or before or after or len(programs) > 1:
        return fenced("\n".join([*before, code.strip("\n"), *after]))
    return reply


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError("not text")
    return value
