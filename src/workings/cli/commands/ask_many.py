"""`workings ask --questions`."""

from pathlib import Path
from typing import Any

from workings.cli.options.asking import opened_data, watching
from workings.cli.options.reading import or_standard_input
from workings.cli.render.batches import print_results, say_result, write_results
from workings.cli.render.outputs import naming_saved_files, save_files_of
from workings.cli.render.terminal import print_json, say
from workings.core.answers import Answer
from workings.core.errors import UnavailableError
from workings.formats import summary
from workings.inputs import read_questions
from workings.solver import Solver, ask_each, setup_of


def ask_many(solving: dict[str, Any], flags: dict[str, Any], options: Any) -> int:
    """Answer each question of the file. Return the exit status."""
    questions = read_questions(or_standard_input(flags["questions"]))
    progress = Path(f"{flags['out']}.progress") if flags["out"] else None
    answers: list[Answer] = []
    saved: list[list[str]] = []

    def announce(number: int) -> Any:
        say(f"[{number + 1}/{len(questions)}] {questions[number][:200]}", style="bold")
        return watching(flags)

    with Solver(strategy=flags["strategy"], **solving) as solver, opened_data(flags) as data:
        asking: Any = setup_of(solver), questions, data, options
        try:
            for found, is_kept in ask_each(*asking, progress_file=progress, on_question=announce):
                answer, paths = (naming_saved_files(found), []) if is_kept else save_files_of(found)
                answers.append(answer)
                saved.append(paths)
                kept = f"[{len(answers)}/{len(questions)}] Answered before: " * is_kept
                say_result(answer, before=kept)
        except (KeyboardInterrupt, UnavailableError):
            if answers and progress:
                say(f"The answers so far are in {progress}. Run this again to go on.")
            elif answers:  # they are kept nowhere else
                _print(answers, saved, flags)
            raise
    try:
        _print(answers, saved, flags)
    finally:  # even if the reader of a pipe has gone
        if flags["out"]:
            write_results("Question", [(each.question, each) for each in answers], flags["out"])
    count = sum(each.status == "answered" for each in answers)
    say(f"Answered {count:,} of {len(answers):,}.", style="dim")
    return int(count < len(answers))


def _print(answers: list[Answer], saved: list[list[str]], flags: dict[str, Any]) -> None:
    if flags["as_json"]:
        pairs = zip(answers, saved, strict=False)
        print_json([{"question": a.question, **summary(a), "artifacts": made} for a, made in pairs])
    else:
        print_results("Question", [(each.question, each) for each in answers], flags["form"])
