"""What a chain's stages, each judged on its own, come to together."""

import dataclasses
import re
from collections.abc import Sequence

from workings.core.lineage import LineageStep, Provenance
from workings.runtime.outcome import Outcome

_NOT_TRACED = "Rows are not followed from one stage of a chain to the next."


def joined_stages(stages: Sequence[Outcome]) -> Outcome:
    """The last stage's outcome, with the findings, evidence and lineage of them all."""
    if len(stages) == 1:
        return stages[0]
    findings = tuple(finding for stage in stages for finding in stage.findings)
    provenance = stages[0].provenance
    for number, stage in enumerate(stages[1:], 2):
        provenance = _continued(provenance, stage, number)
    return dataclasses.replace(
        stages[-1],
        findings=findings,
        confidence="doubtful" if findings else stages[-1].confidence,
        evidence=tuple(
            " ".join((f"Stage {number}:", *stage.evidence))
            for number, stage in enumerate(stages, 1)
            if stage.evidence
        ),
        provenance=provenance,
    )


def _continued(before: Provenance | None, stage: Outcome, number: int) -> Provenance | None:
    """A stage that doesn't use the value before it owes nothing to that value's rows."""
    own = stage.provenance
    if before is None or not re.search(r"\bprevious\b", stage.derivation[-1].program.code):
        return own
    handover = [LineageStep(description=f"passed to stage {number}")] * bool(before.steps)
    steps = (*before.steps, *handover, *(own.steps if own else ()))
    return Provenance(steps=steps, unknown=_NOT_TRACED)
