"""Private: the ways of reasoning, one a file, with their prompts in `prompts/`.

Read `pal.py` first.
"""

from workings.core.errors import UsageError
from workings.core.settings import STRATEGIES
from workings.core.text import did_you_mean
from workings.runtime import Strategy
from workings.strategies.auto import auto
from workings.strategies.calculator import calculator
from workings.strategies.chain import chain
from workings.strategies.defaults import default_strategy
from workings.strategies.interleave import agent, interleave
from workings.strategies.interpreting.strategy import check_interpreter, interpreter
from workings.strategies.pal import pal
from workings.strategies.prompts.families import family_of
from workings.strategies.prompts.selection import builtin_prompt, dialogue_for, prompt_files
from workings.strategies.stated import cot, direct, has_concluded, stated_outcome

__all__ = [
    "agent",
    "auto",
    "builtin_prompt",
    "calculator",
    "chain",
    "check_interpreter",
    "cot",
    "default_strategy",
    "dialogue_for",
    "direct",
    "family_of",
    "has_concluded",
    "interleave",
    "interpreter",
    "pal",
    "prompt_files",
    "stated_outcome",
    "strategy_named",
]


def strategy_named(name: str) -> Strategy:
    """Return a built-in strategy, or raise a UsageError that lists them."""
    if name not in STRATEGIES:
        raise UsageError(f"There is no strategy '{name}'. {did_you_mean(name, STRATEGIES)}")
    strategy: Strategy = globals()[name]
    return strategy
