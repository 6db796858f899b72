"""One line that says what a command is waiting for, until the model's first word."""

import logging

from workings.cli.render.terminal import can_redraw, err, safe, say


class _StatusHandler(logging.Handler):
    """On a terminal each message replaces the last. A log gets each kind of message once."""

    def __init__(self) -> None:
        super().__init__()
        self._logged: set[object] = {""}

    def emit(self, record: logging.LogRecord) -> None:
        if can_redraw():
            _draw(record.getMessage())
        elif record.msg not in self._logged:
            self._logged.add(record.msg)
            say(record.getMessage(), style="dim")


def show_status(*, starting: bool = False) -> None:
    """Show the embedded model's progress from now on and, if `starting`, a sign of life at once."""
    progress = logging.getLogger("workings.progress")
    progress.handlers, progress.propagate = [_StatusHandler()], False
    progress.setLevel(logging.DEBUG)
    if starting and can_redraw():
        _draw("Starting…")


def _draw(message: str) -> None:
    """The cursor goes back to the start of the line, so whatever is printed next covers it."""
    err.file.write("\r\x1b[K")
    err.print(safe(message[: err.width - 1], "dim"), end="", soft_wrap=True)
    err.file.write("\r")
    err.file.flush()
