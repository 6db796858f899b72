#!/usr/bin/env python3
"""Feeds damaged input to a parser, and reports whatever it doesn't refuse in words.

    python scripts/fuzz.py PARSER [--seconds 180] [--seed 0]

Each case is made from its number alone, so `--seed N --seconds 0` repeats case N. Turn what this
finds into a test.
"""

import argparse
import contextlib
import functools
import io
import json
import os
import random
import runpy
import shutil
import sys
import tempfile
import traceback
import zipfile
from pathlib import Path

import docx
from damage import VALUES, damaged_bytes, damaged_data, damaged_text, damaged_zip, drawn_page

import workings
from workings.core.runs import Artifact
from workings.core.stored import to_json
from workings.core.values import decode, encode
from workings.formats import as_workbook
from workings.formats.artifacts import safe_artifacts
from workings.formats.documents import FORMATS
from workings.formats.summaries import summary
from workings.inputs import attach, open_sources, parse_definitions, read_questions, with_term
from workings.records import outline
from workings.records.export import export
from workings.records.record import digest_of, load
from workings.replies import equations, programs, reasoning, stated
from workings.sandbox import LANGUAGES
from workings.sandbox.forkserver import reports
from workings.solver.saved_chats import load_chat

ROOT = Path(__file__).resolve().parent.parent
pdf = runpy.run_path(ROOT / "tests/samples.py")["pdf"]
SLOW_SECONDS = 3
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
FILES = sorted(ROOT.glob("tests/tables/files/*"))
DEFINITIONS = """version = 1
[terms]
"net revenue" = "paid, less 2.75%"
churn = { meaning = "no order in 90 days", aliases = ["lost customers"], always = true }
[[answers]]
question = "Net revenue in May?"
program = "answer = sales[sales.status == 'paid'].amount.sum()"
"""
QUESTIONS = {
    ".txt": "# May\n1. What is the total?\n- And by region?\n",
    ".csv": 'id;Question\n1;"What is the total; net?"\n\n2;And by region?\n',
    ".json": '["What is the total?", {"question": "And by region?"}]',
    ".jsonl": '{"question": "What is the total?"}\n"And by region?"\n',
}
RULES = "# Freight\n\nOver 30 kg costs 1.85 a kg.\n\n| Zone | Rate |\n| - | - |\n| North | 2 |\n"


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


def fuzz_layouts(rng, folder):
    file = rng.choice(FILES)
    data, path = file.read_bytes(), folder / file.name
    is_zipped = data.startswith(b"PK")
    text = "" if is_zipped else damaged_text(rng, data.decode(errors="replace"))
    path.write_bytes(damaged_zip(rng, data) if is_zipped else text.encode(errors="replace"))
    safe_artifacts([Artifact(name=file.name, media_type="", data=path.read_bytes())])
    with contextlib.suppress(workings.UsageError):
        for table in workings.read_tables(path).values():
            table.summary, show(table.frame)
        for each in workings.read_table(path).assumptions[:2]:
            workings.read_table(path, **each.options)


def fuzz_archives(rng, folder):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in rng.sample(FILES, rng.randint(1, 3)):
            archive.writestr(f"a{damaged_text(rng, 'may/')[:40]}{file.name}", file.read_bytes())
        if rng.random() < 0.3:
            archive.writestr(*rng.choice((("rules.md", RULES), ("rules.docx", word_file()))))
    (folder / "files.zip").write_bytes(damaged_zip(rng, data.getvalue()))
    with contextlib.suppress(workings.UsageError):
        attach(folder / "files.zip")


@functools.cache
def word_file():
    document = docx.Document()
    document.add_heading("Freight")
    document.add_paragraph("Over 30 kg costs 1.85 a kg.", style="List Number")
    table = document.add_table(3, 3)
    table.cell(0, 0).merge(table.cell(1, 1)).text = "North"
    document.save(data := io.BytesIO())
    return data.getvalue()


def fuzz_documents(rng, folder):
    path = folder / rng.choice(("rules.docx", "rules.md", "rules.md", "rules.txt"))
    text = damaged_text(rng, RULES * rng.choice((1, 300))).encode(errors="replace")
    path.write_bytes(damaged_zip(rng, word_file()) if path.suffix == ".docx" else text)
    with contextlib.suppress(workings.UsageError):
        show_document(rng, path)


def fuzz_pdf(rng, folder):
    """A case starts a process, so it has many pages."""
    pages = [["Terms"], *(drawn_page(rng) for _ in range(30))]
    data, path = pdf(*pages, on_its_side=rng.random() < 0.2), folder / "rules.pdf"
    if rng.random() < 0.5:  # a crash of the worker would pass for damage, so this must be read
        path.write_bytes(data)
        show_document(rng, path)
        return
    text = damaged_text(rng, data.decode()).encode(errors="replace")
    path.write_bytes(rng.choice((text, damaged_bytes(rng, data))))
    with contextlib.suppress(workings.UsageError):
        show_document(rng, path)


def show_document(rng, path):
    question = damaged_text(rng, "What does freight to the North cost?")
    sources = open_sources(documents=[path])
    shown = sources.for_question(question, context_tokens=4096, hide_values=False)
    shown.describe("python", hide_values=False)


def fuzz_definitions(rng, folder):
    with contextlib.suppress(workings.UsageError):
        text = damaged_text(rng, DEFINITIONS)
        parse_definitions(text)
        parse_definitions(with_term(text, damaged_text(rng, "fee"), damaged_text(rng, "2%")))


def fuzz_questions(rng, folder):
    ending, text = rng.choice(list(QUESTIONS.items()))
    path = folder / f"questions{ending}"
    path.write_bytes(damaged_text(rng, text).encode(rng.choice(("utf-8", "utf-16")), "replace"))
    with contextlib.suppress(workings.UsageError):
        read_questions(path)


@functools.cache
def scripted_solver():
    model = runpy.run_path(ROOT / "tests/helpers.py")["ScriptedModel"]
    return workings.Solver(model("```python\nanswer = 6 * 7\n```"), audit=False)


def fuzz_chats(rng, folder):
    stored, path = ROOT / "tests/stored/second-release", folder / "chat.json"
    if not path.exists():
        shutil.copytree(stored, folder, dirs_exist_ok=True)
    chat = json.loads((stored / "chat.json").read_text())
    part = rng.choice(("inputs", "records"))
    path.write_text(json.dumps(chat | {part: damaged_data(rng, chat[part])}))
    with contextlib.suppress(workings.UsageError):
        load_chat(path)
        with scripted_solver().chat(resume=path) as resumed:
            if rng.random() < 0.02:
                resumed.ask("What is 6 times 7?")
            resumed.save(path)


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


def cpu_seconds():
    """Of this process, and of the processes that it has waited for."""
    return sum(os.times()[:4])


def main():
    targets = {name[5:]: each for name, each in globals().items() if name.startswith("fuzz_")}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parser", choices=targets)
    parser.add_argument("--seconds", type=float, default=180, help="of CPU time")
    parser.add_argument("--seed", type=int, default=0, help="the number of the first case")
    options = parser.parse_args()
    found, case, end = set(), options.seed, cpu_seconds() + options.seconds
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(KeyboardInterrupt):
        while case == options.seed or cpu_seconds() < end:
            started = cpu_seconds()
            try:
                targets[options.parser](random.Random(case), Path(folder))
                if cpu_seconds() - started > SLOW_SECONDS:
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
    seconds = cpu_seconds() - end + options.seconds
    print(f"{case - options.seed:,} cases in {seconds:.0f} seconds, {len(found)} faults.")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
