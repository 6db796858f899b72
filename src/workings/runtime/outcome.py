"""What one try at a question came to."""

from dataclasses import dataclass
from typing import Any

from workings.core.answers import Confidence
from workings.core.lineage import Provenance
from workings.core.steps import Execution, Finding


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Outcome:
    """A value with its derivation, or a failure. The fields mean what they do on an `Answer`."""

    value: Any = None
    derivation: tuple[Execution, ...] = ()
    part: str | None = None
    findings: tuple[Finding, ...] = ()
    confidence: Confidence = "unchecked"
    evidence: tuple[str, ...] = ()
    failure: str | None = None
    error: str | None = None
    provenance: Provenance | None = None

    @property
    def computed(self) -> bool:
        """Whether a program produced the value."""
        return bool(self.derivation) and self.failure is None

    @property
    def code(self) -> str:
        """The programs that produced the value, as one text."""
        return "\n".join(each.program.code for each in self.derivation)


class StoppedError(Exception):
    """A try can't go on: a budget is spent, or the model refused. `Work.attempt` catches it."""

    def __init__(self, failure: str, error: str) -> None:
        super().__init__(error)
        self.outcome = Outcome(failure=failure, error=error)
