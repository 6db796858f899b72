"""Showing an answer."""

from workings.cli.render.grids import print_value
from workings.cli.render.outputs import save_files_of
from workings.cli.render.terminal import out, print_json, print_result, say
from workings.core.answers import Answer
from workings.formats import FORMATS, file_notes, lineage_text, summary, value_with_cents
from workings.records import doubt_text
from workings.runtime import DECLINED


def show_answer(answer: Answer, *, form: str | None = None, as_json: bool = False) -> int:
    """Print the result, and beside it what a reader should know. Return the exit status."""
    for finding in answer.findings:
        say(f"Doubt: {doubt_text(finding)}", style="yellow")
    if answer.lineage and answer.status == "answered":
        say(f"From: {lineage_text(answer.lineage)}", style="dim")
    if answer.status != "failed" and answer.failure not in DECLINED:
        _say_standing(answer)
    if answer.failure == "needs_clarification":
        say(f"The model asks: {answer.error}", style="yellow")
    elif answer.status != "answered":
        say(f"No answer. {answer.error}", style="red")
    elif not answer.computed:
        say("Not computed: the model only stated this.", style="yellow")
    for note in file_notes(answer):
        say(f"Note: {note}", style="yellow")
    answer, saved = save_files_of(answer)
    if as_json:
        print_json({**summary(answer), "artifacts": saved})
    elif answer.status == "answered":
        _print_value(answer, form)
    return 0 if answer.status == "answered" else 1


def _print_value(answer: Answer, form: str | None) -> None:
    if form:
        if answer.explanation:
            say(answer.explanation)
        is_for_people = form in ("text", "markdown")
        print_result(FORMATS[form](value_with_cents(answer) if is_for_people else answer.value))
    elif answer.explanation:
        print_result(answer.explanation, style="bold")
    elif not out.is_terminal:
        print_result(answer.text or "")
    else:
        print_value(answer)


def _say_standing(answer: Answer) -> None:
    if answer.evidence or answer.findings:
        say(" ".join((f"Confidence: {answer.confidence}.", *answer.evidence)), style="dim")
