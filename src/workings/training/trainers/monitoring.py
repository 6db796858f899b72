"""What happens beside the trainer's steps: figures, trials on development problems, the plot."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import transformers

from workings.core.files import write_atomically
from workings.evals import Problem
from workings.runtime import Prompt
from workings.training.examples.problems import goal_for
from workings.training.examples.prompts import asking
from workings.training.rewards.reward import Reward, log_rates
from workings.training.trainers.folder import VERSION, RunFolder
from workings.training.trainers.plan import Watcher
from workings.training.trainers.plot import plot
from workings.training.trainers.rollouts import Sampler
from workings.training.trainers.step_sizes import StepSizes

_TRIALS = 4  # on the development problems, after the one at the start
_TRIAL_TOKENS = 256
_TRIAL_BATCH = 16


@dataclass(frozen=True, slots=True)
class Trials:
    """Tries the model on development problems."""

    problems: Sequence[Problem]
    prompt: Prompt
    turns: int
    reward: Reward
    trainer: Any

    def figures(self) -> dict[str, float]:
        """Greedy, so it draws no random number, and training goes as it would have."""
        trainer, reward = self.trainer, self.reward
        tokens = getattr(trainer, "max_completion_length", _TRIAL_TOKENS)
        greedy = {"do_sample": False, "max_new_tokens": tokens}
        sampler = Sampler(
            trainer.model, trainer.processing_class, reward.judge.sandbox, self.turns, greedy
        )
        prompts = [asking(problem, self.prompt) for problem in self.problems]
        chats = [
            rollout.chat
            for start in range(0, len(prompts), _TRIAL_BATCH)
            for rollout in sampler.roll_out(prompts[start : start + _TRIAL_BATCH])
        ]
        judged = reward.judge_patiently(chats, [goal_for(problem) for problem in self.problems])
        figures = {"dev_reward": sum(map(reward.of, judged)) / len(judged)}
        log_rates(lambda name, rate: figures.update({f"dev_{name}": rate}), judged)
        return figures


class ProgressCallback(transformers.TrainerCallback):  # type: ignore[misc]
    """Keeps the figures in the trainer's own history, which a checkpoint holds."""

    def __init__(self, folder: RunFolder, trials: Trials, watcher: Watcher, trainer: Any) -> None:
        self._folder, self._trials, self._watcher, self._trainer = folder, trials, watcher, trainer

    def on_train_begin(self, args: Any, state: Any, control: Any, **more: Any) -> None:
        if state.is_world_process_zero:
            self._sizes = StepSizes(self._trainer.model)  # now that a checkpoint is loaded
            self._watcher.on_start(state.global_step, state.max_steps)
            if state.global_step == 0:
                self._try_dev(state)

    def on_step_end(self, args: Any, state: Any, control: Any, **more: Any) -> None:
        trials = {math.ceil(state.max_steps * n / _TRIALS) for n in range(1, _TRIALS + 1)}
        if state.is_world_process_zero and state.global_step in trials:
            self._try_dev(state)

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **more: Any) -> None:
        if state.is_world_process_zero and "loss" in logs:
            own = self._sizes.after_step()
            if "frac_reward_zero_std" in logs:
                own["mixed_groups"] = 1 - logs["frac_reward_zero_std"]
            state.log_history.append({"step": state.global_step, **own})
            self._watcher.on_step(state.global_step, _figures(logs | own))

    def on_save(self, args: Any, state: Any, control: Any, **more: Any) -> None:
        self._trainer.accelerator.wait_for_everyone()  # each process saves its random state
        if state.is_world_process_zero:
            self._folder.keep_checkpoint(state.global_step)
            self._report(state)

    def on_train_end(self, args: Any, state: Any, control: Any, **more: Any) -> None:
        if state.is_world_process_zero:
            self._watcher.on_end(self._report(state))

    def _report(self, state: Any) -> list[dict[str, float]]:
        steps: dict[int, dict[str, float]] = {}
        for entry in state.log_history:
            if "train_runtime" not in entry:
                steps.setdefault(entry["step"], {"version": VERSION}).update(_figures(entry))
        rows = list(steps.values())
        write_atomically(self._folder.metrics, "".join(f"{json.dumps(row)}\n" for row in rows))
        write_atomically(self._folder.plot, plot(rows, state.max_steps))
        return rows

    def _try_dev(self, state: Any) -> None:
        if self._trials.problems:
            figures = self._trials.figures()
            state.log_history.append({"step": state.global_step, **figures})
            self._watcher.on_step(state.global_step, figures)


def _figures(entry: dict[str, Any]) -> dict[str, float]:
    return {
        name: figure
        for name, figure in entry.items()
        if isinstance(figure, int | float) and math.isfinite(figure)
    }
