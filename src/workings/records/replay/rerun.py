"""Running a record's programs again, with no model."""

import asyncio
import functools
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import Any

from workings.confidence import Audit, audit_answer
from workings.confidence.audit import earlier_cells_needed
from workings.core.answers import Answer, Input
from workings.core.errors import UsageError
from workings.core.loop import in_data_thread
from workings.core.settings import SANDBOX_SETTINGS, Settings, load_settings
from workings.core.steps import Execution, Program
from workings.core.tools import Tool
from workings.formats import call_text
from workings.inputs import POSTGRES_TOOL, Sources
from workings.records.record import Record
from workings.records.replay import differences
from workings.records.replay.corrections import corrections
from workings.records.replay.drift import Drift, Trials
from workings.records.replay.locate_inputs import is_server, open_inputs
from workings.records.replay.parameters import with_values
from workings.records.replay.result import Attempt, Replay, result_of, stage_notes
from workings.runtime import Outcome, RecordedTools, Runner, joined_stages
from workings.sandbox import Sandbox, check_now, sandbox_for, shared_sandbox, warm
from workings.tools import as_tools

MAX_PROGRAMS = 1000


@dataclass(frozen=True, slots=True, kw_only=True)
class Changes:
    """What a caller wants to be different. `workings.replay` describes each."""

    inputs: Mapping[str, Any] = field(default_factory=dict)
    reading: Mapping[str, Any] = field(default_factory=dict)
    values: Mapping[str, Any] = field(default_factory=dict)
    tools: Sequence[Tool] = ()
    now: datetime | date | None = None
    force: bool = False
    audit: bool | None = None


async def replay_record(
    record: Record, folder: Path | None, changes: Changes, sandbox: Sandbox | None
) -> Replay:
    """Replay a record that lies in `folder`. It has no say in the sandbox or its limits."""
    if not isinstance(sandbox, Sandbox | None):
        raise UsageError(f"sandbox= takes a workings.Sandbox, not {type(sandbox).__name__}.")
    answer, sandbox = record.answer, sandbox or default_sandbox()
    attempt = Attempt(record, executions_of(answer), time.perf_counter(), answer.inputs)
    if not attempt.old:
        why = answer.error or "The model only stated its value."
        return result_of(
            attempt.stopped("no_code", f"The record has no computed value to repeat. {why}")
        )
    programs, attempt.changes = with_values([each.program for each in attempt.old], changes.values)
    if answer.inputs:
        warm(sandbox, tables=any(each.kind in ("table", "database") for each in answer.inputs))
    code = "\n".join(program.code for program in programs)
    opening = functools.partial(open_inputs, sandbox=sandbox, reading=changes.reading, code=code)
    sources = await in_data_thread(opening, answer.inputs, changes.inputs, folder)
    drift = await asyncio.to_thread(_compare_inputs, attempt, sources, programs, changes)
    await _run_and_compare(attempt, drift, programs, changes, sources, sandbox)
    attempt.stops, attempt.notes = drift.stops, attempt.notes + drift.notes
    if attempt.stops and not changes.force:
        attempt.new.clear()  # their value is in doubt, so it is kept nowhere
        stops = " ".join(attempt.stops)
        mend = "Mend the data, ask again, or go on regardless with --force (force=True in Python)."
        return result_of(attempt.stopped("changed_input", f"Stopped. {stops} {mend}"))
    if _is_audited(attempt, changes, sources):
        attempt.audit = await _audit(attempt, sources, sandbox)
    return result_of(attempt)


async def _audit(attempt: Attempt, sources: Sources, sandbox: Sandbox) -> Audit:
    """Each stage of a chain is audited against its own instruction, as it was the first time."""
    answer = attempt.record.answer
    earlier, own = attempt.new[: len(answer.earlier)], attempt.new[len(answer.earlier) :]
    audit = functools.partial(audit_answer, earlier=earlier, sources=sources, sandbox=sandbox)
    if not (notes := stage_notes(answer)):
        return await audit(answer.question, derivation=own, part=answer.part)
    stages = []
    for number, note in enumerate(notes, 1):
        derivation = tuple(own[:number])
        found = await audit(note.message.partition(": ")[2], derivation=derivation)
        stages.append(
            Outcome(
                derivation=derivation,
                findings=found.findings,
                evidence=found.evidence,
                provenance=found.provenance,
            )
        )
    whole = joined_stages(stages)
    return Audit(whole.findings, whole.evidence, whole.provenance or found.provenance)


def executions_of(answer: Answer) -> tuple[Execution, ...]:
    """What must run to repeat an answer; for a failed one, its last try, if that stood alone."""
    executions = (*answer.earlier, *answer.derivation)
    tried = [step for step in answer.steps if isinstance(step, Execution)][-1:]
    if not executions and answer.status == "failed":
        alone = (e for e in tried if not (e.program.in_session or e.program.input_name))
        executions = tuple(each for each in alone if not each.run.has_value)
    if len(executions) > MAX_PROGRAMS:
        raise UsageError(
            f"The record has {len(executions):,} programs, and the limit is {MAX_PROGRAMS:,}. "
            "Ask the question in a shorter conversation."
        )
    return executions


def default_sandbox(**limits: Any) -> Sandbox:
    """A sandbox by the user's own settings, kept warm from one replay to the next."""
    settings = load_settings(**limits)
    chosen = Settings(**{name: getattr(settings, name) for name in SANDBOX_SETTINGS})
    return shared_sandbox() if chosen == Settings() else _kept_sandbox(chosen)


