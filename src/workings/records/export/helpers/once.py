from typing import Any


def _remembered(function: Any) -> Any:
    """Keep what the program's own call of `solution()` returned, as a second might differ."""

    def solution(*args: Any, **kwargs: Any) -> Any:
        result = function(*args, **kwargs)
        if not (args or kwargs):
            vars(solution)["result"] = lambda: result
        return result

    vars(solution)["result"] = function
    return solution
