"""The caller's own checks, which doubt a value as the built-in ones do."""

import dataclasses
import inspect
import logging
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any, TypeAlias

from workings.core.answers import Answer, Input
from workings.core.errors import UsageError
from workings.core.loop import in_users_thread
from workings.core.steps import Finding
from workings.core.text import excerpt
from workings.runtime.outcome import Outcome

log = logging.getLogger("workings")

_Verdict: TypeAlias = bool | str | Finding | Iterable[str | Finding] | None
Check: TypeAlias = Callable[[Answer], _Verdict | Awaitable[_Verdict]]

_MOST_CHARACTERS = 2000


def as_checks(given: object) -> tuple[Check, ...]:
    """Refuse what is not a list of checks, before any work is spent on an answer."""
    checks = tuple(given) if isinstance(given, Iterable) else (None,)
    if not all(map(callable, checks)):
        raise UsageError("checks= takes True, False, or a list of functions: checks=[my_check].")
    return checks


class OwnChecks:
    """The checks of one question, and the values that they have seen."""

    def __init__(self, checks: Sequence[Check], question: str, inputs: tuple[Input, ...]) -> None:
        self._checks, self._question, self._inputs = checks, question, inputs
        self._seen: list[Outcome] = []

    async def apply(self, outcome: Outcome, text: str) -> Outcome:
        """The outcome with their findings, or else with their names among its evidence."""
        self._seen.append(outcome)
        answer = Answer(
            question=self._question,
            status="answered",
            candidate=outcome.value,
            text=text,
            computed=outcome.computed,
            findings=outcome.findings,
            inputs=self._inputs,
            derivation=outcome.derivation,
            part=outcome.part,
            provenance=outcome.provenance,
        )
        found = [finding for check in self._checks for finding in await _findings(check, answer)]
        if found:
            new = (finding for finding in found if finding not in outcome.findings)
            findings = (*outcome.findings, *new)
            return dataclasses.replace(outcome, findings=findings, confidence="doubtful")
        said = f"It passed your own checks: {', '.join(map(_name, self._checks))}."
        evidence = tuple(dict.fromkeys((*outcome.evidence, said)))
        return dataclasses.replace(outcome, evidence=evidence)

    def has_seen(self, outcome: Outcome) -> bool:
        """Whether this very value, from these programs, has been checked."""
        return any(each.value is outcome.value and each.code == outcome.code for each in self._seen)


async def _findings(check: Check, answer: Answer) -> list[Finding]:
    """A check that breaks has not passed, and must not cost the user the value either."""
    name = _name(check)
    try:
        verdict: Any = await in_users_thread(_called, check, answer)
        verdict = await verdict if inspect.isawaitable(verdict) else verdict
        if isinstance(verdict, str | Finding):
            verdict = [verdict]
        elif not isinstance(verdict, Iterable):  # which includes NumPy's own True and False
            passed = verdict is None or bool(verdict)
            verdict = [] if passed else [inspect.getdoc(check) or f"It fails the check {name}."]
        return [_finding(name, each) for each in verdict if each != ""]
    except AssertionError as error:
        return [_finding(name, str(error) or f"It fails the check {name}.")]
    except Exception as error:
        log.debug("The check %s failed", name, exc_info=True)
        said = f"Your check {name} could not judge it: {type(error).__name__}: {error}"
        return [_finding("check_failed", said)]


def _called(check: Check, answer: Answer) -> Any:
    """A generator does its work when it is read, so that happens in the thread too."""
    verdict = check(answer)
    return list(verdict) if inspect.isgenerator(verdict) else verdict


def _finding(kind: str, said: object) -> Finding:
    if isinstance(said, str):
        return Finding(kind=kind, message=excerpt(said, _MOST_CHARACTERS))
    if not (isinstance(said, Finding) and isinstance(said.message, str)):
        raise TypeError(f"it gave a {type(said).__name__}. Return a message, a Finding or None.")
    return said


def _name(check: Check) -> str:
    name = getattr(getattr(check, "func", check), "__name__", type(check).__name__)
    return "own_check" if name == "<lambda>" else str(name)
