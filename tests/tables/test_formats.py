"""Workbooks, JSON, Parquet, DataFrames and names."""

import io
import json
import sqlite3
import zipfile
from datetime import date, datetime
from decimal import Decimal

import duckdb
import openpyxl
import pandas as pd
import pytest
import xlsxwriter

from workings import UsageError, read_table
from workings.tables import (
    TooLargeError,
    distinct_names,
    is_plain_table,
    is_table_file,
    read_tables,
)

SALES = [["item", "n"], ["bolt", 3], ["nut", 4]]


def workbook(change=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if change:
        change(book.worksheets[0])
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_cells_of_a_sheet(read, values):
    def pad(sheet):
        sheet["E2"].number_format = "00000"

    rows = [
        ["n", "x", "day", "paid", "zip", "text"],
        [3, 1.234, date(2026, 1, 5), True, 1067, "1.234"],
        [None, 0.1 + 0.2, datetime(2026, 1, 6, 9, 30), False, 10115, "2,5"],
    ]
    assert values(read(workbook(pad, Data=rows), "a.xlsx")) == {
        "n": [3, None],
        "x": [1.234, 0.3],
        "day": [datetime(2026, 1, 5), datetime(2026, 1, 6, 9, 30)],
        "paid": ["true", "false"],
        "zip": ["01067", "10115"],
        "text": [1234, 2.5],
    }


def test_the_sheet_with_data_is_picked_and_told(saved, values):
    path = saved(workbook(Notes=[["About"], ["Words"]], Sales=SALES, Stock=[["n"], [9]]), "b.xlsx")
    table = read_table(path)
    assert values(table)["n"] == [3, 4]
    assert "'Sales', and not 'Notes', 'Stock'" in table.warnings[0]
    assert (
        values(read_table(path, sheet="stock")) == values(read_table(path, sheet=3)) == {"n": [9]}
    )
    assert list(read_tables(path)) == ["b_Sales", "b_Stock"]
    assert values(read_table(path, like=read_tables(path)["b_Stock"].options)) == {"n": [9]}
    with pytest.raises(UsageError, match="Did you mean 'Sales'"):
        read_table(path, sheet="Sale")


def test_merged_labels_repeat_and_merged_amounts_do_not(read, values):
    def merge(sheet):
        sheet.merge_cells("A2:A3")
        sheet.merge_cells("C2:C3")

    rows = [["shop", "item", "fee"], ["Rome", "bolt", 5], [None, "nut", None]]
    table = read(workbook(merge, Data=rows), "a.xlsx")
    assert values(table) == {"shop": ["Rome", "Rome"], "item": ["bolt", "nut"], "fee": [5, None]}


def test_error_cells_are_a_warning(read, values):
    table = read(workbook(Data=[*SALES, ["cap", "#DIV/0!"]]), "a.xlsx")
    assert values(table)["n"] == [3, 4, None]
    assert "#DIV/0!" in table.warnings[0]


def test_formulas_without_results_are_refused_unless_in_the_totals(read, values):
    content = workbook(Data=[*SALES, ["cap", "=B2*2"]])
    with pytest.raises(UsageError, match=r"'n' has formulas.*row 4"):
        read(content, "a.xlsx")
    assert values(read(content, "a.xlsx", missing=["#FORMULA"]))["n"] == [3, 4, None]
    totalled = workbook(Data=[*SALES, ["Total", "=SUM(B2:B3)"]])
    assert values(read(totalled, "a.xlsx"))["n"] == [3, 4]


def test_formulas_with_placeholder_zeros_are_refused(tmp_path, values):
    def written(result):
        with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, ["item", "n"])
            sheet.write(1, 0, "bolt")
            sheet.write_formula(1, 1, "=2*3", None, result)
        return tmp_path / "a.xlsx"

    assert values(read_table(written(6)))["n"] == [6]
    with pytest.raises(UsageError, match="never saved"):
        read_table(written(0))


