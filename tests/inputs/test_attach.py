import dataclasses
import io
import subprocess
import sys
import zipfile

import pandas as pd
import pytest
from samples import RULE, pdf, zipped

import workings
from workings.inputs import as_arguments, attach, named_apart, open_sources
from workings.records import opened
from workings.records.export import export

SALES = "day,n\n13/02/2026,1\n03/04/2026,2\n"
STACKED = "Sales\nitem,n\npen,1\nink,2\n\n\nCosts\nwhat,paid,when\nrent,30,May\nheat,40,June\n"


def given(*paths):
    return as_arguments(named_apart([attach(path) for path in paths]))


def exported_value(record):
    script = record.with_suffix(".py")
    script.write_text(export(*(found := opened(record))[:1], "script", found[1], {}))
    return subprocess.check_output([sys.executable, script], text=True).strip()


@pytest.mark.parametrize(
    ("name", "content", "kind", "arguments"),
    [
        ("a.csv", SALES, "table", {"tables"}),
        ("a.txt", "item\tn\npen\t1\nink\t2\n", "table", {"tables", "files"}),
        ("a.txt", "item;n\npen;1,5\nink;2\n".encode("utf-16"), "table", {"tables", "files"}),
        (
            "a.txt",
            "Dear Ann, hello.\nWell, it rains.\nYours, Bo\n",
            "document",
            {"documents", "files"},
        ),
        ("a.txt", "", "file", {"files"}),
        ("a.txt", bytes(range(256)), "file", {"files"}),
        ("a.xls", "<table><tr><th>a<th>n<tr><td>x<td>1</table>", "table", {"tables", "files"}),
        ("download", pdf([RULE]), "document", {"documents", "files"}),
        (
            "a.zip",
            zipped({"a.csv": SALES, "r.md": RULE}),
            "archive",
            {"tables", "documents", "files"},
        ),
        ("a.zip", zipped({"a.png": "x"}), "archive", {"files"}),
        ("a.log", "08:01 OPEN\n", "file", {"files"}),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_path_is_taken_for_what_it_is(saved, name, content, kind, arguments):
    path = saved(name, content)
    assert (attach(path).kind, set(given(path))) == (kind, arguments)


@pytest.mark.parametrize("mark", ["\u3000", "\xa0", "\u200c", "\u202f"])
def test_names_with_unusual_spaces_are_asked_about_and_replayed(ask, saved, tmp_path, mark):
    paths = saved(f"a{mark}b.log", "12"), saved(f"c{mark}d.csv", SALES)
    (table,) = (data := given(*paths))["tables"]
    answer, _ = ask(f"answer = int(open('a{mark}b.log').read()) + {table}.n.sum()", **data)
    answer.save(tmp_path / "r.json")
    assert answer.value == 15 and workings.replay(tmp_path / "r.json").identical


def test_two_files_of_one_name_stay_apart_in_a_replay_and_an_export(ask, saved, tmp_path):
    may, june = saved("sales.csv", "n\n1\n2\n"), saved("june/sales.csv", "n\n10\n20\n")
    answer, _ = ask("answer = sales_2.n.sum() - sales.n.sum()", **given(may, june))
    answer.save(record := tmp_path / "r.json")
    assert workings.replay(record, tables={"sales_2": june}).value == 27
    with pytest.raises(workings.UsageError, match="Choose from: sales, sales_2"):
        workings.replay(record, files={"sales.csv": june})
    script = saved("r.py", export(opened(record)[0], "script", tmp_path, {"sales_2": june}))
    assert subprocess.check_output([sys.executable, script]) == b"27\n"


def test_each_block_of_a_file_is_given_replayed_and_exported(ask, saved, tmp_path):
    data = given(saved("shop.csv", STACKED))
    names = {table.frame.columns[1]: name for name, table in data["tables"].items()}
    answer, _ = ask(f"answer = {names['paid']}.paid.sum() - {names['n']}.n.sum()", **data)
    answer.save(record := tmp_path / "r.json")
    assert answer.value == 67 and workings.replay(record).identical
    assert exported_value(record) == "67"


def test_a_zip_gives_its_tables_its_documents_and_itself(ask, saved, tmp_path):
    with pd.ExcelWriter(book := io.BytesIO(), engine="xlsxwriter") as writer:
        for sheet, n in (("may", 100), ("june", 200)):
            pd.DataFrame({"k": ["a"], "n": [n]}).to_excel(writer, sheet_name=sheet, index=False)
    files = {
        "2025/sales.csv": SALES,
        "2026/sales.csv": "n\n10\n",
        "book.xlsx": book.getvalue(),
        "rules.pdf": pdf([RULE]),
        "__MACOSX/._sales.csv": b"\0\5",
        "inner.zip": zipped({"deep.csv": SALES}),
    }
    data = given(saved("all.zip", zipped(files)))
    assert list(data["tables"]) == ["sales", "sales_2", "book_may", "book_june"]
    program = (
        "import zipfile\nfiles = len(zipfile.ZipFile('all.zip').namelist())\n"
        "answer = sales.n.sum() + sales_2.n.sum() + book_june.n.sum() + files"
    )
    answer, sent = ask(program, **data)
    assert answer.value == 219 and RULE in sent and "inner.zip" in sent
    answer.save(record := tmp_path / "r.json")
    assert workings.replay(record).identical and exported_value(record) == "219"
    later = saved("later.zip", zipped(files | {"2026/sales.csv": "n\n11\n"}))
    assert workings.replay(record, tables={"sales_2": later}, force=True).value == 220


def test_a_file_in_a_zip_that_cannot_be_read_is_never_left_out_in_silence(saved):
    path = saved("a.zip", zipped({"may.csv": SALES, "june.xlsx": b"PK\3\4 cut short"}))
    (table,) = attach(path).tables
    assert "left out. Can't read june.xlsx" in table.warnings[0]
    assert workings.read_table(path, sheet="may.csv").frame.equals(table.frame)
    with pytest.raises(workings.UsageError, match=r"just one table.*may.csv"):
        workings.read_table(path)


def test_an_archive_in_a_zip_is_never_left_out_in_silence(saved):
    (table,) = attach(saved("a.zip", zipped({"may.csv": SALES, "june.csv.gz": b"\x1f\x8b"}))).tables
    assert "left out. 'june.csv.gz' is packed too" in table.warnings[0]


def test_folders_and_what_macos_adds_do_not_count_as_files(saved):
    litter = {name: "" for n in range(600) for name in (f"{n}/", f"__MACOSX/{n}/._a.csv")}
    assert len(attach(saved("a.zip", zipped(litter | {"0/a.csv": SALES}))).tables) == 1


def understated():
    content = bytearray(zipped({"a.csv": "n\n" + "1\n" * 100_000}))
    at = content.rindex(b"PK\1\2") + 24
    content[at : at + 4] = (10).to_bytes(4, "little")
    return bytes(content)


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: zipped({"a.csv": bytes(41 * 2**20)}), "41 MB, and the limit is 40 MB"),
        (lambda: zipped({"a.csv": bytes(30 * 2**20)}), "over 200 times its size"),
        (lambda: zipped({f"{n}.csv": "n" for n in range(1001)}), "1,001 files"),
        (lambda: zipped({"../a.csv": SALES}), "leads outside"),
        (lambda: zipped({"/a.csv": SALES}), "leads outside"),
        (lambda: zipped({"C:\\a.csv": SALES}), "leads outside"),
        (lambda: zipped({"a.csv": SALES}, zipfile.ZIP_BZIP2), "Deflate"),
        (lambda: zipped({"a.csv": SALES})[:-30], "damaged"),
        (understated, "damaged"),
    ],
)
def test_a_zip_is_unpacked_only_within_limits(saved, make, said):
    with pytest.raises(workings.UsageError, match=said):
        attach(saved("a.zip", make()), reading={"max_file_mb": 40})


