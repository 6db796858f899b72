"""Fine-tuning on examples, with TRL's `SFTTrainer` and a LoRA adapter."""

import logging
from typing import Any

from workings.core.errors import UsageError
from workings.training.examples.dataset import template_of
from workings.training.examples.prompts import Chat
from workings.training.rewards.reward import Reward
from workings.training.trainers import frameworks
from workings.training.trainers.folder import RunFolder
from workings.training.trainers.plan import Plan, Watcher, digest
from workings.training.trainers.running import train

log = logging.getLogger("workings")


def fine_tune(
    examples: list[dict[str, Chat]],
    plan: Plan,
    folder: RunFolder,
    watcher: Watcher,
    epochs: float,
    reward: Reward,
) -> None:
    """Train on the completions, and leave the model in `folder`. The reward is only watched."""
    train(
        lambda: _trainer(examples, plan, folder, epochs),
        plan,
        folder,
        settings={"method": "sft", "data": digest(examples), "epochs": epochs},
        template=template_of(examples),
        reward=reward,
        watcher=watcher,
    )


def _trainer(examples: list[dict[str, Chat]], plan: Plan, folder: RunFolder, epochs: float) -> Any:
    import datasets
    import trl

    # A CPU gains nothing from a large batch, and pays for its padding.
    at_once = 2 - plan.batch_size % 2 if frameworks.on_cpu() else plan.batch_size
    config = frameworks.configuration(
        trl.SFTConfig,
        plan,
        folder,
        num_train_epochs=epochs,
        per_device_train_batch_size=at_once,
        gradient_accumulation_steps=plan.batch_size // at_once,
        warmup_steps=0.05,
        max_length=None,  # a program that is cut short would teach the model to stop early
    )
    model, tokenizer = frameworks.load_model(plan.model, plan.seed)
    room = frameworks.context_tokens(model)
    fitting = [
        each
        for each in examples
        if frameworks.token_count(tokenizer, each["prompt"] + each["completion"]) <= room
    ]
    if not fitting:
        raise UsageError(f"No example fits the model's {room:,} tokens. Use shorter ones.")
    if too_long := len(examples) - len(fitting):
        log.warning("Left out %d examples of over %d tokens.", too_long, room)
    return trl.SFTTrainer(
        model=model,
        args=config,
        train_dataset=datasets.Dataset.from_list(fitting),
        processing_class=tokenizer,
        peft_config=frameworks.lora(plan.rank),
    )
