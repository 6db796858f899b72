"""What differs between models, as data that each model carries."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True, kw_only=True)
class Profile:
    """How to get the best from a model. The defaults suit a hosted one.

    Attributes:
        reply_tokens: The room that a reply gets at first.
        reply_growth: How many times that room it gets once it has been cut off.
        word_problem_strategy: The strategy for a plain word problem, if the user names none.
        second_attempt: Whether a word problem whose program is doubted is tried again in words.
        trained_prompt: The file of the prompt that `workings train` taught the model to expect.
    """

    reply_tokens: int = 4096
    reply_growth: int = 4
    word_problem_strategy: str = "pal"
    second_attempt: bool = False
    trained_prompt: Path | None = None


def profile_of(model: object) -> Profile:
    """Return the model's `profile`, or the defaults if it has none.

    Ask after `prepare()`: until then `local` may not know which model it stands for.
    """
    profile = getattr(model, "profile", None)
    return profile if isinstance(profile, Profile) else Profile()
