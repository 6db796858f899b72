"""What differs between a recorded run and its replay, and the likely cause."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from workings.core.runs import Limits, Run
from workings.core.steps import Execution
from workings.core.values import identical, is_frame, is_series
from workings.formats import as_data, as_grid, brief
from workings.records.record import Record
from workings.records.replay.older_values import same_result
from workings.records.versions import DISTRIBUTIONS, versions_for

READS_CLOCK = re.compile(
    r"(?i)\b(now|utcnow|today|current_date|current_timestamp|localtime|gmtime|ctime)\b"
    r"|\btime\.(time|strftime)|\bfrom time\b|\bnew Date\(\)|\$\(date\b"
)
_UNPINNED = re.compile(r"\b(perf_counter|monotonic|process_time|getpid|timeit|threading|id(?=\())")
_SET = re.compile(r"\b(frozen)?set\(|\{[^:{}]*,[^:{}]*\}")
_LIMITS = {
    "timeout": ("s", "--timeout"),
    "memory_mb": ("MB of memory", "--memory-mb"),
    "output_mb": ("MB of output", "sandbox="),
    "disk_mb": ("MB of files", "sandbox="),
    "processes": ("processes", "sandbox="),
}


def between_values(old: Any, new: Any) -> str:
    """Say how two values that are not identical differ."""
    if all(is_frame(each) or is_series(each) for each in (old, new)):
        return _between_tables(old, new)
    was, now = brief(old), brief(new)
    if was != now:
        return f"The value was {was}, and is now {now}."
    if isinstance(old, float) and isinstance(new, float):
        return f"The value was {old!r}, and is now {new!r}: only its last digits differ."
    if type(old) is not type(new):
        return f"The value was a {type(old).__name__}, and is now a {type(new).__name__}."
    return f"The value still reads {now}, but differs further on, in a type or in last digits."


def beside_the_value(old: Sequence[Execution], new: Sequence[Execution]) -> Iterator[str]:
    """What else the programs produced that is not as it was."""
    for number, (before, after) in enumerate(zip(old, new, strict=False), 1):
        which = f"Program {number} of {len(old)}" if len(old) > 1 else "The program"
        was, now = before.run.value, after.run.value
        if not (is_same := identical(was, now)) and same_result(was, now):
            yield f"An earlier Workings recorded the exact value {brief(now)} as {brief(was)}."
        elif number < len(old) and not is_same:
            yield f"{which} gave {brief(now)}, where it gave {brief(was)}."
        elif before.run.stdout != after.run.stdout and after.run.value_source != "stdout":
            yield f"{which} printed something else."
        elif before.run.artifacts != after.run.artifacts:
            yield f"{which} made other files or figures."


def likely_causes(record: Record, old: Sequence[Execution], last: Run) -> list[str]:
    """Why the same programs on the same inputs might have come to something else."""
    causes: list[str] = []
    if last.status in ("timeout", "memory", "output_limit", "denied"):
        causes += wider_limits(old, last.limits)
    if last.status == "timeout" and not causes:
        causes.append("this machine is slower or busier. Raise --timeout.")
    now = versions_for(record.answer)
    causes += [
        f"{name} was {version}, and is now {now.get(name, 'not installed')}."
        for name, version in record.versions.items()
        if now.get(name) != version
    ]
    if record.answer.settings.get("python"):
        causes.append("the record was made with --python. Name the same environment.")
    was, is_now = old[-1].run.isolation.backend, last.isolation.backend
    if was != is_now:
        causes.append(f"the sandbox was {was}, and is now {is_now}.")
    code = "\n".join(each.program.code for each in old)
    if READS_CLOCK.search(code) and max(last.seconds, *(e.run.seconds for e in old)) >= 1:
        causes.append("the program reads the clock, which moves on with each second that it runs.")
    if _SET.search(code) and re.search(r"\b(None|nan|lambda|object)\b", code):
        causes.append("a set with None, NaN or a function in it has no fixed order. Sort it.")
    if found := _UNPINNED.search(code):
        causes.append(f"the program uses `{found[0]}`, which no seed or clock fixes.")
    return [f"Likely cause: {cause}" for cause in causes] or [
        "The inputs and versions are the same. Either the program depends on the machine, "
        "or the record was not made by running it."
    ]


def missing_package(record: Record, run: Run) -> str | None:
    """What to say if a program failed because a library that it had is not installed here."""
    found = re.search(r"No module named '(\w+)['.]", run.error or "")
    if not found or run.error_type != "ModuleNotFoundError":
        return None
    name = DISTRIBUTIONS.get(found[1], found[1])
    was = f" The record was made with version {record.versions.get(name, '')[:40]}."
    return (
        f"The program needs the package {name}, which is not installed."
        f"{was * (name in record.versions)} Install it with: pip install {name}"
    )


def wider_limits(old: Sequence[Execution], limits: Limits) -> Iterator[str]:
    """The limits that were higher for the record. A record never sets them."""
    for name, (unit, flag) in _LIMITS.items():
        was, now = max(getattr(each.run.limits, name) for each in old), getattr(limits, name)
        if was > now:
            yield f"the record allowed {was:g} {unit}, and this replay {now:g}. {flag} raises that."


def as_asked_for(value: Any, recorded: Any, stated: Any) -> Any:
    """A program's JSON text as data, if the `stated` answer was made so from `recorded`."""
    if isinstance(value, str) and isinstance(recorded, str) and not isinstance(stated, str):
        try:
            return json.loads(value, parse_constant=str)
        except (ValueError, RecursionError):
            pass
    return value


def could_become(value: Any, stated: Any) -> bool:
    """Whether a caller's schema, which converts and fills in, could have made `stated` of it."""
    return same_result(stated, value) or _alike(as_data(value), as_data(stated))


def _alike(first: Any, second: Any) -> bool:
    if isinstance(first, dict) and isinstance(second, dict):
        shared = first.keys() & second.keys()
        return bool(shared or not first) and all(_alike(first[k], second[k]) for k in shared)
    if isinstance(first, list) and isinstance(second, list):
        if len(first) == len(second) and all(map(_alike, first, second)):
            return True
        return set(map(str, first)) == set(map(str, second))
    if str(first).strip().lower() == str(second).strip().lower():
        return True
    try:
        return math.isclose(float(first), float(second), rel_tol=1e-15)
    except (TypeError, ValueError, OverflowError):
        return str(second) in (f"{first}T00:00:00", str(first).replace(" ", "T"))


def _between_tables(old: Any, new: Any) -> str:
    before, after = as_grid(old), as_grid(new)
    if before.header != after.header:
        return f"The table's columns were {brief(before.header)}, and are {brief(after.header)}."
    if len(before.rows) != len(after.rows):
        return f"The table had {len(before.rows):,} rows, and now has {len(after.rows):,}."
    for number, (was, now) in enumerate(zip(before.rows, after.rows, strict=True), 1):
        if not identical(was, now):
            return f"Row {number:,} of the table was {brief(was)}, and is now {brief(now)}."
    return "The table has the same cells, but other types or labels."
