"""Analyses that last, and next month's files, in a real browser."""

# ruff: noqa: F811
import re
import sqlite3

import pytest
from helpers import fenced
from server.test_page import (  # noqa: F401
    SlowModel,
    add_file,
    ask,
    browser,
    button,
    downloaded,
    drop,
    expect,
    start_asking,
    visit,
)

pytestmark = pytest.mark.slow

NOVEMBER = "invoice,day,amount\nA1,2026-11-03,100\nA2,2026-11-20,250\n"
DECEMBER = "invoice,day,amount\nB1,2026-12-01,400\nB2,2026-12-09,30\nB3,2026-12-24,7\n"
TOTAL = fenced("total = sales.amount.sum()\nanswer = total")
OUTAGE = ["ERR_", 503]


def restarted(serve, server, *replies, **options):
    server.stop()
    return serve(*replies, port=int(server.url.rpartition(":")[2]), **options)


def with_total(page):
    add_file(page, "sales.csv", NOVEMBER.encode())
    expect(ask(page, "What is the total?").locator(".figure")).to_have_text("350")
    return page


def test_an_analysis_with_an_edit_outlasts_a_reload_and_a_restart(serve, visit, tmp_path):
    server = serve(f"I add them up.\n{TOTAL}", workspace=tmp_path)
    page = with_total(visit(server, provokes=OUTAGE))
    button(page, "Edit the program").click()
    page.get_by_role("textbox", name="Program").fill("total = sales.amount.max()\nanswer = total")
    button(page, "Run").click()
    expect(page.locator(".figure")).to_have_text(["350", "250"])

    restarted(serve, server, fenced("answer = total * 2"), workspace=tmp_path)
    page.reload()
    expect(page.locator(".figure")).to_have_text(["350", "250"])
    expect(page.locator(".file")).to_contain_text("2 rows")
    expect(page).to_have_title("What is the total? – Workings")
    expect(ask(page, "And twice that?").locator(".figure")).to_have_text("500")

    first = page.locator(".turn").first
    button(first, "Go back to this").click()
    expect(page.locator(".turn").last).to_contain_text("Out of date.")
    first.locator(".stored > summary").click()
    first.get_by_text("Every step").click()
    expect(first.locator(".words")).to_have_text("I add them up.")


def test_analyses_are_listed_searched_renamed_and_deleted_by_keyboard(serve, visit, tmp_path):
    server = serve(fenced("answer = 6 * 7"), workspace=tmp_path)
    page = visit(server, provokes=[404])
    ask(page, "How many jars?")
    address = page.url
    button(page, "New analysis").click()
    expect(page.locator("#recent a")).to_contain_text("How many jars?")
    ask(page, "How many <b>crates</b>?")
    page.get_by_label("Name of the analysis").fill("Stock")
    page.keyboard.press("Enter")
    expect(page).to_have_title("Stock – Workings")

    library = page.get_by_role("dialog", name="Analyses")
    button(page, "Analyses").press("Enter")
    expect(library.locator("a strong")).to_have_text(["Stock", "How many jars?"])
    page.keyboard.type("jars")
    expect(library.get_by_role("link")).to_have_count(1)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".turn h2")).to_have_text("How many jars?")
    assert page.url == address
    page.go_back()
    expect(page.locator(".turn h2")).to_have_text("How many <b>crates</b>?")

    button(page, "Analyses").press("Enter")
    button(library, "Rename How many jars?").press("Enter")
    page.keyboard.type("Jars")
    page.keyboard.press("Enter")
    button(library, "Delete Jars").press("Enter")
    expect(button(page, "Keep it")).to_be_focused()
    button(page, "Delete").press("Enter")
    expect(library.locator("a strong")).to_have_text(["Stock"])
    page.goto(address)
    expect(page.locator("#trouble")).to_contain_text("This analysis has been deleted")


