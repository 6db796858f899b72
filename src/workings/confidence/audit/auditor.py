"""Runs what the probes offer, within a budget, and reports the choices that change the value."""

import asyncio
import functools
import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from workings.confidence.audit.advice import ADVICE
from workings.confidence.audit.comparison import is_same, outcome_text
from workings.confidence.audit.probe import (
    Checked,
    Deferred,
    Lookup,
    NotTried,
    Offer,
    Probe,
    Subject,
    Trial,
)
from workings.confidence.audit.reruns import RerunFailedError, Reruns
from workings.core.errors import WorkingsError
from workings.core.lineage import Provenance
from workings.core.steps import Alternative, Finding
from workings.core.text import printable
from workings.formats import as_shown, as_text
from workings.sandbox import Sandbox

MAX_RERUNS = 60
MAX_RERUNS_ON_A_SERVER = 12
MAX_FINDINGS = 4
_NOT_TRACED = "The program's use of the data could not be followed."
# These say more about the same cause than the free checks can, so it is told only by them.
_EXPLAIN_A_MISSING_VALUE = ("absent_value", "empty_result", "other_spellings")

log = logging.getLogger("workings")


@dataclass(frozen=True, slots=True)
class Audit:
    """What an audit found, what it tried to no effect, and where the value came from."""

    findings: tuple[Finding, ...]
    evidence: tuple[str, ...]
    provenance: Provenance

    def beside(self, others: Sequence[Finding]) -> tuple[Finding, ...]:
        """Its findings, and then those of the free checks that tell of another cause."""
        if any(each.kind in _EXPLAIN_A_MISSING_VALUE for each in self.findings):
            others = [each for each in others if each.kind not in ("absent_value", "no_rows")]
        return (*self.findings, *others)


