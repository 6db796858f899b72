"""Which prompt a strategy uses for a question."""

import dataclasses
import functools
from importlib import resources
from importlib.resources.abc import Traversable

from workings.models import profile_of
from workings.runtime import Dialogue, Prompt, Work, load_prompt, parse_prompt
from workings.strategies.prompts.families import family_of

_FALLBACK_FAMILIES = ("general", "arithmetic")


def prompt_files(strategy: str) -> dict[str, Traversable]:
    """A strategy's prompts by family, with those in its subfolders. Empty if it has none."""
    folder = resources.files(__package__) / strategy
    entries = folder.iterdir() if folder.is_dir() else ()
    files = (file for each in entries for file in (each.iterdir() if each.is_dir() else [each]))
    return {file.name.removesuffix(".txt"): file for file in files}


@functools.cache
def builtin_prompt(strategy: str, family: str) -> Prompt:
    """Return a strategy's prompt for a family of questions, or its most general one."""
    known = prompt_files(strategy)
    family = next(name for name in (family, *_FALLBACK_FAMILIES) if name in known)
    return parse_prompt(known[family].read_text(encoding="utf-8"), f"{strategy}/{family}")


def dialogue_for(work: Work, strategy: str) -> Dialogue:
    """Open a dialogue with the caller's prompt, or the strategy's own for this kind of question."""
    return Dialogue(work, lambda: _prompt_for(work, strategy))


def _prompt_for(work: Work, strategy: str) -> Prompt:
    task = work.task
    prompt = task.prompt or _as_trained(work, strategy) or builtin_prompt(strategy, _family(work))
    if work.language != "python" and not task.prompt and "```python" in str(prompt.examples):
        system = (
            f"{prompt.system}\nWrite {work.language}, not Python, in a ```{work.language} block."
        )
        prompt = dataclasses.replace(prompt, system=system, examples=())
    if work.settings.zero_shot or task.examples is not None:
        prompt = dataclasses.replace(prompt, examples=task.examples or ())
    return prompt


def _as_trained(work: Work, strategy: str) -> Prompt | None:
    """The prompt that `workings train` taught this model, for the kind of question it taught."""
    task = work.task
    is_plain = not (task.sources.inputs or task.tools or task.stages)
    if strategy != "pal" or work.language != "python" or not is_plain:
        return None
    file = profile_of(work.model).trained_prompt
    return load_prompt(file) if file else None


def _family(work: Work) -> str:
    task = work.task
    if family := task.sources.family(work.language):
        return family
    if work.language != "python":
        return work.language
    if task.family:
        return task.family
    if task.choices:
        return "choice"
    needs_more = task.tools or task.requirements.schema or task.requirements.cases
    return "general" if needs_more else family_of(task.question)
