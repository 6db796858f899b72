"""`workings show`."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from workings.core.answers import Answer

_STYLES = {"error": "red", "call": "cyan", "value": "bold", "words": "", "trace": "green"}


@click.command("show")
@click.argument("record", type=click.Path())
@click.option("--prompts", is_flag=True, help="Also print all that was sent to the model.")
def command(record: str, prompts: bool) -> int:
    """Print RECORD for a person: its words, code and values in order. Nothing is run.

    \b
    Examples:
      workings show november.json
      workings show november.json --prompts | less
    """
    from workings.cli.render.terminal import print_result
    from workings.records import about_input, entries, facts, load

    found = load(record)
    answer = found.answer
    _section("Question", answer.question, "bold")
    for given in answer.inputs:
        _section(f"Input {given.name}", "\n".join((about_input(given), *given.notes)), "dim")
    for entry in entries(answer, prompts=prompts):
        if entry.kind in ("heading", "note"):
            print_result(f"{entry.text}\n", style="dim" if entry.kind == "note" else "underline")
        else:
            _section(entry.label, entry.text, _STYLES.get(entry.kind, "dim"), entry.language)
    _show_result(answer)
    for label, text in facts(found):
        print_result(f"{label:<10}{' '.join(text.splitlines())}", style="dim")
    return 0


def _show_result(answer: "Answer") -> None:
    from workings.core.steps import Program
    from workings.formats import displayed, laid_out
    from workings.records import doubt_text, origins, verdict
    from workings.records.replay import named_inputs

    if answer.status == "answered":
        lines = (laid_out(displayed(answer)), answer.explanation)
        _section("Answer", "\n".join(filter(None, lines)), "bold")
    doubts = (f"Doubt: {doubt_text(finding)}" for finding in answer.findings)
    is_sound = answer.status == "answered" and answer.computed and not answer.findings
    _section("Standing", "\n".join((verdict(answer), *doubts)), "" if is_sound else "yellow")
    if origin := origins(answer):
        _section("Where it comes from", "\n".join(origin), "")
    programs: list[Program] = [each.program for each in (*answer.earlier, *answer.derivation)]
    if inputs := named_inputs(programs):
        listed = (f"{name} = {' '.join(text.split())[:60]}" for name, text in inputs.items())
        _section("Values that `workings replay --set` can change", "\n".join(listed), "")


def _section(label: str, text: str, style: str, language: str = "") -> None:
    """The text is indented, so that nothing in a record can pass for one of the labels."""
    from workings.cli.render.live import highlighted
    from workings.cli.render.terminal import out, print_result

    print_result(" ".join(label.splitlines()), style="bold blue")
    body = "".join(f"  {line}".rstrip() + "\n" for line in text.split("\n"))
    if language and out.is_terminal:
        out.print(highlighted(body, language), "", sep="\n", soft_wrap=True)
    else:
        print_result(body, style=style)
