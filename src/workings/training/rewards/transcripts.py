"""Reading a completion, be it one reply, a transcript or a chat, as cells and closing words."""

import contextlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from workings.core.errors import UsageError
from workings.replies import (
    blocks,
    code_blocks,
    find_program,
    first_cell,
    marked_answer,
    plain_lines,
    split_reasoning,
)

MAX_CHARACTERS = 1_000_000
MAX_CELLS = 100
# How verl's text of a rollout shows a native call, and its result.
_TOOL_TAGS = re.compile(r"<tool_(call|response)>((?:(?!<tool_).)*?)</tool_\1>", re.DOTALL)
# Turns that were joined with nothing between: a closing fence, and then a fence or a sentence.
_JOINED = re.compile(r"^```(?=```\w|(?!Python)[A-Z]\S{0,30} [^\s=]{1,30} \S)", re.MULTILINE)


@dataclass(frozen=True, slots=True, kw_only=True)
class Transcript:
    """What a model wrote. Outputs are left out, as it may have made them up.

    Attributes:
        closing: Its words after the last cell.
        program: All its code as one program, unless it saw, or wrote, an output on the way.
    """

    cells: tuple[str, ...] = ()
    closing: str = ""
    program: str | None = None

    @property
    def claim(self) -> str | None:
        """The answer that the closing words give. "The answer is printed above" gives none."""
        marked = marked_answer(self.closing)
        is_definite = "\\boxed" in self.closing or re.search(r"\d|^\W*\w+\W*$", marked or "")
        return marked if is_definite else None


def read_transcript(completion: Any) -> Transcript:
    """Read a text or a list of chat messages. One that was cut off in its code has no cells."""
    said = [_as_text(turn) for turn in _turns(completion, "assistant")]
    if not said or sum(map(len, said)) > MAX_CHARACTERS:
        return Transcript()
    cells: list[str] = []
    closing, has_output = "", len(said) > 1
    for text in said:
        closing = text
        while len(cells) <= MAX_CELLS and (cell := first_cell(closing, "python")):
            found = code_blocks(closing, "python")
            code, end = cell[0], len(cell[1])
            if any(not block.closed for block in found if block.end == end):
                return Transcript()
            cells.append(code)
            closing = closing[end:]
            if found and found[-1].end == end and (output := next(blocks(closing), None)):
                closing, has_output = closing[: output.start] + closing[output.end :], True
    if len(cells) > MAX_CELLS:
        return Transcript()
    for output in reversed([each for each in blocks(closing) if each.language == "output"]):
        closing = closing[: output.start] + closing[output.end :]
    if has_output and len(cells) != 1:
        return Transcript(cells=tuple(cells), closing=closing)
    program = cells[0] if has_output else find_program(said[0])
    if program and not cells:  # it has no fence, so no words come after it
        return Transcript(cells=(program,), program=program)
    return Transcript(cells=tuple(cells), closing=closing, program=program)


def last_said(chat: Any, role: str) -> str:
    """A text as it is, or the last thing that `role` said in a chat."""
    turns = _turns(chat, role)
    return _content(turns[-1]) if turns else ""


def _turns(chat: Any, role: str) -> list[Mapping[str, Any]]:
    if isinstance(chat, str):
        return [{"content": chat}]
    if not (isinstance(chat, Sequence) and all(isinstance(turn, Mapping) for turn in chat)):
        raise UsageError(f"Expected a text or a list of chat messages, not {chat!r:.80}.")
    return [turn for turn in chat if turn.get("role", role) == role]


def _content(turn: Mapping[str, Any]) -> str:
    content = turn.get("content")
    if isinstance(content, list):  # in parts, as for a model that also takes pictures
        return "".join(part.get("text") or "" for part in content)
    return str(content or "")


def _as_text(turn: Mapping[str, Any]) -> str:
    """A turn without its reasoning, and with its native calls as fenced cells."""
    text = _content(turn)
    if len(text) > MAX_CHARACTERS:
        return text
    text = _TOOL_TAGS.sub(
        lambda tag: _as_cell(tag[2]) if tag[1] == "call" else "", split_reasoning(text)[1]
    )
    text = _JOINED.sub("```\n", plain_lines(text))
    return text + "".join(map(_as_cell, turn.get("tool_calls") or ()))


def _as_cell(call: Any) -> str:
    """Whatever the function is called, its code is the argument `code`, or its only one."""
    with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        call = json.loads(call) if isinstance(call, str) else call
        arguments = call.get("function", call)["arguments"]
        arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
        (code,) = [arguments["code"]] if "code" in arguments else arguments.values()
        if isinstance(code, str):
            return f"\n`````python\n{code}\n`````\n`````output\n`````\n"
    return ""
