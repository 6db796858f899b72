"""The prompt that a model is trained on. Its folder keeps it, so that `ask` sends the same."""

from collections.abc import Iterable
from typing import TypeAlias

from workings.core.chat import Message
from workings.core.files import read_text
from workings.evals import Problem
from workings.models import trained_prompt
from workings.runtime import Prompt, Task, parse_prompt
from workings.strategies import builtin_prompt

Chat: TypeAlias = list[dict[str, str]]


def template_for(system: str) -> str:
    """A template of a system message and the question. See `docs/reference/prompts.md`."""
    opening = f"--- system\n{system}\n" if system else ""
    return f"version: 1\n{opening}--- user\n{{question}}\n"


# Training teaches the style, so this is short: it is part of every example.
TEMPLATE = template_for("Answer with a Python program.")
PROMPT = parse_prompt(TEMPLATE, "training")


def asking(problem: Problem, prompt: Prompt = PROMPT) -> Chat:
    """The messages by which `ask` would put a problem to the model."""
    options = Task(question=problem.question, choices=problem.choices).options
    question = "\n".join(filter(None, (problem.question.strip(), options)))
    return as_chat((*prompt.opening(), prompt.ask(question, problem.context)))


def as_chat(messages: Iterable[Message]) -> Chat:
    """Messages as TRL has them."""
    return [{"role": message.role, "content": message.content} for message in messages]


def template_in(file: str | None, model: str, turns: int = 1) -> str | None:
    """The user's template; or else the one that the model was trained on, or else ours.

    None stands for `interleave`'s own prompt, which `ask` sends whatever a model was trained on.
    """
    if turns > 1 and not file:
        return None
    source = file or trained_prompt(f"local:{model}")
    return read_text(source, what="the prompt", max_mb=1) if source else TEMPLATE


def prompt_of(template: str | None, turns: int) -> Prompt:
    """The prompt for attempts of so many turns."""
    if template is not None:
        return parse_prompt(template, "training")
    return PROMPT if turns == 1 else builtin_prompt("interleave", "general")
