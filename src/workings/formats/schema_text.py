"""A JSON Schema as the shape of a Python value. Shown a schema itself, a small model copies it."""

import json
from collections.abc import Mapping
from typing import Any

from workings.core.text import excerpt

_DEEPEST, _MOST_PARTS, _MOST_CHARACTERS = 12, 500, 20_000
_TYPES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
_REMARKS = {
    "minimum": ">= {}",
    "exclusiveMinimum": "> {}",
    "maximum": "<= {}",
    "exclusiveMaximum": "< {}",
    "multipleOf": "a multiple of {}",
    "minLength": "length >= {}",
    "maxLength": "length <= {}",
    "minItems": "length >= {}",
    "maxItems": "length <= {}",
    "uniqueItems": "no repeats",
    "pattern": "matching {}",
    "format": "{}",
    "description": "{}",
}
_SHAPING = "type enum const $ref anyOf properties required additionalProperties items prefixItems"
_SILENT = "$schema $id $comment $defs definitions title default examples"
_UNDERSTOOD = {*_REMARKS, *_SHAPING.split(), *_SILENT.split()}


def describe_schema(schema: Mapping[str, Any]) -> str:
    """Tell a model what to build. The schema is added only if the shape leaves something out."""
    shape = _Shape(schema)
    told = f"Set `answer` to plain data shaped like {shape.of(schema)}"
    if not shape.is_whole:
        told += f"\nIt is checked against this JSON Schema: {_quoted(schema)}"
    return excerpt(told, _MOST_CHARACTERS)


def shape_of(schema: Mapping[str, Any]) -> str:
    """The shape alone, such as `{"id": int, "tags": [str, ...]}`."""
    return excerpt(_Shape(schema).of(schema), _MOST_CHARACTERS)


class _Shape:
    def __init__(self, root: Mapping[str, Any]) -> None:
        self._root, self._parts, self._inside = root, 0, [root]
        self.is_whole = True

    def of(self, schema: Any, *remarks: str) -> str:
        """Such as `int (optional, > 0)`."""
        self._parts += 1
        if schema is True:
            schema = {}
        if not isinstance(schema, Mapping) or self._parts > _MOST_PARTS:
            return self._left_out()
        self.is_whole &= schema.keys() <= _UNDERSTOOD
        stated = (key for key in _REMARKS if schema.get(key, False) is not False)
        remarks += tuple(" ".join(_REMARKS[key].format(schema[key]).split()) for key in stated)
        if "$ref" in schema:
            self.is_whole &= schema.keys().isdisjoint(("properties", "required", "items", "enum"))
            return self._within(self._referred(schema["$ref"]), *remarks)
        shape = " or ".join(self._alternatives(schema))
        return f"{shape} ({', '.join(remarks)})" if remarks else shape

    def _within(self, schema: Any, *remarks: str) -> str:
        if len(self._inside) > _DEEPEST or any(schema is outer for outer in self._inside):
            return self._left_out()
        self._inside.append(schema)
        shape = self.of(schema, *remarks)
        self._inside.pop()
        return shape

    def _alternatives(self, schema: Mapping[str, Any]) -> list[str]:
        if values := [schema["const"]] if "const" in schema else schema.get("enum"):
            return [_quoted(each) if isinstance(each, str) else repr(each) for each in values]
        implied = "object" if "properties" in schema else "array" if "items" in schema else None
        if options := schema.get("anyOf") or schema.get("oneOf"):
            if implied is None:
                return [self._within(option) for option in options]
            self.is_whole = False
        kinds = schema.get("type", implied)
        return [self._kind(kind, schema) for kind in (kinds if type(kinds) is list else [kinds])]

    def _kind(self, kind: Any, schema: Mapping[str, Any]) -> str:
        if kind == "object" or (kind is None and "required" in schema):
            return self._object(schema)
        if kind != "array":
            return _TYPES.get(str(kind), "anything")
        parts = [self._within(each) for each in schema.get("prefixItems", ())]
        if schema.get("items"):
            parts += [self._within(schema["items"]), "..."]
        return f"[{', '.join(parts)}]" if parts else "list"

    def _object(self, schema: Mapping[str, Any]) -> str:
        required = schema.get("required")
        required = required if isinstance(required, list) else []
        named = dict(schema.get("properties", {}))
        named |= {name: True for name in required if name not in named}
        # With no key required, calling each optional would invite an empty answer.
        optional = named.keys() - required if required else set()
        parts = [
            f"{_quoted(name)}: {self._within(each, *['optional'] * (name in optional))}"
            for name, each in named.items()
        ]
        if isinstance(others := schema.get("additionalProperties"), Mapping):
            parts += [f"str: {self._within(others)}", "..."]
        return f"{{{', '.join(parts)}}}" if parts else "dict"

    def _referred(self, reference: str) -> Any:
        start, *keys = str(reference).split("/")
        found: Any = self._root if start == "#" else None
        for key in keys:
            found = found.get(key) if isinstance(found, Mapping) else None
        return found

    def _left_out(self) -> str:
        self.is_whole = False
        return "..."


def _quoted(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False, default=str)
