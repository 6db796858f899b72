"""Cells in which the model looks at the data before it answers."""

from workings.core.loop import off_loop
from workings.core.steps import Execution
from workings.core.syntax import parse_python
from workings.runtime.effects import builds_on, changed_names
from workings.runtime.feedback import observation
from workings.runtime.look_signs import is_look
from workings.runtime.outcome import Outcome
from workings.runtime.work import Work


class Looks:
    """Each look is rolled back at once, and comes back only for code that uses its variables.

    Attributes:
        count: How many there have been.
        kept: Those that ran cleanly, in order.
    """

    def __init__(self, work: Work) -> None:
        self._work = work
        self.count = 0
        self.kept: list[Execution] = []

    async def is_one(self, code: str) -> bool:
        """Whether this code only looks."""
        task = self._work.task
        return bool(task.sources.inputs) and await off_loop(
            is_look, code, self._work.language, task.question, task.sources.names
        )

    async def run(self, code: str, previous: Outcome | None = None) -> str:
        """Run a look, and return what the model is shown of it."""
        work, before = self._work, self._work.runner.cells
        self.count += 1
        work.note("look", "The model looks at the data first. This is not the answer.")
        await self.restore_for(code)
        execution = await work.execute(code, in_session=True, previous=previous)
        work.runner.cells = before
        if execution.run.status == "ok" and previous is None:
            self.kept.append(execution)
        return await off_loop(observation, work, execution.run)

    async def restore_for(self, code: str) -> tuple[Execution, ...]:
        """Put the looks that this code builds on back into the session, and return them."""
        restored = []
        for look in await off_loop(self._needed_by, code) if self.kept else ():
            restored.append(await self.restore(look))
        return tuple(each for each in restored if each.run.status == "ok")

    async def restore(self, look: Execution) -> Execution:
        """Run a look again as a cell of the session, without calling its tools again."""
        run = look.run
        return await self._work.runner.run(
            look.program, seed=run.seed, now=run.now, sample=look.sample, tools_from=look
        )

    def forget_replaced(self, cell: Execution) -> None:
        """Drop the looks whose variables this later cell has bound anew."""
        names = _changed(cell)
        self.kept = [look for look in self.kept if names.isdisjoint(_changed(look))]

    def _needed_by(self, code: str) -> list[Execution]:
        in_session = self._work.runner.cells
        needed: list[Execution] = []
        for look in reversed(self.kept):
            codes = (code, *(each.program.code for each in needed))
            is_there = any(cell.program is look.program for cell in in_session)
            if not is_there and any(builds_on(each, look.program) for each in codes):
                needed.insert(0, look)
        return needed


def _changed(cell: Execution) -> set[str]:
    tree = parse_python(cell.program.code) if cell.program.language == "python" else None
    return changed_names(tree) if tree else set()
