"""Checks a Plotly figure that a program made, and removes whatever could reach another origin."""

import json
import math
import re
from typing import Any

from workings.core.runs import Artifact

FIGURE_TYPE, FIGURE_ENDING = "application/vnd.plotly.v1+json", ".plotly.json"
_MOST_BYTES, _MOST_DEPTH, _MOST_TRACES = 16 * 2**20, 30, 2000

_KINDS = """
    bar barpolar box candlestick carpet cone contour contourcarpet funnel funnelarea heatmap
    histogram histogram2d histogram2dcontour icicle image indicator isosurface mesh3d ohlc parcats
    pie sankey scatter scatter3d scattercarpet scatterpolar scattersmith scatterternary streamtube
    sunburst surface table treemap violin volume waterfall
"""
_DRAWN = frozenset(_KINDS.split())
# These compile code as they draw, which the page forbids. Their plain twins look the same.
_TWINS = {"scattergl": "scatter", "scatterpolargl": "scatterpolar"}
_MAP = re.compile(r"choropleth|(scatter|density)(geo|map)")
_LOADING = re.compile(r"images|geojson|(geo|map|mapbox)\d*|modebar|.*src|.*url|__proto__", re.I)
_OTHER_TAG = re.compile(r"<(?!/?(?:b|i|u|s|em|strong|sub|sup|extra)>|br ?/?>)", re.I)
_OWN_PICTURE = re.compile(r"data:image/(png|jpeg);base64,[\w+/=]*")  # as `imshow` makes
_COMPARISONS = ("<", "<=")


def is_figure(artifact: Artifact) -> bool:
    """Whether this is a Plotly figure, by either its name or its type."""
    return artifact.media_type == FIGURE_TYPE or artifact.name.endswith(FIGURE_ENDING)


def checked_figure(data: bytes) -> tuple[str, list[str]]:
    """The figure as JSON that is safe to draw, and the kinds of trace that were left out of it.

    Raises:
        ValueError: It is not a figure, or is too large. The message says which.
    """
    if len(data) > _MOST_BYTES:
        raise ValueError(f"it is over {_MOST_BYTES // 2**20} MB. Plot fewer points")
    try:
        given = json.loads(data)
    except (ValueError, RecursionError):
        raise ValueError("it is not JSON") from None
    if not isinstance(given, dict) or not isinstance(given.get("data"), list):
        raise ValueError("it is not a Plotly figure")
    if len(given["data"]) > _MOST_TRACES:
        raise ValueError(f"it has over {_MOST_TRACES:,} traces. Plot fewer series")
    kinds = [_kind_of(trace) for trace in given["data"]]
    refused = sorted({kind for kind in kinds if kind not in _DRAWN})
    traces = [trace for trace, kind in zip(given["data"], kinds, strict=True) if kind in _DRAWN]
    layout = given["layout"] if isinstance(given.get("layout"), dict) else {}
    frames = given["frames"] if isinstance(given.get("frames"), list) and not refused else []
    if refused and not traces:
        layout = _notice(refused)
    figure = _cleaned({"data": traces, "layout": layout, "frames": frames}, 0)
    return json.dumps(figure, separators=(",", ":")), refused


def _kind_of(trace: Any) -> str:
    kind = trace.get("type", "scatter") if isinstance(trace, dict) else None
    if not isinstance(kind, str) or not re.fullmatch(r"[a-z0-9]{1,30}", kind):
        return "unknown"
    return "map" if _MAP.match(kind) else _TWINS.get(kind, kind)


def _notice(refused: list[str]) -> dict[str, Any]:
    """The reader is told in the place where the chart would be."""
    why = ", as it would load from another site" if "map" in refused else ""
    text = f"A {refused[0]} chart can't be drawn here{why}.<br>Ask for another kind."
    hidden = {"visible": False}
    note = {"text": text, "showarrow": False, "xref": "paper", "yref": "paper"}
    return {"annotations": [note], "xaxis": hidden, "yaxis": hidden}


def _cleaned(value: Any, depth: int) -> Any:
    if depth > _MOST_DEPTH:
        raise ValueError(f"it is nested over {_MOST_DEPTH} deep")
    match value:
        case str():
            # Every other `<` goes, since a template could join two harmless texts into a tag.
            return _OTHER_TAG.sub("&lt;", value)
        case float() if not math.isfinite(value):
            return None
        case list():
            return [_cleaned(item, depth + 1) for item in value]
        case dict():
            pairs = _settings(value).items()
            return {
                key: item
                if key == "operation" and item in _COMPARISONS
                else _cleaned(item, depth + 1)
                for key, item in pairs
                if not _loads(key, item)
            }
    return value


def _settings(given: dict[str, Any]) -> dict[str, Any]:
    """A button may name its setting in a text, as in `["title", "x"]`. That becomes a key."""
    settings = dict(given)
    for name in ("args", "args2"):
        match given.get(name):
            case [str(key), value, *rest] if given.get("method") != "animate":
                settings[name] = [{key: value}, *rest]
    if isinstance(kind := given.get("type"), str):
        settings["type"] = _TWINS.get(kind, kind)
    return settings


def _loads(key: str, value: Any) -> bool:
    """Whether a setting could fetch something. A key may be a path, such as `images[0].source`."""
    path = re.split(r"[.\[\]]", key)
    texts = [item for item in (value if isinstance(value, list) else [value]) if type(item) is str]
    if "source" in path:  # a Sankey diagram's sources are numbers
        return not all(map(_OWN_PICTURE.fullmatch, texts))
    if "type" in path:
        return any(map(_MAP.match, texts))
    return "<" in key or any(map(_LOADING.fullmatch, path))
