from typing import Any


def _recorded(name: str, calls: list[tuple[Any, ...]]) -> Any:
    """A tool that gives the recorded result of each call: arguments, keywords, and result."""

    def tool(*args: Any, **kwargs: Any) -> Any:
        if not calls:
            raise SystemExit(f"No more calls of {name} were recorded.")
        number = next((n for n, call in enumerate(calls) if same(call, args, kwargs)), None)
        if number is None:
            raise SystemExit(f"The call of {name} with {args or kwargs} was not recorded.")
        result = calls.pop(number)[2]
        if isinstance(result, Exception):
            raise result
        return result

    def same(call: tuple[Any, ...], *given: Any) -> bool:
        try:
            return call[:2] == given or repr(call[:2]) == repr(given)
        except ValueError:  # arrays and tables don't compare to one truth value
            return repr(call[:2]) == repr(given)

    return tool
