import json

import openpyxl
import pandas as pd
import pytest
from helpers import fenced, workings_command
from samples import zipped

import workings
from workings.cli.options.data import data_arguments


def workbook(path, **sheets):
    with pd.ExcelWriter(path) as writer:
        for name, numbers in sheets.items():
            pd.DataFrame({"n": numbers}).to_excel(writer, sheet_name=name, index=False)
    return str(path)


def test_every_file_and_sheet_gets_a_usable_name(tmp_path, csv):
    files = [
        workbook(tmp_path / "销售.xlsx", only=[1]),
        workbook(tmp_path / "库存.xlsx", only=[2]),
        workbook(tmp_path / "2026 plan.xlsx", north=[3], south=[4]),
        str(csv("n\n5\n", "a=b.csv")),
        str(csv("n\n6\n", "sales.csv")),
        "sales=" + str(csv("n\n7\n", "other.csv")),
    ]
    tables = data_arguments(files, None, {})["tables"]
    assert {name: table.frame["n"][0] for name, table in tables.items()} == {
        "销售": 1,
        "库存": 2,
        "table_2026_plan_north": 3,
        "table_2026_plan_south": 4,
        "a_b": 5,
        "sales_2": 6,
        "sales": 7,
    }


def test_a_file_is_taken_for_what_it_is(csv, sqlite_shop):
    log = str(csv("a|b\n1|2\n", "door.log"))
    assert data_arguments([log, log, str(sqlite_shop)], None, {}) == {
        "files": {"door.log": log, "door_2.log": log},
        "db": str(sqlite_shop),
    }
    notes = str(csv("a\n1\n", "notes.txt"))
    assert list(data_arguments([notes], None, {"separator": "|"})["tables"]) == ["notes"]


def test_a_type_is_for_whichever_file_has_the_column(csv):
    files = [str(csv("zip\n1234\n", "a.csv")), str(csv("n\n1\n", "b.csv"))]
    tables = data_arguments(files, None, {"types": {"zip": "text"}})["tables"]
    assert (tables["a"].frame["zip"][0], tables["b"].frame["n"][0]) == ("1234", 1)
    with pytest.raises(workings.UsageError, match="'zap', which no table has"):
        data_arguments(files, None, {"types": {"zap": "text"}})


@pytest.mark.parametrize(
    ("files", "message"),
    [(["."], "folder"), (["gone.txt"], "gone.txt"), (["a=x.csv", "a=y.csv"], "Two files")],
)
def test_bad_files_are_refused(files, message):
    with pytest.raises(workings.UsageError, match=message):
        data_arguments(files, None, {})


@pytest.mark.slow
def test_a_table_is_asked_about_and_written_out(tmp_path, csv):
    csv("drink;litres\ncafé;1,25\n=1+1;10,50\n", "drinks.csv", "cp1252")
    row = {"question": "List them.", "reply": fenced("answer = drinks")}
    model = f"--model=recorded:{csv(json.dumps(row), 'replies.jsonl')}"
    done = workings_command(
        "ask", "List them.", model, "--file=drinks.csv", "--out=all.xlsx", cwd=tmp_path
    )
    assert done.returncode == 0 and "café" in done.stdout
    assert "semicolon" in done.stderr and "decimal comma" in done.stderr
    cell = openpyxl.load_workbook(tmp_path / "all.xlsx").active["A3"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


@pytest.mark.slow
def test_table_and_run_find_every_table_of_a_zip(tmp_path, saved):
    saved("a.zip", zipped({"may.csv": "k,n\na,1\nb,2\nc,4\n", "june.csv": "k,n\na,8\nb,16\n"}))
    shown = workings_command("table", "a.zip", cwd=tmp_path).stdout
    assert "may: 3 rows" in shown and "june: 2 rows" in shown
    options = ["--sheet", "may.csv", "--skip-rows", "2-3", "--json"]
    read = json.loads(workings_command("table", "a.zip", *options, cwd=tmp_path).stdout)
    assert read["first_rows"] == [["c", 4]]
    done = workings_command("run", "-", "--file=a.zip", stdin="june.n.sum()", cwd=tmp_path)
    assert done.stdout == "24\n"
