"""A month's work in an analysis: files change, answers are edited, and all is computed again."""

import io
import sqlite3

import openpyxl
import pytest
from helpers import fenced
from samples import zipped
from server.analyses import DECEMBER, DOUBLE, NOVEMBER, TOTAL, Analysis

pytestmark = pytest.mark.slow

COUNT = fenced("answer = int(sales['invoice'].count())")


@pytest.fixture
def start(serve, tmp_path):
    def analysis(*replies, sales=NOVEMBER, **options):
        new = Analysis(serve(*replies, workspace=tmp_path / "workspace", **options))
        new.file = new.add("sales.csv", sales)
        return new

    return analysis


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def test_next_month_is_computed_with_no_model(start):
    analysis = start(TOTAL, DOUBLE, COUNT)
    old = [analysis.ask(q) for q in ("What is the total amount?", "Twice that?", "How many rows?")]
    analysis.add("regions.csv", b"region,head\nNorth,Ann\nSouth,Bo\n", replaces="match")
    assert analysis.current("out_of_date") == [None] * 3

    new = analysis.add("export-12.csv", DECEMBER.replace(b",", b";"), replaces="match")
    assert (new["replaces"], new["tables"][0]["name"]) == (analysis.file["id"], "sales")
    assert analysis.current("out_of_date") == ["sales.csv was replaced by export-12.csv."] * 3
    rows = analysis.get(f"/answers/{old[0]['id']}/rows", table="sales").text
    assert "A1" in rows and "B1" not in rows

    with analysis.server.events(f"{analysis.path}/rerun") as events:
        *answers, (last, _) = events
    assert last == "done" and len(analysis.server.model.requests) == 3
    assert [each["value"] for _, each in answers] == [4200, 8400, 3]
    assert [each["previous"] for _, each in answers] == [each["id"] for each in old]
    assert analysis.current("out_of_date") == [None] * 3 and analysis.rerun() == []


def test_a_follow_up_after_a_new_file_sees_the_new_data(start):
    analysis = start(TOTAL, DOUBLE)
    analysis.ask("What is the total amount?")
    analysis.add("sales.csv", DECEMBER, replaces=analysis.file["id"])
    assert analysis.ask("Twice that?")["value"] == 8400
    told = " ".join(message.content for message in analysis.server.model.requests[-1].messages)
    assert "That gave 4200" in told
    assert analysis.current() == ["400", "8400"]


def test_a_rerun_that_stops_keeps_the_old_answer_and_stops_no_other(start):
    analysis = start(TOTAL, COUNT, DOUBLE)
    analysis.ask("What is the total amount?")
    analysis.ask("How many rows?")
    analysis.add("sales.csv", b"invoice,region,net\nB1,North,1\nB2,South,2\n", replaces="match")
    stopped, counted = analysis.rerun()
    assert (stopped["failure"], stopped["current"]) == ("changed_input", False)
    assert "amount" in stopped["error"] and "--force" not in stopped["error"]
    assert counted["value"] == 2 and analysis.current() == ["400", "2"]


def test_a_removed_file_stays_with_its_answers_and_no_longer(start, tmp_path):
    analysis = start(TOTAL, fenced("answer = 6 * 7"))
    answer = analysis.ask("What is the total amount?")
    assert analysis.delete(f"/files/{analysis.file['id']}") == 204
    assert analysis.current("out_of_date") == ["sales.csv was removed."]
    assert "needs sales" in analysis.rerun()[0]["error"]
    assert analysis.ask("What is 6 times 7?")["value"] == 42
    assert list(tmp_path.rglob("sales.csv"))
    assert analysis.delete(f"/answers/{answer['id']}") == 204
    assert analysis.current() == ["42"] and not list(tmp_path.rglob("sales.csv"))


def test_a_file_is_read_anew_and_next_month_inherits_that(start, serve, tmp_path):
    kinds = fenced("answer = [type(each).__name__ for each in sales['zip'].tolist()]")
    analysis = start(kinds, sales=b"zip,amount\n1234,5\n2345,6\n")
    analysis.ask("What kinds are they?")
    path = f"/files/{analysis.file['id']}"
    assert "nope" in analysis.post(path, types=["nope=text"], expect=400)["error"]["message"]
    file = analysis.post(path, types=["zip=text"], header="1")
    assert file["reading"] == {"types": ["zip=text"], "header": "1"}
    assert analysis.current("out_of_date") == ["sales.csv is now read another way."]
    analysis.post(path, expect=404)

    file = analysis.add("dec.csv", b"Title\n\nzip,amount\n3456,7\n", replaces=file["id"])
    assert file["reading"] == {"types": ["zip=text"]}
    restarted = Analysis(serve(workspace=tmp_path / "workspace"), analysis.id)
    assert restarted.rerun(force=True)[0]["value"] == ["str"]


