"""Optimising the execution reward, with TRL's `GRPOTrainer` and a LoRA adapter."""

import contextlib
import dataclasses
import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from workings.confidence import read_reward_model
from workings.core.errors import UsageError
from workings.evals import Problem, hashed_form
from workings.training.examples.problems import goal_for, shown_with
from workings.training.examples.prompts import Chat, asking, prompt_of
from workings.training.rewards.judging import Judgement
from workings.training.rewards.reward import Reward, log_rates
from workings.training.trainers import frameworks
from workings.training.trainers.folder import RunFolder
from workings.training.trainers.plan import Plan, Watcher, digest
from workings.training.trainers.rollouts import Sampler
from workings.training.trainers.running import train

log = logging.getLogger("workings")


@dataclass(frozen=True, slots=True, kw_only=True)
class Practice:
    """The settings that only reinforcement learning has.

    Attributes:
        attempts: Replies to each problem, which are compared with each other.
        template: The prompt, as `docs/reference/prompts.md` describes it; None for `interleave`'s.
        turns: The most replies in an attempt. The model sees its cell's output after each.
        reward_model: What `workings train reward` wrote, or a sequence-classification model. Its
            score is added to the execution reward.
    """

    steps: int
    attempts: int
    temperature: float
    max_tokens: int
    template: str | None
    turns: int = 1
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
    prompt_of(practice.template, practice.turns)
    if practice.turns > 1 and plan.trl.get("use_vllm"):
        raise UsageError("Attempts of several turns can't use vLLM. Leave out --trl use_vllm.")
    settings = {
        "method": "rl",
        "data": digest([hashed_form(problem) for problem in problems]),
        **dataclasses.asdict(practice),
        "turns": practice.turns if practice.turns > 1 else None,  # a run may lack this key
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
        turns=practice.turns,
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
    prompt = prompt_of(practice.template, practice.turns)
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

    def roll_out(prompts: list[Chat], trainer: Any) -> dict[str, Any]:
        sandbox, generation = reward.judge.sandbox, trainer.generation_kwargs
        sampler = Sampler(trainer.model, tokenizer, sandbox, practice.turns, generation)
        rollouts = sampler.roll_out(prompts)  # TRL has repeated each prompt already
        return {
            "prompt_ids": [each.prompt for each in rollouts],
            "completion_ids": [each.tokens for each in rollouts],
            "env_mask": [each.is_own for each in rollouts],
            "logprobs": None,
            "chat": [each.chat for each in rollouts],
        }

    os.environ["TRL_EXPERIMENTAL_SILENCE"] = "1"  # about `rollout_func`
    learned = practice.reward_model
    with frameworks.loading(learned) if learned else contextlib.nullcontext():
        return _sparing(trl.GRPOTrainer)(
            model=model,
            reward_funcs=_reward_functions(problems, reward, learned),
            rollout_func=roll_out if practice.turns > 1 else None,
            args=config,
            train_dataset=datasets.Dataset.from_list(rows),
            processing_class=tokenizer,
            peft_config=frameworks.lora(plan.rank),
        )


def _reward_functions(
    problems: Sequence[Problem], reward: Reward, learned: str | None
) -> list[Any]:
    """TRL calls them in order, so a reward model reads what the first one ran."""
    judged: list[Judgement] = []

    def execution_reward(
        completions: list[Any],
        problem: list[int],
        log_metric: Any,
        chat: Any = None,
        **ignored: Any,
    ) -> list[float]:
        goals = [goal_for(problems[number]) for number in problem]
        judged[:] = reward.judge_patiently(chat or completions, goals)
        log_rates(log_metric, judged)
        return [reward.of(each) for each in judged]

    if not (learned and os.path.isfile(learned)):
        return [execution_reward, *filter(None, [learned])]
    model = read_reward_model(learned)

    def reward_model(problem: list[int], **ignored: Any) -> list[float]:
        return [
            model.chance(asked.question, each.code, each.value, shown_with(asked))
            if each.code
            else 0
            for asked, each in zip((problems[n] for n in problem), judged, strict=True)
        ]

    return [execution_reward, reward_model]


def _sparing(trainer: Any) -> Any:
    """TRL's trainer, but for the passes whose gradient is known to be zero, and for padding.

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
                # Prompts are padded to the longest of the step, and a pass has only some of them.
                start = int(inputs["prompt_mask"].any(dim=0).int().argmax())
                cut = {name: inputs[name][:, start:] for name in ("prompt_ids", "prompt_mask")}
                return super().compute_loss(model, inputs | cut, *more, **named)
            return torch.zeros((), device=self.accelerator.device, requires_grad=True)

    return Sparing
