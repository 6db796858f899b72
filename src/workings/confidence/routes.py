"""Different ways of solving one question, whose mistakes are less alike than one way's."""

from dataclasses import dataclass

from workings.confidence.tally import Solution, brief
from workings.core.loop import off_loop
from workings.core.steps import Reply
from workings.replies import compile_equations, find_program
from workings.runtime import Outcome, Strategy, Work, accept, review
from workings.strategies import (
    dialogue_for,
    family_of,
    has_concluded,
    stated_outcome,
    strategy_named,
)

DRAWING_TEMPERATURE = 0.7

_PROGRAM, _WORDS = "a program", "reasoning in words"
_AFRESH = (
    "This is a second opinion. Read the question closely, and use another method than the most "
    "obvious one."
)


@dataclass(frozen=True, slots=True)
class Route:
    """A strategy, and what the evidence calls it. With no name, it is named for what it did."""

    strategy: Strategy
    name: str | None = None

    async def follow(self, work: Work) -> Solution:
        """Make one try."""
        outcome = await work.attempt(self.strategy)
        if work.sample and not (outcome.failure or outcome.computed):
            work.note("solution", f"Solution {work.sample + 1}: {brief(outcome.value)}, stated")
        name = self.name or (_PROGRAM if _wrote_code(work) else _WORDS)
        return Solution(outcome, name, work.sample)


def other_routes(work: Work, strategy: Strategy, first: Solution) -> list[Route]:
    """The routes to confirm `first` by, the most independent first."""
    task = work.task
    if work.other_model:
        return [Route(strategy, f"the model {work.other_model.name}")]
    if first.route == _WORDS and not task.prompt and first.outcome.failure is None:
        return [Route(strategy_named("pal"), _PROGRAM)]
    # The caller's own prompt or stages may hold facts that any solution needs.
    if task.prompt or task.examples or task.stages or task.tools or task.requirements.cases:
        return [_by_another_method(strategy)]
    if language := _other_language(work):
        return [_in_language(language), _by_another_method(strategy)]
    too_much_for_words = (task.family or family_of(task.question)) == "general"
    if task.sources.inputs or task.requirements.schema or too_much_for_words:
        return [_by_another_method(strategy)]
    return [Route(_in_words, _WORDS)]


async def _in_words(work: Work) -> Outcome:
    """Reason in words, and redo the arithmetic where that can be done."""
    work = work.narrowed(language="python")
    reply = (await dialogue_for(work, "cot").reply(is_complete=has_concluded)).text
    question = work.task.question
    if code := await off_loop(lambda: find_program(reply) or compile_equations(reply, question)):
        return await review(work, (await work.execute(code),))
    stated = stated_outcome(reply)
    return stated if stated.failure else await accept(work, stated)


def _by_another_method(strategy: Strategy) -> Route:
    async def afresh(work: Work) -> Outcome:
        return await strategy(with_context(work, _AFRESH))

    return Route(afresh, "another method")


def _in_language(language: str) -> Route:
    async def translated(work: Work) -> Outcome:
        return await strategy_named("pal")(work.narrowed(language=language))

    return Route(translated, "a query in SQL" if language == "sql" else "a program in Python")


def _other_language(work: Work) -> str | None:
    """A second language that can read the question's data, if there is one."""
    sources = work.task.sources
    if not sources.names or sources.files or work.task.requirements.schema:
        return None
    if work.language != "python":
        return "python"
    reaches_it_all = sources.language == "sql" or not sources.database
    return "sql" if reaches_it_all else None


def _wrote_code(work: Work) -> bool:
    replies = (step for step in work.journal.steps if isinstance(step, Reply))
    return any(
        reply.completion.function_calls or find_program(reply.completion.text, language)
        for reply in replies
        if reply.sample == work.sample
        for language in dict.fromkeys((work.language, "python", "sql"))
    )


def with_context(work: Work, text: str) -> Work:
    """The same try, with more for the model to read before the question."""
    return work.narrowed(context="\n\n".join(filter(None, (work.task.context, text))))
