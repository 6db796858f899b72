"""Small files modelled on real exports. `files/cases.tsv` has each one's fault and right value."""

import ast
import csv
import re
from pathlib import Path

import pandas as pd
import pytest

from workings import read_table, read_tables

FILES = Path(__file__).parent / "files"
with (FILES / "cases.tsv").open(encoding="utf-8", newline="") as listing:
    CASES = list(csv.DictReader(listing, delimiter="\t"))
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])


@each_case
def test_a_file_gives_its_right_value(case):
    table = read_table(FILES / case["file"])
    names = {
        "t": table.frame,
        "warned": lambda words: any(re.search(words, each, re.I) for each in table.warnings),
        "hours": lambda column: column.sum() / pd.Timedelta(hours=1),
    }
    assert eval(case["expression"], names) == ast.literal_eval(case["right value"]), case["fault"]


@each_case
def test_each_table_and_each_other_reading_can_be_reached(case):
    path = FILES / case["file"]
    for table in read_tables(path).values():
        assert read_table(path, like=table.options).frame.equals(table.frame)
        assert len(table.lines) == len(table.frame)
        for assumption in table.assumptions:
            assert not read_table(path, **assumption.options).frame.equals(table.frame), assumption


@each_case
def test_each_warning_can_be_followed_up(case):
    table = read_table(FILES / case["file"])
    unsettled = [each for each in table.assumptions if not each.settled]
    messages = [each.message for each in (*unsettled, *table.doubts)]
    assert all(warning.startswith(tuple(messages)) for warning in table.warnings)
