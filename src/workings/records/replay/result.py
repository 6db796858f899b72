"""What a replay came to: an answer in its own right, set against the recorded one."""

import contextlib
import dataclasses
import re
import time
from dataclasses import dataclass, field
from typing import Any, Self

from workings.confidence import Audit
from workings.core.answers import Answer, Input
from workings.core.errors import UsageError
from workings.core.runs import Run
from workings.core.steps import Execution, Finding, Note
from workings.formats import answer_text, as_shown, brief, fill_template
from workings.records.record import Record
from workings.records.replay import differences
from workings.records.replay.older_values import same_result
from workings.runtime import parts_of

_OLD_DOUBT = "When it was first answered: "


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Replay(Answer):
    """The answer that a record's programs give now. It can be saved like any other.

    One that stopped has the status `failed`, with the failure `changed_input` or `unrecorded_call`.

    Attributes:
        identical: Whether nothing was changed, and the result is exactly the recorded one.
        changes: What was different going in: other data, or a value that was set.
        differences: How the result differs from the recorded one, and the likely cause.
        notes: What else a reader should know, such as what could not be compared.
    """

    identical: bool = False
    changes: tuple[str, ...] = ()
    differences: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        how = "identical" if self.identical else "changed" if self.changes else "differs"
        return f"<Replay {self.status}, {how}: {str(self)[:200]}>"


@dataclass(slots=True)
class Attempt:
    """A replay while it is under way. `stops` are what is wrong with its data."""

    record: Record
    old: tuple[Execution, ...]
    started: float
    inputs: tuple[Input, ...]
    new: list[Execution] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    stops: list[str] = field(default_factory=list)
    corrections: list[str] = field(default_factory=list)
    audit: Audit | None = None
    failure: str | None = None
    error: str | None = None

    def stopped(self, failure: str, error: str) -> Self:
        self.failure, self.error = failure, error
        return self


def result_of(attempt: Attempt) -> Replay:
    """Judge an attempt that has run as far as it can."""
    recorded = attempt.record.answer
    value = None if attempt.failure else _value(attempt)
    found = _differences(attempt, value)
    is_identical = bool(attempt.new) and not (found or attempt.changes)
    if is_identical:
        attempt.notes += differences.beside_the_value(attempt.old, attempt.new)
    elif attempt.new and not attempt.changes:
        clean = [each for each in attempt.new if each.run.status == "ok"]
        found += differences.beside_the_value(attempt.old, clean)
        run = attempt.new[-1].run
        found += attempt.corrections or differences.likely_causes(attempt.record, attempt.old, run)
        attempt.notes = [note for note in attempt.notes if note not in attempt.corrections]
    earlier = 0 if attempt.failure else len(recorded.earlier)
    remarks = [Note(kind="replay", message=text) for text in (*attempt.changes, *attempt.notes)]
    return Replay(
        question=recorded.question,
        model=recorded.model,
        strategy=recorded.strategy,
        settings=recorded.settings,
        inputs=attempt.inputs,
        steps=(*remarks, *stage_notes(recorded), *attempt.new[earlier:]),
        earlier=tuple(attempt.new[:earlier]),
        derivation=() if attempt.failure else tuple(attempt.new[earlier:]),
        seconds=time.perf_counter() - attempt.started,
        identical=is_identical,
        changes=tuple(attempt.changes),
        differences=tuple(found),
        notes=tuple(attempt.notes),
        **_standing(attempt, value, is_identical),
    )


def stage_notes(answer: Answer) -> list[Note]:
    """The note that began each stage of a chain, if there is one for each of its programs."""
    notes = (step for step in answer.steps if isinstance(step, Note) and step.kind == "stage")
    own = list({note.message: note for note in notes}.values())  # a vote repeats them
    return own if len(own) == len(answer.derivation) else []


