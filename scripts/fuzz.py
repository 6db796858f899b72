#!/usr/bin/env python3
"""Feeds damaged input to a parser, and reports whatever it doesn't refuse in words.

    python scripts/fuzz.py replies|values|reports|tables|records [--seconds 180] [--seed 0]

Each case is made from its number alone, so `--seed N --seconds 0` repeats case N. Turn what this
finds into a test.
"""

import argparse
import contextlib
import copy
import datetime
import json
import random
import sys
import tempfile
import time
import traceback
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd

import workings
from workings.core.stored import to_json
from workings.core.values import decode, encode
from workings.formats.documents import FORMATS, as_workbook
from workings.formats.summaries import summary
from workings.records import outline
from workings.records.export import export
from workings.records.record import digest_of, load
from workings.replies import equations, programs, reasoning, stated
from workings.sandbox import LANGUAGES
from workings.sandbox.forkserver import reports

ROOT = Path(__file__).resolve().parent.parent
SLOW_SECONDS = 3
PIECES = [
    *"\n\r\t\0\"'`,;|()[]{}<>$%€-+*/=:.#\\ 0\ufeff\u2212\u0663\u00b2\u00a0",
    *("```", "```python\n", "~~~", "<code>", "</code>", "<think>", "</think>", "\\boxed{", "\r\n"),
    *("answer = ", "The answer is ", "Total", "N/A", "1e999", "1,234.5", "1.234,5", "(12)", "007"),
    *("31/02/2026", "0001-01-01", "9999-12-31 23:59", "+25:00", "9" * 400, "(" * 300, " " * 3000),
]
ATOMS = [
    *(None, True, 0, -1, 1, 2**63, 10**30, -0.0, 1e308, "", "x", "\ud800", "NaN", "1e9999999999"),
    *("-Infinity", "object", "category", "str", "datetime64[Y]", "timedelta64[ns]", "float16"),
    *([], {}, [[]], [0], [2, -1], "line:9", "item:-1", "item:x", "0001-01-01T00:00:00+23:59"),
]
FRAME = pd.DataFrame(
    {"n": [1, 2], "x": [0.5, None], "d": pd.to_datetime(["2026-01-02", None]), "t": ["a", "b"]}
)
VALUES = [
    *(10**40, float("inf"), Decimal("1.50"), Fraction(1, 3), 1j, b"ab", {1, "a"}, {(1, 2): [3]}),
    *(datetime.datetime(2026, 1, 2, tzinfo=datetime.UTC), datetime.timedelta(1), datetime.time(3)),
    *(np.eye(2), np.float32(0.1), np.array(["2026-01-02"], "datetime64[D]"), np.array(["a"])),
    *(FRAME, FRAME.set_index(["t", "n"]), FRAME.x, {"total": 1, "rows": FRAME}, [{"a": 1}]),
    workings.Symbolic("pi", r"\pi", 3.14),
]
REPLIES = [
    "Jars: 12 * 7 = 84. Less 10% is 84 - 8.4 = $75.60.\nThe answer is \\boxed{75.6}.",
    "<think>x</think>\n```python\ndef solution():\n    return 12 * 7\n```\n```output\n84\n```",
    *(row for file in ROOT.glob("examples/replies/*") for row in file.read_text().split('", "')),
]
TABLES = [
    'Report\n\nid;net;day\n007;"1.234,50 €";31.01.2026\n008;(12,00);01.02.2026\nTotal;1.222,50;\n',
    ",2025,,2026,\nname,a,b,a,b\nx,1,2%,$3,yes\ny,4,5%,$6,no\n\n* a footnote\n",
    "at\tn\n2026-01-02T03:04:05+01:00\t1e3\n2026-01-03 00:00\t-\n",
    '[{"a": 1, "b": {"c": "2026-01-02"}}, {"a": 2.5, "d": [1]}]',
    '{"a": 1, "b": "x"}\n{"a": null, "b": "1,000"}\n',
]


def damaged_text(rng, text):
    for _ in range(rng.randint(1, 6)):
        start = rng.randint(0, len(text))
        end = start + rng.choice((0, 0, 1, 5, 40))
        middle = rng.choice((rng.choice(PIECES), "", text[start:end] * rng.choice((2, 50))))
        text = text[:start] + middle + text[end:]
    return text


def damaged_data(rng, data):
    root = [copy.deepcopy(data)]
    for _ in range(rng.randint(1, 3)):
        every = list(places(root))
        (holder, key), (other, other_key) = rng.choice(every), rng.choice(every)
        choices = [rng.choice(ATOMS), other[other_key], encode(rng.choice(VALUES))]
        if isinstance(holder[key], str):
            choices.append(damaged_text(rng, holder[key]))
        holder[key] = copy.deepcopy(rng.choice(choices))
        if holder is not root and rng.random() < 0.1:
            del holder[key]
    return root[0]


