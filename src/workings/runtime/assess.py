"""Deciding what a run is worth: a failure, a doubted value, or a value."""

import dataclasses
import re

from workings.checks import Report, run_checks
from workings.core.errors import UsageError
from workings.core.loop import off_loop
from workings.core.runs import Run
from workings.core.steps import Execution, Finding
from workings.core.text import excerpt, printable
from workings.core.values import plain
from workings.formats import as_text
from workings.replies import bound_names
from workings.runtime.cases import Case
from workings.runtime.outcome import Outcome
from workings.runtime.requirements import RejectedError
from workings.runtime.runner import parts_of
from workings.runtime.telemetry import span
from workings.runtime.work import Work

NO_CODE = Outcome(failure="no_code", error="The model wrote no program.")
_ROUNDED = re.compile(r"^\[Rounded: (.{1,300}\.)\]$", re.MULTILINE)
_DRIFTED = Finding(
    kind="session_changed",
    message="Earlier programs were run again to roll back failed work, and one gave another "
    "value, so their variables may have changed. Ask for what you need afresh.",
)


async def review(
    work: Work, derivation: tuple[Execution, ...], *, part: str | None = None
) -> Outcome:
    """Judge the last of the executions, which the ones before it led up to."""
    runner, last = work.runner, derivation[-1]
    run = last.run
    runner.return_to(last)  # the value can't depend on what ran after it
    if run.status != "ok":
        return Outcome(failure=run.status, error=f"The program failed. {run.error}")
    if not run.has_value:
        return await _without_a_value(work, derivation)
    value = parts_of(run)[part] if part else run.value
    outcome = await accept(work, Outcome(value=value, derivation=derivation, part=part))
    if outcome.failure:
        runner.cells = tuple(cell for cell in runner.cells if cell is not last)
        return outcome
    findings = (*[_DRIFTED] * runner.has_drifted, *_rounded_inputs(run))
    outcome = dataclasses.replace(outcome, findings=findings)
    if work.settings.checks:
        outcome = await _audited(work, await off_loop(_checked, work, outcome, value))
    if own := work.task.requirements.checks:
        outcome = await own.apply(outcome, await off_loop(as_text, outcome.value))
    for finding in outcome.findings:
        work.emit(finding)
    return dataclasses.replace(outcome, confidence="doubtful") if outcome.findings else outcome


async def with_own_checks(work: Work, outcome: Outcome) -> Outcome:
    """Apply the caller's checks to a value that `review` did not, such as a stated one."""
    own = work.task.requirements.checks
    if outcome.failure or own is None or own.has_seen(outcome):
        return outcome
    checked = await own.apply(outcome, await off_loop(as_text, outcome.value))
    for finding in checked.findings[len(outcome.findings) :]:
        work.emit(finding)
    return checked


def _rounded_inputs(run: Run) -> list[Finding]:
    """The sandbox reports a number of the data that the program's language can't hold."""
    if not (said := _ROUNDED.search(run.stderr)):
        return []
    message = f"{printable(said[1])} It was rounded."
    advice = "Use Python, whose Decimal keeps every digit."
    return [Finding(kind="rounded_input", message=message, advice=advice)]


async def _without_a_value(work: Work, derivation: tuple[Execution, ...]) -> Outcome:
    """The failure, with what may have caused it. A query's NULL is audited as a value would be."""
    is_sql = derivation[-1].program.language == "sql"
    misuses = await off_loop(_misuses_of_data, work, derivation)
    doubted = Outcome(derivation=derivation, findings=tuple(misuses))
    if is_sql and work.settings.checks:
        doubted = await _audited(work, doubted)
    said = (
        "The program gave no value." if is_sql else "The program gave no value: it set no `answer`."
    )
    error = " ".join((said, *(each.message for each in doubted.findings)))
    return Outcome(failure="no_value", error=error, findings=doubted.findings)


async def _audited(work: Work, outcome: Outcome) -> Outcome:
    if work.auditor is None:
        return outcome
    try:
        async with work.optional_time(margins=3) as time_left:
            with span("audit"):
                return await work.auditor(work, outcome)
    except TimeoutError:
        if not time_left.expired():
            raise
    said = "It was not audited: time_budget ran out first."
    return dataclasses.replace(outcome, evidence=(*outcome.evidence, said))


