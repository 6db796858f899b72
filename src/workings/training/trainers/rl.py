"""Optimising the execution reward, with TRL's `GRPOTrainer` and a LoRA adapter."""

import contextlib
import dataclasses
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from workings.core.errors import UsageError
from workings.core.stored import to_json
from workings.evals import Problem
from workings.runtime import parse_prompt
from workings.training.examples.problems import goal_for
from workings.training.examples.prompts import asking
from workings.training.rewards.reward import Reward, log_rates
from workings.training.trainers import frameworks
from workings.training.trainers.folder import RunFolder
from workings.training.trainers.plan import Plan, Watcher, digest
from workings.training.trainers.running import train

log = logging.getLogger("workings")


@dataclass(frozen=True, slots=True, kw_only=True)
class Practice:
    """The settings that only reinforcement learning has.

    Attributes:
        attempts: Replies to each problem, which are compared with each other.
        template: The prompt, as `docs/prompts.md` describes it.
        reward_model: A learned model, whose score is added to the execution reward.
    """

    steps: int
    attempts: int
    temperature: float
    max_tokens: int
    template: str
    reward_model: str | None = None


def reinforce(
    problems: Sequence[Problem],
    plan: Plan,
    folder: RunFolder,
    watcher: Watcher,
    practice: Practice,
    reward: Reward,
) -> None:
    """Make the replies that earn more the likelier ones, and leave the model in `folder`."""
    parse_prompt(practice.template, "training")
    settings = {
        "method": "rl",
        "data": digest([to_json(problem) for problem in problems]),
        **dataclasses.asdict(practice),
        "weights": reward.weights,
        "tolerance": reward.judge.tolerance,
    }
    train(
        lambda: _trainer(problems, plan, folder, practice, reward),
        plan,
        folder,
        settings=settings,
        template=practice.template,
        reward=reward,
        watcher=watcher,
    )


def _trainer(
    problems: Sequence[Problem], plan: Plan, folder: RunFolder, practice: Practice, reward: Reward
) -> Any:
    import datasets
    import trl

    at_once = 1 if frameworks.on_cpu() else practice.attempts
    config = frameworks.configuration(
        trl.GRPOConfig,
        plan,
        folder,
        max_steps=practice.steps,
        num_generations=practice.attempts,
        per_device_train_batch_size=at_once,
        gradient_accumulation_steps=plan.batch_size * practice.attempts // at_once,
        temperature=practice.temperature,
        max_completion_length=practice.max_tokens,
    )
    model, tokenizer = frameworks.load_model(plan.model, plan.seed)
    prompt = parse_prompt(practice.template, "training")
    # A row names its problem, since gold answers of mixed types can't share a column.
    rows = [{"prompt": asking(each, prompt), "problem": n} for n, each in enumerate(problems)]
    room = frameworks.context_tokens(model) - practice.max_tokens
    rows = [row for row in rows if frameworks.token_count(tokenizer, row["prompt"]) < room]  # type: ignore[arg-type]
    if too_long := len(problems) - len(rows):
        log.warning("Left out %d problems that leave no room for --max-tokens.", too_long)
    if len(rows) < (needed := config.generation_batch_size // config.num_generations):
        raise UsageError(
            f"A step takes {needed} problems, and there are {len(rows)}. Lower --batch-size."
        )

    def execution_reward(
        completions: list[Any], problem: list[int], log_metric: Any, **ignored: Any
    ) -> list[float]:
        goals = [goal_for(problems[number]) for number in problem]
        judged = reward.judge_patiently(completions, goals)
        log_rates(log_metric, judged)
        return [reward.of(each) for each in judged]

    learned = [practice.reward_model] if practice.reward_model else []
    with frameworks.loading(learned[0]) if learned else contextlib.nullcontext():
        return _sparing(trl.GRPOTrainer)(
            model=model,
            reward_funcs=[execution_reward, *learned],
            args=config,
            train_dataset=datasets.Dataset.from_list(rows),
            processing_class=tokenizer,
            peft_config=frameworks.lora(plan.rank),
        )


def _sparing(trainer: Any) -> Any:
    """TRL's trainer, but for the passes whose gradient is known to be zero.

    Where all the attempts at a problem earn the same, none has an advantage. That is most of the
    work for a model that is often right.
    """
    import torch

    class Sparing(trainer):  # type: ignore[misc]
        def compute_loss(self, model: Any, inputs: Any, *more: Any, **named: Any) -> Any:
            has_other_terms = self.args.beta or any(
                getattr(self.args, name, None) for name in ("entropy_coef", "use_adaptive_entropy")
            )
            # Several processes wait for each other's gradients.
            if has_other_terms or frameworks.process_count() > 1 or inputs["advantages"].any():
                return super().compute_loss(model, inputs, *more, **named)
            return torch.zeros((), device=self.accelerator.device, requires_grad=True)

    return Sparing
