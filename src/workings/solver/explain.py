"""The value in a sentence. The model writes the words, and the execution supplies the numbers."""

import contextlib
import dataclasses
import re
from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Decimal, InvalidOperation
from typing import Any

from workings.core.chat import Request
from workings.core.errors import UsageError
from workings.core.steps import Reply, Step
from workings.core.text import excerpt
from workings.formats import as_shown, as_text, fill_template
from workings.replies import FIGURE, is_miscopy, split_reasoning
from workings.runtime import Outcome, StoppedError, Work, value_for_model
from workings.strategies import builtin_prompt

_PLACEHOLDER = re.compile(r"(\{answer[^{}]*\})")
_UNFINISHED = re.compile(r"\{(a|an|ans|answ|answe|answer[^{}]*)?\Z")
_MOST_STREAMED_CHARACTERS = 2000
_NEGATIVE = re.compile(r"(?<![\w)])[-−][$€£¥]?\d")
_SCALE = re.compile(r"(?<=\d) (thousand|million|billion|trillion)\b", re.IGNORECASE)


async def explain(work: Work, outcome: Outcome) -> str:
    """Return a sentence in which every figure comes from the question or the execution."""
    programs = [each.program for each in (*work.runner.cells, *outcome.derivation)]
    value = as_shown(outcome.value, programs, work.task.sources.inputs)
    text = as_text(value)
    plain_sentence = f"The answer is:\n{text}" if "\n" in text else f"The answer is {text}."
    prompt = builtin_prompt("explain", "general")
    asked = f"Question: {work.task.question}\nResult: {value_for_model(work, outcome.value)}"
    request = Request(
        messages=(*prompt.opening(), prompt.ask(asked, "")), shared_messages=len(prompt.opening())
    )
    try:
        with _placeholders_hidden(work, value):
            draft = split_reasoning((await work.generate(request)).text)[1].strip()
        if sentence := _filled(work, dataclasses.replace(outcome, value=value), draft):
            return sentence
    except (StoppedError, UsageError):
        pass  # the value is worth more than its wording
    work.note("explanation", "The model's sentence did not match the result, so it was not used.")
    return plain_sentence


@contextlib.contextmanager
def _placeholders_hidden(work: Work, value: Any) -> Iterator[None]:
    """Show watchers the value wherever the model writes `{answer}`. The record keeps its words."""
    journal = work.journal
    on_text, on_step = journal.on_text, journal.on_step
    held_back = ""

    def filled(placeholder: re.Match[str]) -> str:
        try:
            text = fill_template(placeholder[0], value)
        except UsageError:
            text = as_text(value)
        return excerpt(text, _MOST_STREAMED_CHARACTERS)

    def stream(piece: str) -> None:
        nonlocal held_back
        text = held_back + piece
        unfinished = _UNFINISHED.search(text)
        end = unfinished.start() if unfinished else len(text)
        held_back = text[end:]
        if on_text and end:
            on_text(_PLACEHOLDER.sub(filled, text[:end]))

    def show(step: Step) -> None:
        nonlocal held_back
        if isinstance(step, Reply):
            held_back, said = "", step.completion
            text, reasoning = (
                _PLACEHOLDER.sub(filled, _UNFINISHED.sub("", each))
                for each in (said.text, said.reasoning)
            )
            said = dataclasses.replace(said, text=text, reasoning=reasoning)
            # The instructions and examples before the question hold the placeholder too.
            step = dataclasses.replace(step, completion=said, prompt=step.prompt[-1:])
        if on_step:
            on_step(step)

    journal.on_text, journal.on_step = stream if on_text else None, show
    try:
        yield
    finally:
        journal.on_text, journal.on_step = on_text, on_step


def _filled(work: Work, outcome: Outcome, draft: str) -> str | None:
    """Fill the placeholders and mend miscopied figures. None if a figure has no source."""
    text = as_text(outcome.value)
    results = FIGURE.findall(text[:20_000])
    traced = (v for e in outcome.derivation for line in e.run.trace for v in line.values.values())
    known = FIGURE.findall(" ".join((work.task.question, *traced)))
    pieces = _PLACEHOLDER.split(draft)
    gives_result = len(pieces) > 1 or (not results and text.lower() in draft.lower())
    unfounded = False

    def checked(figure: re.Match[str]) -> str:
        nonlocal gives_result, unfounded
        if any(_rounds_to(result, figure[0]) for result in results):
            gives_result = True
        elif not any(_rounds_to(other, figure[0]) for other in known):
            meant = next((result for result in results if is_miscopy(figure[0], result)), None)
            if meant is None:
                unfounded = True
                return figure[0]
            work.note("explanation", f"The model wrote {figure[0]} for {meant}. That is mended.")
            gives_result = True
            return f"{Decimal(meant):,}" if "," in figure[0] else meant
        return figure[0]

    sentence = "".join(
        fill_template(piece, outcome.value) if n % 2 else FIGURE.sub(checked, piece)
        for n, piece in enumerate(pieces)
    )
    lost_sign = text.startswith("-") and not re.search(r"[-−]\W?\d", sentence)
    is_altered = lost_sign or _gains_a_sign_or_scale(sentence, f"{work.task.question} {text}")
    return sentence if gives_result and not (unfounded or is_altered) else None


def _gains_a_sign_or_scale(sentence: str, source: str) -> bool:
    """Such as -150, or 150 million, where the question and the value have only 150."""
    if _NEGATIVE.search(sentence) and not _NEGATIVE.search(source):
        return True
    return any(scale.lower() not in source.lower() for scale in _SCALE.findall(sentence))


def _rounds_to(exact: str, written: str) -> bool:
    """Whether `written` is `exact`, perhaps to fewer decimal places but not to none."""
    number, shown = (Decimal(text.replace(",", "")) for text in (exact, written))
    try:
        return number == shown or (
            "." in written and bool(shown) and number.quantize(shown, ROUND_HALF_UP) == shown
        )
    except InvalidOperation:
        return False
