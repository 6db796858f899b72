"""What happens beside the trainer's steps: figures, trials on development problems, the plot."""

import json
import math
from collections.abc import Sequence
from typing import Any

import torch
import transformers

from workings.core.files import write_atomically
from workings.evals import Problem
from workings.runtime import parse_prompt
from workings.training.examples.problems import goal_for
from workings.training.examples.prompts import TEMPLATE, asking
from workings.training.rewards.reward import Reward, log_rates
from workings.training.trainers.folder import VERSION, RunFolder
from workings.training.trainers.plan import Watcher
from workings.training.trainers.plot import plot

_TRIALS = 4  # on the development problems, after the one at the start
_TRIAL_TOKENS = 256
_TRIAL_BATCH = 16


class ProgressCallback(transformers.TrainerCallback):  # type: ignore[misc]
    """Keeps the figures in the trainer's own history, which a checkpoint holds."""

    def __init__(
        self,
        folder: RunFolder,
        dev: Sequence[Problem],
        template: str | None,
        reward: Reward,
        watcher: Watcher,
        trainer: Any,
    ) -> None:
        self._folder, self._dev, self._reward = folder, dev, reward
        self._prompt = parse_prompt(template or TEMPLATE, "training")
        self._watcher, self._trainer = watcher, trainer

    def on_train_begin(self, args: Any, state: Any, control: Any, **more: Any) -> None:
        if state.is_world_process_zero:
            self._watcher.on_start(state.global_step, state.max_steps)
            if state.global_step == 0:
                self._try_dev(state)

    def on_step_end(self, args: Any, state: Any, control: Any, **more: Any) -> None:
        trials = {math.ceil(state.max_steps * n / _TRIALS) for n in range(1, _TRIALS + 1)}
        if state.is_world_process_zero and state.global_step in trials:
            self._try_dev(state)

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **more: Any) -> None:
        if state.is_world_process_zero and "loss" in logs:
            self._watcher.on_step(state.global_step, _figures(logs))

    def on_save(self, args: Any, state: Any, control: Any, **more: Any) -> None:
        self._trainer.accelerator.wait_for_everyone()  # each process saves its random state
        if state.is_world_process_zero:
            self._folder.keep_checkpoint(state.global_step)
            self._report(state)

    def on_train_end(self, args: Any, state: Any, control: Any, **more: Any) -> None:
        if state.is_world_process_zero:
            self._report(state)

    def _report(self, state: Any) -> None:
        steps: dict[int, dict[str, float]] = {}
        for entry in state.log_history:
            if "train_runtime" not in entry:
                steps.setdefault(entry["step"], {"version": VERSION}).update(_figures(entry))
        rows = list(steps.values())
        write_atomically(self._folder.metrics, "".join(f"{json.dumps(row)}\n" for row in rows))
        write_atomically(self._folder.plot, plot(rows, state.max_steps))

    def _try_dev(self, state: Any) -> None:
        if not self._dev:
            return
        replies = [
            reply
            for start in range(0, len(self._dev), _TRIAL_BATCH)
            for reply in self._replies(self._dev[start : start + _TRIAL_BATCH])
        ]
        goals = [goal_for(problem) for problem in self._dev]
        judged = self._reward.judge_patiently(replies, goals)
        figures = {"dev_reward": sum(map(self._reward.of, judged)) / len(judged)}
        log_rates(lambda name, rate: figures.update({f"dev_{name}": rate}), judged)
        state.log_history.append({"step": state.global_step, **figures})
        self._watcher.on_step(state.global_step, figures)

    def _replies(self, problems: Sequence[Problem]) -> list[str]:
        """Greedy, so it draws no random number, and training goes as it would have."""
        model, tokenizer = self._trainer.model, self._trainer.processing_class
        chats = [asking(problem, self._prompt) for problem in problems]
        texts = tokenizer.apply_chat_template(chats, add_generation_prompt=True, tokenize=False)
        inputs = tokenizer(
            texts, padding=True, padding_side="left", add_special_tokens=False, return_tensors="pt"
        ).to(model.device)
        model.eval()
        with torch.no_grad():
            written = model.generate(
                input_ids=inputs["input_ids"],
                attention_mask=inputs["attention_mask"],
                do_sample=False,
                use_cache=True,
                max_new_tokens=getattr(self._trainer, "max_completion_length", _TRIAL_TOKENS),
            )
        model.train()
        replies = written[:, inputs["input_ids"].shape[1] :]
        return list(tokenizer.batch_decode(replies, skip_special_tokens=True))


def _figures(entry: dict[str, Any]) -> dict[str, float]:
    return {
        name: figure
        for name, figure in entry.items()
        if isinstance(figure, int | float) and math.isfinite(figure)
    }
