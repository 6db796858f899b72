"""The model works in its provider's code interpreter, and its cells then run again here."""

import dataclasses
from dataclasses import dataclass

from workings.core.chat import Completion, Model
from workings.core.errors import UsageError
from workings.core.loop import off_loop
from workings.core.settings import Settings
from workings.core.steps import Execution, Finding
from workings.core.text import excerpt, printable
from workings.formats import as_text, is_number
from workings.inputs import Sources
from workings.models import ProviderCell, check_has_interpreter, with_interpreter
from workings.replies import FIGURE, find_program, marked_answer
from workings.runtime import (
    NO_CODE,
    Dialogue,
    Outcome,
    Work,
    decline_in_words,
    marked_decline,
    parts_of,
    review,
)
from workings.strategies.interpreting.comparison import has_figures, shows
from workings.strategies.interpreting.translation import before_line, translated
from workings.strategies.interpreting.uploads import Uploads, uploads_for
from workings.strategies.prompts.selection import dialogue_for
from workings.strategies.repairing import with_repairs
from workings.strategies.stated import stated_outcome

_QUOTED_CHARACTERS = 200


@dataclass(frozen=True, slots=True)
class _Rerun:
    """A cell that ran cleanly here, and the provider's output for it, if that is known."""

    execution: Execution
    output: str | None


def check_interpreter(settings: Settings, model: Model) -> None:
    """Raise a UsageError if the strategy can't be used with these, whatever the question."""
    check_has_interpreter(model)
    if settings.hide_values:
        raise UsageError(
            "The interpreter strategy uploads your data to the provider, and hide_values forbids "
            "that. Use another strategy."
        )
    if settings.language not in (None, "python"):
        raise UsageError("The interpreter strategy runs only Python. Leave the language unset.")


async def interpreter(work: Work) -> Outcome:
    """Upload the data, let the model run its own cells on it, and compute the value from those."""
    check_interpreter(work.settings, work.model)
    if work.task.tools:
        raise UsageError("A provider's code interpreter can't call your tools. Use 'agent'.")
    work = work.narrowed(language="python")
    uploads = await off_loop(uploads_for, work.task.sources)
    if uploads.contents:
        work.note("upload", f"Uploading {', '.join(uploads.contents)} to {work.model.name}.")
    dialogue, start = _dialogue(work, uploads), work.runner.cells

    async def make_try(doubted: Outcome | None) -> Outcome:
        reply = await dialogue.reply()
        if declined := await off_loop(marked_decline, reply.text):
            return declined
        if cells := await off_loop(_cells_in, reply, uploads):
            return await _run_again(work, cells, reply.text)
        if doubted or not work.task.sources.inputs:
            return doubted or NO_CODE
        return await off_loop(decline_in_words, reply.text, work.task.question) or NO_CODE

    async def undo() -> str:
        work.runner.cells = start
        return "Your code was run again on the other machine. Run any new code with your tool. "

    return await with_repairs(work, dialogue, make_try, undo)


def _dialogue(work: Work, uploads: Uploads) -> Dialogue:
    """At the provider the data is only files, so the usual words about it don't apply."""
    context = "\n\n".join(filter(None, (work.task.context, uploads.description)))
    told = work.narrowed(context=context, sources=Sources())
    told.model = with_interpreter(
        work.model, uploads.contents, lambda message: work.note("not_deleted", message)
    )
    return dialogue_for(told, "interpreter")


def _cells_in(reply: Completion, uploads: Uploads) -> list[ProviderCell]:
    """The Python that the model ran, or failing that only wrote, ready for our sandbox."""
    ran = map(ProviderCell.of, reply.function_calls)
    cells = [cell for cell in ran if cell.language == "python"]
    cells = [cell for cell in cells if not cell.is_void or cell is cells[-1]]
    if not cells and (written := find_program(reply.text, "python")):
        cells = [ProviderCell(code=written)]
    codes = translated([cell.code for cell in cells], uploads)
    pairs = zip(cells, codes, strict=True)
    return [dataclasses.replace(cell, code=code) for cell, code in pairs if code.strip()]


async def _run_again(work: Work, cells: list[ProviderCell], words: str) -> Outcome:
    ran: list[_Rerun] = []
    for cell in cells:
        execution = await work.execute(cell.code, in_session=True)
        if execution.run.status == "ok":
            ran.append(_Rerun(execution, cell.output))
        elif cell is cells[-1]:  # any value before it may have been only a step on the way
            return await review(work, (execution,))
        elif start := await off_loop(before_line, cell.code, execution.run.error_line):
            # A notebook keeps what a cell did before its error, and our session keeps none of it.
            execution = await work.execute(start, in_session=True)
            ran += [_Rerun(execution, cell.output)] * (execution.run.status == "ok")
    last, part = await _concluded_on(ran, words)
    outcome = await review(work, tuple(each.execution for each in ran[: last + 1]), part=part)
    return outcome if outcome.failure else await _compared(work, outcome, ran[last], words)


async def _concluded_on(ran: list[_Rerun], words: str) -> tuple[int, str | None]:
    """The cell, and the part of its result, that is the answer."""
    from workings.grading import agree_async

    runs = [(n, each.execution.run) for n, each in enumerate(ran) if each.execution.run.has_value]
    if runs and runs[-1][1].value_source == "variable":
        return runs[-1][0], None
    stated = await off_loop(stated_outcome, words)
    for number, run in reversed(runs):
        for part, value in (await off_loop(parts_of, run)).items():
            if await agree_async(value, stated.value):
                return number, part
    named = [(number, run) for number, run in runs if run.value_source == "variable"]
    return ((named or runs)[-1][0] if runs else len(ran) - 1), None


async def _compared(work: Work, outcome: Outcome, rerun: _Rerun, words: str) -> Outcome:
    """Our value stands either way. A difference makes it doubtful."""
    run, output = rerun.execution.run, rerun.output
    if output is not None and not await off_loop(shows, output, run):
        ours = run.stdout if run.stdout.strip() else await off_loop(as_text, run.value)
        message = f"At the provider the program gave {_quoted(output)}, and here {_quoted(ours)}."
    elif stated := await off_loop(_another_figure, words, outcome, run.stdout):
        ours = await off_loop(as_text, outcome.value)
        message = f"The model concluded {_quoted(stated)}, and its program gives {_quoted(ours)}."
    else:
        said = (
            "The provider gave no output to compare with ours."
            if output is None
            else "The provider's code interpreter showed the same result."
        )
        return dataclasses.replace(outcome, evidence=(*outcome.evidence, said))
    work.emit(finding := Finding(kind="provider_disagrees", message=message))
    findings = (finding, *outcome.findings)
    return dataclasses.replace(outcome, findings=findings, confidence="doubtful")


def _another_figure(words: str, outcome: Outcome, printed: str) -> str | None:
    """The number that the model gave as its answer, if that is not ours, even rounded."""
    stated = marked_answer(words) or ""
    if not (is_number(outcome.value) and len(figures := FIGURE.findall(stated)) == 1):
        return None
    known = f"{as_text(outcome.value)}\n{printed}".replace("-", " ")
    if "%" in stated and isinstance(outcome.value, float):
        known += f"\n{abs(outcome.value) * 100}"
    return None if has_figures(figures[0].replace(",", ""), known) else stated


def _quoted(text: str) -> str:
    return f'"{printable(excerpt(" ".join(text.split()), _QUOTED_CHARACTERS))}"'