def _value(attempt: Attempt) -> Any:
    """The value that the last run gives, or None once the attempt is marked as failed."""
    run, old, part = attempt.new[-1].run, attempt.old[-1].run, attempt.record.answer.part
    if run.status != "ok":
        missing = differences.missing_package(attempt.record, run)
        attempt.stopped(run.status, missing or f"The program failed. {run.error}")
    elif not run.has_value:
        attempt.stopped("no_value", "The program gave no value.")
    elif part and (part not in parts_of(run) or _shape(run, part) != _shape(old, part)):
        attempt.stopped(
            "changed_input",
            "Stopped. The value was one of several that the program gave, and it now gives more "
            "or fewer, so it is not clear which is meant. Ask again.",
        )
    else:
        return _picked(attempt, run)
    return None


def _shape(run: Run, part: str) -> Any:
    """What must stay the same for a part's number to mean the same thing."""
    if part.startswith("item") and isinstance(run.value, dict):
        return list(run.value)
    return [name for name in parts_of(run) if name and name[:4] == part[:4]]


def _picked(attempt: Attempt, run: Run) -> Any:
    answer = attempt.record.answer
    value, recorded = (
        parts_of(each).get(answer.part) if answer.part else each.value
        for each in (run, attempt.old[-1].run)
    )
    return differences.as_asked_for(value, recorded, answer.candidate)


def _differences(attempt: Attempt, value: Any) -> list[str]:
    if not attempt.new:
        return list(attempt.stops)
    answer, old = attempt.record.answer, attempt.old[-1].run
    if not old.has_value:
        new = attempt.new[-1].run
        if (new.status, new.error_type, new.has_value) == (old.status, old.error_type, False):
            return []
        now = f"gives {brief(value)}" if new.has_value else f"ends in {new.status}"
        return [f"The program gave no value ({old.status}), and now {now}."]
    recorded = _picked(attempt, old)
    if attempt.failure:
        return [f"The value was {brief(recorded)}, and now there is none."]
    if not same_result(recorded, value):
        return [differences.between_values(recorded, value)]
    if answer.status != "failed" and not differences.could_become(value, answer.candidate):
        return [
            f"The record states {brief(answer.candidate)}, but its program gives {brief(value)}."
        ]
    return []


def _standing(attempt: Attempt, value: Any, is_identical: bool) -> dict[str, Any]:
    """What can be said for the value. Words and evidence about the old one don't carry over."""
    old = attempt.record.answer
    if attempt.failure:
        return {"status": "failed", "failure": attempt.failure, "error": attempt.error}
    standing = {"candidate": value, "computed": True, "part": old.part}
    audit, programs = attempt.audit, [each.program for each in attempt.new]
    # The old audit's counts and other values are superseded by a new one, or by new data.
    kept = [each for each in old.findings if not each.advice or (is_identical and not audit)]
    if is_identical:
        standing |= {"explanation": old.explanation, "provenance": old.provenance}
    else:
        kept = [
            *(Finding(kind="changed_input", message=stop) for stop in attempt.stops),
            *(
                dataclasses.replace(f, message=_OLD_DOUBT + f.message.removeprefix(_OLD_DOUBT))
                for f in kept
            ),
        ]
        standing["explanation"] = _sentence(old, as_shown(value, programs, attempt.inputs))
    findings = audit.beside(kept) if audit else tuple(kept)
    evidence = old.evidence if is_identical else ()
    if audit:
        standing["provenance"] = audit.provenance
        evidence = evidence if is_identical and old.provenance else (*evidence, *audit.evidence)
    stands = is_identical and bool(findings) == bool(old.findings)
    level = old.confidence if stands else "doubtful" if findings else "unchecked"
    standing |= {"findings": findings, "evidence": evidence, "confidence": level}
    if old.status != "answered" and old.derivation:  # a value that was withheld stays so
        return standing | {"status": old.status, "failure": old.failure, "error": old.error}
    return standing | {"status": "answered", "text": answer_text(value, programs, attempt.inputs)}


def _sentence(answer: Answer, value: Any) -> str | None:
    """The caller's template filled again, unless it has figures of its own that may be stale."""
    template = answer.settings.get("template")
    if isinstance(template, str) and not re.search(r"\d", re.sub(r"\{[^{}]*\}", "", template)):
        with contextlib.suppress(UsageError):
            return fill_template(template, value)
    return None
