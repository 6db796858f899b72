"""Each result as the page's script needs it: plain text, of a size that a browser can hold."""

import json
import os
from collections.abc import Iterator
from typing import Any

from workings.core.steps import Execution, Finding, Note, Reply, Step
from workings.core.text import excerpt, printable
from workings.evals.log import Log
from workings.evals.trials import Result
from workings.formats import as_text

_LONG, _SHORT = 20_000, 2_000


def rows_as_json(log: Log) -> Iterator[str]:
    """Yield each result as JSON that can't close the script element that it stands in."""
    for result in log:
        yield json.dumps(_row(result), separators=(",", ":")).replace("<", "\\u003c")


def _row(result: Result) -> dict[str, Any]:
    problem, answer = result.problem, result.answer
    row = {
        "index": problem.index,
        "id": _text(problem.id),
        "question": _text(problem.question, _LONG),
        "context": _text(problem.context, _LONG),
        "choices": [_text(choice) for choice in problem.choices],
        "data": _text(", ".join(os.path.basename(each.path) for each in problem.data)),
        "gold": "to pass the tests" if problem.tests else _text(as_text(problem.gold)),
        "reference": _text(problem.tests.code if problem.tests else problem.gold_sql, _LONG),
        "topic": _text(problem.topic),
        "strategy": result.strategy,
        "attempt": result.attempt,
        "outcome": result.outcome,
        "reason": _text(result.reason),
    }
    if answer:
        programs = [step.program.code for step in answer.steps if isinstance(step, Execution)]
        row |= {
            "value": _text(as_text(answer.candidate)) if result.verdict else "",
            "confidence": answer.confidence if result.verdict else "",
            "evidence": [_text(each) for each in answer.evidence],
            "tokens": answer.usage.output_tokens,
            "seconds": round(answer.seconds, 2),
            "steps": [part for step in answer.steps for part in _parts(step, programs)],
        }
    return {name: value for name, value in row.items() if value not in ("", [])}


def _parts(step: Step, programs: list[str]) -> Iterator[tuple[str, str]]:
    """Yield the kind and the text of each block that shows a step."""
    match step:
        case Reply(completion=completion):
            if completion.reasoning:
                yield "reasoning", _text(completion.reasoning, _LONG)
            fenced = completion.text.strip().partition("\n")[2].removesuffix("```").strip()
            if completion.text.strip() and fenced not in map(str.strip, programs):
                yield "reply", _text(completion.text.strip(), _LONG)
        case Execution(program=program, run=run):
            yield "program", _text(program.code, _LONG)
            if run.stdout.strip() and run.value_source != "stdout":
                yield "printed", _text(run.stdout.rstrip())
            if run.status != "ok":
                yield "error", _text(run.error or run.status)
            elif run.has_value:
                yield "value", _text(as_text(run.value))
        case Finding() | Note():
            yield step.type, _text(step.message)


def _text(text: str, limit: int = _SHORT) -> str:
    return printable(excerpt(text, limit))
