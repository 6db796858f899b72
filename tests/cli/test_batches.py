"""`replay --each` and `ask --questions`, as a user types them."""

import json
import zipfile
from decimal import Decimal

import pandas as pd
import pytest
from helpers import ScriptedModel, fenced, workings_command

import workings
from workings.inputs import parse_definitions, read_questions
from workings.solver import ask_each, setup_of

pytestmark = pytest.mark.slow

SALES = (
    "invoice,region,status,amount\n{0}1,North,paid,{1}.50\n{0}2,South,open,3\n{0}3,South,paid,4\n"
)
PROGRAMS = {
    "Paid total?": "answer = round_money(sales[sales.status == 'paid'].amount.sum())",
    "Total by region?": "answer = sales.groupby('region').amount.sum()",
    "Rows, in all?": "answer = len(sales)",
    "Broken?": "answer = 1 / 0",
}


@pytest.fixture
def run(tmp_path):
    replies = ({"question": q, "reply": fenced(code)} for q, code in PROGRAMS.items())
    (tmp_path / "replies.jsonl").write_text("\n".join(map(json.dumps, replies)))
    (tmp_path / "sales.csv").write_text(SALES.format("INV-10", 10))

    def running(command, *arguments):
        asking = ("--model", "recorded:replies.jsonl", "--strategy", "pal", "--repairs", "0", "-q")
        return workings_command(command, *arguments, *asking * (command == "ask"), cwd=tmp_path)

    return running


def sheets(path):
    return pd.read_excel(path, sheet_name=None, engine="calamine")


def test_a_year_with_bad_months(run, tmp_path):
    run("ask", "Paid total?", "--file", "sales.csv", "--save", "r.json")
    (tmp_path / "m2.csv").write_text(SALES.format("INV-20", 20).replace(",", ";"))
    (tmp_path / "m3.csv").write_bytes(b"")
    (tmp_path / "m4.csv").write_text(SALES.format("INV-40", 1).replace("North,paid", "North,Paid"))
    (tmp_path / "m10.csv").write_text(SALES.format("INV-90", 90) + "INV-903,South,paid,4\n")
    done = run("replay", "r.json", "--each", "sales=m*.csv", "--out", "year.xlsx", "--json")
    rows = json.loads(done.stdout)
    assert done.returncode == 1
    assert [(row["file"], row["text"], row["failure"]) for row in rows] == [
        ("m2.csv", "24.50", None),
        ("m3.csv", None, "unreadable_input"),
        ("m4.csv", None, "changed_input"),
        ("m10.csv", "98.50", None),
    ]
    book = sheets(tmp_path / "year.xlsx")["Files"]
    assert book.Value.dropna().tolist() == [24.5, 98.5] and "'Paid'" in book.Notes[2]
    assert "94.5" in book.Doubts[3] and rows[3]["findings"]
    for flags, said in (
        (("sales=x*.csv",), "No file matches"),
        (("sale=m*.csv",), "Did you mean 'sales'"),
        (("m2.csv", "m4.csv"), "quotes around a pattern"),
        (("m*.csv", "--out", "m2.csv"), "would replace an input"),
        (("m*.csv", "--set", "x=1"), "no input named 'x'"),
    ):
        refused = run("replay", "r.json", "--each", *flags)
        assert refused.returncode == 2 and said in refused.stderr


def test_tables_of_each_file_are_stacked(run, tmp_path):
    run("ask", "Total by region?", "--file", "sales.csv", "--save", "r.json")
    for number in (1, 2):
        (tmp_path / f"m{number}.csv").write_text(SALES.format("INV-", number))
    done = run("replay", "r.json", "--each", "m*.csv", "--out", "year.xlsx")
    assert done.returncode == 0 and done.stderr.count("3 rows, 4 columns") == 1
    book = sheets(tmp_path / "year.xlsx")
    assert len(book["Files"]) == 2 and book["Rows"].amount.tolist() == [1.5, 7, 2.5, 7]


def test_many_questions_and_a_second_run(run, tmp_path):
    (tmp_path / "q.txt").write_text("\n".join(PROGRAMS))
    flags = ("--questions", "q.txt", "--file", "sales.csv", "--out", "a.xlsx", "--json")
    first = run("ask", *flags)
    assert first.returncode == 1 and first.stderr.count("sales.csv as") == 1
    assert [each["status"] for each in json.loads(first.stdout)] == ["answered"] * 3 + ["failed"]
    book = sheets(tmp_path / "a.xlsx")
    assert book["Questions"].Value[:3].tolist() == [14.5, "See the sheet 'Answer 2'", 3]
    assert book["Answer 2"].amount.tolist() == [10.5, 7]
    second = run("ask", *flags)
    assert second.stderr.count("Answered before") == 3
    assert json.loads(second.stdout)[:3] == json.loads(first.stdout)[:3]
    (tmp_path / "sales.csv").write_text(SALES.format("INV-10", 50))
    assert json.loads(run("ask", *flags).stdout)[0]["text"] == "54.50"


def test_a_refused_question_stops_no_other_and_a_wrong_option_stops_all(run, tmp_path):
    (tmp_path / "q.txt").write_text("One with no reply?\nRows, in all?")
    flags = ("--questions", "q.txt", "--file", "sales.csv")
    done = run("ask", *flags)
    assert done.returncode == 1 and "no reply" in done.stdout and "in all?\t3" in done.stdout
    assert run("ask", *flags, "--schema", "missing.json").returncode == 2