def places(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from places(holder[key])


def show(value):
    """Whatever is accepted must be fit to store and to show."""
    json.dumps(encode(value), allow_nan=False)
    for write in (*FORMATS.values(), as_workbook):
        with contextlib.suppress(workings.UsageError):
            write(value)


def fuzz_replies(rng, folder):
    reply = damaged_text(rng, rng.choice(REPLIES).replace("\\n", "\n"))
    language, question = rng.choice(list(LANGUAGES)), damaged_text(rng, "12 jars, 7 crates, 10%?")
    reasoning.split_reasoning(reply)
    stated.stated_answer(reply)
    programs.first_cell(reply, language)
    programs.has_whole_program(reply, language)
    for code in (programs.find_program(reply), equations.compile_equations(reply, question)):
        workings.check(question, code or "", rng.choice((84, -0.5, *VALUES)))


def fuzz_values(rng, folder):
    try:
        value = decode(damaged_data(rng, encode(rng.choice(VALUES))))
    except ValueError:
        return
    show(value)
    workings.check("How many jars?", "answer = jars", value)


def fuzz_reports(rng, folder):
    value = encode(rng.choice(VALUES))
    said = {"source": rng.choice(("variable", "stdout")), "value": value, "printed": ["1", value]}
    said |= {"added": ["import math"], "trace": [[1, {"x": "1"}, 1]], "left_out": 0, "line": 1}
    said |= {"status": rng.choice(("ok", "ok", "denied")), "error": "No.", "quote": True}
    try:
        fields = reports.read_report(json.dumps(damaged_data(rng, said)).encode())
    except (ValueError, TypeError, LookupError, RecursionError):
        return
    fields.pop("left_out", None)
    reports.settle(fields, damaged_text(rng, "1"), "", rng.choice(list(LANGUAGES.values())))
    isolation = workings.extend.Isolation(backend="none", level="none")
    json.dumps(to_json(workings.Run(**fields, isolation=isolation)), allow_nan=False)


def fuzz_tables(rng, folder):
    text = rng.choice(TABLES)
    path = folder / {"[": "table.json", "{": "table.jsonl"}.get(text[0], "table.csv")
    encoding = rng.choice(("utf-8", "utf-8", "cp1252", "utf-16"))
    path.write_bytes(damaged_text(rng, text).encode(encoding, "replace"))
    with contextlib.suppress(workings.UsageError):
        show(workings.read_table(path).frame)


def fuzz_records(rng, folder):
    data = json.loads((ROOT / "tests/records/version-1/record.json").read_text())
    data["answer"] = damaged_data(rng, data["answer"])
    (folder / "record.json").write_text(json.dumps(data | {"digest": digest_of(data)}))
    with contextlib.suppress(workings.UsageError):
        record = load(folder / "record.json")
        list(outline.facts(record)), summary(record.answer)
        for form in ("html", "markdown", "script"):
            export(record, form, ROOT / "tests/records/version-1", {})
        if rng.random() < 0.2:
            inputs = ROOT / "tests/records/version-1"
            for file in inputs.iterdir():
                if not (folder / file.name).exists():
                    (folder / file.name).write_bytes(file.read_bytes())
            workings.replay(folder / "record.json")


def main():
    targets = {name[5:]: each for name, each in globals().items() if name.startswith("fuzz_")}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parser", choices=targets)
    parser.add_argument("--seconds", type=float, default=180, help="of this process's CPU time")
    parser.add_argument("--seed", type=int, default=0, help="the number of the first case")
    options = parser.parse_args()
    found, case, end = set(), options.seed, time.process_time() + options.seconds
    with tempfile.TemporaryDirectory() as folder:
        while case == options.seed or time.process_time() < end:
            started = time.process_time()
            try:
                targets[options.parser](random.Random(case), Path(folder))
                if time.process_time() - started > SLOW_SECONDS:
                    raise TimeoutError(f"It took over {SLOW_SECONDS} seconds.")
            except Exception as error:
                frames = traceback.extract_tb(error.__traceback__)
                ours = [frame for frame in frames if "workings" in Path(frame.filename).parts]
                place = (ours or frames)[-1]
                if (key := (type(error), place.filename, place.lineno)) not in found:
                    found.add(key)
                    print(
                        f"Case {case}: {place.filename}:{place.lineno}: {error!r:.200}", flush=True
                    )
            case += 1
    print(f"{case - options.seed:,} cases, {len(found)} faults.")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
