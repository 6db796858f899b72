"""Auditing an answer: which cells it depends on, which probes apply, and what that adds to it."""

import dataclasses
from collections.abc import Sequence

from workings.confidence.audit.auditor import Audit, Auditor
from workings.confidence.audit.probe import Probe, Subject
from workings.core.loop import off_loop
from workings.core.steps import Execution
from workings.inputs import Sources
from workings.runtime import Outcome, Work, is_one_query, parts_of
from workings.sandbox import Sandbox


async def audited(work: Work, outcome: Outcome) -> Outcome:
    """The same outcome, with the audit's findings, evidence and lineage."""
    own = outcome.derivation
    found = await audit(
        work.task.question,
        earlier=[cell for cell in work.runner.cells if not any(cell is each for each in own)],
        derivation=own,
        part=outcome.part,
        sources=work.task.sources,
        sandbox=work.runner.sandbox,
    )
    return dataclasses.replace(
        outcome,
        findings=found.beside(outcome.findings),
        evidence=(*outcome.evidence, *found.evidence),
        provenance=found.provenance,
    )


async def audit(
    question: str,
    *,
    earlier: Sequence[Execution] = (),
    derivation: Sequence[Execution],
    part: str | None = None,
    sources: Sources,
    sandbox: Sandbox,
) -> Audit:
    """Audit the value of the last of `derivation`. It takes as long as one program may, at most."""
    needed = await off_loop(earlier_cells_needed, earlier, derivation)
    subject = Subject(
        question=question,
        cells=(*needed, *derivation),
        earlier=len(needed),
        value=parts_of(derivation[-1].run).get(part),
        part=part,
        sources=sources,
    )
    return await Auditor(subject, sandbox, sandbox.limits.timeout).run(await off_loop(_probes))


def earlier_cells_needed(
    earlier: Sequence[Execution], derivation: Sequence[Execution]
) -> list[Execution]:
    """The earlier answers' cells that this one can depend on."""
    from workings.confidence.audit.python.slicing import needed_cells

    languages = {cell.program.language for cell in derivation}
    cells = [cell for cell in earlier if cell.program.language in languages]
    if languages == {"python"}:
        return needed_cells(cells, derivation)
    return [cell for cell in cells if not is_one_query(cell.program)]


def _probes() -> list[Probe]:
    """Imported here, since they need pandas and sqlglot."""
    from workings.confidence.audit import python, reading, sql

    return [sql.probe, python.probe, reading.probe]
