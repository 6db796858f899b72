"""A run from start to end: claim its folder, resume, watch the trainer, and save the model."""

import contextlib
import logging
from collections.abc import Callable, Mapping
from typing import Any

from workings.core.errors import UnavailableError, UsageError
from workings.training.examples.prompts import prompt_of
from workings.training.rewards.reward import Reward
from workings.training.trainers import frameworks
from workings.training.trainers.folder import RunFolder
from workings.training.trainers.plan import Plan, Watcher

log = logging.getLogger("workings")


def train(
    make_trainer: Callable[[], Any],
    plan: Plan,
    folder: RunFolder,
    *,
    settings: Mapping[str, Any],
    template: str | None,
    reward: Reward,
    watcher: Watcher,
    turns: int = 1,
) -> None:
    """Take the steps that the run in `folder` lacks.

    Args:
        settings: The trainer's own, which a resumed run must share.
        template: The prompt that the model is being trained on.
        turns: The most replies in an attempt at a development problem.

    Raises:
        UsageError: The folder holds something else, or the model can't be trained so.
        UnavailableError: The model, the sandbox, memory or the disk gave out.
    """
    fixed = {**settings, **plan.fixed(), "processes": frameworks.process_count()}
    with folder.claimed(fixed) if frameworks.is_main_process() else contextlib.nullcontext():
        if folder.is_finished:
            log.info("The run in %s is finished already.", folder.path)
            return
        frameworks.import_stack()
        import safetensors
        import torch
        import transformers

        from workings.training.trainers.monitoring import ProgressCallback, Trials

        trainer = make_trainer()
        trainer.remove_callback(transformers.PrinterCallback)
        trials = Trials(plan.dev, prompt_of(template, turns), turns, reward, trainer)
        trainer.add_callback(ProgressCallback(folder, trials, watcher, trainer))
        try:
            checkpoint = folder.last_checkpoint()
            trainer.train(resume_from_checkpoint=checkpoint and str(checkpoint))
            if not all(each.isfinite().all() for each in _learnt(trainer)):
                raise UsageError("The weights have overflowed. Lower --learning-rate.")
            if frameworks.is_main_process():
                with folder.model_arriving() as partial:
                    frameworks.save_model(trainer, template if turns == 1 else None, partial)
        except torch.OutOfMemoryError as error:
            raise UnavailableError(
                "The device is out of memory. Lower --batch-size, or use a smaller model."
            ) from error
        except (OSError, safetensors.SafetensorError) as error:
            raise UnavailableError(f"Can't write to {folder.path}: {error}. Mend that.") from error


def _learnt(trainer: Any) -> list[Any]:
    return [weights for weights in trainer.model.parameters() if weights.requires_grad]
