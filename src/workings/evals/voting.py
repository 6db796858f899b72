"""What a vote among a problem's attempts would have come to."""

from collections import Counter
from collections.abc import Sequence

from workings.evals.trials import RIGHT, WRONG, Result
from workings.grading import agree_async

_RIGHT_GROUP = -1


async def ballots(results: Sequence[Result], tolerance: float | None) -> list[int | None]:
    """Give attempts the same number if their answers are equal, and None if they have none."""
    cast: list[int | None] = []
    for result in results:
        if result.outcome == WRONG:
            cast.append(await _group_of(result, results, cast, tolerance))
        else:
            cast.append(_RIGHT_GROUP if result.outcome == RIGHT else None)
    return cast


def majority(cast: Sequence[int | None]) -> float:
    """The chance that the most frequent answer is right, with a tie broken at random."""
    votes = Counter(group for group in cast if group is not None)
    most = max(votes.values(), default=0)
    leaders = [group for group, count in votes.items() if count == most]
    return 1 / len(leaders) if _RIGHT_GROUP in leaders else 0.0


async def _group_of(
    result: Result, results: Sequence[Result], cast: list[int | None], tolerance: float | None
) -> int:
    """A group of wrong answers is numbered after its first member."""
    for number, group in enumerate(cast):
        first = results[number].answer
        if group == number and first and result.answer:
            same = first.text == result.answer.text or await agree_async(
                first.candidate,
                result.answer.candidate,
                tolerance=tolerance,
                choices=result.problem.choices or None,
            )
            if same:
                return number
    return len(cast)
