"""An answer as a reader meets it. The terminal, Markdown and HTML each draw this one outline."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from workings.core.answers import Answer, Input
from workings.core.runs import Artifact
from workings.core.steps import Execution, Finding, Note, Reply, Step
from workings.core.text import excerpt, printable
from workings.formats import brief, call_text, laid_out, lineage_text, rows_text
from workings.records.record import Record

_MOST_OUTPUT_CHARACTERS = 4000
_MOST_CALLS = 20
_FENCED = re.compile(r"^[ \t]*```.*?(?:^[ \t]*```[ \t]*$|\Z)", re.MULTILINE | re.DOTALL)

Kind = Literal[
    "heading",
    "prompt",
    "words",
    "code",
    "trace",
    "call",
    "output",
    "value",
    "error",
    "file",
    "note",
]


@dataclass(frozen=True, slots=True)
class Entry:
    """One thing to show. Its text is printable, and is never markup."""

    kind: Kind
    text: str
    label: str = ""
    language: str = ""
    artifact: Artifact | None = None


def entries(answer: Answer, *, prompts: bool = False, earlier: bool = True) -> list[Entry]:
    """Words, code and values in order. Tries that ran side by side are told one after another."""
    found: list[Entry] = []
    if answer.earlier and earlier:
        found.append(Entry("heading", "Earlier in the conversation"))
        found += [entry for cell in answer.earlier for entry in _of_execution(cell, "Cell")]
        found.append(Entry("heading", "This question"))
    tries: dict[int, list[Step]] = {}
    sample = 0
    for step in answer.steps:
        sample = getattr(step, "sample", sample)
        tries.setdefault(sample, []).append(step)
    used = {_identity(each) for each in answer.derivation}
    for sample, steps in sorted(tries.items()):
        if len(tries) > 1:
            found.append(Entry("heading", f"Solution {sample + 1}"))
        found += _of_steps(steps, used, prompts)
    return found


def facts(record: Record) -> list[tuple[str, str]]:
    """What an auditor asks next, as labels and texts."""
    found = [
        ("Versions", ", ".join(f"{name} {number}" for name, number in record.versions.items())),
        ("Saved", record.saved.isoformat(" ", "seconds")),
        ("Digest", record.digest),
    ]
    return run_facts(record.answer) + [(label, printable(text)) for label, text in found if text]


def run_facts(answer: Answer) -> list[tuple[str, str]]:
    """Those of the facts that are known without a record."""
    usage = answer.usage
    found = [
        ("Model", answer.model),
        ("Strategy", answer.strategy),
        ("Tokens", f"{usage.input_tokens:,} read, {usage.output_tokens:,} written"),
        ("Cost", f"${usage.cost:,.4f} at list prices" if usage.cost else ""),
        ("Time", f"{answer.seconds:.2f} s"),
    ]
    runs = [step.run for step in answer.derivation or answer.steps if isinstance(step, Execution)]
    for run in runs[-1:]:
        guards = f" ({', '.join(run.isolation.guards)})" if run.isolation.guards else ""
        found += [
            ("Clock", run.now.isoformat(" ", "seconds") if run.now else ""),
            ("Seed", str(run.seed)),
            ("Sandbox", f"{run.isolation.backend}, level {run.isolation.level}{guards}"),
            ("Limits", f"{run.limits.timeout:g} s, {run.limits.memory_mb:,} MB"),
        ]
    return [(label, printable(text)) for label, text in found if text]


def about_input(given: Input) -> str:
    """Where an input came from, in a line."""
    origin = f"from {given.source}" if given.source else "from memory"
    return f"{given.kind} {origin}" + (f", SHA-256 {given.sha256}" if given.sha256 else "")


def inputs_used(answers: Sequence[Answer]) -> list[tuple[Input, str]]:
    """Each version of each input, with the questions that had it: "questions 1 to 3, 5"."""
    found: dict[tuple[Any, ...], tuple[Input, list[list[int]]]] = {}
    for number, answer in enumerate(answers, 1):
        for given in answer.inputs:
            _, spans = found.setdefault((given.name, given.sha256, given.notes), (given, []))
            if spans and spans[-1][-1] == number - 1:
                spans[-1][1:] = [number]
            else:
                spans.append([number])
    used = []
    for given, spans in found.values():
        numbers = ", ".join(" to ".join(map(str, span)) for span in spans)
        used.append((given, f"question{'s' * (not numbers.isdigit())} {numbers}"))
    return used


def trust(answer: Answer) -> str:
    """How far to trust a value, in a word or two."""
    if answer.status != "answered":
        return "no answer"
    return answer.confidence if answer.computed else "not computed"


def verdict(answer: Answer) -> str:
    """How far to trust a value, in a sentence or two."""
    if answer.status != "answered":
        return f"No answer. {answer.error or ''}".strip()
    origin = "Computed by a program." if answer.computed else "Not computed: the model stated it."
    return " ".join((origin, f"Confidence: {answer.confidence}.", *answer.evidence))


def doubt_text(finding: Finding) -> str:
    """A finding, with what to do about it: for another reading of a file, its options."""
    other = finding.alternative
    options = ", ".join(f"{k}={v!r}" for k, v in ((other and other.options) or {}).items())
    return " ".join(filter(None, (finding.message, finding.advice, options and f"({options})")))


def origins(answer: Answer) -> list[str]:
    """The way from the inputs to the value, and the rows behind it."""
    if answer.provenance is None or answer.status != "answered":
        return []
    lines = (lineage_text(answer.lineage), rows_text(answer.provenance))
    return [printable(line) for line in lines if line]


def _identity(execution: Execution) -> tuple[Any, ...]:
    return execution.program.code, execution.sample, execution.run.seed, execution.run.seconds


def _of_steps(steps: list[Step], used: set[tuple[Any, ...]], prompts: bool) -> Iterator[Entry]:
    was_run = {_squeezed(step.program.code) for step in steps if isinstance(step, Execution)}
    for step in steps:
        match step:
            case Reply():
                yield from _of_reply(step, was_run, prompts)
            case Execution():
                label = "Cell" if step.program.in_session else "Program"
                unused = bool(used) and _identity(step) not in used
                yield from _of_execution(step, f"{label}, not used" if unused else label)
            case Note(kind="repair") if step.message.partition("\n")[1]:
                yield _entry("note", "Asking the model again.")  # the error is shown just above
            case Note():
                yield _entry("note", step.message)


def _of_reply(reply: Reply, was_run: set[str], prompts: bool) -> Iterator[Entry]:
    """What the model said, less the code that is shown where it ran."""

    def unless_run(block: re.Match[str]) -> str:
        inside = _squeezed(block[0].strip().partition("\n")[2].removesuffix("```"))
        return "" if any(inside in code for code in was_run) else block[0]

    for message in reply.prompt if prompts else ():
        yield _entry("prompt", message.content, f"Prompt, {message.role}")
    if reasoning := reply.completion.reasoning.strip():
        yield _entry("words", reasoning, "Model's reasoning")
    words = re.sub(r"\n{3,}", "\n\n", _FENCED.sub(unless_run, reply.completion.text)).strip()
    if words and _squeezed(words) not in was_run:
        yield _entry("words", words, "Model")


def _of_execution(execution: Execution, label: str) -> Iterator[Entry]:
    program, run = execution.program, execution.run
    yield Entry("code", printable(program.code), label, printable(program.language))
    for statement in run.added_imports:
        yield _entry("note", f"The sandbox added the missing `{statement}`.")
    traced = (
        f"line {line.line}: {name} = {text}"
        for line in run.trace
        for name, text in line.values.items()
    )
    if trace := "\n".join(traced):
        yield _entry("trace", excerpt(trace, _MOST_OUTPUT_CHARACTERS), "Line by line")
    calls = [f"{call_text(c)} → {c.error or brief(c.result)}" for c in run.tool_calls[:_MOST_CALLS]]
    if len(run.tool_calls) > _MOST_CALLS:
        calls.append(f"… and {len(run.tool_calls) - _MOST_CALLS:,} more")
    if calls:
        yield _entry("call", "\n".join(calls), "Tool calls")
    value = laid_out(run.value) if run.has_value else None
    if run.stdout.strip() and run.stdout.strip() != value:
        yield _entry("output", excerpt(run.stdout.rstrip(), _MOST_OUTPUT_CHARACTERS), "Printed")
    if run.status != "ok":
        yield _entry("error", run.error or run.status, "Failed")
    elif value is not None:
        yield _entry("value", excerpt(value, _MOST_OUTPUT_CHARACTERS), "Value")
    for made in run.artifacts:
        yield Entry("file", printable(f"{made.name}, {len(made.data):,} bytes"), "Made", "", made)


def _entry(kind: Kind, text: str, label: str = "") -> Entry:
    return Entry(kind, printable(text), label)


def _squeezed(text: str) -> str:
    return "".join(text.split())
