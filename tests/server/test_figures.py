"""Plotly figures in a real browser: they draw, and a hostile one loads nothing."""

import base64
import http.server
import shutil
import threading

import pytest
from helpers import fenced

import workings
from workings.core.steps import Execution, Program
from workings.formats import FIGURE_TYPE
from workings.records import analysis_html, openable

playwright = pytest.importorskip("playwright.sync_api")
pytest.importorskip("plotly")
pytestmark = pytest.mark.slow

HOSTILE = """
import json
link = f'<a href="{FAR}/link">a link</a><img src="{FAR}/img" onerror="document.title=1">'
image = {"source": f"{FAR}/image", "sizex": 1, "sizey": 1, "x": 0, "y": 1}
buttons = [{"label": "Press", "method": "relayout", "args": ["images[0]", image]}]
figure = {
    "data": [
        {"type": "bar", "x": [link], "y": [1], "text": [f'a href="{FAR}/joined">b'],
         "texttemplate": "<%{text}</a>", "marker": {"color": f"url({FAR}/paint)"}},
        {"type": "image", "source": f"{FAR}/source", "xaxis": "x2", "yaxis": "y2"},
    ],
    "layout": {
        "title": {"text": f'</script><script src="{FAR}/script"></script>' + link},
        "annotations": [{"text": f'<span style="background:url({FAR}/css)">styled</span>'}],
        "images": [image],
        "template": {"layout": {"images": [image | {"name": "logo"}]}},
        "updatemenus": [{"type": "buttons", "buttons": buttons}],
        "map": {"style": f"{FAR}/style"},
    },
    "config": {"topojsonURL": f"{FAR}/shapes/"},
}
json.dump(figure, open("hostile.plotly.json", "w"))
answer = json.dumps(figure)
"""
KINDS = """
import pandas as pd
df = pd.DataFrame({"a": list("xyz") * 400, "b": range(1200), "c": [1.5, 2.5] * 600})
px.scatter(df, x="b", y="c").show()
px.histogram(df, x="b", facet_col="a").show()
px.pie(df, names="a", values="b").show()
px.treemap(df, path=["a"], values="b").show()
px.imshow([[1, 2], [3, 4]]).show()
px.imshow(np.zeros((2, 2, 3), "uint8")).show()
px.bar(df.head(6), x="a", y="b", animation_frame="c").show()
go.Figure(go.Sankey(link={"source": [0], "target": [1], "value": [1]})).show()
go.Figure(go.Table(header={"values": ["<5"]}, cells={"values": [[1]]})).show()
"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def page(browser):
    context = browser.new_context()
    context.set_default_timeout(120_000)
    page = context.new_page()
    page.logged = []
    page.on("console", lambda message: page.logged.append(message.text))
    page.on("pageerror", lambda error: page.logged.append(str(error)))
    yield page
    context.close()


@pytest.fixture
def canary(browser):
    """Another origin, on loopback, which notes each request. The browser can reach it."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.seen.append(self.path)
            self.send_error(404)

        def log_message(self, *_):
            pass

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.seen, server.url = [], f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with browser.new_context() as context:
        context.new_page().set_content(f'<img src="{server.url}/control">')
    assert server.seen.pop() == "/control"
    yield server
    server.shutdown()
    server.server_close()


def answered(run):
    program = Program(code="", language="python")
    derivation = (Execution(program=program, run=run),)
    return workings.Answer(question="Draw", status="answered", candidate=1, derivation=derivation)


def is_harmless(within):
    within.locator(".updatemenu-button").click()
    assert "a link" in within.locator(".gtitle").text_content()
    return within.locator(".wk-chart :is(a, img, script, image[href^=http])").count() == 0


@pytest.mark.parametrize("form", ["report", "file", "notebook"])
def test_a_hostile_figure_in_a_file_loads_nothing(form, sandbox, page, canary, tmp_path):
    answer = answered(sandbox.run(HOSTILE, variables={"FAR": canary.url}))
    text = {
        "report": lambda: analysis_html("Charts", [answer]),
        "file": lambda: openable(answer.artifacts[0]).data.decode(),
        "notebook": lambda: f"<meta charset=utf-8>{answer._repr_html_()}",
    }[form]()
    (tmp_path / "a.html").write_text(text, encoding="utf-8")
    page.goto((tmp_path / "a.html").as_uri())
    assert is_harmless(page.frame_locator("iframe") if form == "notebook" else page)
    page.wait_for_timeout(500)
    assert (canary.seen, page.logged) == ([], []) and page.title() != "1"


def test_the_page_draws_a_figure_and_offers_it_as_a_file(serve, page, canary, tmp_path):
    server = serve(fenced(f"FAR = {canary.url!r}\n{HOSTILE}"), strategy="pal", checks=False)
    page.goto(server.url)
    page.get_by_label("Question", exact=True).fill("Draw it.")
    page.keyboard.press("Enter")
    frame = page.frame_locator("iframe:visible")
    assert is_harmless(frame)
    assert frame.locator("body").evaluate("() => origin") == "null"
    with page.expect_download() as download:
        page.get_by_role("button", name="Download hostile.html").click()
    download.value.save_as(tmp_path / "saved.html")
    page.goto((tmp_path / "saved.html").as_uri())
    assert is_harmless(page)
    assert (canary.seen, page.logged) == ([], [])


def test_the_frame_loads_nothing_even_for_a_figure_that_was_not_checked(server, page, canary):
    unchecked = server.post("/v1/run", code=f"FAR = {canary.url!r}\n{HOSTILE}")
    assert unchecked["artifacts"][0]["media_type"] == FIGURE_TYPE
    page.goto(server.url)
    page.evaluate(
        "async (made) => document.body.prepend((await import('/page/figure.js')).figure(made))",
        {"name": "a", "data": base64.b64encode(unchecked["value"].encode()).decode()},
    )
    frame = page.frame_locator("iframe")
    frame.locator(".gtitle a").dispatch_event("click")
    page.wait_for_timeout(500)
    assert any("Content Security Policy" in line for line in page.logged)
    assert canary.seen == [] and len(page.context.pages) == 1


def test_common_kinds_of_chart_draw_and_respond(sandbox, page, tmp_path):
    report = analysis_html("Charts", [answered(sandbox.run(KINDS, timeout=60))])
    (tmp_path / "a.html").write_text(report, encoding="utf-8")
    page.goto((tmp_path / "a.html").as_uri())
    for drawn in (
        ".point",
        ".bars",
        ".slice",
        ".treemap",
        ".hm",
        ".im image",
        ".sankey-link",
        ".table",
    ):
        page.locator(f".wk-chart {drawn}").first.wait_for(state="attached")
    page.locator(".pielayer .slice").first.hover(force=True)
    assert "a=" in page.locator(".hovertext").text_content()
    assert page.logged == []
