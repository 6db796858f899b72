"""Collects a program's Plotly figures as JSON. The host checks them before anything draws them."""

import gc
import os
import sys
import weakref
from typing import Any

ENDING = ".plotly.json"

_made: list["weakref.ref[Any]"] = []
_newest: list[Any] = []  # kept alive, for a program that draws inside a function
_shown: list[tuple[str, Any, bytes]] = []


def watch(module: Any) -> None:
    """Have figures note that they were made, and come back in place of being shown or saved."""
    kind = module.BaseFigure
    begin, write_html = kind.__init__, kind.write_html

    def noted(figure: Any, *args: Any, **kwargs: Any) -> None:
        begin(figure, *args, **kwargs)
        _made.append(weakref.ref(figure))
        _newest[:] = [figure]

    def save(figure: Any, file: Any, *args: Any, **kwargs: Any) -> None:
        if isinstance(file, str | os.PathLike):
            _show(figure, os.path.splitext(os.path.basename(file))[0])
        else:
            _show(figure)

    def save_html(figure: Any, file: Any, *args: Any, **kwargs: Any) -> None:
        (write_html if hasattr(file, "write") else save)(figure, file, *args, **kwargs)

    kind.__init__ = noted
    kind.show = lambda figure, *args, **kwargs: _show(figure)
    kind.write_html, kind.write_image = save_html, save  # an image would need a browser
    import plotly.io  # type: ignore[import-untyped, import-not-found, unused-ignore]

    plotly.io.show, plotly.io.write_html, plotly.io.write_image = kind.show, save_html, save


def show_if_figure(value: Any) -> bool:
    """Show a program's value if it is a figure, and say whether it is."""
    kind = getattr(sys.modules.get("plotly.basedatatypes"), "BaseFigure", None)
    if kind is None or not isinstance(value, kind):
        return False
    _show(value)
    return True


def take() -> list[tuple[str, bytes]]:
    """The cell's figures as files: those that it showed, or else those that it still holds."""
    try:
        found = [(name, data) for name, _, data in _shown] or _unshown()
    finally:
        del _made[:], _newest[:], _shown[:]
    numbers = iter(range(1, len(found) + 1))
    return [(f"{name or f'figure-{next(numbers)}'}{ENDING}", data) for name, data in found]


def _show(figure: Any, name: str = "") -> None:
    data = _json(figure)
    for place, (earlier_name, earlier, earlier_data) in enumerate(_shown):
        if earlier is figure and earlier_data == data:
            _shown[place] = (name or earlier_name, figure, data)
            return
    _shown.append((name, figure, data))


def _unshown() -> list[tuple[str, bytes]]:
    if not _newest:
        return []
    spare = [("", _json(_newest[0]))] if _newest[0].data else []
    _newest.clear()
    gc.collect()  # drops the figures that were made only to lend their traces to another
    held = (reference() for reference in _made)
    return [("", _json(figure)) for figure in held if figure is not None and figure.data] or spare


def _json(figure: Any) -> bytes:
    text = sys.modules["plotly.io"].to_json(figure, validate=False, engine="json")
    return str(text).encode(errors="replace")
