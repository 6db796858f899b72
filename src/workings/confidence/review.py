"""The plain review: the model is asked whether its answer makes sense, with no new evidence."""

import re

from workings.confidence.routes import Route, with_context
from workings.confidence.tally import Tally
from workings.core.text import excerpt
from workings.runtime import Dialogue, Outcome, StoppedError, Strategy, Work, value_for_model
from workings.strategies import builtin_prompt

_VERDICT = re.compile(r"\bverdict\W+(yes|no)\b|\A\W*(yes|no)\b", re.IGNORECASE)


async def ask_for_review(tally: Tally, strategy: Strategy) -> None:
    """Have the leading answer reviewed. If the review objects, solve again in the light of it."""
    if not (tally.leader and tally.can_go_on()):
        return
    tally.work.note("verify", "Asking the model whether that makes sense.")
    said = await _review(tally.branch(model=tally.work.other_model), tally.leader.best.outcome)
    verdicts = ["".join(found).lower() for found in _VERDICT.findall(said)]
    if not verdicts:
        if tally.can_go_on():
            tally.remarks.append("A review by the model gave no verdict.")
    elif verdicts[-1] == "yes":
        tally.remarks.append("A review by the model found nothing wrong, which is weak evidence.")
    else:
        objection = " ".join(excerpt(said, 400).split())
        tally.objected = True
        tally.remarks.append(f'A review by the model objected: "{objection}"')
        again = with_context(tally.branch(), f"A review of an earlier solution said: {objection}")
        solution = await Route(strategy).follow(again)
        if (group := await tally.add(solution)) and solution.outcome.computed:
            tally.preferred = group


async def _review(work: Work, outcome: Outcome) -> str:
    program = f"Program:\n```\n{excerpt(outcome.code, 6000)}\n```\n" if outcome.computed else ""
    shown = with_context(work, f"{program}Answer: {value_for_model(work, outcome.value)}")
    try:
        reply = await Dialogue(shown, builtin_prompt("review", "general")).reply(
            is_complete=lambda text: bool(re.search(r"Verdict: (yes|no)\W", text))
        )
    except StoppedError:
        return ""
    return reply.text