def test_what_one_month_settles_holds_for_the_next(start, serve, tmp_path):
    months = fenced("answer = sorted(set(sales['day'].dt.month.tolist()))")
    analysis = start(months, sales=b"day,amount\n03/11/2026,1\n25/11/2026,2\n")
    analysis.ask("Which months are there?")
    file = analysis.add(
        "b.csv", b"day,amount\n03/04/2027,1\n04/03/2027,2\n05/06/2027,3\n", replaces="match"
    )
    assert analysis.post(f"/files/{file['id']}", missing=["none"])["reading"] == {
        "missing": ["none"]
    }
    restarted = Analysis(serve(workspace=tmp_path / "workspace"), analysis.id)
    assert restarted.rerun()[0]["value"] == [3, 4, 6]


def test_a_workbooks_tables_keep_their_names(start):
    analysis = start(fenced("answer = int(book_costs['cost'].sum())"))
    orders, costs = [["order", "n"], ["a", 1], ["b", 2]], [["item", "cost"], ["x", 5], ["y", 6]]
    old = analysis.add("book.xlsx", workbook(orders=orders, costs=costs))
    assert analysis.ask("What is the total cost?")["value"] == 11
    content = workbook(staff=[["who", "age"], ["Al", 3]], costs=[*costs, ["z", 7]], orders=orders)
    new = analysis.add("december.xlsx", content, replaces="match")
    assert new["replaces"] == old["id"]
    assert [each["name"] for each in new["tables"]] == ["book_staff", "book_costs", "book_orders"]
    assert analysis.rerun()[0]["value"] == 18


def test_a_zips_table_is_named_for_its_member(start):
    analysis = start()
    old = analysis.add("more.zip", zipped({"stock.csv": b"item,n\na,1\nb,2\n"}))
    new = analysis.add("later.zip", zipped({"stock-12.csv": b"item,n\nc,3\n"}), replaces="match")
    assert [each["tables"][0]["name"] for each in (old, new)] == ["stock", "stock"]


def test_a_bad_file_changes_nothing(start, tmp_path):
    analysis = start()
    before = analysis.get().json(), set(tmp_path.rglob("*"))
    for name, content in [("a.xlsx", b"PK\3\4x"), ("a.db", b"SQLite format 3\0x"), ("..", b"a")]:
        refusal = analysis.add(name, content, replaces=analysis.file["id"], expect=400)
        assert str(tmp_path) not in refusal["error"]["message"]
    assert (analysis.get().json(), set(tmp_path.rglob("*"))) == before


def test_databases_show_their_tables_and_are_used_together(start, tmp_path):
    analysis = start(fenced("SELECT (SELECT sum(n) FROM ones) + (SELECT sum(n) FROM tens)", "sql"))
    for name, number in (("ones", 1), ("tens", 10)):
        connection = sqlite3.connect(tmp_path / name)
        connection.executescript(
            f"CREATE TABLE {name} (n INT); INSERT INTO {name} VALUES ({number})"
        )
        connection.close()
        file = analysis.add(f"{name}.sqlite", (tmp_path / name).read_bytes())
        columns = [{"name": "n", "type": "INT"}]
        assert file["database"]["tables"] == [{"name": name, "rows": 1, "columns": columns}]
    answer = analysis.ask("What do they come to together?", language="sql")
    assert answer["value"] == analysis.rerun(answers=[answer["id"]])[0]["value"] == 11


def test_follow_ups_build_on_an_edit_which_can_be_undone(start):
    analysis = start(TOTAL, DOUBLE, COUNT, fenced("answer = total + 1"))
    first = analysis.ask("What is the total amount?")
    analysis.ask("Twice that?")
    analysis.ask("How many rows?")
    edited = analysis.edit(first, code="total = int(sales['amount'].max())\nanswer = total")
    broken = analysis.edit(edited, code="answer = 1 / 0")
    assert (edited["origin"], broken["status"], broken["current"]) == ("edited", "failed", False)
    assert [bool(why) for why in analysis.current("out_of_date")] == [False, True, False]
    assert analysis.ask("And one more?")["value"] == 251
    assert [each["value"] for each in analysis.rerun()] == [500]

    analysis.post(f"/answers/{first['id']}", current=True)
    assert [each["value"] for each in analysis.rerun()] == [800, 401]


def test_a_findings_program_is_used_instead(start):
    joined = "answer = int(sales.merge(heads, on='region')['amount'].sum())"
    analysis = start(fenced(joined), repair_findings=False)
    analysis.add("heads.csv", b"region,head\nNorth,Ann\nWest,Bo\n")
    answer = analysis.ask("What is the total amount?")
    (index, *_) = (n for n, each in enumerate(answer["findings"]) if each["alternative"])
    other = analysis.edit(answer, finding=index)
    assert (answer["value"], other["value"], other["origin"]) == (150, 400, "alternative")
    analysis.edit(answer, finding=99, expect=404)


