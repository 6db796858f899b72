import pytest
from helpers import fenced
from samples import RULE, pdf, zipped
from server.test_page import add_file, ask, browser, button, expect, visit  # noqa: F401

pytestmark = pytest.mark.slow


def test_two_files_of_one_name_a_document_and_a_zip(serve, visit):  # noqa: F811
    server = serve(fenced("answer = int(sales_2.n.sum() - sales.n.sum() + stock.n.sum())"))
    page = visit(server, provokes=[400])
    expect(add_file(page, "sales.csv", b"item,n\npen,1\nink,2\n")).to_contain_text("2 rows")
    second = add_file(page, "sales.csv", b"item,n\npen,10\nink,20\n")
    expect(second).to_contain_text("There is another sales.csv, so this one is called sales_2.csv.")
    expect(add_file(page, "rules.pdf", pdf([]))).to_contain_text("probably a scan")
    expect(add_file(page, "rules.pdf", pdf([RULE]))).to_contain_text(RULE)
    archive = add_file(page, "more.zip", zipped({"stock.csv": "k,n\na,100\n", "a.md": "<b>Hi"}))
    expect(archive).to_contain_text("1 table and 1 document")
    expect(archive.locator(".start")).to_have_text("<b>Hi")
    expect(page.locator(".file")).to_have_count(4)
    expect(ask(page, "How many more?").locator(".figure")).to_have_text("127")
    assert RULE in server.model.requests[0].messages[-1].content
