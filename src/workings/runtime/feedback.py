"""What the model is told about a run. Whatever comes out of the sandbox reaches it only here."""

from workings.core.runs import Run
from workings.core.steps import Finding, Program
from workings.core.text import excerpt
from workings.core.values import is_frame, is_series
from workings.formats import as_text
from workings.runtime.outcome import Outcome
from workings.runtime.work import Work

_MOST_CHARACTERS = 2000
_ADVICE = {
    "timeout": "Find a quicker way, and make sure that every loop ends.",
    "memory": "Find a way that needs less memory.",
    "output_limit": "Print only the result.",
    "denied": "It has no network, and no files but those that it was given.",
}


def complaint(work: Work, outcome: Outcome) -> str:
    """Say what is wrong with a try, and ask for another."""
    again = f"Write the whole corrected program in one ```{work.language} block."
    if outcome.failure == "no_code":
        return f"Don't work it out yourself. Write a program in one ```{work.language} block."
    doubts = "\n".join(f"- {_finding_for_model(work, each)}" for each in outcome.findings)
    if outcome.failure is None:
        return f"The program ran, but it looks wrong:\n{doubts}\n{_other_way(work, outcome)}{again}"
    if doubts:  # its error quotes them, with data that may have to be hidden
        return f"The program gave no value:\n{doubts}\n{again}"
    advice = _ADVICE.get(outcome.failure, "")
    return " ".join(
        filter(None, (f"{message_for_model(work, outcome.error or '')}\n{advice}", again))
    )


def observation(work: Work, run: Run) -> str:
    """Show what a cell printed and came to, as a notebook would."""
    if work.settings.hide_values:
        lines = [f"({value_for_model(work, run.value)})" if run.has_value else "(done)"]
    else:
        lines = [excerpt(run.stdout.rstrip(), _MOST_CHARACTERS)]
        if run.has_value and run.value_source != "stdout":
            lines.append(value_for_model(work, run.value))
        lines = list(dict.fromkeys(filter(None, lines))) or ["(no output)"]
    if run.status != "ok":
        printed = [] if work.settings.hide_values or not run.stdout else lines
        undone = "The cell was undone. Earlier variables are still there."
        lines = [*printed, message_for_model(work, run.error or run.status), undone]
    return "```output\n" + "\n".join(lines) + "\n```"


def value_for_model(work: Work, value: object) -> str:
    """A bounded text of a value; or only its kind, if the model must see no data."""
    if work.settings.hide_values:
        return f"a hidden {type(value).__name__}"
    if is_frame(value) or is_series(value):
        rows = len(value)  # type: ignore[arg-type]
        head = as_text(value.head(20))  # type: ignore[attr-defined]
        return excerpt(head if rows <= 20 else f"{head}\n[20 of {rows:,} rows]", _MOST_CHARACTERS)
    return excerpt(as_text(value), _MOST_CHARACTERS)


def message_for_model(work: Work, text: str) -> str:
    """A bounded message, with no data in it if the model must see none."""
    if work.settings.hide_values:
        programs = (step.code for step in work.journal.steps if isinstance(step, Program))
        text = work.task.sources.scrubbed(text, code="\n".join(programs))
    return excerpt(text, _MOST_CHARACTERS)


def _finding_for_model(work: Work, finding: Finding) -> str:
    """An audit's counts and other value are data too, so hiding leaves only its advice."""
    if finding.advice is None:
        return message_for_model(work, finding.message)
    if work.settings.hide_values:
        return work.task.sources.masked(finding.advice)
    return f"{excerpt(finding.message, _MOST_CHARACTERS)} {finding.advice}"


def _other_way(work: Work, outcome: Outcome) -> str:
    """The audit's changed program. Told only in words, a small model drops the steps around it."""
    others = (each.alternative for each in outcome.findings if each.strong)
    program = next((each.program for each in others if each and each.program), "")
    if not program or work.settings.hide_values or len(program) > _MOST_CHARACTERS:
        return ""
    return f"With that changed, it would be:\n```{work.language}\n{program}\n```\n"
