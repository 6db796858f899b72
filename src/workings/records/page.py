"""Answers as HTML: a self-contained page or report, or a card for a notebook. Text is escaped."""

import base64
import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from workings.core.answers import Answer
from workings.core.runs import Artifact
from workings.core.text import printable
from workings.formats import FIGURE_ENDING, grouped
from workings.records import figures, outline
from workings.records.record import Record
from workings.records.views import View, view_of

if TYPE_CHECKING:
    import jinja2

_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml")
_LANGUAGES = ("python", "sql", "javascript", "bash", "c", "cpp", "go", "rust")
_MOST_HIGHLIGHTED_CHARACTERS = 50_000


def as_page(record: Record) -> str:
    """One HTML file that loads nothing from anywhere. It has a script only to draw figures."""
    view = view_of(record.answer, 1000)
    facts = outline.facts(record)
    return _document("page.html", record.answer.question, [view], view=view, facts=facts)


def analysis_html(name: str, answers: Sequence[Answer], *, remarks: Sequence[str] = ()) -> str:
    """The same for several answers. Each of the `remarks` is shown with the answer in its place."""
    views = [view_of(answer, 1000) for answer in answers]
    remarks = [*remarks, *[""] * len(answers)]
    inputs = outline.inputs_used(answers)
    return _document("report.html", name, views, remarks=remarks, inputs=inputs)


def notebook_html(answer: Answer) -> str:
    """The value, with its workings folded away beneath it."""
    return _render("card.html", view=view_of(answer, 30), frame=figure_page)


def figure_page(title: str = "Chart", figure: str | None = None) -> str:
    """A page that one figure fills. With none, it draws the one that its parent frame posts."""
    return _render(
        "figure.html",
        title=title,
        figure=figure,
        scripts=figures.scripts(),
        policy=figures.policy(draws=True),
        needs_extra=figures.NEEDS_EXTRA,
    )


def openable(artifact: Artifact) -> Artifact:
    """A program's file as a user should get it: a Plotly figure becomes a page that draws it."""
    if (figure := figures.figure_json(artifact)) and figures.scripts():
        name = artifact.name.removesuffix(FIGURE_ENDING)
        page = figure_page(name, figure).encode()
        return Artifact(name=f"{name}.html", media_type="text/html", data=page)
    return artifact


def _document(template: str, title: str, views: list[View], **more: Any) -> str:
    draws = any(view.figures for view in views)
    scripts, policy = figures.scripts() if draws else (), figures.policy(draws=draws)
    return _render(template, title=title, views=views, scripts=scripts, policy=policy, **more)


def _render(template: str, **names: Any) -> str:
    return _environment().get_template(template).render(outline=outline, **names)


def _in_groups(text: str) -> str:
    """CSS draws the commas, so that a copied number has none."""
    from markupsafe import Markup

    if (with_commas := grouped(text)) == text:
        return text
    first, *groups = with_commas.split(",")
    return Markup("{}" + '<span class="wk-thousands">{}</span>' * len(groups)).format(
        first, *groups
    )


def _highlighted(entry: outline.Entry) -> str:
    from markupsafe import Markup
    from pygments import highlight
    from pygments.formatters.html import HtmlFormatter
    from pygments.lexers import get_lexer_by_name

    if entry.language not in _LANGUAGES or len(entry.text) > _MOST_HIGHLIGHTED_CHARACTERS:
        return entry.text
    formatter = HtmlFormatter(nowrap=True, classprefix="wk-")
    return Markup(highlight(entry.text, get_lexer_by_name(entry.language), formatter).rstrip("\n"))


def image_address(artifact: Artifact | None) -> str | None:
    """A picture as a data address. Inside `<img>`, even an SVG can run and load nothing."""
    if artifact is None or artifact.media_type not in _IMAGES:
        return None
    return f"data:{artifact.media_type};base64,{base64.b64encode(artifact.data).decode()}"


@functools.cache
def _environment() -> "jinja2.Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("workings.records"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda shown: printable(shown) if type(shown) is str else shown,
    )
    environment.filters.update(highlighted=_highlighted, image=image_address, in_groups=_in_groups)
    return environment
