"""The web page, in a real browser, against the real server and sandbox."""

import asyncio
import re
import shutil
import threading
from pathlib import Path

import pytest
from helpers import fenced

import workings
from workings.core.chat import Completion
from workings.core.errors import ModelUnavailableError

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
pytestmark = pytest.mark.slow

INVOICES = Path(__file__).parents[2] / "examples" / "data" / "invoices-european.csv"
JARS = "A crate holds 12 jars. 7 crates arrive and 5 jars break. How many jars are left?"
MARKUP = "<img src=x onerror=document.title=1>"
PATIENCE_MS = 120_000
TOKEN = "a-token-for-this-test"


class SlowModel:
    """Writes half of its first reply, and waits until it is cancelled."""

    name = "slow"

    def __init__(self):
        self.was_cancelled = threading.Event()

    async def complete(self, request, on_text=None):
        if self.was_cancelled.is_set():
            return Completion(fenced("answer = 6 * 7"))
        on_text("First I **multiply**.\n```python\nfor half_written")
        try:
            await asyncio.Event().wait()
        finally:
            self.was_cancelled.set()


# Not for the whole session: while Playwright is running, no async test can start its own loop.
@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with playwright.sync_playwright() as driver:
        flags = ["--disable-gpu", "--disable-quic"]
        yield driver.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def visit(serve, browser):
    """Opens a server's page, which may call no other origin and log no error.

    The browser itself logs each refused request, so a test names those that it `provokes`.
    A page that is opened `beside` another is a tab of the same browser.
    """
    contexts, trouble = [], []

    def open_page(server, *, provokes=(), address="", beside=None, **options):
        def on_console(message):
            is_refusal = message.text.startswith("Failed to load resource")
            if not (is_refusal and any(str(mark) in message.text for mark in provokes)):
                trouble.append(message.text)

        def on_request(request):
            if not request.url.removeprefix("blob:").startswith(f"{server.url}/"):
                trouble.append(request.url)

        contexts.append(context := beside.context if beside else browser.new_context(**options))
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("console", on_console)
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("request", on_request)
        page.goto(f"{server.url}/{address}")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert trouble == []


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def start_asking(page, question):
    page.get_by_label("Question").fill(question)
    button(page, "Ask").click()
    return page.locator(".turn").last


def ask(page, question):
    turn = start_asking(page, question)
    expect(button(page, "Ask")).to_be_visible()
    return turn


def add_file(page, name, content):
    with page.expect_file_chooser() as chooser:
        button(page, "Add a file").click()
    chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": content})
    return page.locator(".file").last


def drop(page, name, text, **place):
    dragged = page.evaluate_handle(
        """([name, text]) => {
            const dragged = new DataTransfer();
            dragged.items.add(new File([text], name));
            return dragged;
        }""",
        [name, text],
    )
    page.dispatch_event("main", "dragenter", {"dataTransfer": dragged})
    expect(page.locator("#drop")).to_be_visible()
    page.dispatch_event("main", "drop", {"dataTransfer": dragged, **place})


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value.path()


def test_an_analyst_asks_about_a_file_follows_up_and_keeps_the_record(serve, visit):
    first = "totals = invoices.groupby('status').amount.sum()\nanswer = totals"
    server = serve(f"I total each status.\n{fenced(first)}", fenced("answer = totals['overdue']"))
    page = visit(server)
    file = add_file(page, "invoices.csv", INVOICES.read_bytes())
    expect(file).to_contain_text("The decimal mark is a comma in 'amount'.")
    expect(file.get_by_role("columnheader", name="amount decimal")).to_be_visible()
    expect(file.get_by_role("row").nth(1)).to_contain_text("532.50")

    totals = workings.read_table(INVOICES).frame.groupby("status").amount.sum()
    turn = ask(page, "What is the total amount for each status?")
    expect(turn.locator(".words")).to_have_text("I total each status.")
    expect(turn.locator(".line")).to_have_text(first.split("\n"))
    cells = [text for status, total in totals.items() for text in (status, f"{total:.2f}")]
    expect(turn.get_by_role("cell")).to_have_text(cells)
    expect(turn.locator(".badge")).to_have_text(["Computed", "Confidence: Unchecked"])

    expect(page.get_by_placeholder("Ask a follow-up")).to_be_focused()
    turn = ask(page, "And the overdue ones alone?")
    assert float(turn.locator(".figure").inner_text()) == round(totals["overdue"], 2)
    record = downloaded(page, button(turn, "Download the record"))
    assert workings.replay(record, tables={"invoices": INVOICES}).identical

    button(page, "Start afresh").click()
    expect(page.locator(".turn, .file")).to_have_count(0)
    ask(page, "And now?")
    assert "overdue ones" not in str(server.model.requests[2].messages)