def test_two_tabs_see_each_others_work(serve, visit, tmp_path):
    replies = (TOTAL, fenced("more = total + 1\nanswer = more"), fenced("answer = more + 1"))
    server = serve(*replies, workspace=tmp_path)
    one = with_total(visit(server, provokes=[404]))
    other = visit(server, address=one.url[one.url.index("#") :], beside=one)
    expect(other.locator(".figure")).to_have_text("350")
    one.get_by_label("Question").fill("Half typed")
    ask(other, "And 1 more?")
    expect(one.locator(".figure")).to_have_text(["350", "351"])
    expect(one.get_by_label("Question")).to_have_value("Half typed")
    ask(one, "And another 1?")
    expect(other.locator(".figure")).to_have_text(["350", "351", "352"])

    button(other.locator(".turn").last, "Remove from the analysis").click()
    button(other, "Delete").click()
    expect(one.locator(".figure")).to_have_text(["350", "351"])


def test_next_months_file_gives_old_beside_new_with_no_model(serve, visit, tmp_path):
    november = "answer = sales[sales.day.dt.month_name() == 'November'].amount.sum()"
    server = serve(TOTAL, fenced("answer = total * 2"), fenced(november), workspace=tmp_path)
    page = with_total(visit(server))
    ask(page, "And twice that?")
    last = ask(page, "What did we sell in November?")
    asked = len(server.model.requests)

    drop(page, "december.csv", DECEMBER)
    expect(page.locator("#banner")).to_contain_text("Ran 3 answers again: 2 changed; 1 stopped")
    button(page, "Show why").click()
    expect(last.locator(".answer").last).to_be_focused()
    for _ in ("as it comes", "as it was stored"):
        expect(page.locator(".before .figure")).to_have_text(["350", "700"])
        expect(page.locator(".now .figure")).to_have_text(["437", "874"])
        expect(page.locator(".file .name")).to_have_text("december.csv")
        expect(last).to_contain_text("Not run on the new data")
        page.reload()
    button(last, "Run anyway").click()
    expect(last.locator(".now .figure")).to_have_text("0")
    assert len(server.model.requests) == asked


def test_a_rerun_hides_neither_its_figures_nor_its_notes(serve, visit):
    program = "answer = sales[sales.region == 'North'].groupby('customer').amount.sum()"
    page = visit(serve(fenced(program), audit=False))
    rows = "region,customer,amount\nNorth,Alder and Birch Wholesale Trading Ltd,{}\n"
    rows += "North,Bo,7\nSouth,Bo,2\nSouth,Cy,4\n"
    add_file(page, "sales.csv", rows.format(100).encode())
    ask(page, "What did each customer in the North buy?")
    drop(page, "december.csv", rows.format(230) + "Central,Bo,5\nCentral,Cy,8\n")
    page.locator(".now").scroll_into_view_if_needed()
    expect(page.locator(".now td.figures").first).to_be_in_viewport(ratio=0.9)
    expect(page.locator(".answer").get_by_text("Central").first).to_be_visible()


def test_files_are_added_replaced_and_read_anew_while_the_talk_goes_on(serve, visit):
    page = with_total(visit(serve(TOTAL, fenced("answer = total + costs.n.sum()")), provokes=[400]))
    add_file(page, "costs.csv", b"kind,n\nrent,5\nfuel,6\n")
    expect(ask(page, "With the costs?").locator(".figure")).to_have_text("361")
    expect(page.locator(".stale")).to_have_count(0)

    with page.expect_file_chooser() as chooser:
        button(page, "Replace sales.csv").click()
    chooser.value.set_files({"name": "b.csv", "mimeType": "text/csv", "buffer": DECEMBER.encode()})
    expect(page.locator(".stale")).to_have_count(2)
    expect(page.locator(".figure")).to_have_text(["350", "361"])
    button(page, "Run all again").click()
    expect(page.locator(".now .figure")).to_have_text(["437", "448"])
    expect(page.locator(".stale")).to_have_count(0)

    costs = page.locator(".file", has_text="costs.csv")
    costs.get_by_label("Type of kind").select_option("date")
    expect(costs.get_by_role("alert")).to_contain_text("so it stays as it was")
    expect(costs.get_by_label("Type of kind")).to_have_value("text")
    costs.get_by_label("Type of n").focus()
    costs.get_by_label("Type of n").select_option("decimal")
    expect(costs.get_by_role("alert")).to_have_count(0)
    expect(costs.get_by_label("Column types")).to_have_value("n=decimal")
    expect(costs.get_by_label("Type of n")).to_be_focused()
    expect(page.locator(".turn").last).to_contain_text("Out of date.")


