"""Independent evidence for a value: another route to it, and a program that checks it."""

from workings.confidence.checker import Checker, write_checker
from workings.confidence.routes import DRAWING_TEMPERATURE, Route, other_routes
from workings.confidence.tally import CONFIRMING_MARGIN, Group, Solution, Tally
from workings.core.loop import off_loop
from workings.replies import is_prose
from workings.runtime import DECLINED, Strategy

_MOST_TIE_BREAKERS = 3


async def verify(tally: Tally, strategy: Strategy) -> None:
    """Get a second solution and a checking program; on disagreement, sample more."""
    work = tally.work
    first = tally.leader.best if tally.leader else tally.failures[0]
    if not (_can_be_verified(tally, first) and tally.can_go_on()):
        return
    tally.needs_two_routes = True
    own, others = Route(strategy), await off_loop(other_routes, work, strategy, first)
    work.note("verify", f"Verifying by {others[0].name}.")
    await tally.add(await others[0].follow(tally.branch(model=work.other_model)))
    checker = await write_checker(tally) if tally.leader else None
    for left in range(_MOST_TIE_BREAKERS, 0, -1):
        if _is_settled(tally) or _is_hopeless(tally, left, checker) or not tally.can_go_on():
            return
        if left == _MOST_TIE_BREAKERS:
            work.note("verify", "That does not settle it. Drawing more solutions.")
        route = own if left % 2 else others[-1]
        model = None if route is own else work.other_model
        temperature = max(work.settings.temperature or 0, DRAWING_TEMPERATURE)
        solution = await route.follow(tally.branch(model=model, temperature=temperature))
        group = await tally.add(solution)
        if checker and group and group.satisfies is None and group.best is solution:
            await checker.judge(tally, group)


def _can_be_verified(tally: Tally, first: Solution) -> bool:
    outcome = first.outcome
    if outcome.failure:
        return outcome.failure not in ("refusal", *DECLINED)
    is_a_file = outcome.computed and outcome.derivation[-1].run.value_source == "artifacts"
    is_talk = not outcome.computed and isinstance(outcome.value, str) and is_prose(outcome.value)
    if is_a_file or (is_talk and not any(map(str.isdigit, tally.work.task.question))):
        tally.remarks.append("It was not verified: there is no value to compare.")
        return False
    return True


def _is_settled(tally: Tally) -> bool:
    leader = tally.leader
    if leader is None or leader.satisfies is False:
        return False
    return tally.is_agreed(leader) or _is_borne_out(leader, tally)


def _is_borne_out(leader: Group, tally: Tally) -> bool:
    return bool(leader.satisfies) and (len(leader.members) > 1 or len(tally.groups) == 1)


def _is_hopeless(tally: Tally, left: int, checker: Checker | None) -> bool:
    """Whether no value could be confirmed, even if every solution still to come gave it."""
    if not tally.groups:
        return True
    return checker is None and max(map(tally.margin, tally.groups)) + left < CONFIRMING_MARGIN
