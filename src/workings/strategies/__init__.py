"""Private: the ways of reasoning, one a file, with their prompts in `prompts/`.

Read `pal.py` first.
"""

from workings.core.errors import UsageError
from workings.core.text import did_you_mean
from workings.runtime import Strategy
from workings.strategies.auto import auto
from workings.strategies.calculator import calculator
from workings.strategies.chain import chain
from workings.strategies.defaults import default_strategy
from workings.strategies.interleave import agent, interleave
from workings.strategies.pal import pal
from workings.strategies.prompts.families import family_of
from workings.strategies.prompts.selection import builtin_prompt, dialogue_for
from workings.strategies.stated import cot, direct, has_concluded, stated_outcome

__all__ = [
    "STRATEGIES",
    "builtin_prompt",
    "default_strategy",
    "dialogue_for",
    "family_of",
    "has_concluded",
    "stated_outcome",
    "strategy_named",
]

STRATEGIES: dict[str, Strategy] = {
    "pal": pal,
    "calculator": calculator,
    "interleave": interleave,
    "chain": chain,
    "agent": agent,
    "auto": auto,
    "cot": cot,
    "direct": direct,
}


def strategy_named(name: str) -> Strategy:
    """Return a built-in strategy, or raise a UsageError that lists them."""
    if name not in STRATEGIES:
        raise UsageError(f"There is no strategy '{name}'. {did_you_mean(name, STRATEGIES)}")
    return STRATEGIES[name]
