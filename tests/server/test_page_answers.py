"""What can be done with an answer, in a real browser."""

# ruff: noqa: F811
import io

import openpyxl
import pytest
from helpers import fenced
from server.test_page import (  # noqa: F401
    SlowModel,
    add_file,
    ask,
    browser,
    button,
    downloaded,
    expect,
    visit,
)

pytestmark = pytest.mark.slow

ORDERS = b"order,customer,amount\n1,Ada,120.50\n2,Bo,80.00\n3,Cy,45.25\n4,Ada,10.00\n"
CUSTOMERS = b"customer,segment\nAda,private\nBo,public\n"
JOIN = """both = orders.merge(customers, on="customer")
answer = round_money(both[both.segment != "public"].amount.sum())"""
CLIPBOARD = ["clipboard-read", "clipboard-write"]


def workbook(path):
    return openpyxl.load_workbook(io.BytesIO(path.read_bytes()))


def test_a_finding_shows_both_values_and_the_other_can_be_taken(serve, visit):
    server = serve(fenced(JOIN))
    page = visit(server)
    add_file(page, "orders.csv", ORDERS)
    add_file(page, "customers.csv", CUSTOMERS)
    turn = ask(page, "What did we sell, leaving out public customers?")
    expect(turn.locator(".both .amount")).to_have_text(["130.50", "175.75"])
    turn.get_by_text("2 rows of orders behind this value").click()
    expect(turn.get_by_role("cell", name="Ada")).to_have_count(2)

    asked = len(server.model.requests)
    button(turn, "Use this instead").press("Enter")
    expect(turn.locator(".figure")).to_have_text(["130.50", "175.75"])
    expect(turn.locator(".answer").last).to_be_focused()
    assert len(server.model.requests) == asked


def test_tables_and_source_rows_are_taken_away_whole(serve, visit):
    rows = "".join(f"name {n},{n}\n" for n in range(2, 251))
    page = visit(serve(fenced("answer = t[t.n > 0]")), permissions=CLIPBOARD)
    file = add_file(page, "t.csv", f"who,n\n=1+1,1\n{rows}".encode())
    turn = ask(page, "Which rows have n above 0?")
    expect(turn).to_contain_text("The first 200 of 250 rows.")
    button(turn, "Copy the table").click()
    expect(page.locator("#announcer")).to_have_text("Copied")
    lines = page.evaluate("navigator.clipboard.readText()").splitlines()
    assert (len(lines), lines[:2]) == (251, ["who\tn", "'=1+1\t1"])
    for control in (button(turn, "Download the table as CSV"), button(file, "Download t as CSV")):
        assert downloaded(page, control).read_text().splitlines()[-1] == "name 250,250"
    sheet = workbook(downloaded(page, button(turn, "Download the table as Excel"))).active
    assert (sheet["A2"].data_type, sheet["B251"].value) == ("s", 250)

    lineage = turn.locator(".lineage")
    lineage.get_by_text("250 rows of t behind this value").click()
    for shown in (200, 250):
        button(lineage, "Show more").click()
        expect(lineage.locator("tbody tr")).to_have_count(shown)


def test_an_analysis_downloads_as_a_report_and_as_a_workbook(serve, visit):
    page = visit(serve(fenced("answer = 617 * 2")))
    ask(page, "What is 617 times 2?")
    button(page, "Download").click()
    report = downloaded(page, page.get_by_role("button", name="Report"))
    assert "What is 617 times 2?" in report.read_text()
    button(page, "Download").click()
    book = workbook(downloaded(page, page.get_by_role("button", name="Workbook")))
    assert any(1234 in row for sheet in book for row in sheet.values)