def test_what_is_asked_again(sandbox, tmp_path):
    progress = tmp_path / "progress"

    def kept(*questions, model=None, fee="2%"):
        model = model or ScriptedModel(fenced("answer = len(t)"))
        setup = setup_of(workings.Solver(model, sandbox=sandbox, strategy="pal"))
        data = {"tables": {"t": pd.DataFrame({"n": [1]})}}
        data["definitions"] = parse_definitions(f'[terms]\nfee = "{fee}"')
        return [old for _, old in ask_each(setup, questions, data, {}, progress_file=progress)]

    outage = ScriptedModel(fenced("answer = len(t)"), workings.ModelUnavailableError("down"))
    with pytest.raises(workings.ModelUnavailableError):
        kept("Rows?", "Fee?", model=outage)
    with progress.open("a") as file:
        file.write('{"key": "cut sho')
    assert kept("Rows?", "Fee?") == [True, False]
    assert kept("Fee?", "All rows?", "Rows?") == [True, False, True]
    assert kept("Fee?", "Rows?", fee="3%") == [False, True]
    for text, said in (("mine", "not a progress"), ('{"format": "workings-progress"}', "newer")):
        progress.write_text(text)
        with pytest.raises(workings.UsageError, match=said):
            kept("Rows?")
        assert progress.read_text() == text


ASKED = ["Total, net of 2,348?", "# of orders in Köln"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("q.txt", "# For the board\n\n1. {}  \n2) {}\n\n"),
        ("q.md", "Questions:\n- Total, net\n  of 2,348?\n- {1}"),
        ("q.csv", "{}\n{}\n"),
        ("q.csv", 'Question\n"{}"\n{}\n'),
        ("q.csv", "id,question\n1,{}\n2,{}\n"),
        ("q.csv", "No;Question;Owner\n1;{};Ann Lee\n;;\n2;{};Bo\n"),
        ("q.json", '["{}", {{"question": "{}"}}]'),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_questions_as_people_save_them(tmp_path, name, text, encoding):
    (tmp_path / name).write_text(text.format(*ASKED), encoding=encoding, newline="\r\n")
    assert read_questions(tmp_path / name) == ASKED


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("more", [{}, {"No": [1, 2, 3, 4]}])
def test_questions_in_a_workbook(tmp_path, header, more):
    asked = [*ASKED, "Note the largest order", "Total"]
    frame = pd.DataFrame({**more, "Question": asked})
    frame.to_excel(tmp_path / "q.xlsx", index=False, header=header, engine="xlsxwriter")
    assert read_questions(tmp_path / "q.xlsx") == asked


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("q.txt", b"\n# none\n", "no question"),
        ("q.docx", b"PK\3\4\0", "not plain text"),
        ("q.csv", b"1,Total?\n2,Mean?\n", "word 'question'"),
        ("q.json", b"[1]", "list of texts"),
        ("q.xlsx", b"PK\3\4", "Can't read"),
        ("q.txt", b"Why?\n" * 10_001, "limit is 10,000"),
    ],
    ids=lambda each: str(each)[:12],
)
def test_a_bad_file_of_questions(tmp_path, name, content, said):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(workings.UsageError, match=said):
        read_questions(tmp_path / name)


def test_next_months_workbook_and_zip_under_the_names_that_ask_took(run, tmp_path):
    def save(tag, n):
        with pd.ExcelWriter(tmp_path / f"{tag}.xlsx", engine="xlsxwriter") as book:
            for sheet, amount in (("North", n), ("South", 10 * n))[:: 1 if n == 1 else -1]:
                frame = pd.DataFrame({"item": ["a", "b"], "amount": [amount, amount]})
                frame.to_excel(book, sheet_name=f"{sheet} {tag}", index=False)
        with zipfile.ZipFile(tmp_path / f"{tag}.zip", "w") as archive:
            archive.writestr(f"fees-{tag}.csv", f"kind,fee\na,{n}\nb,0\n")
            archive.writestr(f"stock-{tag}.csv", "part,left\na,1\nb,2\n")

    save("nov", 1), save("dec", 2)
    code = "columns = my_book_North_nov.amount, my_book_South_nov.amount, z_fees_nov.fee\n"
    code += "answer = [each.sum() for each in columns]"
    (tmp_path / "replies.jsonl").write_text(json.dumps({"question": "All?", "reply": fenced(code)}))
    run("ask", "All?", "--file", "my book=nov.xlsx", "--file", "z=nov.zip", "--save", "r.json")
    for book, archive in (("my book=dec.xlsx", "z=dec.zip"), ("dec.xlsx", "dec.zip")):
        done = run("replay", "r.json", "--file", book, "--file", archive, "--json")
        assert json.loads(done.stdout or "{}").get("value") == [4, 40, 2], done.stderr


def test_reading_options_that_were_for_the_old_file(sandbox, tmp_path):
    (tmp_path / "a.csv").write_text("city;amount\nKöln;1.200,50\nBonn;2,00\n", encoding="cp1252")
    (tmp_path / "b.csv").write_text("Export\n\namount,city\n1300.25,Köln\n2.00,Bonn\n", "utf-8")
    old = workings.read_table(tmp_path / "a.csv", separator=";", encoding="cp1252", decimal=",")
    model = ScriptedModel(fenced("answer = round_money(t[t.city == 'Köln'].amount.sum())"))
    answer = workings.ask("Köln's?", model=model, sandbox=sandbox, tables={"t": old})
    assert workings.replay(answer, tables={"t": tmp_path / "b.csv"}).value == Decimal("1300.25")