def test_workbooks_past_the_limits_are_refused(read):
    def stray(sheet):
        sheet["ZZ1000000"] = 1

    with pytest.raises(TooLargeError, match="stray cell"):
        read(workbook(stray, Data=SALES), "a.xlsx")
    bomb = io.BytesIO(workbook(Data=SALES))
    with zipfile.ZipFile(bomb, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", bytes(3 * 2**20))
    with pytest.raises(TooLargeError, match="unpacks to over 2 MB"):
        read(bomb.getvalue(), "a.xlsx", max_file_mb=2)


def test_damaged_and_misnamed_files(read, values, tmp_path):
    content = workbook(Data=SALES)
    assert values(read(content, "a.csv")) == values(read("item,n\nbolt,3\nnut,4\n", "a.xls"))
    for name, broken in (("a.xlsx", content[:900]), ("a.parquet", b"PAR1 not really")):
        with pytest.raises(UsageError, match="damaged"):
            read(broken, name)
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(UsageError, match="Check the path"):
            read_table(path)


@pytest.mark.parametrize(
    "text",
    [
        '[{"item": "bolt", "n": 3}, {"n": 4, "item": "nut"}]',
        '{"item": "bolt", "n": 3}\n\n{"item": "nut", "n": "4"}',
        '{"page": 1, "result": {"rows": [{"item": "bolt", "n": 3}, {"item": "nut", "n": 4}]}}',
        json.dumps(SALES),
        *(
            pd.DataFrame(SALES[1:], columns=SALES[0]).to_json(orient=layout)
            for layout in ("columns", "split")
        ),
        '{"item": ["bolt", "nut"], "n": [3, 4]}',
    ],
)
def test_layouts_of_json(read, values, text):
    assert values(read(text, "a.json")) == {"item": ["bolt", "nut"], "n": [3, 4]}


def test_nested_json(read, values):
    text = """[{"id": 9007199254740993, "who": {"zip": "01067"}, "tags": [1.10, "a"], "x": 1.234},
               {"id": null, "who": null, "x": 2}]"""
    assert values(read(text, "a.json", decimal=",")) == {
        "id": [9007199254740993, None],
        "who.zip": ["01067", None],
        "tags": ['[1.10, "a"]', None],
        "x": [1.234, 2],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [('{"a": 1}\n{"a": }', "line 2"), ("[]", "no data"), ("[" * 200_000, "nested too deeply")],
    ids=["broken", "empty", "deep"],
)
def test_bad_json(read, text, message):
    with pytest.raises(UsageError, match=message):
        read(text, "a.jsonl")


def test_parquet(tmp_path, values):
    path = tmp_path / "a [1].parquet"
    duckdb.sql(
        """SELECT * FROM (VALUES
           (9007199254740993, 5::TINYINT, 0.1::FLOAT, 19.99, 12345678901234567.89, '007',
            DATE '2026-01-05', [1, 2]),
           (NULL, 6, NULL, 1.10, NULL, NULL, NULL, NULL))
           AS t(id, n, x, cost, big, code, day, tags)"""
    ).write_parquet(str(path))
    table = read_table(path)
    assert values(table) == {
        "id": [9007199254740993, None],
        "n": [5, 6],
        "x": [0.1, None],
        "cost": [19.99, 1.1],
        "big": [Decimal("12345678901234567.89"), None],
        "code": ["007", None],
        "day": [datetime(2026, 1, 5), None],
        "tags": ["[1,2]", None],
    }
    assert table.frame["n"].dtype == "int64"


def test_a_dataframe_keeps_its_types_and_is_not_changed(values):
    frame = pd.DataFrame({"zip": ["10115"], 7: [1.0]}, index=pd.Index(["a"], name="key"))
    table = read_table(frame, name="my data")
    assert values(table) == {"key": ["a"], "zip": ["10115"], "7": [1.0]}
    assert (table.name, table.source, list(frame)) == ("my_data", None, ["zip", 7])
    assert table.sha256 == read_table(frame.copy()).sha256 != read_table(frame + frame).sha256
    assert values(read_table(frame, types={"zip": "integer"}))["zip"] == [10115]


def test_files_named_in_other_scripts_get_distinct_usable_names(read):
    names = [read(workbook(Data=[["n"], [1]]), f"{stem}.xlsx").name for stem in ("销售", "库存")]
    assert names == ["销售", "库存"]


def test_names_work_unquoted_in_python_and_sql():
    words = [
        word for (word,) in duckdb.sql("SELECT keyword_name FROM duckdb_keywords()").fetchall()
    ]
    odd = ["2026 Q1", "Sales", "sales", "class", "pd", "sum", "ﬁle", "", "!!", "a.b-c", "हिंदी"]
    names = distinct_names([*odd, *words])
    assert len({name.casefold() for name in names}) == len(names)
    assert names[:3] == ["table_2026_Q1", "Sales", "sales_2"]
    lite = sqlite3.connect(":memory:")
    for name in names:
        exec(f"{name} = 1", scope := {})
        assert name in scope
        duckdb.extract_statements(f"SELECT {name}.n FROM {name}")
        lite.execute(f"CREATE TABLE {name} (n)")
    lite.close()


def test_table_files_are_known_by_their_endings():
    assert [is_table_file(name) for name in ("a.CSV", "b.xlsx", "c.pdf")] == [True, True, False]


def test_an_opendocument_sheet(read, values):
    def cell(value):
        kind = f'"float" office:value="{value}"' if isinstance(value, int) else '"string"'
        text = f"<text:p>{value}</text:p>"
        return f"<table:table-cell office:value-type={kind}>{text}</table:table-cell>"

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in SALES)
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="A">{rows}</table:table>')
    assert values(read(file.getvalue(), "a.ods")) == {"item": ["bolt", "nut"], "n": [3, 4]}