def test_a_question_asked_back_is_answered_in_place(serve, visit, tmp_path):
    asked_back = "needs_clarification: Which customer do you mean?"
    total = fenced("answer = len(orders[orders.customer == 'Ada'])")
    server = serve(asked_back, total, workspace=tmp_path)
    page = visit(server)
    add_file(page, "orders.csv", ORDERS)
    ask(page, "How many orders did she place?")
    expect(page.get_by_label("Your reply")).to_be_focused()
    page.keyboard.type("Ada")
    page.keyboard.press("Enter")
    for _ in ("as it comes", "as it was stored"):
        expect(page.locator(".figure")).to_have_text("2")
        expect(page.locator(".turn h2")).to_have_text("How many orders did she place?")
        expect(page.locator(".exchange dd")).to_have_text(["Which customer do you mean?", "Ada"])
        page.reload()


def test_terms_and_approved_answers_reach_the_model(serve, visit, tmp_path):
    server = serve(fenced("net = 90 - 10\nanswer = net"), workspace=tmp_path)
    page = visit(server)
    dialog = page.get_by_role("dialog", name="Definitions")
    button(page, "Definitions").click()
    dialog.get_by_label("Term", exact=True).fill("net revenue")
    dialog.get_by_label("Meaning").fill("sales less refunds")
    button(dialog, "Save").click()
    expect(dialog).to_be_hidden()
    question = "What is the net revenue, with sales of 90 and refunds of 10?"
    button(ask(page, question), "Approve").click()
    expect(button(page, "Approved")).to_be_visible()
    assert "sales less refunds" in str(server.model.requests[0].messages)

    button(page, "New analysis").click()
    ask(page, question)
    assert "net = 90 - 10" in str(server.model.requests[-1].messages)
    button(page, "Definitions").click()
    button(dialog, "Remove this approved answer").click()
    button(dialog, "Edit as text").click()
    expect(dialog.locator("#definitions-text")).to_be_focused()
    assert "net = 90" not in dialog.locator("#definitions-text").input_value()
    button(dialog, "Cancel").click()
    expect(button(page, "Approve")).to_be_visible()


def test_a_double_click_asks_once_and_cancels_nothing(serve, visit):
    server = serve(model=SlowModel())
    page = visit(server)
    page.get_by_label("Question").fill("What is 6 times 7?")
    button(page, "Ask").dblclick()
    expect(page.locator(".turn")).to_contain_text("half_written")
    expect(button(page, "Stop")).to_be_visible()
    assert not server.model.was_cancelled.is_set()


def test_a_second_edit_that_is_stopped_or_fails_leaves_the_first(serve, visit):
    page = visit(serve(fenced("answer = 6 * 7")), provokes=[409])
    ask(page, "What is 6 times 7?")

    def run(code):
        page.get_by_role("textbox", name="Program").fill(code)
        button(page, "Run").click()

    button(page, "Edit the program").click()
    run("answer = 6 * 7 + 1")
    expect(page.locator(".figure")).to_have_text(["42", "43"])
    button(page, "Edit the program").click()
    run("import time\ntime.sleep(50)")
    expect(page.locator(".status")).to_contain_text("program is running")
    page.keyboard.press("Escape")
    expect(page.locator(".turn")).to_contain_text("Stopped.")
    expect(page.locator(".figure")).to_have_text(["42", "43"])
    run("answer = 6 / 0")
    expect(page.locator(".answer").last).to_contain_text("ZeroDivisionError")
    expect(page.locator(".figure")).to_have_text(["42", "43"])


def test_a_question_that_is_too_long_stays_in_the_box(serve, visit):
    page = visit(serve(), provokes=[400])
    question = "word " * 20_001 + "end"
    ask(page, question)
    expect(page.get_by_role("alert")).to_contain_text("100,000")
    expect(page.locator(".turn")).to_have_count(0)
    assert page.get_by_label("Question").input_value() == question


def test_a_file_that_was_changed_is_told_beside_the_answer(serve, visit):
    page = visit(serve(fenced("open('a.csv', 'w').write('=1+1')\nanswer = 6 * 7")))
    note = ask(page, "What is 6 times 7?").locator(".answer .remark")
    expect(note).to_have_text("a.csv: 1 cell that looks like a formula is kept as text.")
