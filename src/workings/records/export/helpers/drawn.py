import sys as _sys
from typing import Any


def _save_figures(variables: dict[str, Any]) -> str:
    """Write each chart that the program drew to a file, and return the files' names."""
    saved: list[str] = []
    if pyplot := _sys.modules.get("matplotlib.pyplot"):
        for number in pyplot.get_fignums():
            saved.append(f"figure-{len(saved) + 1}.png")
            pyplot.figure(number).savefig(saved[-1], bbox_inches="tight")
    if plotly := _sys.modules.get("plotly.basedatatypes"):
        for value in {id(each): each for each in variables.values()}.values():
            if isinstance(value, plotly.BaseFigure):
                saved.append(f"figure-{len(saved) + 1}.html")
                value.write_html(saved[-1])
    return ", ".join(saved)
