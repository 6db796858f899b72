"""Private: short loops over a model and a sandbox, one a file, with their prompts beside them."""

from workings.core.errors import UsageError
from workings.core.text import did_you_mean
from workings.strategies.auto import auto
from workings.strategies.calculator import calculator
from workings.strategies.chain import chain
from workings.strategies.interleave import agent, interleave
from workings.strategies.pal import pal
from workings.strategies.stated import cot, direct
from workings.strategies.work import Strategy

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
