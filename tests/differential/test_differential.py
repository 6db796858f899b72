"""Generated programs give the same value in plain CPython and at every stop on the way out.

Set DIFFERENTIAL_SEEDS to run more of them, such as 300.
"""

import csv
import datetime
import io
import json
import math
import os
import random
import re
from decimal import Decimal
from fractions import Fraction
from xml.etree import ElementTree

import pandas as pd
import pytest
import python_calamine
import yaml
from differential import generated
from differential.generated import IMPORTS, exact, in_plain_python
from helpers import ScriptedModel, fenced

import workings
from workings.core.values import decode
from workings.formats import FORMATS, as_workbook, summary
from workings.records.record import load

pytestmark = pytest.mark.parametrize("seed", range(int(os.environ.get("DIFFERENTIAL_SEEDS", 3))))


@pytest.fixture(scope="module")
def another_sandbox():
    with workings.Sandbox() as running:
        yield running


def ask(sandbox, code):
    solver = workings.Solver(model=ScriptedModel(fenced(code)), sandbox=sandbox, checks=False)
    return solver.ask("What is it?")


@pytest.mark.slow
def test_the_sandbox_a_record_and_a_replay(seed, sandbox, another_sandbox, tmp_path):
    rng = random.Random(seed)
    sources = [generated.value(rng) for _ in range(12)]
    code = generated.program(rng, f"[{', '.join(sources)}]")
    expected, printed = in_plain_python(code)
    answer = ask(sandbox, code)
    answer.save(path := tmp_path / "record.json")
    replay = workings.replay(path, sandbox=another_sandbox)
    assert replay.identical, replay.differences
    assert (replay.text, answer.derivation[-1].run.stdout) == (answer.text, printed)
    sent = decode(json.loads(json.dumps(summary(answer), allow_nan=False))["exact"])
    for found in (answer.value, load(path).answer.value, replay.value, sent):
        for source, ours, theirs in zip(sources, found, expected, strict=True):
            assert exact(ours) == exact(theirs), source


def test_a_printed_value(seed, sandbox):
    rng = random.Random(seed)
    for source in (rng.choice(generated.CELLS[:-1])(rng) for _ in range(3)):
        code = f"{IMPORTS}result = {source}\nprint(result)"
        assert exact(sandbox.run(code).value) == exact(in_plain_python(code)[0]), source


def test_every_format(seed, sandbox):
    rng = random.Random(seed)
    sources = [generated.table(rng) for _ in range(10)]
    code = generated.program(rng, f"[{', '.join(sources)}]")
    expected, found = in_plain_python(code)[0], sandbox.run(code).value
    for source, frame, table in zip(sources, expected, found, strict=True):
        labels = [] if frame.index.equals(pd.RangeIndex(len(frame))) else [frame.index]
        levels = [each.get_level_values(n) for each in labels for n in range(each.nlevels)]
        wanted = list(zip(*(each.array for each in (*levels, *map(frame.get, frame))), strict=True))
        for form, read in READERS.items():
            for ours, theirs in zip(read(table), wanted, strict=True):
                for written, cell in zip(ours, theirs, strict=True):
                    assert reads_as(written, cell, form), (form, written, cell, source)


@pytest.mark.parametrize("language", ["javascript", "sql", "bash"])
def test_a_number_passes_through_other_languages(seed, sandbox, language):
    rng = random.Random(seed)
    code = {"javascript": "answer = x", "sql": "SELECT $x", "bash": 'echo "$x"'}[language]
    for kind in (generated.whole, generated.real, generated.decimal):
        given = in_plain_python(f"{IMPORTS}result = {kind(rng)}")[0]
        run = sandbox.run(code, language=language, variables={"x": given})
        said_so = run.status != "ok" or "Rounded" in run.stderr
        assert said_so or reads_as(run.value, given, "--json"), (given, run.value)


def json_rows(text):
    return [list(row.values()) for row in json.loads(text)]


def markdown_rows(table):
    lines = FORMATS["markdown"](table).split("\n")[2:]
    rows = (re.split(r" (?<!\\)\| ", line[2:-2]) for line in lines)
    return [[re.sub(r"\\(.)", r"\1", cell) for cell in row] for row in rows]


def excel_rows(table):
    book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(as_workbook(table)))
    return book.get_sheet_by_index(0).to_python(skip_empty_area=False)[1:]


def summary_rows(table):
    answer = workings.Answer(question="", status="answered", candidate=table)
    return json_rows(json.dumps(summary(answer)["value"]))


READERS = {
    "--json": summary_rows,
    "json": lambda table: json_rows(FORMATS["json"](table)),
    "yaml": lambda table: [list(row.values()) for row in yaml.safe_load(FORMATS["yaml"](table))],
    "xml": lambda table: [
        [cell.text for cell in row] for row in ElementTree.fromstring(FORMATS["xml"](table))
    ],
    "csv": lambda table: list(csv.reader(io.StringIO(FORMATS["csv"](table))))[1:],
    "markdown": markdown_rows,
    "xlsx": excel_rows,
}


def reads_as(written, cell, form):
    """Whether a reader of this format gets the cell back."""
    wanted = exact(cell)
    if form == "csv":
        written = written.removeprefix("'")
    if wanted is None:
        return written in (None, "")
    if isinstance(wanted, str):
        return written == (wanted.replace("\n", " ") if form == "markdown" else wanted)
    if isinstance(wanted, tuple):
        is_span = wanted[0] == "span"
        return exact(pd.Timedelta(written) if is_span else as_moment(written)) == wanted
    if isinstance(wanted, float):
        return float(written) == wanted
    if form == "xlsx" and type(cell) is float and abs(cell) > 1e-307 and isinstance(written, str):
        return False
    if (number := Fraction(str(written))) == wanted:
        return True
    # Only a float may differ: by its noise, or by being cut to 15 digits for a reader.
    is_float = not isinstance(cell, int | Decimal | Fraction) and abs(wanted) < 1e13
    if form == "--json" or not is_float or abs(number - wanted) > abs(wanted) / 10**12:
        return False
    ulps = abs(number - wanted) / Fraction(math.ulp(float(wanted)))
    if len(Decimal(str(written)).normalize().as_tuple().digits) > 12:
        return ulps <= (50 if form == "markdown" else 2)
    last_bit = Fraction(1, Fraction(float(wanted)).denominator)  # coarse after a subtraction
    return ulps <= 4 if number == 1 else ulps <= 21 or abs(number - wanted) <= last_bit


def as_moment(written):
    """pandas can't read the offsets with seconds that zones had before standard time."""
    has_seconds = re.search(r"[-+]\d\d:\d\d:\d\d$", str(written))
    return datetime.datetime.fromisoformat(written) if has_seconds else pd.Timestamp(written)