@dataclass(slots=True)
class Auditor:
    """One audit, while it is under way. `seconds` is its budget."""

    subject: Subject
    sandbox: Sandbox
    seconds: float
    _reruns_left: int = MAX_RERUNS
    _deadline: float = 0.0
    _findings: dict[str, Finding] = field(default_factory=dict)
    _absent: list[str] = field(default_factory=list)
    _harmless: list[str] = field(default_factory=list)
    _not_tried: list[str] = field(default_factory=list)
    _rests_on: list[str] = field(default_factory=list)
    _provenance: Provenance | None = None

    async def run(self, probes: Sequence[Probe]) -> Audit:
        """Take each offer in turn. What follows from a lookup comes before the rest."""
        database = self.subject.sources.database
        if database and database.engine == "postgresql":
            self._reruns_left = MAX_RERUNS_ON_A_SERVER
        self._deadline = time.monotonic() + self.seconds
        reruns = Reruns(self.subject, self.sandbox)
        try:
            for probe in probes:
                queue = deque(await self._offers(functools.partial(probe, self.subject)))
                while queue:
                    queue.extendleft(reversed(await self._take(queue.popleft(), reruns)))
        finally:
            await reruns.aclose()
        return self._report()

    async def _take(self, offer: Offer, reruns: Reruns) -> list[Offer]:
        match offer:
            case Provenance():
                self._provenance = self._provenance or offer
            case Checked(about):
                self._absent.append(about)
            case NotTried(about):
                self._not_tried.append(about)
            case Deferred(offers):
                return await self._offers(offers)
            case Lookup():
                return await self._look_up(offer, reruns)
            case Trial() if (offer.cause or offer.kind) not in self._findings:
                await self._try(offer, reruns)
        return []

    async def _look_up(self, lookup: Lookup, reruns: Reruns) -> list[Offer]:
        try:
            facts = await reruns.value_of(lookup.codes, self._spend(share=0.5))
        except (RerunFailedError, WorkingsError) as error:
            log.debug("The audit could not look for %s: %s", lookup.about, error)
            if failed := lookup.failed:
                return await self._offers(failed)
            return [NotTried(lookup.about and f"looking for {lookup.about}")]
        return await self._offers(lambda: lookup.then(facts)) or [Checked(lookup.about)]

    async def _try(self, trial: Trial, reruns: Reruns) -> None:
        if trial.codes is None and trial.options is None:
            if trial.settled:
                self._rests_on.append(trial.seen)
            else:
                self._found(trial, trial.seen, None)
            return
        try:
            other = await self._other_value(trial, reruns)
        except (RerunFailedError, WorkingsError) as error:
            log.debug("The audit could not try %s: %s", trial.tried, error)
            if trial.stands_untried:
                self._found(trial, trial.seen, None)
            elif not trial.settled:
                self._not_tried.append(trial.tried)
            return
        if await asyncio.to_thread(is_same, self.subject.value, other):
            self._harmless.append(trial.tried)
            return
        outcome = await asyncio.to_thread(self._difference, trial, other)
        if outcome is None:
            return
        pause = "" if outcome.startswith("it is") or trial.otherwise.endswith(",") else ","
        message = f"{trial.seen} {trial.otherwise}{pause} {outcome}."
        if trial.settled:
            self._rests_on.append(message)
        else:
            self._found(trial, message, await asyncio.to_thread(self._alternative, trial, other))

    async def _other_value(self, trial: Trial, reruns: Reruns) -> Any:
        subject, timeout = self.subject, self._spend()
        if trial.options is None or trial.table is None:
            return await reruns.value_of(trial.codes or subject.codes, timeout, part=subject.part)
        sources = await asyncio.to_thread(subject.sources.reread, trial.table, trial.options)
        on_other_reading = Reruns(subject, self.sandbox, sources)
        try:
            return await on_other_reading.value_of(subject.codes, timeout, part=subject.part)
        finally:
            await on_other_reading.aclose()

    def _difference(self, trial: Trial, other: Any) -> str | None:
        if trial.matters and not trial.matters(other):
            return None
        return outcome_text(self._as_shown(other), self._as_shown(self.subject.value))

    def _as_shown(self, value: Any) -> Any:
        programs = (cell.program for cell in self.subject.cells)
        return as_shown(value, programs, self.subject.sources.inputs)

    def _alternative(self, trial: Trial, value: Any) -> Alternative:
        program = None
        if codes := trial.codes:
            earlier = self.subject.earlier
            is_own = codes[:earlier] == self.subject.codes[:earlier]
            program = "\n\n".join(codes[earlier:] if is_own else codes)
        options = None if trial.options is None else dict(trial.options)
        text = as_text(self._as_shown(value))
        return Alternative(
            value=value, text=text, program=program, table=trial.table, options=options
        )

    def _found(self, trial: Trial, message: str, alternative: Alternative | None) -> None:
        self._findings[trial.cause or trial.kind] = Finding(
            kind=trial.kind,
            message=printable(message),
            line=trial.line,
            alternative=alternative,
            advice=trial.advice or ADVICE[trial.kind],
            strong=trial.strong,
        )

    def _spend(self, share: float = 1.0) -> float:
        """Take one rerun from the budget, and return the seconds that it may use."""
        self._reruns_left -= 1
        left = self._deadline - time.monotonic()
        if self._reruns_left < 0 or left < 0.01:
            raise RerunFailedError("The audit's budget is spent.")
        return min(left * share, self.sandbox.limits.timeout)

    async def _offers(self, offering: Callable[[], Iterable[Offer]]) -> list[Offer]:
        """Probes read whole columns, so they run off the event loop."""
        offers: list[Offer] = []
        try:
            await asyncio.to_thread(lambda: offers.extend(offering()))
        except Exception:  # facts come from the sandbox, and no probe may cost the user an answer
            log.debug("A probe of the audit failed.", exc_info=True)
            self._not_tried.append("a check that failed on this program")
        return offers

    def _report(self) -> Audit:
        distinct: dict[str, Finding] = {}
        has_other_value = any(finding.alternative for finding in self._findings.values())
        for finding in self._findings.values():  # two with the same other value have one cause
            other = finding.alternative
            if finding.kind == "empty_result" and not other and has_other_value:
                continue
            distinct.setdefault(other.text if other else finding.message, finding)
        ranked = sorted(distinct.values(), key=lambda finding: not finding.strong)
        evidence = [
            *self._rests_on,
            _listed("Tried, and made no difference", self._harmless),
            _listed("Looked for, and not found", self._absent),
            _listed("Could not be tried", self._not_tried),
        ]
        return Audit(
            findings=tuple(ranked[:MAX_FINDINGS]),
            evidence=tuple(printable(each) for each in evidence if each),
            provenance=self._provenance or Provenance(unknown=_NOT_TRACED),
        )


def _listed(heading: str, items: list[str]) -> str:
    """What was looked for in several places is told once: "repeated rows in orders, items"."""
    places: dict[tuple[str, str], list[str]] = {}
    for item in dict.fromkeys(filter(None, items)):
        what, word, where = item.partition(" in ")
        places.setdefault((what, word), []).append(where)
    told = "; ".join(f"{what}{word}{', '.join(each)}" for (what, word), each in places.items())
    return f"{heading}: {told}." if told else ""
