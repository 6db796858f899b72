"""Running a changed program in place of an answer's own, with no model."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from workings.core.answers import Answer
from workings.core.chat import Completion, Request
from workings.core.loop import in_data_thread
from workings.core.steps import Execution, Note, Step
from workings.runtime import Journal, Outcome, Requirements, Rerun, Task, Work, review
from workings.solver.answering import answer
from workings.solver.options import DataOptions
from workings.solver.solver import Solver, setup_of


@dataclass(frozen=True, slots=True, kw_only=True)
class Editable:
    """An answer's program, and what must run before it.

    Attributes:
        earlier: The cells of a conversation's earlier answers.
        stages: A chain's stages before its last, whose value the program gets as `previous`.
    """

    question: str
    context: str
    model: str
    code: str
    language: str
    earlier: tuple[Rerun, ...]
    stages: tuple[Rerun, ...]

    def changed(self, code: str, *, earlier: Sequence[Execution]) -> "Editable":
        """With other code, which runs after other cells."""
        return dataclasses.replace(self, code=code, earlier=_cells(earlier))


def editable(found: Answer, *, earlier: Sequence[Execution], context: str) -> Editable | None:
    """What can be edited in an answer, if it ran a program. A failed one doesn't know `earlier`."""
    if found.program is None:
        return None
    tried = [step for step in found.steps if isinstance(step, Execution)]
    *before, last = found.derivation or tried[-1:]
    is_chain = last.program.input_name is not None
    if is_chain and not found.derivation:
        before = _finished_stages(found.steps)
    return Editable(
        question=found.question,
        context=context,
        model=found.model,
        code=last.program.code if is_chain else found.program,
        language=last.program.language,
        earlier=_cells(found.earlier if found.derivation else earlier),
        stages=_cells(before if is_chain else ()),
    )


async def run_edited(
    solver: Solver,
    edited: Editable,
    data: DataOptions,
    on_step: Callable[[Step], None] | None = None,
) -> Answer:
    """Answer the question with this program. The free checks read it as they would a model's."""
    setup = setup_of(solver)
    runner = await in_data_thread(setup.runner, data, conversing=bool(edited.earlier))
    settings = dataclasses.replace(
        setup.settings,
        strategy="edited",
        language=edited.language,
        samples=1,
        verify=False,
        verify_model=None,
        min_confidence=None,
    )
    work = Work(
        task=Task(
            question=edited.question,
            context=edited.context,
            sources=runner.sources,
            requirements=Requirements(checks=setup.checks_for(edited.question, runner)),
        ),
        settings=settings,
        model=_Absent(edited.model),
        runner=runner,
        journal=Journal(on_step),
    )

    async def as_written(work: Work) -> Outcome:
        work.note("edited", "The program was edited after the model wrote it.")
        earlier = await runner.run_again(edited.earlier)
        runner.commit(runner.cells)
        stages = await runner.run_again(edited.stages)
        if failed := next((each for each in earlier + stages if each.run.status != "ok"), None):
            error = f"A program before this one now fails. {failed.run.error}"
            return Outcome(failure=failed.run.status, error=error)
        previous = Outcome(value=stages[-1].run.value, derivation=(*stages,)) if stages else None
        return await review(work, (*stages, await work.execute(edited.code, previous=previous)))

    try:
        return await answer(work, as_written, {})
    finally:
        await runner.aclose()


def _finished_stages(steps: Sequence[Step]) -> list[Execution]:
    """Of a chain that failed, the program that gave each stage before the last its value."""
    stages: list[list[Execution]] = []
    for step in steps:
        if isinstance(step, Note) and step.kind == "stage":
            stages.append([])
        elif isinstance(step, Execution) and step.run.has_value and stages:
            stages[-1].append(step)
    return [tries[-1] for tries in stages[:-1] if tries]


def _cells(executions: Sequence[Execution]) -> tuple[Rerun, ...]:
    return tuple(map(Rerun.of, executions))


@dataclass(frozen=True, slots=True)
class _Absent:
    """Names the model that wrote the first program, so that the real one is not loaded."""

    name: str

    async def complete(self, request: Request, on_text: Any = None) -> Completion:
        raise AssertionError("an edited program needs no model")
