"""The execution reward as verl calls it, for one completion or for a batch."""

from collections.abc import Mapping, Sequence
from typing import Any, overload

from workings.core.errors import SandboxUnavailableError, UsageError
from workings.core.loop import run_sync
from workings.sandbox import Sandbox
from workings.training.rewards.reward import Reward, Weights, goal_of


@overload
def compute_score(
    data_source: Any,
    solution_str: str,
    ground_truth: Any,
    extra_info: Mapping[str, Any] | None = None,
    **options: Any,
) -> dict[str, float]: ...
@overload
def compute_score(
    *, solution_strs: Sequence[str], ground_truths: Sequence[Any], **options: Any
) -> list[dict[str, float]]: ...
def compute_score(
    data_source: Any = None,
    solution_str: str | None = None,
    ground_truth: Any = None,
    extra_info: Mapping[str, Any] | None = None,
    *,
    solution_strs: Sequence[str] | None = None,
    ground_truths: Sequence[Any] | None = None,
    extra_infos: Sequence[Mapping[str, Any] | None] | None = None,
    weights: Weights | None = None,
    sandbox: Sandbox | None = None,
    tolerance: float | None = None,
    **ignored: Any,
) -> dict[str, float] | list[dict[str, float]]:
    """The same reward as `execution_reward`, as verl calls it. Safe to call from any thread.

    Args:
        extra_info: May hold the `question`, its `choices`, and `tests` to use instead of
            `ground_truth`.
        solution_strs: A batch, with `ground_truths` and `extra_infos`, as verl's batch manager
            passes it. It runs side by side, and the result is a list.

    Returns:
        The reward as `score`, with `acc` and `execution_success`, each 0 or 1.

    Raises:
        UsageError: An option is wrong, or there is neither an answer nor tests.
        SandboxUnavailableError: The sandbox is down. verl has no way to leave a reward out.
    """
    reward = Reward(weights, sandbox, tolerance)
    if solution_strs is None:
        return _scores(reward, [solution_str], [ground_truth], [extra_info])[0]
    lists = {
        "solution_strs": solution_strs,
        "ground_truths": ground_truths,
        "extra_infos": extra_infos,
    }
    for name, given in lists.items():
        is_list = hasattr(given, "__len__") and not isinstance(given, str | Mapping)
        if given is not None and not (is_list and len(given) == len(solution_strs)):
            raise UsageError(f"{name}= takes a list with one item for each completion.")
    nothing = [None] * len(solution_strs)
    return _scores(reward, *(nothing if given is None else given for given in lists.values()))


def _scores(
    reward: Reward, texts: Sequence[Any], golds: Sequence[Any], extras: Sequence[Any]
) -> list[dict[str, float]]:
    rows = zip(golds, extras, strict=True)
    goals = [goal_of({**(extra or {}), "answer": gold}) for gold, extra in rows]
    scores = []
    for judgement in run_sync(reward.judge_all(texts, goals)):
        if isinstance(judgement, SandboxUnavailableError):
            raise judgement
        scores.append(
            {
                "score": reward.of(judgement),
                "acc": float(judgement.outcome == "right"),
                "execution_success": float(judgement.ran),
            }
        )
    return scores