def test_an_assumption_is_turned_round_and_a_database_shows_its_tables(serve, visit, tmp_path):
    page = visit(serve())
    file = add_file(page, "t.csv", b"item,n\npen,10\nink,25\npad,7\nTotal,42\n")
    expect(file.locator("summary").first).to_contain_text("3 rows")
    button(file, "Read it with that row").click()
    expect(file.get_by_role("cell", name="Total")).to_be_visible()

    database = sqlite3.connect(tmp_path / "shop.sqlite")
    database.executescript("create table stock(sku text, n int); insert into stock values ('a', 1)")
    database.close()
    file = add_file(page, "shop.sqlite", (tmp_path / "shop.sqlite").read_bytes())
    expect(file).to_contain_text("A database with 1 table")
    file.get_by_text("stock").click()
    expect(file.locator(".columns li")).to_have_text([re.compile("sku text"), re.compile("n int")])


def test_a_reload_gives_back_a_question_that_was_being_answered(serve, visit, tmp_path):
    server = serve(model=SlowModel(), workspace=tmp_path)
    page = visit(server, provokes=[409, "ERR_"])
    expect(start_asking(page, "What is 6 times 7?")).to_contain_text("half_written")
    page.reload()
    expect(page.get_by_label("Name of the analysis")).to_be_visible()
    expect(page.get_by_label("Question")).to_have_value("What is 6 times 7?")
    assert server.model.was_cancelled.wait(60)
    button(page, "Ask").click()
    expect(page.locator(".figure")).to_have_text("42")


def test_a_full_disk_is_named_and_the_question_is_kept(serve, visit, tmp_path):
    page = visit(serve(fenced("answer = 6 * 7"), workspace=tmp_path), provokes=[507])
    error = {"error": {"type": "no_space", "message": "Free some space."}}
    page.route("**/ask", lambda route: route.fulfill(status=507, json=error), times=1)
    turn = ask(page, "What is 6 times 7?")
    expect(turn.get_by_role("alert")).to_contain_text("The server’s disk is fullFree some space.")
    button(turn, "Try again").click()
    expect(page.locator(".figure")).to_have_text("42")


def test_an_open_tab_goes_on_after_a_restart_with_verify(serve, visit, tmp_path):
    server = serve(TOTAL, workspace=tmp_path)
    page = with_total(visit(server, provokes=OUTAGE))
    restarted(serve, server, fenced("answer = total * 2"), workspace=tmp_path, verify=True)
    expect(ask(page, "And twice that?").locator(".figure")).to_have_text("700")


def test_without_a_workspace_a_restart_costs_one_more_try_and_a_reload_forgets(serve, visit):
    server = serve(TOTAL)
    page = with_total(visit(server, provokes=[*OUTAGE, 404]))
    expect(button(page, "Analyses")).to_have_count(0)
    assert "#" not in page.url
    restarted(serve, server, fenced("answer = sales.amount.max()"), verify=True)
    button(ask(page, "And the largest?"), "Try again").click()
    expect(page.locator(".figure")).to_have_text(["350", "250"])
    page.reload()
    expect(page.locator("#model")).to_contain_text("scripted")
    expect(page.locator(".turn, .file")).to_have_count(0)