def test_every_digit_survives_on_the_page_the_clipboard_and_the_record(serve, visit):
    exact = "0.12345678901234567890123"
    rows = f"from decimal import Decimal\nanswer = [{{'n': 2**64 + 1, 'd': Decimal('{exact}')}}]"
    server = serve(fenced("answer = 3**90"), fenced(rows))
    page = visit(server, permissions=["clipboard-read", "clipboard-write"])
    turn = ask(page, "What is 3 to the power of 90?")
    expect(turn.locator(".figure")).to_have_text(str(3**90))
    button(turn, "Copy").click()
    expect(page.locator("#announcer")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == str(3**90)
    assert workings.replay(downloaded(page, button(turn, "Download the record"))).value == 3**90
    expect(ask(page, "As a table?").get_by_role("cell")).to_have_text([str(2**64 + 1), exact])


def test_by_keyboard_a_finding_leads_to_its_line_and_an_edit_mends_it(serve, visit):
    server = serve(fenced("jars = 12 * 7\nbroken = 5\nanswer = jars"))
    page = visit(server)
    expect(page.get_by_label("Question")).to_be_focused()
    page.keyboard.insert_text(JARS)
    page.keyboard.press("Enter")
    expect(page.locator("#announcer")).to_contain_text("Answer: 84. Computed, doubtful.")
    button(page, "Show line 2").press("Enter")
    expect(page.locator(".line:focus")).to_contain_text(re.compile("broken = 5.*never reaches"))

    asked = len(server.model.requests)
    button(page, "Edit the program").press("Enter")
    page.keyboard.press("Control+End")
    page.keyboard.type(" - brokn")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".line.bad")).to_have_text("answer = jars - brokn")
    expect(page.locator(".answer").last).to_contain_text("NameError")

    button(page, "Edit the program").last.press("Enter")
    page.keyboard.press("Control+End")
    for key in ("ArrowLeft", "e", "Tab", "Tab", "Enter"):  # past Cancel, to Run
        page.keyboard.press(key)
    expect(page.locator(".figure")).to_have_text(["84", "79"])
    expect(page.locator(".answer").last.get_by_label("Findings")).to_have_count(0)
    assert len(server.model.requests) == asked


def test_words_and_code_show_while_they_are_written_and_escape_stops_the_model(serve, visit):
    server = serve(model=SlowModel())
    page = visit(server, provokes=[409])
    turn = start_asking(page, "What is 6 times 7?")
    expect(turn.locator(".words strong")).to_have_text("multiply")
    expect(turn.locator(".line .keyword")).to_have_text("for")
    expect(button(page, "Stop")).to_be_visible()
    page.keyboard.press("Escape")
    expect(turn).to_contain_text("Stopped.")
    assert server.model.was_cancelled.wait(60)
    button(turn, "Try again").click()
    expect(page.locator(".figure")).to_have_text("42")
    expect(page.locator(".turn")).to_have_count(1)


def test_a_running_program_is_stopped_and_the_conversation_goes_on(serve, visit):
    endless = "import time\ntime.sleep(50)"
    server = serve(*map(fenced, ("answer = kept = 6 * 7", endless, "answer = kept + 1")))
    page = visit(server, provokes=[409])
    ask(page, "What is 6 times 7?")
    expect(start_asking(page, "Wait.").locator(".status")).to_contain_text("program is running")
    button(page, "Stop").click()
    expect(ask(page, "And 1 more?").locator(".figure")).to_have_text("43")


def test_a_dropped_file_that_is_ambiguous_holds_the_question_until_it_is_settled(serve, visit):
    page = visit(serve(fenced("answer = orders.day.max().date()")), provokes=[400])
    drop(page, "orders.csv", "day,code\n01/02/2026,7\n03/04/2026,8\n")
    file = page.locator(".file")
    expect(file.get_by_role("alert")).to_contain_text("Say which with Date order.")
    turn = ask(page, "When was the last order?")
    expect(turn.get_by_role("alert")).to_contain_text("Settle how to read orders.csv")
    button(file, "Day first").click()
    button(turn, "Try again").click()
    expect(page.locator(".figure")).to_have_text("2026-04-03")

    file.get_by_text("Reading options").click()
    file.get_by_label("Date order").select_option("Month first")
    file.get_by_label("Column types").fill("code=text")
    button(file, "Read again").click()
    expect(file.get_by_role("columnheader", name="code text")).to_be_visible()
    expect(page.locator(".turn")).to_contain_text("Out of date.")
    turn = ask(page, "When was the last order?")
    expect(turn.locator(".figure")).to_have_text("2026-03-04")


