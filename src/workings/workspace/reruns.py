"""Running stored answers again, with no model: on new files, or for the rows behind them."""

import dataclasses
import re
from collections.abc import AsyncIterator, Sequence
from datetime import datetime
from typing import Any

from workings.core.answers import Answer, Input
from workings.core.errors import UsageError
from workings.core.lineage import SourceRows
from workings.core.steps import Execution
from workings.records import Record
from workings.records.replay import READS_CLOCK, Changes, Replay, replay_record
from workings.workspace.analysis import Analysis, check_room
from workings.workspace.contents import Contents, Origin, StoredAnswer, StoredFile
from workings.workspace.files import arguments_for
from workings.workspace.retyped import stale_figure

_ADVICE_FOR_THE_COMMAND = re.compile(r"\s*Mend the data\b.*", re.DOTALL)


async def rerun(
    analysis: Analysis, ids: Sequence[str] | None, *, force: bool = False
) -> AsyncIterator[StoredAnswer]:
    """Compute answers again on the present files, in order. By default, all that are out of date.

    One that stops or fails is stored too, and does not stop the others.
    """
    contents = await analysis.contents()
    stale = [
        each for each in contents.current.values() if each.programs and contents.out_of_date(each)
    ]
    chosen = stale if ids is None else [contents.answer(id) for id in dict.fromkeys(ids)]
    if not all(each.programs for each in chosen):
        raise UsageError("That answer has no computed value to repeat. Ask it again.")
    for stored in sorted(chosen, key=lambda each: each.turn):
        yield await rerun_one(analysis, stored, "rerun", force=force)


async def with_source_rows(analysis: Analysis, contents: Contents, stored: StoredAnswer) -> Answer:
    """An answer that has all its source rows, from the files that it had, if they can be had."""
    record = await analysis.record(stored)
    answer = record.answer
    if not (stored.programs and answer.provenance and answer.provenance.rows):
        return answer
    if all(len(each.preview) == each.count for each in answer.provenance.rows):
        rows = [_whole(each) for each in answer.provenance.rows]
        return dataclasses.replace(
            answer, provenance=dataclasses.replace(answer.provenance, rows=tuple(rows))
        )
    again = await _replay(analysis, record, contents.files_of(stored), force=True, audit=True)
    if again.text != answer.text or not again.provenance or again.provenance.unknown:
        return answer
    return dataclasses.replace(answer, provenance=again.provenance)


def _whole(rows: SourceRows) -> SourceRows:
    return dataclasses.replace(rows, load=lambda: rows.preview)


async def rerun_one(
    analysis: Analysis, stored: StoredAnswer, origin: Origin, *, force: bool = False
) -> StoredAnswer:
    """Store what an answer's program gives now, after the present versions of those it needs."""
    contents = await analysis.contents()
    check_room(contents)
    record, turns = await analysis.record(stored), _turns_behind(contents, stored)
    answer = record.answer
    before = [(await analysis.record(contents.current[turn])).answer for turn in turns]
    # Another answer may since have been edited to use a file that this one never had.
    inputs = {each.name: each for one in (*before, answer) for each in one.inputs}
    earlier = _as_cells([cell for each in before for cell in each.derivation])
    answer = dataclasses.replace(
        answer,
        inputs=tuple(inputs.values()),
        earlier=earlier,
        derivation=_as_cells(answer.derivation) if earlier else answer.derivation,
    )
    if not force and (why := await stale_figure(analysis, contents, stored, record.answer)):
        return await analysis.keep(
            contents, _stopped(answer, f"Stopped. {why}"), origin, stored, turns
        )
    settings = analysis.setup.settings
    result = await _replay(
        analysis,
        dataclasses.replace(record, answer=answer),
        contents.current_files,
        force=force,
        audit=settings.audit and settings.checks,
        is_today=origin == "rerun",
    )
    if result.error:
        result = dataclasses.replace(result, error=_ADVICE_FOR_THE_COMMAND.sub("", result.error))
    return await analysis.keep(contents, result, origin, stored, turns)


def _turns_behind(contents: Contents, stored: StoredAnswer) -> list[int]:
    """The turns that an answer builds on, and those that their present versions build on."""
    wanted = {turn for turn, _ in stored.builds_on}
    for turn, each in reversed(contents.current.items()):
        if turn in wanted:
            wanted |= {earlier for earlier, _ in each.builds_on}
    return [turn for turn, each in contents.current.items() if turn in wanted and each.programs]


def _as_cells(executions: Sequence[Execution]) -> tuple[Execution, ...]:
    return tuple(
        dataclasses.replace(each, program=dataclasses.replace(each.program, in_session=True))
        for each in executions
    )


async def _replay(
    analysis: Analysis,
    record: Record,
    files: Sequence[StoredFile],
    *,
    force: bool,
    audit: bool,
    is_today: bool = False,
) -> Replay:
    """With `is_today`, a program that reads the clock sees the present, and not its own day."""
    answer, data = record.answer, arguments_for(await analysis.opened(files))
    present: dict[str, dict[str, Any]] = {
        "table": data["tables"],
        "file": data["files"],
        "document": {name: each.path for name, each in data["documents"].items()},
        "database": {"db": data["db"]} if data["db"] else {},
    }
    inputs = [each for each in answer.inputs if each.name in present[each.kind]]
    code = "\n".join(each.program.code for each in (*answer.earlier, *answer.derivation))
    for each in answer.inputs:
        if each not in inputs and _may_use(code, each):
            return _stopped(
                answer, f"Stopped. It needs {each.name}, from {each.source}, which is gone."
            )
    changes = Changes(
        inputs={e.name: present[e.kind][e.name] for e in inputs if "member" not in e.details},
        # With options of its own, a replay takes another reading of the same bytes as meant.
        reading={"max_file_mb": analysis.reader.max_file_mb},
        now=datetime.now().astimezone() if is_today and READS_CLOCK.search(code) else None,
        force=force,
        audit=audit,
    )
    record = dataclasses.replace(record, answer=dataclasses.replace(answer, inputs=tuple(inputs)))
    try:
        return await replay_record(record, None, changes, analysis.setup.sandbox)
    except UsageError as error:  # such as a package that is missing
        return _stopped(answer, str(error))


def _stopped(answer: Answer, error: str) -> Replay:
    return Replay(
        question=answer.question,
        status="failed",
        failure="changed_input",
        error=error,
        model=answer.model,
        strategy=answer.strategy,
    )


def _may_use(code: str, given: Input) -> bool:
    names = [given.name, *(each["name"] for each in given.details.get("tables", ()))]
    return any(re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", code) for name in names)
