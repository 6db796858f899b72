"""PyTorch, Transformers, PEFT and TRL: importing them, and loading and saving a model."""

import contextlib
import dataclasses
import logging
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from workings.core.errors import ModelUnavailableError, UsageError, import_extra
from workings.core.text import did_you_mean, excerpt
from workings.models import CONVERTIBLE, PROMPT_FILE, thread_count
from workings.training.trainers.folder import RunFolder
from workings.training.trainers.plan import Plan

log = logging.getLogger("workings")

# Resuming, and the progress that is shown, depend on these.
_OURS = ("output_dir", "save_strategy", "save_steps", "save_total_limit", "save_only_model")


def import_stack() -> None:
    """Import the `train` extra, with no telemetry and none of its own progress bars."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    for module in ("torch", "transformers", "datasets", "peft", "trl", "matplotlib"):
        import_extra(module, extra="train", purpose="Training")
    import datasets
    import torch
    import transformers

    if not os.environ.get("WORKINGS_DEBUG"):
        warnings.filterwarnings("ignore", module="(torch|transformers|peft|trl)")
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        datasets.disable_progress_bars()
    if process_count() == 1:
        torch.set_num_threads(min(thread_count(), torch.get_num_threads()))


def process_count() -> int:
    """How many processes a launcher such as Accelerate's has started."""
    return int(os.environ.get("WORLD_SIZE", "1"))


def is_main_process() -> bool:
    """Whether this is the process that speaks and writes."""
    return os.environ.get("RANK", "0") == "0"


def on_cpu() -> bool:
    """Whether there is no accelerator to use."""
    import torch

    return not torch.accelerator.is_available()


def configuration(kind: Any, plan: Plan, folder: RunFolder, **own: Any) -> Any:
    """TRL's configuration: what suits this machine, then the trainer's own, then the user's."""
    known = {field.name for field in dataclasses.fields(kind) if field.init}.difference(_OURS)
    for name in plan.trl.keys() - known:
        raise UsageError(f"--trl can't set '{name}'. {did_you_mean(name, sorted(known))}")
    settings = {
        "output_dir": str(folder.checkpoints),
        "use_cpu": on_cpu(),
        "bf16": _has_bf16(),
        "gradient_checkpointing": not on_cpu(),
        "dataloader_pin_memory": not on_cpu(),
        "ddp_find_unused_parameters": False,
        "learning_rate": plan.learning_rate,
        "seed": plan.seed,
        "logging_steps": 1,
        "save_strategy": "steps",
        "save_steps": plan.checkpoint_every,
        "report_to": "none",
        "disable_tqdm": True,
    }
    try:
        return kind(**settings | own | dict(plan.trl))
    except (ValueError, TypeError) as error:
        raise UsageError(f"TRL refuses these settings: {error}") from error


def load_model(where: str, seed: int) -> tuple[Any, Any]:
    """Return a chat model and its tokenizer. No code from its folder is run."""
    import torch
    import transformers

    dtype = torch.bfloat16 if _has_bf16() else torch.float32
    with loading(where):
        tokenizer = transformers.AutoTokenizer.from_pretrained(where, trust_remote_code=False)
        if not tokenizer.chat_template:
            raise UsageError(f"{where} has no chat template. Use an instruction-tuned model.")
        model = transformers.AutoModelForCausalLM.from_pretrained(
            where, dtype=dtype, trust_remote_code=False
        )
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    if model.config.model_type not in CONVERTIBLE:
        log.warning(
            "This is a '%s' model, so --model local:PATH will need a GGUF file made of the result.",
            model.config.model_type,
        )
    transformers.set_seed(seed)  # the adapter's first weights are drawn before TRL sets it
    return model, tokenizer


@contextlib.contextmanager
def loading(where: str) -> Iterator[None]:
    """Explain why a model can't be loaded."""
    try:
        yield
    except UsageError:
        raise
    except Exception as error:  # each library under Transformers has errors of its own
        cause = excerpt(str(error).strip().partition("\n")[0], 300)
        if os.path.isdir(where):
            raise UsageError(f"Can't load {where}: {cause} Save it again.") from error
        raise ModelUnavailableError(
            f"There is no folder {where}, and the hub does not give that model: {cause}"
        ) from error


def lora(rank: int) -> Any:
    """An adapter on every linear layer."""
    import peft

    return peft.LoraConfig(
        task_type="CAUSAL_LM", r=rank, lora_alpha=2 * rank, target_modules="all-linear"
    )


def token_count(tokenizer: Any, chat: list[dict[str, str]]) -> int:
    """How long a chat is."""
    return len(tokenizer.apply_chat_template(chat, return_dict=True)["input_ids"])


def context_tokens(model: Any) -> int:
    """How long a chat may be."""
    return int(getattr(model.config, "max_position_embeddings", None) or 2**31)


def save_model(trainer: Any, template: str | None, into: Path) -> None:
    """Save the adapter, the model with the adapter merged in, and the prompt."""
    import torch

    model = trainer.accelerator.unwrap_model(trainer.model)
    model.save_pretrained(into / "adapter", selected_adapters=["default"])
    # In 16 bits, most of what reinforcement learning changes would be rounded away.
    merged = model.to("cpu", torch.float32).merge_and_unload()
    merged.config.use_cache = True
    merged.save_pretrained(into)
    trainer.processing_class.save_pretrained(into)
    if template:
        (into / PROMPT_FILE).write_text(template, encoding="utf-8")


def _has_bf16() -> bool:
    import torch

    return bool(torch.cuda.is_available() and torch.cuda.is_bf16_supported(False))
