"""Plotly figures, from a program to checked JSON."""

import json

import pytest

from workings.formats import FIGURE_TYPE, checked_figure

pytest.importorskip("plotly")

BAR = "import plotly.express as px\nfig = px.bar(x=['a', 'b'], y=[1, 2], title='T')\n"
ONE = ["figure-1.plotly.json"]


def cleaned(**figure):
    text, _ = checked_figure(json.dumps({"data": [], **figure}).encode())
    assert checked_figure(text.encode())[0] == text
    return json.loads(text)


@pytest.mark.parametrize(
    ("code", "names", "value"),
    [
        (BAR + "answer = 3", ONE, 3),
        (BAR + "fig.show()\nfig", ONE, None),
        (BAR + "answer = fig", ONE, None),
        (BAR + "import plotly.io as pio\npio.show(fig)", ONE, None),
        (BAR + "fig.show()\nfig.write_html('sales.html')", ["sales.plotly.json"], None),
        (BAR + "fig.write_image('out/sales.png')", ["sales.plotly.json"], None),
        (BAR + "fig.add_trace(px.line(y=[1]).data[0])\nanswer = 1", ONE, 1),
        (BAR + "more = [px.line(y=[1])]", [*ONE, "figure-2.plotly.json"], None),
        ("def solution():\n    fig = px.bar(y=[1], title='T')\n    return 2", ONE, 2),
        ("go.Figure(go.Bar(y=[1]), layout={'title': 'T'})", ONE, None),
        ("import plotly.express as px\nanswer = 1", [], 1),
    ],
)
def test_a_figure_comes_back_once(sandbox, code, names, value):
    run = sandbox.run(code)
    assert (run.error, run.value, [each.name for each in run.artifacts]) == (None, value, names)
    for made in run.artifacts[:1]:
        assert made.media_type == FIGURE_TYPE
        assert json.loads(made.data)["layout"]["title"]["text"] == "T"


def test_a_session_sends_a_figure_again_only_when_it_is_shown(sandbox):
    with sandbox.session() as session:
        cells = (BAR, "answer = 1", "fig.update_layout(title='U')")
        assert [len(session.run(cell).artifacts) for cell in cells] == [1, 0, 1]


def test_a_map_says_why_it_is_not_drawn(sandbox):
    run = sandbox.run("px.choropleth(locations=['DEU'], color=[1])")
    figure = json.loads(run.artifacts[0].data)
    assert figure["data"] == [] and "another site" in figure["layout"]["annotations"][0]["text"]
    assert "map charts can't be drawn" in run.stderr


def test_nothing_that_loads_is_kept():
    far = "http://127.0.0.1:9/x"
    buttons = [
        {"method": "relayout", "args": ["images[0].source", far]},
        {"method": "update", "args": [{"type": ["scattergeo"]}, {"map.style": far}]},
    ]
    figure = cleaned(
        data=[{"type": "image", "source": far}, {"type": "scattermap"}, {"xsrc": far}],
        layout={
            "images": [{"source": far}],
            "template": {"layout": {"images": [{"source": far}], "map2": {"style": far}}},
            "updatemenus": [{"buttons": buttons}],
        },
        config={"topojsonURL": far},
    )
    assert far not in json.dumps(figure) and "geo" not in json.dumps(figure)
    assert figure["data"] == [{"type": "image"}, {}]


def test_text_has_no_links_and_keeps_plain_formatting():
    trace = {
        "text": ['<a href="x">a</a>', "<5", "<"],
        "hovertemplate": "<b>%{x}</b><br><extra></extra>",
    }
    sankey = {"type": "sankey", "link": {"source": [0, 1]}}
    assert cleaned(data=[trace, sankey, {"type": "scattergl"}])["data"] == [
        trace | {"text": ['&lt;a href="x">a&lt;/a>', "&lt;5", "&lt;"]},
        sankey,
        {"type": "scatter"},
    ]


@pytest.mark.parametrize(
    ("content", "why"),
    [
        ("'<script>'", "not JSON"),
        ("'[' * 100_000", "not JSON"),
        ("'{}'", "not a Plotly figure"),
        ("""'{"data": [{"x": %s}]}' % ('[' * 50 + ']' * 50)""", "nested over"),
        ("' ' * 17 * 2**20", "over 16 MB"),
    ],
)
def test_a_forged_figure_is_left_out(sandbox, content, why):
    run = sandbox.run(f"open('a.plotly.json', 'w').write({content})")
    assert run.artifacts == () and why in run.stderr
