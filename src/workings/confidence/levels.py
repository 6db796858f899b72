"""How far to trust a value: its level, and the evidence for that in words."""

import dataclasses
from collections.abc import Iterable, Iterator

from workings.confidence.tally import Group, Tally, brief
from workings.core.answers import Confidence
from workings.runtime import DECLINED, Outcome, Work

_MOST_RIVALS_NAMED = 3


def on_its_own(work: Work, outcome: Outcome) -> Outcome:
    """The level of a lone solution, for which only the caller's own checks can speak."""
    if outcome.failure or outcome.findings or not _passed_the_callers_checks(work):
        return outcome
    return dataclasses.replace(outcome, confidence="checked")


def conclude(tally: Tally) -> Outcome:
    """Pick the outcome to report, with its own derivation, and say what speaks for and against."""
    declined = [each for each in tally.failures if each.outcome.failure in DECLINED]
    if declined and len(declined) >= len(tally.leader.members if tally.leader else ()):
        return min(declined, key=lambda each: each.sample).outcome  # declining is a vote too
    if tally.leader is None or _is_a_mere_guess(tally, tally.leader):
        return _failure(tally)
    first = min(tally.groups, key=lambda group: min(each.sample for each in group.members))
    chosen = tally.leader
    if (
        tally.ran_out_of
        and tally.work.settings.samples == 1
        and _level(tally, chosen) == "doubtful"
    ):
        chosen = first  # verification was cut short, with nothing to show for another value
    outcome = chosen.best.outcome
    evidence = [*_agreement(tally, chosen), *_checks(tally, chosen), *outcome.evidence]
    if chosen is not first:
        before, after = (brief(group.best.outcome.value) for group in (first, chosen))
        evidence.insert(0, f"The answer changed from {before}, the first solution's, to {after}.")
        tally.work.note("changed", evidence[0])
    if tally.ran_out_of:
        unfinished = "verification" if tally.verifies else "the vote"
        evidence.append(f"The budget of {tally.ran_out_of} ran out before {unfinished} was done.")
    return dataclasses.replace(outcome, confidence=_level(tally, chosen), evidence=tuple(evidence))


def _is_a_mere_guess(tally: Tally, group: Group) -> bool:
    """Whether the caller's strategy gave no value, and a second route only stated one."""
    is_from_the_vote = any(each.sample < tally.work.settings.samples for each in group.members)
    programs_failed = any(each.sample == 0 for each in tally.failures)
    return programs_failed and not (is_from_the_vote or group.best.outcome.computed)


def _level(tally: Tally, group: Group) -> Confidence:
    is_opposed = len(tally.groups) > 1
    if group.satisfies:
        return "agreed" if is_opposed and len(group.members) == 1 else "checked"
    is_no_option = tally.work.task.choices and not group.option
    if group.best.outcome.findings or group.satisfies is False or tally.objected or is_no_option:
        return "doubtful"
    if is_opposed and not tally.is_agreed(group):
        return "doubtful"
    if _passed_the_callers_checks(tally.work) and not is_opposed:  # else they pass anything
        return "checked"
    return "agreed" if tally.is_agreed(group) else "unchecked"


def _passed_the_callers_checks(work: Work) -> bool:
    """A try that has a value has passed them, if there are any."""
    return bool(work.task.requirements.predicate or work.task.requirements.cases)


def _agreement(tally: Tally, group: Group) -> Iterator[str]:
    count, tries = len(group.members), tally.voters + len(tally.failures)
    if tries > 1:
        by = f", by {_listed(group.routes)}" if tally.needs_two_routes else ""
        yield f"{count} of {tries} solutions gave this value{by}."
    programs = {each.outcome.code for each in group.members}
    if count > 1 and len(programs) == 1 and group.best.outcome.computed:
        yield "They are the same program."
    rivals = sorted((each for each in tally.groups if each is not group), key=tally.weight)[::-1]
    for rival in rivals[:_MOST_RIVALS_NAMED]:
        by = f", by {_listed(rival.routes)}" if tally.needs_two_routes else ""
        refuted = ", which the checking program rejects" if rival.satisfies is False else ""
        yield f"{len(rival.members)} gave {brief(rival.best.outcome.value)}{by}{refuted}."
    if rest := sum(len(each.members) for each in rivals[_MOST_RIVALS_NAMED:]):
        yield f"{rest} gave still other values."
    if rivals and tally.reward_model:
        ours, theirs = tally.weight(group), tally.weight(rivals[0])
        yield f"The reward model gives it {ours:.2f} votes, and the next value {theirs:.2f}."
    if tally.failures and tries > 1:
        yield f"{len(tally.failures)} gave no value."
    if tally.work.task.choices and not group.option:
        yield "It is none of the options."


def _checks(tally: Tally, group: Group) -> Iterator[str]:
    if group.satisfies:
        yield "A checking program put it back into the question: it fits, and values near it don't."
    elif group.satisfies is False:
        yield "A checking program put it back into the question, and it does not fit."
    yield from tally.remarks


def _failure(tally: Tally) -> Outcome:
    if tally.ran_out_of == "time":
        seconds = tally.work.settings.time_budget
        error = f"No answer came in {seconds:g} seconds. Raise time_budget."
        return Outcome(failure="budget", error=error)
    return min(tally.failures, key=lambda each: each.sample).outcome


def _listed(names: Iterable[str]) -> str:
    return " and by ".join(names)
