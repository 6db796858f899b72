"""One question, from its strategy to its `Answer`."""

import asyncio
import dataclasses
import functools
import time
from typing import Any
from urllib.parse import urlsplit

from workings.confidence import audited, settle
from workings.core.answers import CONFIDENCE_LEVELS, Answer
from workings.core.errors import UsageError
from workings.core.loop import off_loop
from workings.core.model_options import shareable
from workings.core.settings import Settings
from workings.formats import as_shown, as_text, fill_template
from workings.inputs import Definitions, read_definitions, shown_for
from workings.runtime import DECLINED, Outcome, Strategy, Work, with_own_checks
from workings.sandbox import warm
from workings.solver.explain import explain
from workings.solver.options import QuestionOptions
from workings.strategies import default_strategy, strategy_named

_RECENT_QUESTIONS = 5  # whose terms a follow-up is shown


async def answer(work: Work, strategy: Strategy | None, options: QuestionOptions) -> Answer:
    """Run a strategy within the time budget, and report what it came to."""
    if work.task.stages and work.settings.strategy not in (None, "chain"):
        raise UsageError("Stages are for the 'chain' strategy. Use that, or leave them out.")
    definitions = work.task.sources.definitions
    if (given := options.get("definitions")) is not None:
        definitions = await off_loop(read_definitions, given)
    if work.language not in work.task.sources.own_languages:
        warm(work.runner.sandbox, language=work.language, tables=bool(work.task.sources.names))
    for model in (work.model, work.other_model):
        if prepare := getattr(model, "prepare", None):
            await prepare()  # a download is not part of the budget
    if work.task.sources.documents:
        work = await off_loop(_with_passages, work)
    if definitions:
        work = await _with_definitions(work, definitions)
    if work.settings.audit and work.task.sources.inputs:
        work = dataclasses.replace(work, auditor=audited)
    name = work.settings.strategy or await off_loop(default_strategy, work)
    started = time.perf_counter()
    try:
        async with asyncio.timeout(work.settings.time_budget) as budget:
            work = dataclasses.replace(work, deadline=budget.when())
            outcome = await settle(work, strategy or strategy_named(name))
            outcome = await with_own_checks(work, outcome)
    except TimeoutError:
        if not budget.expired():
            raise
        error = f"No answer came in {work.settings.time_budget:g} seconds. Raise time_budget."
        outcome = Outcome(failure="budget", error=error)
    withheld = _too_doubtful(work.settings, outcome)
    answered = not (outcome.failure or withheld)
    earlier = work.runner.earlier
    if work.runner.conversing and outcome.derivation:  # with every cell that the last one saw
        work.runner.return_to(outcome.derivation[-1])
        outcome = dataclasses.replace(outcome, derivation=work.runner.cells[len(earlier) :])
    text = explanation = None
    if answered:
        programs = [each.program for each in (*earlier, *outcome.derivation)]
        shown = await off_loop(as_shown, outcome.value, programs, work.task.sources.inputs)
        text = await off_loop(as_text, shown)
        explanation = await _wording(work, outcome, shown, options)
    abstained = withheld or outcome.failure in DECLINED
    return Answer(
        question=work.task.question,
        status="answered" if answered else "abstained" if abstained else "failed",
        candidate=outcome.value,
        text=text,
        computed=outcome.computed,
        error=withheld or outcome.error,
        failure="low_confidence" if withheld else outcome.failure,
        findings=() if outcome.failure else outcome.findings,
        confidence=outcome.confidence,
        evidence=(*outcome.evidence, *work.task.sources.evidence),
        explanation=explanation,
        model=work.model.name,
        strategy=name,
        settings={**without_secrets(work.settings), "template": options.get("template")},
        inputs=work.task.sources.inputs,
        steps=tuple(work.journal.steps),
        derivation=outcome.derivation,
        earlier=earlier if outcome.derivation else (),
        part=outcome.part,
        provenance=outcome.provenance,
        seconds=time.perf_counter() - started,
    )


def _with_passages(work: Work) -> Work:
    """Choose what the model is shown of the documents. A follow-up leans on the last question."""
    before = (turn[0].content for turn in work.task.history[-1:])
    sources = work.task.sources.for_question(
        " ".join((work.task.question, *before)),
        context_tokens=getattr(work.model, "context_tokens", 0),
        hide_values=work.settings.hide_values,
    )
    return work.narrowed(sources=sources)


async def _with_definitions(work: Work, definitions: Definitions) -> Work:
    """They go in the context, whose numbers the checks take as given."""
    task = work.task
    choose = functools.partial(
        shown_for,
        earlier=[turn[0].content for turn in reversed(task.history[-_RECENT_QUESTIONS:])],
        context_tokens=getattr(work.model, "context_tokens", 0),
        public_names=task.sources.public_names if work.settings.hide_values else None,
    )
    shown = await off_loop(choose, definitions, task.question)
    work.note("definitions", shown.evidence)
    evidence = (*task.sources.evidence, shown.evidence)
    return work.narrowed(
        context="\n\n".join(filter(None, (task.context, shown.text))),
        sources=dataclasses.replace(task.sources, evidence=evidence),
    )


def _too_doubtful(settings: Settings, outcome: Outcome) -> str | None:
    least = settings.min_confidence
    if outcome.failure or not least:
        return None
    if CONFIDENCE_LEVELS.index(outcome.confidence) >= CONFIDENCE_LEVELS.index(least):
        return None
    return f"A value was found, but it is {outcome.confidence}, and {least} was asked for."


async def _wording(
    work: Work, outcome: Outcome, shown: Any, options: QuestionOptions
) -> str | None:
    if options.get("explain"):
        return await explain(work, outcome)
    if (template := options.get("template")) is None:
        return None
    try:
        return fill_template(template, shown)
    except UsageError as error:
        work.note("explanation", str(error))  # the value is worth more than its wording
        return None


def without_secrets(settings: Settings) -> dict[str, Any]:
    kept = dataclasses.asdict(settings)
    kept["model_options"] = shareable(settings.model_options or {}) or None
    if settings.base_url:  # a key may be in any other part of an address
        address = urlsplit(settings.base_url)
        kept["base_url"] = f"{address.scheme}://{address.netloc.rpartition('@')[2]}"
    return kept
