"""In the spreadsheets that a program writes, text stays text."""

import csv
import io
import random
import zipfile

import openpyxl
import pandas as pd
import pytest

from workings.core.runs import Artifact
from workings.formats import safe_artifacts

TEXTS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", '=HYPERLINK("x","a, <b> & c")', "{=1+1}", "=SORT(A1)"]
TABLE = pd.DataFrame({"=name": TEXTS, "n": -5, "x": -1.5e-07})


def checked(name, data):
    kept, notes = safe_artifacts([Artifact(name=name, media_type="", data=data)])
    assert safe_artifacts(kept) == (kept, [])
    return (kept[0].data if kept else None), notes


def packed(parts, how=zipfile.ZIP_DEFLATED):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", how) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return output.getvalue()


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        ("a,b\r\n=1+1,-5\r\n", "a,b\r\n'=1+1,-5\r\n"),
        ('a,b\n"=1,2","x,=y"\n', 'a,b\n"\'=1,2","x,=y"\n'),
        ('a,b\n"line\n=two", =1\n', 'a,b\n"line\n=two",\' =1\n'),
        ("a;b\n-1,5;-x\n-1.234,50;+49 30 12\n", "a;b\n-1,5;'-x\n-1.234,50;'+49 30 12\n"),
        ("Amount, net;b\n-1,5;@x\n2;y\n", "Amount, net;b\n-1,5;'@x\n2;y\n"),
        ("a\tb\n\t=1\n", "a\tb\n\t'=1\n"),
        ("a|b\n1|-x\n", "a|b\n1|'-x\n"),
        ("a,b\nx;=1+1,y; -z\n", "a,b\nx;'=1+1,y; -z\n"),
        ("\ufeff=a\né", "\ufeff'=a\né"),
        ('n\n-5\n+5\n-.5\n-1e-07\n"-1,234.50"\n-5%\n-$3.10\n-inf\n-\na=b\n5" pipe\n', None),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_only_apostrophes_are_added_to_csv(given, wanted, encoding):
    if encoding == "utf-16":  # which writes a mark of its own
        given, wanted = given.lstrip("\ufeff"), wanted and wanted.lstrip("\ufeff")
    assert checked("out.CSV", given.encode(encoding))[0] == (wanted or given).encode(encoding)


def test_bytes_of_another_encoding_are_kept():
    assert checked("a.csv", "é,b\n=ü,1".encode("cp1252"))[0] == "é,b\n'=ü,1".encode("cp1252")
    assert checked("a.txt", b"=1+1") == (b"=1+1", [])


@pytest.mark.parametrize("seed", range(30))
def test_any_csv_keeps_its_shape(seed):
    rng = random.Random(seed)
    separator = rng.choice(",;\t|")
    rows = [list("abc")] + [
        ["".join(rng.choices('=+-@"\n,; a5', k=rng.randrange(5))) for _ in "abc"] for _ in range(20)
    ]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=rng.choice([0, 1])).writerows(rows)
    data, _ = checked("a.csv", text.getvalue().encode())
    found = list(csv.reader(io.StringIO(data.decode(), newline=""), delimiter=separator))
    assert [[cell.replace("'", "") for cell in row] for row in found] == rows
    assert not any(cell.lstrip().startswith(("=", "@")) for row in found for cell in row)


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter"])
def test_a_program_s_workbook_and_csv(sandbox, engine):
    code = f"df.to_excel('a.xlsx', index=False, engine={engine!r})\ndf.to_csv('b.csv', index=False)"
    run = sandbox.run(code, tables={"df": TABLE})
    workbook, text = (each.data for each in run.artifacts)
    sheet = openpyxl.load_workbook(io.BytesIO(workbook)).active
    assert list(sheet.values) == [("=name", "n", "x"), *((each, -5, -1.5e-07) for each in TEXTS)]
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    assert text.decode().startswith("'=name,n,x\n'=1+1,-5,-1.5e-07\n'+A1,")
    assert "[b.csv: 7 cells that look like formulas are kept as text]" in run.stderr


def test_the_rest_of_a_workbook_is_unchanged():
    book = openpyxl.Workbook()
    book.active["A1"].font = openpyxl.styles.Font(bold=True)
    book.save(plain := io.BytesIO())
    assert checked("a.xlsx", plain.getvalue()) == (plain.getvalue(), [])
    book.active["A1"] = "=SUM(B1:B9)"
    book.save(live := io.BytesIO())
    data, _ = checked("a.xlsx", live.getvalue())
    before, after = zipfile.ZipFile(live), zipfile.ZipFile(io.BytesIO(data))
    changed = [name for name in before.namelist() if before.read(name) != after.read(name)]
    assert changed == ["xl/worksheets/sheet1.xml"]
    cell = openpyxl.load_workbook(io.BytesIO(data)).active["A1"]
    assert (cell.value, cell.data_type, cell.font.bold) == ("=SUM(B1:B9)", "s", True)


def test_a_workbook_that_excel_saved():
    sheet = (
        '<x:sheetData><x:c r="A1" t="str"><x:f t="shared" si="0">B1</x:f><x:v>a</x:v></x:c>'
        '<x:c r="A2"><x:f t="shared" si="0"/><x:v>4</x:v></x:c></x:sheetData>'
    )
    types = '<Types><Override PartName="/xl/calcChain.xml" ContentType="a/b"/></Types>'
    parts = {"[Content_Types].xml": types, "xl/calcChain.xml": "", "s.xml": sheet}
    after = zipfile.ZipFile(io.BytesIO(checked("a.xlsx", packed(parts))[0]))
    assert after.namelist() == ["[Content_Types].xml", "s.xml"]
    assert after.read("[Content_Types].xml") == b"<Types></Types>"
    assert b'>=B1</x:t></x:is></x:c><x:c r="A2"><x:v>4</x:v></x:c>' in after.read("s.xml")


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (lambda: b"PK\x03\x04 and no more", "damaged"),
        (lambda: packed({"a": "x"}, zipfile.ZIP_BZIP2), "not packed as a workbook"),
        (lambda: packed({"a": "<sheetData><c><!-- --><f>1</f></c></sheetData>"}), "made text"),
        (lambda: packed({"a": "<!DOCTYPE a []><sheetData>&f;</sheetData>"}), "entities"),
        (lambda: packed({"a": "<sheetData/>".encode("utf-16")}), "UTF-8"),
        (lambda: packed({"a": bytes(257 * 2**20)}), "too large once unpacked"),
    ],
)
def test_a_workbook_that_cannot_be_checked_is_left_out(data, why):
    kept, [note] = checked("a.xlsx", data())
    assert kept is None and note.startswith("a.xlsx was left out") and why in note