@pytest.mark.parametrize("passed", ["path", "table", "zip"])
def test_a_table_is_read_again_only_while_its_file_is_unchanged(saved, passed):
    pack = (lambda text: zipped({"x/a.csv": text})) if passed == "zip" else str
    name = "a.zip" if passed == "zip" else "a.csv"
    path = saved(name, pack("n;m\n1,500;1\n2,25;2\n"))
    sources = open_sources(tables={"t": path if passed == "path" else attach(path).tables[0]})
    other = sources.reread("t", {"last_row": 2})
    assert [list(each.tables[0].frame.n) for each in (sources, other)] == [[1.5, 2.25], [1.5]]
    assert other.inputs[0].name == "t" and other.inputs[0].sha256 == sources.inputs[0].sha256
    saved(name, pack("n;m\n7;1\n8;2\n"))
    with pytest.raises(workings.UsageError, match="has changed"):
        sources.reread("t", {"last_row": 2})
    path.unlink()
    with pytest.raises(workings.UsageError, match="no file"):
        sources.reread("t", {"last_row": 2})


def test_a_table_that_its_caller_changed_is_not_read_again(saved):
    table = workings.read_table(saved("a.csv", SALES))
    for mine in (dataclasses.replace(table, frame=table.frame.head(1)), table.frame):
        with pytest.raises(workings.UsageError, match=r"changed after it was read|no file"):
            open_sources(tables={"t": mine}).reread("t", {"keep_totals": True})


def test_a_block_is_read_again_as_that_block(saved):
    sources = open_sources(**given(saved("shop.csv", STACKED)))
    for n, table in enumerate(sources.tables):
        assert (
            sources.reread(table.input.name, {"decimal": "."}).tables[n].frame.equals(table.frame)
        )
    assert len(sources.tables) == 2
