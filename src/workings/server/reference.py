"""The OpenAPI description as a plain page, since the usual viewers load scripts from elsewhere."""

import json
import re
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup, escape


def reference_html(description: dict[str, Any]) -> str:
    """Every route by its topic, and then the objects that routes share."""
    schemas = description["components"]["schemas"]
    topics: dict[str, list[dict[str, Any]]] = {}
    for path, operations in description["paths"].items():
        for method, operation in operations.items():
            status, success = next(iter(operation["responses"].items()))
            route = operation | {
                "method": method.upper(),
                "path": path,
                "status": status,
                "takes": _named(operation.get("requestBody", {})),
                "gives": _named(success),
            }
            topics.setdefault(operation["tags"][0], []).append(route)
    taken = {route["takes"] for routes in topics.values() for route in routes}
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(prose=_prose, kind=_kind, json=json.dumps)
    source = (files("workings.server") / "reference.html").read_text(encoding="utf-8")
    return environment.from_string(source).render(
        info=description["info"],
        topics=topics,
        schemas=schemas,
        shared=[name for name in schemas if name not in taken],
    )


def _named(body: dict[str, Any]) -> str | None:
    for content in body.get("content", {}).values():
        if reference := content.get("schema", {}).get("$ref"):
            return str(reference.rpartition("/")[2])
    return None


def _prose(text: str) -> Markup:
    """The words of a docstring, up to its list of attributes, with their code marked."""
    words = str(escape(str(text).partition("\n\nAttributes:")[0]))
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", words))


def _kind(schema: Any) -> Markup:
    match schema:
        case {"$ref": str(reference)}:
            return Markup('<a href="#{0}">{0}</a>').format(reference.rpartition("/")[2])
        case {"anyOf": list(kinds)}:
            return Markup(" or ").join(map(_kind, kinds))
        case {"enum": list(values)}:
            return escape(" | ".join(map(json.dumps, values)))
        case {"const": value}:
            return escape(json.dumps(value))
        case {"type": "array", "items": items}:
            return Markup("[{}]").format(_kind(items))
        case {"type": "object", "additionalProperties": dict(values)}:
            return Markup("{{name: {}}}").format(_kind(values))
        case {"type": str(name)}:
            return escape(name)
    return Markup("any")