_kept_sandbox = functools.lru_cache(maxsize=4)(sandbox_for)


def _is_audited(attempt: Attempt, changes: Changes, sources: Sources) -> bool:
    """A server whose answers come from the record can't be asked anything else."""
    recorded, database = attempt.record.answer, sources.database
    if attempt.failure or not (sources.inputs and attempt.new[-1].run.has_value):
        return False
    if database and database.engine == "postgresql" and not database.server:
        return False
    settings = load_settings()
    switches = (recorded.settings.get(name, True) for name in ("audit", "checks"))
    is_on = settings.audit and settings.checks and all(switches)
    return is_on if changes.audit is None else changes.audit


def _compare_inputs(
    attempt: Attempt, sources: Sources, programs: Sequence[Program], changes: Changes
) -> Drift:
    new = {each.name: each for each in sources.inputs}
    changed = []
    for old in attempt.inputs:
        if change := _change_in(old, new[old.name], changes):
            attempt.changes.append(change)
            changed.append(old)
    drift = Drift(changed, sources, _relied_on(attempt, programs) if changed else ())
    drift.compare_form()
    attempt.corrections = [] if changes.reading else corrections(attempt.inputs, sources)
    attempt.notes += attempt.corrections
    attempt.inputs = sources.inputs
    return drift


def _relied_on(attempt: Attempt, programs: Sequence[Program]) -> Sequence[Program]:
    """The programs, without a conversation's earlier ones that this value doesn't depend on."""
    count = len(attempt.record.answer.earlier)
    if not 0 < count < len(programs):
        return programs
    earlier, own = attempt.old[:count], attempt.old[count:]
    kept = {id(each) for each in (*earlier_cells_needed(earlier, own), *own)}
    return [program for program, old in zip(programs, attempt.old, strict=True) if id(old) in kept]


async def _run_and_compare(
    attempt: Attempt,
    drift: Drift,
    programs: list[Program],
    changes: Changes,
    sources: Sources,
    sandbox: Sandbox,
) -> None:
    """A live tool may act on the world, so with one, the data is judged before any program runs."""

    async def compare() -> None:
        if not drift.stops:
            last, part = attempt.old[-1].run, attempt.record.answer.part
            await drift.compare_contents(Trials(sandbox, sources, attempt.new, last, part))

    if changes.tools:
        await compare()
    if changes.force or not drift.stops:
        await _run(attempt, programs, changes, sources, sandbox)
    if not (changes.tools or attempt.failure):
        await compare()


def _change_in(old: Input, new: Input, changes: Changes) -> str | None:
    if is_server(old) and new is not old:
        return "The database server is asked afresh."
    if old.sha256 != new.sha256:
        was, now = (f"{each.source or 'data'} ({each.sha256[:8]})" for each in (old, new))
        return f"The input {old.name} is {now}, where it was {was}: its hash differs."
    if changes.reading and old.kind == "table" and old.details != new.details:
        return f"The input {old.name} is read with other options."
    return None


async def _run(
    attempt: Attempt, programs: list[Program], changes: Changes, sources: Sources, sandbox: Sandbox
) -> None:
    recorded, live = RecordedTools(attempt.old), {tool.name for tool in changes.tools}
    stand_ins = recorded.tools([POSTGRES_TOOL] * any(map(is_server, sources.inputs)))
    tools = as_tools([*changes.tools, *(tool for tool in stand_ins if tool.name not in live)])
    runner = Runner(sandbox, sources, tools)
    now = None if changes.now is None else check_now(changes.now)
    try:
        for old, program in zip(attempt.old, programs, strict=True):
            execution = await runner.run(
                program,
                previous=attempt.new[-1].run.value if attempt.new else None,
                seed=old.run.seed,
                now=now or old.run.now,
                trace=bool(old.run.trace),
            )
            attempt.new.append(execution)
            if execution.run.status != "ok" or recorded.unrecorded:
                break
    finally:
        await runner.aclose()
    attempt.changes += [f"The tool {name} is called afresh." for name in sorted(live)]
    attempt.changes += [f"The clock is set to {now:%Y-%m-%d %H:%M}."] if now else []
    attempt.notes += _what_was_kept(attempt, recorded, sandbox, has_own_clock=bool(now))
    if call := recorded.unrecorded:
        mend = "the database with --db" if call.name == POSTGRES_TOOL else "tools= in Python"
        attempt.stopped(
            "unrecorded_call",
            f"Stopped. The program calls {call_text(call)}, and the record has no result for "
            f"that. Ask again, or pass {mend}.",
        )


def _what_was_kept(
    attempt: Attempt, recorded: RecordedTools, sandbox: Sandbox, *, has_own_clock: bool
) -> list[str]:
    """What a new value still owes to the old occasion, and what the record was not granted."""
    notes = [f"T{limit[1:]}" for limit in differences.wider_limits(attempt.old, sandbox.limits)]
    if attempt.changes and recorded.served:
        names = ", ".join(sorted(recorded.served))
        notes.append(f"The results of {names} are those in the record, and may be out of date.")
    then = attempt.old[-1].run.now
    reads_clock = any(differences.READS_CLOCK.search(each.program.code) for each in attempt.old)
    if attempt.changes and then and reads_clock and not has_own_clock:
        notes.append(f"The program's clock still says {then:%Y-%m-%d}. --now sets another time.")
    return notes
