"""Showing an answer."""

from workings.cli.render.grids import print_table
from workings.cli.render.outputs import save_artifacts
from workings.cli.render.terminal import out, print_json, print_result, say
from workings.core.answers import Answer
from workings.formats import FORMATS, as_text, is_tabular, summary


def show_answer(answer: Answer, *, form: str | None = None, as_json: bool = False) -> int:
    """Print the result, and beside it what a reader should know. Return the exit status."""
    for finding in answer.findings:
        say(f"Doubt: {finding.message}", style="yellow")
    if answer.status != "failed" and (answer.evidence or answer.findings):
        say(" ".join((f"Confidence: {answer.confidence}.", *answer.evidence)), style="dim")
    if answer.status != "answered":
        say(f"No answer. {answer.error}", style="red")
    elif not answer.computed:
        say("Not computed: the model only stated this.", style="yellow")
    saved = save_artifacts(answer.artifacts if answer.status == "answered" else ())
    if as_json:
        print_json({**summary(answer), "artifacts": saved})
    elif answer.status == "answered":
        _print_value(answer, form)
    return 0 if answer.status == "answered" else 1


def _print_value(answer: Answer, form: str | None) -> None:
    if form:
        if answer.explanation:
            say(answer.explanation)
        print_result(FORMATS[form](answer.value))
    elif answer.explanation:
        print_result(answer.explanation, style="bold")
    elif not out.is_terminal:
        print_result(answer.text or "")
    elif isinstance(answer.value, dict) and answer.value:
        for name, part in answer.value.items():
            said = "" if is_tabular(part) else f" {as_text(part)}"
            print_result(f"{as_text(name)}:{said}", style="bold")
            if is_tabular(part):
                print_table(part)
    elif is_tabular(answer.value):
        print_table(answer.value)
    else:
        print_result(answer.text or "", style="bold")
