"""`workings ask`."""

import sys
from typing import Any

import click

from workings.cli.options.asking import asking_options, opened_data, question_options, watching
from workings.cli.options.common import OUTPUTS, paths, with_flags
from workings.cli.options.help_sections import Sectioned
from workings.core.errors import UsageError

rows_option = click.option(
    "--rows",
    type=click.Path(dir_okay=False),
    help="Write the input rows behind the value, as .csv or .xlsx.",
)


@click.command("ask", cls=Sectioned, context_settings={"allow_extra_args": True})
@click.argument("question", required=False)
@click.option(
    "--questions",
    type=click.Path(allow_dash=True),
    help="A file with a question on each line or row. With --out, a second run resumes.",
)
@asking_options
@click.option("--choice", "choices", multiple=True, help="An option of a multiple-choice question.")
@click.option("--stage", "stages", multiple=True, help="A stage of a chain, such as 'sql: ...'.")
@click.option(
    "--schema",
    metavar="PATH_OR_JSON",
    shell_complete=paths,
    help="A JSON Schema that the value must fit.",
)
@click.option("--test", "tests", multiple=True, help="A test case, such as 'area(3, 4) == 12'.")
@click.option("--template", help="A sentence for the value, such as 'It is {answer:,.2f}'.")
@with_flags(OUTPUTS)
@rows_option
def command(question: str | None, solving: dict[str, Any], **flags: Any) -> int:
    """Answer QUESTION with a program. With -, read it from standard input.

    \b
    Examples:
      workings ask "What is 17.5% of 2,348?"
      workings ask "Total by region?" --file sales.csv --out totals.xlsx
      workings ask --questions board.txt --file sales.csv --out answers.xlsx
      workings ask "Integrate x*sin(x)" --model ollama:qwen3 --verify
    """
    from workings.cli.render.status_line import show_status
    from workings.models import keep_engine_resident

    _check_what_is_asked(question, flags)
    if not flags["quiet"]:  # before the slow imports
        show_status(starting="-" not in (question, flags["questions"]))
    keep_engine_resident()

    from workings.cli.render.outputs import check_outputs, write_outputs
    from workings.cli.render.results import show_answer
    from workings.cli.render.source_rows import check_rows_file, write_rows
    from workings.solver import MAX_QUESTION_CHARACTERS, Solver, setup_of

    if more := click.get_current_context().args:
        raise UsageError(
            f"'{more[0]}' is not part of the question. "
            "Put the whole question in quotes, and --file before each file."
        )
    if question == "-":
        question = sys.stdin.read(10 * MAX_QUESTION_CHARACTERS).lstrip("\ufeff")
    outputs = {name: flags[name] for name in ("save", "out")}
    inputs = (*flags["files"], *(flags[n] for n in ("db", "schema", "definitions", "questions")))
    check_outputs(**outputs, inputs=inputs)
    check_rows_file(flags["rows"], inputs=inputs, outputs=outputs.values())
    options = {name: flags[name] for name in ("choices", "stages", "schema", "tests", "template")}
    options |= question_options(flags)
    if question is None:
        from workings.cli.commands.ask_many import ask_many

        return ask_many(solving, flags, options)
    options |= watching(flags)
    with Solver(strategy=flags["strategy"], **solving) as solver:
        if flags["files"] and not flags["db"]:
            setup_of(solver).expect_tables()
        with opened_data(flags) as data:
            answer = solver.ask(question, **data, **options)
    form = flags["form"] or ("json" if flags["schema"] and not answer.explanation else None)
    try:
        return show_answer(answer, form=form, as_json=flags["as_json"])
    finally:  # even if the reader of a pipe has gone
        write_outputs(answer, **outputs)
        write_rows(answer, flags["rows"])


def _check_what_is_asked(question: str | None, flags: dict[str, Any]) -> None:
    if flags["questions"] is None:
        if question is None:
            raise click.UsageError("Missing argument 'QUESTION'. Give one, or --questions FILE.")
    elif question is not None:
        raise UsageError("Give either a question or --questions FILE, not both.")
    elif flags["save"] or flags["rows"]:
        raise UsageError("--save and --rows are for one question. With --questions, use --out.")