def test_a_finding_about_an_earlier_program_changes_that(start):
    join = fenced("sales = sales.merge(heads, on='region')\nanswer = list(sales.columns)")
    analysis = start(COUNT, join, TOTAL, DOUBLE, repair_findings=False)
    analysis.add("heads.csv", b"region,head\nNorth,Ann\nWest,Bo\n")
    analysis.ask("How many invoices are there?")
    analysis.ask("Which columns do they have with their heads?")
    answer = analysis.ask("What is the total amount?")
    (index, *_) = (n for n, each in enumerate(answer["findings"]) if each["alternative"])
    assert (answer["value"], analysis.edit(answer, finding=index)["value"]) == (150, 400)
    assert analysis.current("origin") == ["asked", "alternative", "alternative"]
    assert analysis.ask("Twice that?")["value"] == 800


def test_an_alternative_that_changes_the_data_leaves_unrelated_answers_alone(start):
    sales = NOVEMBER + b"A3,North,50\nA4,West,1\nA5,East,2\n"
    regions = fenced("answer = int(sales['region'].nunique())")
    analysis = start(regions, TOTAL, sales=sales, repair_findings=False)
    analysis.ask("How many regions are there?")
    answer = analysis.ask("What is the total amount?")
    (index, *_) = (n for n, each in enumerate(answer["findings"]) if each["alternative"])
    other = analysis.edit(answer, finding=index)
    assert (answer["value"], other["value"]) == (453, 403) and "nunique" not in other["program"]
    assert analysis.current("origin") == ["asked", "alternative"]


def test_a_findings_other_reading_is_used_instead(start, serve, tmp_path):
    sales = b"region,amount\nNorth,100\nSouth,250\nWest,50\nTotal,420\n"
    analysis = start(TOTAL, sales=sales, repair_findings=False)
    answer = analysis.ask("What is the total amount?")
    ((index, finding),) = ((n, f) for n, f in enumerate(answer["findings"]) if f["alternative"])
    other = analysis.edit(answer, finding=index)
    assert other["value"] == finding["alternative"]["value"] == 1220 - answer["value"]
    assert analysis.current("out_of_date") == [None]
    restarted = Analysis(serve(TOTAL, workspace=tmp_path / "workspace"), analysis.id)
    assert restarted.ask("And the total again?")["value"] == other["value"]


def test_a_question_asked_back_is_answered_in_its_turn(start):
    analysis = start("NEEDS_CLARIFICATION: Gross or net?", COUNT, TOTAL)
    asked = analysis.ask("What is the revenue?")
    assert asked["failure"] == "needs_clarification"
    analysis.ask("How many rows?")
    answer = analysis.ask("Gross", in_place_of=asked["id"])
    assert (answer["question"], answer["reply"]) == ("What is the revenue?", "Gross")
    assert analysis.server.model.requests[-1].question.endswith("Gross or net?\nGross")
    assert analysis.current() == ["400", "3"]


def test_follow_ups_are_verified(start):
    in_sql = [fenced(f"SELECT {n} * sum(amount) FROM sales", "sql") for n in (1, 2, 3)]
    triple = fenced("answer = answer + total")
    analysis = start(TOTAL, in_sql[0], DOUBLE, in_sql[1], triple, in_sql[2], verify=True)
    answers = [analysis.ask(q) for q in ("What is the total amount?", "Twice?", "Plus the total?")]
    assert [each["value"] for each in answers] == [400, 800, 1200]
    assert {each["confidence"] for each in answers} <= {"agreed", "checked"}
    analysis.add("sales.csv", DECEMBER, replaces="match")
    assert [each["value"] for each in analysis.rerun()] == [4200, 8400, 12600]


def test_definitions_are_edited_approved_and_shown_to_the_model(start):
    analysis = start(TOTAL)
    server = analysis.server
    empty = server.http.get("/v1/definitions").json()
    server.post("/v1/definitions", term="takings", meaning="the sum of amount")
    server.post("/v1/definitions", text="", revision=empty["revision"], expect=409)
    assert "TOML" in server.post("/v1/definitions", text="[", expect=400)["error"]["message"]
    answer = analysis.ask("What are the takings?")
    assert "takings" in answer["definitions"]
    assert any("the sum of amount" in m.content for m in server.model.requests[0].messages)
    (approved,) = analysis.post(f"/answers/{answer['id']}/approve")["approved"]
    assert approved["program"].strip() == answer["program"]
    left = server.post("/v1/definitions", withdraw=approved["question"])
    assert (left["approved"], len(left["terms"])) == ([], 1)


