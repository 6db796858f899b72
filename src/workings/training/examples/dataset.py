"""Reading a prompt-completion data set."""

import logging
from pathlib import Path
from typing import Any

from workings.core.errors import UsageError
from workings.evals import field_name, read_rows
from workings.models import encodable
from workings.training.examples.prompts import Chat, template_for

log = logging.getLogger("workings")


def read_examples(path: Path) -> list[dict[str, Chat]]:
    """Return the rows of a file, with plain texts as chats.

    Raises:
        UsageError: It can't be read, is empty, or a row is no example.
    """
    examples = []
    for place, row in read_rows(path, ("prompt", "completion")):
        cells = {field_name(name): cell for name, cell in row.items()}
        prompt, completion = _chat(cells.get("prompt"), "user"), _chat(cells.get("completion"))
        if not (prompt and completion):
            raise UsageError(
                f"Can't use {place} of {path}: it needs a 'prompt' and a 'completion', each a text "
                "or messages with a 'role' (system, user or assistant) and a 'content'. "
                "'workings train collect' writes such a file."
            )
        examples.append({"prompt": prompt, "completion": completion})
    if not examples:
        raise UsageError(f"{path} holds no examples. 'workings train collect' writes some.")
    return examples


def template_of(examples: list[dict[str, Chat]]) -> str | None:
    """The template that opens as all the examples do, if they agree."""
    firsts = (example["prompt"][0] for example in examples)
    systems = {first["content"].strip() if first["role"] == "system" else "" for first in firsts}
    if len(systems) == 1 and "\n--- " not in f"\n{min(systems)}":
        return template_for(min(systems))
    log.warning("The examples share no system message, so the model will get the usual prompts.")
    return None


def _chat(said: Any, role: str = "assistant") -> Chat:
    turns = [{"role": role, "content": said}] if isinstance(said, str) else said
    chat = []
    for turn in turns if isinstance(turns, list) else ():
        match turn:
            case {"role": "system" | "user" | "assistant" as who, "content": str(content)}:
                chat.append({"role": who, "content": encodable(content)})
            case _:
                return []
    return chat if chat and chat[-1]["role"] == role and chat[-1]["content"].strip() else []
