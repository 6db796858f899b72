import json
import shutil

import pytest
from helpers import fenced

from workings.core.loop import run_sync
from workings.evals import summarise
from workings.evals.report import write_reports

MARKUP = "</script><!--<img src=x onerror=\"document.title='ran'\">"


@pytest.fixture
def report(run, model_of, tmp_path):
    """Two strategies on three problems, with markup in every text. `pal` fails the last two."""
    programs = ["answer = 2 * 0", f"# {MARKUP}\nanswer = 1 + 2", f"raise ValueError({MARKUP!r})"]
    rows = (
        {"question": f"Twice {n}? {MARKUP}", "answer": 2 * n, "topic": f"{n % 2}{MARKUP}"}
        for n in range(3)
    )
    (path := tmp_path / "<b>.jsonl").write_text("\n".join(map(json.dumps, rows)))

    def reply(n, request):
        is_pal = "Python" in request.messages[0].content
        return fenced(programs[n]) if is_pal else f"{MARKUP}\nThe answer is {2 * n}."

    model = model_of(reply)
    model.name = MARKUP
    log = run_sync(run(path, model, "cot,pal", attempts=2))
    return write_reports(log, run_sync(summarise(log)))


def test_no_text_of_a_log_becomes_markup(report):
    page = report.read_text()
    assert "<img" not in page
    assert page.count("</script>") == 3


@pytest.mark.slow
def test_a_reader_can_filter_to_the_failures_and_open_a_program(report):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_page()
        trouble = []
        page.on("pageerror", trouble.append)
        page.on(
            "request", lambda request: request.url == report.as_uri() or trouble.append(request)
        )
        page.goto(report.as_uri())
        assert page.locator(".problem").count() == 3
        assert page.locator("svg").count() == 2
        page.select_option("[name=outcome]", "failures")
        assert page.inner_text("#count") == "2 of 3 problems"
        page.click("a[data-strategy=pal][data-outcome=wrong]")
        page.click(".problem summary")
        assert page.locator("pre.program").first.inner_text() == f"# {MARKUP}\nanswer = 1 + 2"
        page.fill("[name=search]", "no such words")
        assert page.inner_text("#count") == "0 of 3 problems"
        assert (page.locator("img").count(), trouble) == (0, [])
