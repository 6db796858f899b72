"""Whether a reward model tells right programs from wrong ones better than what costs nothing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workings.checks import DOUBT_THRESHOLD
from workings.confidence import FLAGGED_WEIGHT
from workings.evals import paired_difference
from workings.training.learned.attempts import Attempt

# The ways of picking one of a problem's programs, and what a reader sees them called.
WAYS = {
    "any": "Any one program",
    "checks": "Best by the free checks",
    "reward_model": "Best by the reward model",
    "vote": "Plain vote",
    "checked_vote": "Vote weighed by the free checks",
    "weighed_vote": "Vote weighed by the reward model",
    "ceiling": "A right one, if there is one",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Report:
    """A reward model's scores on questions that it did not learn from.

    Attributes:
        auc: How often a right program is ranked above a wrong one, by `checks` and `reward_model`.
        problems: Those with two programs or more, on which the ways of picking one are scored.
        accuracy: How often each of `WAYS` picks a right one. A tie earns its share.
        gain: What `weighed_vote` gains over `checked_vote`, which is the usual vote.
        interval: That gain's 95% interval.
    """

    programs: int
    right: int
    auc: dict[str, float]
    problems: int
    accuracy: dict[str, float]
    gain: float | None
    interval: tuple[float, float] | None

    def as_text(self) -> str:
        """The figures, as a reader sees them."""
        lines = [
            f"{self.programs:,} programs, of which {self.right:,} are right.",
            f"AUC on held-out questions: {self.auc['reward_model']:.3f}, "
            f"against {self.auc['checks']:.3f} for the free checks.",
        ]
        if self.gain is None or self.interval is None:
            return "\n".join([*lines, "No problem has two programs, so votes can't be scored."])
        low, high = (100 * each for each in self.interval)
        verdict = "" if low > 0 else " That is no proven gain, so leave it out of votes."
        return "\n".join(
            [
                *lines,
                f"Right on the {self.problems:,} problems that have several programs:",
                *(f"  {self.accuracy[way]:6.1%}  {words}" for way, words in WAYS.items()),
                f"Weighing the vote by it changes accuracy by {100 * self.gain:+.1f} points "
                f"(95% interval {low:+.1f} to {high:+.1f}).{verdict}",
            ]
        )


def report_on(attempts: Sequence[Attempt], chances: Sequence[float]) -> Report:
    """Score the chances that a model gave to attempts which it had not seen."""
    problems = defaultdict(list)
    for each, chance in zip(attempts, chances, strict=True):
        problems[each.problem].append((each, chance))
    picks = [_picks(*zip(*tried, strict=True)) for tried in problems.values() if len(tried) > 1]
    gains = [each["weighed_vote"] - each["checked_vote"] for each in picks]
    gain, interval = paired_difference(gains) if gains else (None, None)
    is_right = [each.is_right for each in attempts]
    return Report(
        programs=len(attempts),
        right=sum(is_right),
        auc={
            "checks": _auc([-each.features.doubt for each in attempts], is_right),
            "reward_model": _auc(chances, is_right),
        },
        problems=len(picks),
        accuracy={way: sum(each[way] for each in picks) / len(picks) for way in WAYS if picks},
        gain=gain,
        interval=interval,
    )


def _picks(attempts: Sequence[Attempt], chances: Sequence[float]) -> dict[str, float]:
    is_right = [each.is_right for each in attempts]
    doubts = [each.features.doubt for each in attempts]
    checked = [FLAGGED_WEIGHT if doubt >= DOUBT_THRESHOLD else 1 for doubt in doubts]
    return {
        "any": sum(is_right) / len(is_right),
        "checks": _best([-doubt for doubt in doubts], is_right),
        "reward_model": _best(chances, is_right),
        "vote": _vote(attempts, [1] * len(attempts)),
        "checked_vote": _vote(attempts, checked),
        "weighed_vote": _vote(attempts, chances),
        "ceiling": any(is_right),
    }


def _vote(attempts: Sequence[Attempt], weights: Sequence[float]) -> float:
    votes: defaultdict[str | None, float] = defaultdict(float)
    for each, weight in zip(attempts, weights, strict=True):
        votes[None if each.is_right else each.answer] += weight
    return _best(list(votes.values()), [answer is None for answer in votes])


def _best(scores: Sequence[float], is_right: Sequence[bool]) -> float:
    top = max(scores)
    leaders = [right for score, right in zip(scores, is_right, strict=True) if score == top]
    return sum(leaders) / len(leaders)


def _auc(scores: Sequence[float], is_right: Sequence[bool]) -> float:
    every, chosen = np.array(scores), np.array(is_right)
    right, wrong = every[chosen], np.sort(every[~chosen])
    below = np.searchsorted(wrong, right, "left") + np.searchsorted(wrong, right, "right")
    return float(below.sum() / (2 * len(right) * len(wrong)))
