"""The terminal's view of the steps, as they happen."""

import re

from rich.syntax import Syntax
from rich.text import Text

from workings.cli.render.terminal import can_redraw, err, safe, say
from workings.core.runs import Run
from workings.core.steps import Execution, Note, Program, Reply, Step
from workings.core.text import excerpt, printable
from workings.core.tools import ToolCall
from workings.formats import brief, call_text
from workings.replies import blocks

_MOST_OUTPUT_CHARACTERS = 1200


class LiveView:
    """Shows words and code while the model writes them, then what each run gave."""

    def __init__(self, *, trace: bool = False) -> None:
        self._trace = trace
        self._written = ""  # by the reply that is being written, or was last
        self._line = ""
        self._language: str | None = None  # of the block that the line is in
        self._streaming = False
        self._has_failed = False  # the last program

    def on_text(self, text: str) -> None:
        """Show a piece of a reply."""
        if not self._streaming:
            self._written, self._language, self._streaming = "", None, True
        self._written += text
        *finished, rest = text.split("\n")
        for piece in finished:
            self._extend(piece)
            self._end_line()
        self._extend(rest)

    def on_step(self, step: Step) -> None:
        """Show a step, unless its text has been shown already."""
        match step:
            case Reply(sample=0):
                if not self._streaming:
                    self.on_text(step.completion.text)
                if self._line:
                    self._end_line()
                self._streaming = False
            case Execution(sample=0):
                self._show_execution(step)
            case Execution(program=Program(input_name=None)):  # a checking program has its note
                result = brief(step.run.value) if step.run.has_value else step.run.status
                say(f"Solution {step.sample + 1}: {result}", style="dim")
            case ToolCall():
                say(f"  {call_text(step)} → {step.error or brief(step.result)}", style="cyan")
            case Note(kind="repair") if self._has_failed:  # its error has just been shown
                say("Asking the model again.", style="dim")
            case Note(kind="repair"):
                say(step.message, style="yellow")
            case Note():
                say(step.message, style="dim")

    def _show_execution(self, execution: Execution) -> None:
        program, run = execution.program, execution.run
        self._has_failed = run.status != "ok"
        if run.trace and self._trace:
            show_trace(program, run)
        elif not self._was_written(program):
            err.print(highlighted(program.code, program.language), soft_wrap=True)
        for statement in run.added_imports:
            say(f"Added the missing `{statement}`.", style="dim")
        if run.status != "ok":
            say(run.error or run.status, style="red")
        elif run.stdout.strip() and (program.in_session or "\n" in run.stdout.strip()):
            for line in excerpt(run.stdout.rstrip(), _MOST_OUTPUT_CHARACTERS).split("\n"):
                say(f"│ {line}", style="dim")
        elif program.input_name or (program.in_session and run.value_source == "expression"):
            say(f"│ {brief(run.value)}", style="dim")

    def _was_written(self, program: Program) -> bool:
        written = "".join(block.text for block in blocks(self._written)) or self._written
        return re.sub(r"\s", "", program.code) in re.sub(r"\s", "", written)

    def _extend(self, piece: str) -> None:
        """Show the unfinished line on a terminal, where it can be drawn again when it ends."""
        self._line += piece.replace("\r", "")
        if can_redraw() and not self._line.lstrip().startswith("`"):
            self._redraw(safe(self._line, "dim")[-(err.width - 1) :], end="")

    def _end_line(self) -> None:
        line, self._line = self._line, ""
        if fence := re.fullmatch(r"\s*```(\w*)\s*", line):
            self._language = (fence[1] or "python") if self._language is None else None
        elif self._language is not None:
            self._redraw(highlighted(line, self._language))
        else:
            self._redraw(safe(line, "dim"))

    def _redraw(self, text: Text, end: str = "\n") -> None:
        if can_redraw():
            err.file.write("\r\x1b[K")
        err.print(text, end=end, soft_wrap=True)


def highlighted(code: str, language: str) -> Text:
    """Code in the terminal's own colours."""
    text = Syntax("", language, theme="ansi_dark").highlight(printable(code))
    text.rstrip()
    return text


def show_trace(program: Program, run: Run) -> None:
    """Print each line of a program beside the values that it produced."""
    lines = program.code.split("\n")
    traced = {line.line: line for line in run.trace}
    width = min(max((len(lines[n - 1]) for n in traced if 0 < n <= len(lines)), default=0), 64)
    err.print()
    for number, line in enumerate(lines, 1):
        row = Text(f"{number:>3}  ", style="dim") + highlighted(line, program.language)
        if (found := traced.get(number)) and found.values:
            values = ", ".join(f"{name} = {text}" for name, text in found.values.items())
            times = f"  (last of {found.count:,})" if found.count > 1 else ""
            gap, said = " " * (width - len(line)), f"  → {values}{times}"
            is_too_wide = err.is_terminal and len(row) + len(gap) + len(said) > err.width
            row += safe(f"\n     {said}" if is_too_wide else f"{gap}{said}", "green")
        err.print(row, soft_wrap=True)
