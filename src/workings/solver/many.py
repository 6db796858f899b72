"""Many separate questions about the same data, which is read once."""

import hashlib
import json
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Any

from workings.core.answers import Answer, Input
from workings.core.errors import ContextOverflowError, UsageError
from workings.core.loop import run_sync
from workings.core.settings import Settings
from workings.inputs import shown_for
from workings.records.replay import READS_CLOCK
from workings.runtime import Runner, load_examples
from workings.solver.answering import without_secrets
from workings.solver.options import DataOptions, QuestionOptions, check_question
from workings.solver.progress import Progress
from workings.solver.setup import Setup

# These decide whether an answer is found, not which. Raising one keeps the answers so far.
_LIMITS = "backend timeout memory_mb repairs max_steps max_tokens token_budget time_budget cache"
_REFUSED = "invalid"


def ask_each(
    setup: Setup,
    questions: Sequence[str],
    data: DataOptions,
    options: QuestionOptions,
    *,
    progress_file: Path | None = None,
    on_question: Callable[[int], QuestionOptions] = lambda _: {},
) -> Iterator[tuple[Answer, bool]]:
    """Give each question's answer, and whether it was kept from before. No question sees another.

    Args:
        progress_file: Where answers are kept as they come. A failed one is asked again next time.
        on_question: Called with a question's number, from 0, if it is asked. It gives more options.
    """
    for number, question in enumerate(questions, 1):
        try:
            check_question(question, options)
        except UsageError as error:
            raise UsageError(f"Question {number}: {error}") from None
    opened = setup.runner(data)
    keys = _keys(setup, questions, opened, options)
    progress = Progress(progress_file, set(keys)) if progress_file else None
    known = {key: a for key, a in progress.answers.items() if _holds(a)} if progress else {}
    for number, (question, key) in enumerate(zip(questions, keys, strict=True)):
        if not (is_kept := key in known):
            runner = Runner(setup.sandbox, opened.sources, opened.tools)
            known[key] = run_sync(_answer(setup, question, options | on_question(number), runner))
            _check_for_a_general_fault(known.values())
            if progress and known[key].status != "failed":
                progress.add(key, known[key])
        yield known[key], is_kept
    # Nothing tells whether a server or a tool has changed, so only an unfinished run resumes.
    is_live = opened.tools or not all(each.sha256 for each in opened.sources.inputs)
    if progress and is_live:
        progress.path.unlink(missing_ok=True)


def _check_for_a_general_fault(answers: Collection[Answer]) -> None:
    """If the first two questions are refused in the same words, an option is at fault."""
    if len(answers) == 2 and all(a.failure == _REFUSED and not a.steps for a in answers):
        first, second = answers
        if first.error == second.error:
            raise UsageError(first.error)


async def _answer(setup: Setup, question: str, options: QuestionOptions, runner: Runner) -> Answer:
    try:
        return await setup.answer(question, options, runner)
    except UsageError as error:  # such as a question too long for the model
        failure = "budget" if isinstance(error, ContextOverflowError) else _REFUSED
        return Answer(question=question, status="failed", failure=failure, error=str(error))
    finally:
        await runner.aclose()


def _keys(
    setup: Setup, questions: Sequence[str], opened: Runner, options: QuestionOptions
) -> list[str]:
    """For each question, a hash of everything that its answer rests on.

    The keys are stored, so they hold only what the user chose: nothing that a later release
    would add or word differently, such as a setting's default or the notes on a file.
    """
    settings, usual = without_secrets(setup.settings), without_secrets(Settings())
    definitions, prompt = opened.sources.definitions, setup.prompt
    language = setup.settings.language or "python"
    schema = options.get("schema")
    shared = [
        {n: v for n, v in settings.items() if v != usual[n] and n not in _LIMITS.split()},
        [_identity(each) for each in opened.sources.inputs],
        [(tool.name, tool.signature, tool.description) for tool in opened.tools],
        {name: value for name, value in options.items() if value},
        _content_of(schema) if isinstance(schema, str) else None,
        prompt and (prompt.system, prompt.examples, prompt.asking),
        setup.examples and load_examples(setup.examples, language),
    ]
    common = _digest(shared)
    return [
        _digest([common, question, (definitions and shown_for(definitions, question).text) or ""])
        for question in questions
    ]


def _identity(given: Input) -> list[Any]:
    """Its content, and how the user said to read it. A server is known only by its schema."""
    reading = given.details.get("options", {}).get("given") or None
    return [given.name, given.kind, given.sha256 or given.details.get("tables"), reading]


def _content_of(path: str) -> bytes | None:
    try:
        return Path(path).read_bytes()
    except (OSError, ValueError):
        return None


def _digest(parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()


def _holds(answer: Answer) -> bool:
    """An answer that read the clock holds only on the day on which it was given."""
    timed = (each.run.now for each in answer.derivation if READS_CLOCK.search(each.program.code))
    return all(now is None or now.date() == date.today() for now in timed)
