"""Finding out which optional parameters a server refuses, without losing the others."""

from dataclasses import dataclass, field
from typing import Any

from workings.models.hosted.failures import ProviderError

_OTHER_NAME = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}


@dataclass(slots=True)
class Refusals:
    """What one server has shown so far.

    Attributes:
        omitted: Parameters that are no longer sent.
        doubted: Those that were in a request refused without a reason, and in none accepted since.
    """

    omitted: set[str] = field(default_factory=set)
    doubted: set[str] = field(default_factory=set)


class Negotiation:
    """The tries of one request.

    Args:
        optional: The parameters that may be left out, the least missed first.
        keeps_limit: Whether a budget depends on the token limit.
    """

    def __init__(self, known: Refusals, optional: tuple[str, ...], *, keeps_limit: bool) -> None:
        self._known, self._optional, self._keeps_limit = known, optional, keeps_limit
        self._doubted_before = set(known.doubted)
        self._named: set[str] = set()
        self._this_once: set[str] = set()
        self._trials: list[list[str]] = []  # the first is being tried

    @property
    def unwanted(self) -> set[str]:
        """What the next try leaves out."""
        trial = self._trials[0] if self._trials else ()
        return {*self._known.omitted, *self._named, *self._this_once, *trial}

    def trim(self, body: dict[str, Any]) -> dict[str, Any]:
        """The body to send next."""
        unwanted = self.unwanted
        kept = {name: value for name, value in body.items() if value is not None}
        for name in unwanted & kept.keys():
            value = kept.pop(name)
            if name in self._this_once:
                continue
            other = _OTHER_NAME.get(name)
            if other in self._optional and other not in unwanted:
                kept[other] = value
            elif _is_limit(name) and self._keeps_limit:
                kept[name] = value
        if "stream" not in kept:
            kept.pop("stream_options", None)
        return kept

    def adapt(self, failure: ProviderError, body: dict[str, Any]) -> bool:
        """Change the next try to suit a failure. Return False if there is nothing to change."""
        sent = [name for name in self._optional if name in body]
        named = [name for name in sent if failure.names(name)]
        limit = next(filter(_is_limit, sent), None)
        if failure.is_overflow or (limit in named and failure.is_too_large):
            # The server's own limit is then the lower one, so a budget holds without ours.
            self._this_once |= set(filter(_is_limit, self._optional))
            return limit is not None
        if not (failure.is_bad_request or (named and failure.is_unsupported)):
            return False
        if len(named) == 1 and named[0] not in self.unwanted:
            self._named.add(named[0])
            self._trials = []
            return True
        if self._trials:
            del self._trials[0]
        else:  # several are named when a server quotes the whole request
            suspects = named or [name for name in sent if name != "tools"]
            suspects = [name for name in suspects if name not in self.unwanted]
            self._known.doubted |= set(suspects)
            together = [suspects[:size] for size in range(2, len(suspects) + 1)]
            if others := [_OTHER_NAME[name] for name in suspects if name in _OTHER_NAME]:
                together.append(suspects + others)  # no limit, under either name
            self._trials = [[name] for name in suspects] + together
        return bool(self._trials)

    def settle(self, accepted: dict[str, Any]) -> set[str]:
        """Remember what an accepted body proves, and return what is newly omitted."""
        # Only the last of a trial made the difference, and one refusal may have been chance.
        proved = {self._trials[0][-1]} & self._doubted_before if self._trials else set()
        news = (self._named | proved) - self._known.omitted
        self._known.omitted |= news
        self._known.doubted -= accepted.keys()
        return news


def describe(refused: str, accepted: dict[str, Any]) -> str:
    """Say what is done about a refused parameter."""
    if (other := _OTHER_NAME.get(refused)) in accepted:
        return f"refuses {refused}, so Workings sends {other}"
    return f"refuses {refused}, so Workings omits that"


def _is_limit(name: str) -> bool:
    return name.startswith("max_")