def test_markup_stays_text_and_a_programs_files_never_run(serve, visit):
    svg = (
        '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30">'
        "<script>console.error('ran')</script></svg>"
    )
    code = (
        f"print({MARKUP!r}, '\\u202e')\n"
        f"open('chart.svg', 'w').write({svg!r})\n"
        f"open('page.html', 'w').write({MARKUP!r})\n"
        "answer = t"
    )
    page = visit(serve(f"{MARKUP} **{MARKUP}** ![a](b)\n{fenced(code)}"))
    file = add_file(page, "t.csv", f"{MARKUP},n\n{MARKUP},1\nplain,2\n".encode())
    expect(file.get_by_role("cell").first).to_have_text(MARKUP)
    turn = ask(page, MARKUP)
    expect(turn.locator("h2")).to_have_text(MARKUP)
    expect(turn.locator(".words")).to_have_text(f"{MARKUP} {MARKUP} ![a](b)")
    expect(turn.locator("dd").first).to_have_text(f"{MARKUP} \\u202e")
    expect(turn.get_by_role("cell").first).to_have_text(MARKUP)
    expect(page.locator("main img")).to_have_js_property("naturalWidth", 40)
    saved = downloaded(page, turn.get_by_role("button", name="Download page.html"))
    assert (saved.read_text(), page.title()) == (MARKUP, "Workings")


def test_a_repair_folds_the_failure_away_and_a_stated_answer_says_so(serve, visit):
    page = visit(serve(fenced("answer = 6 / 0"), fenced("answer = 6 * 7")))
    turn = ask(page, "What is 6 times 7?")
    expect(turn.locator(".figure")).to_have_text("42")
    expect(turn.locator(".line.bad")).to_be_hidden()
    turn.get_by_text("A try that failed").click()
    expect(turn.locator(".line.bad")).to_be_visible()

    turn = ask(visit(serve("The answer is 42.", strategy="cot")), "What is 6 times 7?")
    expect(turn.locator(".badge").first).to_have_text("Not computed")
    expect(button(turn, "Edit the program")).to_have_count(0)


def test_explain_puts_the_answer_in_a_sentence_once(serve, visit):
    page = visit(serve(fenced("answer = 6 * 7"), "The product is 42."))
    page.get_by_label("Explain").check()
    turn = ask(page, "What is 6 times 7?")
    expect(turn.locator(".sentence, .words")).to_have_text(["The product is 42."])


def test_a_server_that_votes_shows_each_solution_and_their_agreement(serve, visit):
    page = visit(serve(fenced("answer = 6 * 7"), samples=3))
    turn = ask(page, "What is 6 times 7?")
    expect(turn.locator(".badge").last).to_contain_text("Agreed")
    expect(turn.locator("summary").first).to_have_text(re.compile(r"Solution \d\s*42"))
    expect(page.get_by_placeholder("Ask a follow-up")).to_be_visible()


def test_the_token_is_asked_for_until_it_is_right_and_outlasts_a_reload(serve, visit):
    page = visit(serve(fenced("answer = 6 * 7"), token=TOKEN), provokes=[401])
    dialog = page.get_by_role("dialog")
    for typed, said in (("tökén ✓", "only plain letters"), ("a-wrong-one", "did not accept")):
        dialog.get_by_label("Token", exact=True).fill(typed)
        page.keyboard.press("Enter")
        expect(dialog.get_by_role("alert")).to_contain_text(said)
    page.keyboard.press("Escape")
    button(page, "Try again").click()
    dialog.get_by_label("Token", exact=True).fill(f" {TOKEN} ")
    page.keyboard.press("Enter")
    expect(page.locator("#model")).to_contain_text("scripted")
    page.reload()
    turn = ask(page, "What is 6 times 7?")
    assert workings.replay(downloaded(page, button(turn, "Download the record"))).value == 42


def test_an_outage_and_a_file_that_is_too_large_are_named(serve, visit):
    down = ModelUnavailableError("The model is asleep. Wake it.")
    page = visit(serve(down, fenced("answer = 6 * 7"), max_body_mb=1), provokes=[503])
    file = add_file(page, "big.csv", b"n\n" + b"1\n" * 600_000)
    expect(file.get_by_role("alert")).to_contain_text("this server takes up to 1 MB")
    button(file, "Remove big.csv").click()
    turn = ask(page, "What is 6 times 7?")
    expect(turn.get_by_role("alert")).to_contain_text(f"The model is unavailable{down}")
    button(turn, "Try again").click()
    expect(page.locator(".figure")).to_have_text("42")


