"""Using a finding's other outcome in place of an answer."""

import difflib
from collections.abc import Callable, Collection, Mapping

from workings.core.errors import UsageError
from workings.core.steps import Step
from workings.workspace.analysis import Analysis, check_room
from workings.workspace.contents import StoredAnswer
from workings.workspace.errors import NotFoundError
from workings.workspace.reruns import rerun_one


async def use_alternative(
    analysis: Analysis, id: str, finding: int, on_step: Callable[[Step], None] | None
) -> StoredAnswer:
    """Run its program, or read its table the other way.

    If the doubt is about an earlier answer's program, that is changed, and this one run again.
    """
    contents = await analysis.contents()
    stored = contents.answer(id)
    answer = (await analysis.record(stored)).answer
    other = answer.findings[finding].alternative if finding < len(answer.findings) else None
    if other and other.program:
        programs = {
            turn: (await analysis.record(each)).answer.program or ""
            for turn, each in contents.current.items()
            if turn < stored.turn and each.programs
        }
        programs[stored.turn] = answer.program or ""
        needed = {*dict(stored.builds_on), stored.turn}
        turn, code = changed_program(other.program, programs, needed)
        if turn == stored.turn:
            return await analysis.edit(id, code, on_step, "alternative")
        edited = await analysis.edit(contents.current[turn].id, code, on_step, "alternative")
        return await rerun_one(analysis, stored, "alternative") if edited.has_value else edited
    if not (other and other.table and other.options is not None):
        raise NotFoundError("This answer has no such finding, or that has no other outcome.")
    check_room(contents)
    file, _ = await analysis.table(other.table)
    if file.stored.id not in stored.files:  # the options may name lines of the old file
        raise UsageError(f"{other.table} has changed since this answer. Run it again first.")
    await analysis.read_table_anew(other.table, other.options)
    return await rerun_one(analysis, stored, "alternative", force=True)


def changed_program(
    code: str, programs: Mapping[int, str], needed: Collection[int]
) -> tuple[int, str]:
    """The turn that an alternative changes, and its new program.

    Args:
        code: The answer's own program, changed; or several turns' programs, joined, with a change
            in one of them or some new lines ahead of them all.
        programs: Those of the turns up to the answer's own.
        needed: The answer's turn, and those that it builds on.
    """
    own = max(programs)
    if not code.endswith(f"\n\n{programs[own]}"):
        return own, code
    left, code = dict(programs), f"{code}\n\n"
    for turn in sorted(programs, reverse=True):
        if f"\n{code}".endswith(f"\n{programs[turn]}\n\n"):
            code = code.removesuffix(f"{left.pop(turn)}\n\n")
    if code and not code.endswith("\n\n"):  # lines that change the data before any program
        first = min(turn for turn in programs if turn in needed)
        return first, code + programs[first]
    for turn in list(left):
        if code.startswith(f"{left[turn]}\n\n"):
            code = code.removeprefix(f"{left.pop(turn)}\n\n")
    likeness = {
        turn: difflib.SequenceMatcher(None, old, code).quick_ratio()
        for turn, old in left.items()
        if turn in needed
    }
    if not (code and likeness):
        raise UsageError("An answer that this builds on has changed since. Run it again first.")
    return max(likeness, key=likeness.__getitem__), code.strip()