async def accept(work: Work, outcome: Outcome) -> Outcome:
    """Hold a value to the caller's requirements."""
    requirements = work.task.requirements
    try:
        value = await requirements.accept(outcome.value)
        for case in requirements.cases:
            await _run_case(work, outcome, case)
    except RejectedError as rejection:
        shown = excerpt(await off_loop(as_text, outcome.value), 200)
        return Outcome(failure="invalid", error=f"The value {shown} was rejected: {rejection}")
    passed = [
        *(["The value passed the caller's check."] if requirements.predicate else []),
        *([f"The program passed {len(requirements.cases)} test cases."] * bool(requirements.cases)),
    ]
    return dataclasses.replace(outcome, value=value, evidence=(*outcome.evidence, *passed))


def _checked(work: Work, outcome: Outcome, value: object) -> Outcome:
    """The outcome with what the free checks found, or else with what they looked for."""
    report = _free_checks(work, outcome, value)
    findings = (*outcome.findings, *_misuses_of_data(work, outcome.derivation), *report.findings)
    is_alone = work.settings.samples == 1 and not work.settings.verify  # a vote has more to tell
    evidence = (
        (*outcome.evidence, report.evidence)
        if is_alone and work.task.sources.inputs and not findings
        else outcome.evidence
    )
    return dataclasses.replace(outcome, findings=findings, evidence=evidence)


def _misuses_of_data(work: Work, derivation: tuple[Execution, ...]) -> list[Finding]:
    """Signs that the last program ignored or misread the user's data."""
    *stages, last = derivation
    ahead = [cell for cell in work.runner.cells if cell is not last] or stages
    before = "\n".join(each.program.code for each in ahead)
    return work.task.sources.misuses(work.task.question, last.program, last.run, before=before)


def _free_checks(work: Work, outcome: Outcome, value: object) -> Report:
    task, last = work.task, outcome.derivation[-1].program
    given = {*task.sources.names, *(tool.name for tool in task.tools), last.input_name or ""}
    # A question's cells are checked as one program. A stage or a follow-up is checked alone.
    alone = not last.in_session or work.runner.conversing
    if work.runner.conversing:
        given |= bound_names("\n".join(cell.program.code for cell in work.runner.cells[:-1]))
    code = last.code if alone else outcome.code
    earlier = [message.content for turn in task.history for message in turn]
    return run_checks(
        task.question,
        code if last.language == "python" else "",
        value,
        context="\n".join((task.context, task.sources.quoted, task.options, *earlier)).strip(),
        inputs=tuple(sorted(given - {""})),
    )


async def _run_case(work: Work, outcome: Outcome, case: Case) -> None:
    from workings.grading import grade_async

    if not outcome.computed:
        raise RejectedError("there is no program to test")
    *before, last = outcome.derivation
    if last.program.language not in ("python", "javascript"):
        raise UsageError("Test cases need a program in Python or JavaScript. Use one of those.")
    code = f"answer = [{case.call}]"  # in a list, so that None is a value
    if not last.program.in_session:
        code = f"{last.program.code}\n{code}"
    program = dataclasses.replace(last.program, code=code)
    previous = before[-1].run.value if before else None
    run = (await work.runner.run(program, previous=previous, seed=work.settings.seed)).run
    work.runner.return_to(last)
    if not (run.has_value and isinstance(run.value, list) and len(run.value) == 1):
        raise RejectedError(f"the test `{case.call}` failed: {run.error}")
    found, expected = plain(run.value[0]), case.expected
    same = type(found) is type(expected) and found == expected
    exact = isinstance(expected, str | bool | None) or isinstance(found, str)
    exact = exact or (isinstance(found, int) and isinstance(expected, int) and found != expected)
    if not same and (exact or not await grade_async(found, expected, tolerance=1e-9)):
        shown = excerpt(as_text([found])[1:-1], 200)
        raise RejectedError(f"`{case.call}` gave {shown}, and should give {expected!r}")