def repacked(content, change):
    with (
        zipfile.ZipFile(io.BytesIO(content)) as old,
        zipfile.ZipFile(file := io.BytesIO(), "w") as new,
    ):
        for name in old.namelist():
            new.writestr(*change(name, old.read(name)))
    return file.getvalue()


def test_a_workbook_whose_parts_are_in_another_folder(read, values):
    def move(name, data):
        return name.replace("xl/", "book/"), data.replace(b"xl/", b"book/")

    assert values(read(repacked(workbook(Data=SALES), move), "a.xlsx"))["n"] == [3, 4]


def test_a_workbook_whose_zip_headers_disagree_on_the_time(read, values):
    content = bytearray(workbook(Data=SALES))
    for entry in zipfile.ZipFile(io.BytesIO(content)).infolist():
        content[entry.header_offset + 10] ^= 1
    assert values(read(bytes(content), "a.xlsx"))["n"] == [3, 4]


@pytest.mark.parametrize(
    "text",
    [
        "<table><tr><th>item<th>n<tr><td>bolt<td>3<tr><td>nut<td>4</table>",
        """<!DOCTYPE html><html><head><title>x</title><style>td {color: red}</style></head><body>
           <h1>Stock</h1><table><tr><td><table><thead><tr><th>item</th><th>n</th></tr></thead>
           <tr><td><b>b</b>olt&nbsp;</td><td>3</td></tr><tr><td>nut</td><td x:num="4">4.0</td></tr>
           </table></td></tr></table><script>let a = "<td>9</td>"</script></body></html>""",
        """<?xml version="1.0"?><Workbook><DocumentProperties><Author>Al</Author>
           </DocumentProperties><Worksheet ss:Name="A"><Table>
           <Row><Cell><Data>item</Data></Cell><Cell><Data>n</Data></Cell></Row>
           <Row><Cell><Data>bolt</Data></Cell><Cell><Data ss:Type="Number">3</Data></Cell></Row>
           <Row><Cell><Data>nut</Data></Cell><Cell ss:Index="2"><Data>4</Data></Cell></Row>
           </Table></Worksheet></Workbook>""",
    ],
    ids=["bare", "page", "excel-2003"],
)
def test_markup_saved_as_xls(read, values, text):
    table = read(text, "a.xls")
    assert (values(table), table.warnings) == ({"item": ["bolt", "nut"], "n": [3, 4]}, ())


def test_cells_that_span_rows_of_an_html_table(read, values):
    text = """<table><tr><th>shop<th>item<th>fee
              <tr><td rowspan=2>Rome<td>bolt<td rowspan=2>5.50<tr><td>nut<tr><td>Oslo<td>cap<td>1"""
    assert values(read(text, "a.xls")) == {
        "shop": ["Rome", "Rome", "Oslo"],
        "item": ["bolt", "nut", "cap"],
        "fee": [5.5, None, 1],
    }


@pytest.mark.parametrize(
    ("text", "is_table"),
    [
        ("item\tn\nbolt\t3\n", True),
        ("Stock list\n\nitem;kg\nbolt;1,5\nnut;2,5\ncap;3\n", True),
        ("name,city\nAnn,Oslo\nBo,Rome\n", True),
        ("x y\n1 2.5\n2 3.5\n", True),
        ("Dear Ann, thank you.\nWe met in May, as agreed.\nYours, Bo\n", False),
        ("Freight is 5 a kilo up to 30 kg.\nAbove that it is 4.\n", False),
        ("2026-01-05 10:00:01,123 INFO the job has begun\n" * 5, False),
        ("int a = 1;\nint b = 2;\nreturn a;\n", False),
        ("", False),
    ],
)
def test_a_text_file_that_is_plainly_a_table(saved, text, is_table):
    assert is_plain_table(saved(text, "a.txt")) is is_table
    assert is_plain_table(saved(text.encode("utf-16"), "b.txt")) is is_table
