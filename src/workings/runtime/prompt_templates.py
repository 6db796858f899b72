"""Prompt templates and worked examples: their format, and reading a user's own."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias, cast

from workings.core.chat import Message
from workings.core.errors import UsageError
from workings.core.files import read_text

Example: TypeAlias = tuple[str, str]
ExamplesLike: TypeAlias = str | os.PathLike[str] | Iterable[Example | Mapping[str, str]]

_ROLE = re.compile(r"^--- (system|user|assistant)[ \t]*$", re.MULTILINE)
_SLOT = re.compile(r"\{(question|context)\}")


@dataclass(frozen=True, slots=True, kw_only=True)
class Prompt:
    """Instructions, worked examples, and the message into which the question goes."""

    name: str
    version: str
    system: str
    examples: tuple[Example, ...]
    asking: str

    def opening(self) -> tuple[Message, ...]:
        """The messages that are the same for every question."""
        messages = [Message("system", self.system)] if self.system else []
        for question, reply in self.examples:
            messages += [Message("user", question), Message("assistant", reply)]
        return tuple(messages)

    def ask(self, question: str, context: str) -> Message:
        """The message that asks a question. Braces in what is filled in stay as they are."""
        template = self.asking if "{context}" in self.asking else f"{{context}}\n\n{self.asking}"
        slots = {"question": question, "context": context}
        return Message("user", _SLOT.sub(lambda slot: slots[slot[1]], template).strip())


def load_prompt(source: str | os.PathLike[str]) -> Prompt:
    """Read a user's template from a file, or from text that has `{question}` in it."""
    if isinstance(source, str) and ("{question}" in source or "\n" in source):
        return parse_prompt(source, "custom")
    return parse_prompt(read_text(source, what="the prompt", max_mb=1), os.path.basename(source))


def parse_prompt(text: str, name: str) -> Prompt:
    """Read the format that `docs/reference/prompts.md` describes."""
    head, *rest = _ROLE.split(text)
    turns = [(role, body.strip()) for role, body in zip(rest[::2], rest[1::2], strict=True)]
    version = re.match(r"\s*version:[ \t]*(\S+)\s*", head)
    head = head[version.end() if version else 0 :].strip()
    if head and turns:
        raise UsageError(f"The prompt {name} has text before its first '--- system' line. Move it.")
    if head and "{question}" not in head:
        raise UsageError(
            f"The prompt {name} has no {{question}} in it. Put one where it should go."
        )
    system = turns.pop(0)[1] if turns and turns[0][0] == "system" else ""
    asking = turns.pop()[1] if turns and turns[-1][0] == "user" else head or "{question}"
    if [role for role, _ in turns] != ["user", "assistant"] * (len(turns) // 2):
        raise UsageError(f"In the prompt {name}, '--- user' and '--- assistant' must take turns.")
    if "{question}" not in asking:
        raise UsageError(f"The last '--- user' part of the prompt {name} needs a {{question}}.")
    bodies = [body for _, body in turns]
    return Prompt(
        name=name,
        version=version[1] if version else "1",
        system=system,
        examples=tuple(zip(bodies[::2], bodies[1::2], strict=True)),
        asking=asking,
    )


def load_examples(source: ExamplesLike, language: str) -> tuple[Example, ...]:
    """Read a user's examples: pairs or mappings, in memory or in a JSON or JSON Lines file."""
    rows = _rows_in(source) if isinstance(source, str | os.PathLike) else source
    examples = []
    for number, row in enumerate(rows, 1):
        match cast(object, row):
            case {"question": str(question), "reply": str(reply)}:
                examples.append((question, reply))
            case {"question": str(question), "program": str(code)} | (str(question), str(code)):
                fenced = code if "```" in code else f"```{language}\n{code.strip()}\n```"
                examples.append((question, fenced))
            case _:
                raise UsageError(
                    f"Example {number} needs a 'question', and a 'program' or 'reply'."
                )
    return tuple(examples)


def _rows_in(path: str | os.PathLike[str]) -> list[Any]:
    text = read_text(path, what="the examples", max_mb=1).strip()
    rows: list[Any] = []
    position = 0
    while position < len(text):
        try:
            row, end = json.JSONDecoder().raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{path} is not JSON or JSON Lines: {error}. Mend it.") from None
        rows += row if isinstance(row, list) and not isinstance(next(iter(row), 0), str) else [row]
        position = len(text) - len(text[end:].lstrip())
    return rows