def test_after_expiry_the_page_says_so_and_sends_its_files_again(serve, visit):
    server = serve(fenced("answer = t.n.sum()"))
    page = visit(server, provokes=[404])
    add_file(page, "t.csv", b"n\n20\n22\n")
    turn = ask(page, "What is the sum of n?")
    with page.expect_request("**/record") as record:
        downloaded(page, button(turn, "Download the record"))
    # To a client, what was deleted is as what has expired.
    assert server.http.delete(record.value.url.partition("/answers/")[0]).status_code == 204

    button(turn, "Download the record").click()
    expect(page.get_by_role("alert")).to_contain_text("That is no longer there")
    turn = ask(page, "What is the sum of n, again?")
    expect(turn.get_by_role("alert")).to_contain_text("This conversation has expired")
    button(turn, "Try again").click()
    expect(page.locator(".figure")).to_have_text(["42", "42"])


def test_a_server_that_goes_away_loses_neither_the_words_so_far_nor_an_edit(serve, visit):
    server = serve(model=SlowModel())
    server.model.was_cancelled.set()
    page = visit(server, provokes=["ERR_CONNECTION"])
    button(ask(page, "What is 6 times 7?"), "Edit the program").click()
    page.get_by_role("textbox", name="Program").fill("answer = 'my work'")
    server.model.was_cancelled.clear()
    turn = start_asking(page, "And slowly?")
    expect(turn).to_contain_text("half_written")
    server.stop()
    expect(turn.get_by_role("alert")).to_contain_text("The server is shutting down")
    expect(turn).to_contain_text("half_written")

    button(page, "Run").click()
    alert = page.locator(".turn").first.get_by_role("alert")
    expect(alert).to_contain_text("The connection to the server was lost")
    expect(page.get_by_role("textbox", name="Program")).to_have_value("answer = 'my work'")


def test_a_stream_that_breaks_off_is_a_lost_connection(serve, visit):
    page = visit(serve())
    cut_short = 'event: text\ndata: {"text": "So far"}\n\nevent: answer\ndata: {"sta'
    page.route("**/ask", lambda route: route.fulfill(body=cut_short))
    turn = ask(page, "What is 6 times 7?")
    expect(turn.get_by_role("alert")).to_contain_text("The connection to the server was lost")
    expect(turn.locator(".words")).to_have_text("So far")


def test_on_a_small_dark_phone_nothing_is_wider_than_the_screen(serve, visit):
    code = f"answer = {{'digits': 7**300, 'rows': invoices}}  # {'long' * 50}"
    phone = {"viewport": {"width": 320, "height": 640}, "is_mobile": True, "has_touch": True}
    page = visit(serve(fenced(code)), color_scheme="dark", **phone)
    file = add_file(page, "invoices.csv", INVOICES.read_bytes())
    expect(file.get_by_role("table")).to_be_visible()
    expect(button(page, "Ask")).to_be_in_viewport()
    turn = ask(page, "x" * 120)
    expect(file.get_by_role("table")).to_be_hidden()
    expect(turn.get_by_role("heading", name="Answer")).to_be_in_viewport()
    button(turn, "Edit the program").tap()
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    # The see-through text area must break its lines where the coloured copy does.
    assert page.locator(".editor textarea").evaluate("(e) => e.scrollHeight <= e.clientHeight + 1")
    background = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert max(map(int, re.findall(r"\d+", background))) < 64


def test_the_model_looks_and_asks_back_and_the_user_replies(serve, visit):
    look = fenced("print(invoices['status'].unique().tolist())")
    total = fenced("answer = len(invoices)")
    page = visit(serve(look, "needs_clarification: Which status counts as late?", total))
    add_file(page, "invoices.csv", INVOICES.read_bytes())
    turn = ask(page, "How many are late?")
    expect(turn.locator(".program")).to_contain_text("A look at the data")
    expect(turn.locator(".answer")).to_contain_text("Which status counts as late?")
    expect(turn).not_to_contain_text("needs_clarification")
    expect(page.get_by_placeholder("Reply to the question above")).to_be_visible()
    turn = ask(page, "All of them.")
    expect(turn.locator(".answer .figure")).to_be_visible()
    expect(turn).not_to_contain_text("does not see the questions above")


def test_stopping_during_an_explanation_undoes_the_question(serve, visit):
    class Explaining:
        name, is_explaining = "explaining", threading.Event()

        async def complete(self, request, on_text=None):
            if "Result:" in request.messages[-1].content:
                self.is_explaining.set()
                await asyncio.Event().wait()
            change = "= 1000" if "1000" in request.question else "-= 100"
            return Completion(fenced(f"total {change}\nanswer = total"))

    page = visit(serve(model=Explaining()))
    ask(page, "The total is 1000.")
    page.locator("#explain").check(force=True)
    start_asking(page, "Take off 100.")
    expect(page.locator(".turn").last.locator(".program")).to_be_visible()
    assert Explaining.is_explaining.wait(60)
    button(page, "Stop").click()
    page.locator("#explain").uncheck(force=True)
    expect(ask(page, "Take off 100.").locator(".figure")).to_have_text("900")