def test_tables_rows_and_reports_download_whole(start):
    sales = b"invoice,amount\n" + b"".join(b"=A%d,%d\n" % (n, n) for n in range(1, 501))
    analysis = start(fenced("answer = sales[sales['amount'] > 100]"), sales=sales)
    answer = analysis.ask("Which invoices are over 100?")
    path = f"/answers/{answer['id']}"
    table = analysis.get(f"{path}/table", index=0)
    assert len(table.text.splitlines()) == 401 and "\n=A" not in table.text
    assert "Which%20invoices%20are%20over%20100.csv" in table.headers["content-disposition"]
    assert "\t" in analysis.get(f"{path}/table", format="tsv").text
    page = analysis.get(f"{path}/rows", table="sales", format="json", offset=390).json()
    assert (page["count"], len(page["rows"]), page["rows"][-1][-1]) == (400, 10, "500")
    analysis.get(f"{path}/rows", table="nope", expect=404)
    whole = analysis.get(f"/files/{analysis.file['id']}/table", name="sales", format="xlsx")
    assert openpyxl.load_workbook(io.BytesIO(whole.content)).active.max_row == 501

    assert analysis.get(f"{path}/record").json()["format"] == "workings-record"
    assert analysis.get(f"{path}/steps").json()["steps"][0]["step"]["type"] == "reply"
    analysis.add("sales.csv", NOVEMBER, replaces=analysis.file["id"])
    assert "Out of date. sales.csv was replaced." in analysis.get("/report").text
    book = openpyxl.load_workbook(io.BytesIO(analysis.get("/report", format="xlsx").content))
    assert sum(sheet.max_row > 400 for sheet in book) == 2  # the table, and its source rows


def test_each_of_two_like_files_gets_its_own_successor(start):
    analysis = start()
    analysis.delete(f"/files/{analysis.file['id']}")
    old = [analysis.add(f"{side}_nov.csv", NOVEMBER)["id"] for side in ("north", "south")]
    wider = b"invoice,region,amount,note\nB1,North,1000,late\nB2,South,2500,paid\n"
    new = [analysis.add(f"{side}_dec.csv", wider, replaces="match") for side in ("north", "south")]
    assert [each["replaces"] for each in new] == old
    refusal = analysis.add("export.csv", wider, replaces="match", expect=400)["error"]["message"]
    assert "north_dec.csv or of south_dec.csv" in refusal


@pytest.mark.parametrize(
    ("before", "after", "names"),
    [
        ("Nov_north Nov_south", "Dec_south Dec_north", "Nov_south Nov_north"),
        ("Jan Feb", "Feb Mar", "Feb Mar"),
        ("Jan Feb", "Mar Apr", "Mar Apr"),
    ],
)
def test_a_renamed_sheet_keeps_its_table_unless_that_is_unclear(start, before, after, names):
    analysis, rows = start(), [["item", "cost"], ["x", 5], ["y", 6]]
    analysis.add("book.xlsx", workbook(**dict.fromkeys(before.split(), rows)))
    new = analysis.add(
        "book.xlsx", workbook(**dict.fromkeys(after.split(), rows)), replaces="match"
    )
    assert [each["name"] for each in new["tables"]] == [f"book_{name}" for name in names.split()]


def test_a_follow_up_that_retyped_an_answer_stops_when_that_changes(start):
    share = fenced("answer = int(sales['amount'].max()) / 400")
    analysis = start(TOTAL, share, fenced("answer = int((sales['amount'] > 120).sum())"))
    for question in ("What is the total?", "The largest one's share?", "How many are large?"):
        analysis.ask(question)
    analysis.add("sales.csv", DECEMBER, replaces="match")
    total, stopped, large = analysis.rerun()
    assert (total["value"], stopped["failure"], large["value"]) == (4200, "changed_input", 3)
    assert "400 typed in, which was the answer to “What is the total?”" in stopped["error"]
    assert analysis.rerun(force=True)[0]["value"] == 6.25


def test_a_rerun_sees_the_present_time(start):
    analysis = start(fenced("from datetime import datetime\nanswer = datetime.now().isoformat()"))
    old = analysis.ask("What time is it?")
    assert analysis.rerun(answers=[old["id"]])[0]["value"] > old["value"]


def test_a_stated_answer_goes_out_of_date_too(start):
    analysis = start("The answer is 400.", strategy="direct")
    assert not analysis.ask("What is the total amount?")["computed"]
    analysis.add("sales.csv", DECEMBER, replaces="match")
    assert (analysis.current("out_of_date"), analysis.rerun()) == (["sales.csv was replaced."], [])


def test_a_file_that_unpacks_too_far_names_the_servers_own_flag(start):
    content = zipped({"a.csv": b"a,b\n" + b"1,2\n" * 2_000_000})
    refusal = start(max_body_mb=1).add("big.zip", content, expect=400)["error"]["message"]
    assert refusal.endswith("or raise the server's --max-body-mb.")
