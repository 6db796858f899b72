"""A reply while it is being written."""

from workings.core.chat import Completion, Finish, FunctionCall, Usage
from workings.models.base import OnText
from workings.replies import split_reasoning

_TAGS = ("<think>", "<thinking>", "<reasoning>", "</think>", "</thinking>")


class Draft:
    """Gathers a reply's pieces, keeps its reasoning apart, and cuts it at a stop string.

    Stop strings are applied here and never by a server, which would also apply them inside
    reasoning and leave no reply at all.
    """

    def __init__(self, stop: tuple[str, ...], on_text: OnText | None) -> None:
        self._stop = tuple(filter(None, stop))
        self._on_text = on_text
        self._written = self._reasoning = self._shown = ""

    def add(self, text: str, reasoning: str = "") -> None:
        """Take the next piece of text, and of any reasoning that came apart from it."""
        self._reasoning += reasoning
        self._written += text
        if text and self._on_text:
            self._show(self._without_open_end(self.text))

    @property
    def text(self) -> str:
        """The reply so far, without reasoning, up to the first stop string."""
        text = split_reasoning(self._written)[1]
        return text[
            : min((at for stop in self._stop if (at := text.find(stop)) >= 0), default=None)
        ]

    @property
    def stopped(self) -> bool:
        """Whether a stop string has come."""
        text = split_reasoning(self._written)[1]
        return any(stop in text for stop in self._stop)

    def finish(
        self, finish: Finish, usage: Usage, calls: tuple[FunctionCall, ...] = ()
    ) -> Completion:
        """Show what was held back, and return the whole reply."""
        self._show(self.text)
        if calls and finish == "stop":
            finish = "function_calls"
        elif finish == "length" and self.stopped and not calls:
            finish = "stop"  # only what follows the stop string was cut off
        thoughts = (self._reasoning.strip(), split_reasoning(self._written)[0])
        return Completion(self.text, finish, "\n".join(filter(None, thoughts)), calls, usage)

    def abandon(self) -> None:
        """End the line, if part of this reply was shown and another will follow."""
        if self._on_text and self._shown:
            self._on_text("\n")

    def _without_open_end(self, text: str) -> str:
        """Hold back an ending that the next piece may turn into a tag or a stop string."""
        held = [
            size
            for marker in (*self._stop, *_TAGS)
            for size in range(1, len(marker))
            if text.endswith(marker[:size])
        ]
        return text[: len(text) - max(held, default=0)].rstrip()

    def _show(self, text: str) -> None:
        if not self._on_text or self._shown.startswith(text):
            return
        # If a lone closing tag revealed that all so far was reasoning, the reply starts anew.
        self._on_text(text[len(self._shown) :] if text.startswith(self._shown) else f"\n{text}")
        self._shown = text
