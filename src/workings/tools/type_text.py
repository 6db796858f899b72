"""A tool's annotations as a program meets them: a model or a dataclass crosses as a dict."""

import dataclasses
import enum
import inspect
import json
import types
import typing
from typing import Annotated, Any, Literal

from typing_extensions import is_typeddict

_MOST_FIELDS = 200  # in one signature


def signature_text(signature: inspect.Signature) -> str:
    """Such as `(id: int) -> {"name": str, "owes": Decimal (in euros)}`."""
    taken, given = _Shape(is_result=False), _Shape(is_result=True)
    parameters = [
        each.replace(annotation=taken.annotation(each.annotation))
        for each in signature.parameters.values()
    ]
    result = given.annotation(signature.return_annotation)
    return str(signature.replace(parameters=parameters, return_annotation=result))


class _Verbatim(str):
    __repr__ = str.__str__


class _Shape:
    def __init__(self, *, is_result: bool) -> None:
        self._is_result = is_result
        self._inside: list[type] = []
        self._fields = 0

    def annotation(self, kind: Any) -> Any:
        return kind if kind is inspect.Signature.empty else _Verbatim(self.of(kind))

    def of(self, kind: Any) -> str:
        origin, parts = typing.get_origin(kind), typing.get_args(kind)
        if origin is Annotated:
            notes = (getattr(each, "description", each) for each in parts[1:])
            return _remarked(self.of(parts[0]), *(n for n in notes if isinstance(n, str)))
        if origin in (typing.Union, types.UnionType):
            return " | ".join(map(self.of, parts))
        if origin in (typing.Required, typing.NotRequired):
            return self.of(parts[0])
        if origin is Literal:
            return f"Literal[{', '.join(repr(getattr(p, 'value', p)) for p in parts)}]"
        if isinstance(cls := origin or kind, type) and (record := self._record(cls)):
            return record
        if isinstance(origin, type) and parts:
            return f"{origin.__name__}[{', '.join(map(self.of, parts))}]"
        if hasattr(kind, "__supertype__"):  # a NewType
            return self.of(kind.__supertype__)
        if kind in (None, types.NoneType, ...):
            return "..." if kind is ... else "None"
        return kind.__name__ if isinstance(kind, type) else inspect.formatannotation(kind)

    def _record(self, cls: type) -> str | None:
        if issubclass(cls, enum.Enum):
            return f"Literal[{', '.join(repr(each.value) for each in cls)}]"
        if (fields := self._fields_of(cls)) is None:
            return None
        if cls in self._inside:
            return "{the same keys again}"
        if self._fields > _MOST_FIELDS:
            return "dict"
        self._fields += len(fields)
        self._inside.append(cls)
        shapes = {name: _remarked(self.of(kind), *notes) for name, kind, *notes in fields}
        self._inside.pop()
        if getattr(cls, "__pydantic_root_model__", False):
            return shapes["root"]
        if issubclass(cls, tuple):
            return f"tuple[{', '.join(f'{shapes[name]} ({name})' for name in shapes)}]"
        return f"{{{', '.join(f'{json.dumps(name)}: {shapes[name]}' for name in shapes)}}}"

    def _fields_of(self, cls: Any) -> list[tuple[Any, ...]] | None:
        """Each field's name, its type, and remarks on it."""
        if hasattr(cls, "model_fields"):
            return self._model_fields(cls)
        if dataclasses.is_dataclass(cls):
            names = [each.name for each in dataclasses.fields(cls)]
        elif is_typeddict(cls):
            names = list(cls.__annotations__)
        elif issubclass(cls, tuple) and hasattr(cls, "_fields"):
            names = list(cls._fields)
        else:
            return None
        try:
            kinds = typing.get_type_hints(cls, localns={cls.__name__: cls}, include_extras=True)
        except NameError:  # a type that is imported only for a type checker
            kinds = {}
        optional = getattr(cls, "__optional_keys__", ())
        return [(name, kinds.get(name, Any), name in optional and "optional") for name in names]

    def _model_fields(self, model: Any) -> list[tuple[Any, ...]]:
        fields = model.model_fields.items()
        if not self._is_result:
            return [
                (f.alias or name, f.annotation, not f.is_required() and "optional", f.description)
                for name, f in fields
            ]
        by_alias = model.model_config.get("serialize_by_alias")
        stored = [
            ((by_alias and f.serialization_alias) or name, f.annotation, f.description)
            for name, f in fields
            if not f.exclude
        ]
        return stored + [
            ((by_alias and f.alias) or name, _result_type(f), f.description)
            for name, f in model.model_computed_fields.items()
        ]


def _result_type(computed: Any) -> Any:
    """Pydantic has it only if it was stated in the decorator."""
    from pydantic_core import PydanticUndefined

    if computed.return_type is not PydanticUndefined:
        return computed.return_type
    wrapped = computed.wrapped_property
    getter = getattr(wrapped, "fget", None) or wrapped.func
    try:
        return typing.get_type_hints(getter).get("return", Any)
    except NameError:
        return Any


def _remarked(shape: str, *remarks: Any) -> str:
    said = [" ".join(each.split()) for each in remarks if each]
    return f"{shape} ({', '.join(said)})" if said else shape
