"""An answer as HTML: a self-contained page, or a card for a notebook. All text is escaped."""

import base64
import functools
from typing import TYPE_CHECKING, Any

from workings.core.answers import Answer
from workings.core.runs import Artifact
from workings.core.text import excerpt, printable
from workings.formats import (
    Grid,
    as_grid,
    as_text,
    cell_text,
    displayed,
    holds_tables,
    is_tabular,
    named_grids,
    numeric_columns,
    row_texts,
)
from workings.records import outline
from workings.records.record import Record

if TYPE_CHECKING:
    import jinja2

_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml")
_LANGUAGES = ("python", "sql", "javascript", "bash")
_MOST_HIGHLIGHTED_CHARACTERS = 50_000


def as_page(record: Record) -> str:
    """One HTML file with no script in it, which loads nothing from anywhere."""
    return _render("page.html", record.answer, rows=1000, facts=outline.facts(record))


def notebook_html(answer: Answer) -> str:
    """The value, with its workings folded away beneath it."""
    return _render("card.html", answer, rows=30)


def _render(template: str, answer: Answer, *, rows: int, **more: Any) -> str:
    value = displayed(answer) if answer.status == "answered" else None
    grids = named_grids(value) if is_tabular(value) or holds_tables(value) else []
    tables = [_table(name, grid, rows) for name, grid in grids]
    text = None if tables or answer.status != "answered" else excerpt(as_text(value), 1000 * rows)
    behind = answer.provenance.rows if answer.provenance and answer.status == "answered" else ()
    more["source_rows"] = [
        _table(each.table, as_grid(each.preview), rows) | {"count": each.count} for each in behind
    ]
    return (
        _environment()
        .get_template(template)
        .render(answer=answer, text=text, tables=tables, outline=outline, **more)
    )


def _table(title: str, grid: Grid, most_rows: int) -> dict[str, Any]:
    return {
        "title": title,
        "header": [cell_text(name) for name in grid.header],
        "numeric": numeric_columns(grid),
        "rows": row_texts(grid, most_rows),
        "count": len(grid.rows),
    }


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
    environment.filters.update(highlighted=_highlighted, image=image_address)
    return environment
